"""The replicates of one group that are in hand, and the pieces on disk that they are saved as."""

import hashlib
import io
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from ratecheck.files import replacing
from ratecheck.runner import inputs
from ratecheck.runner.grid import Group, key
from ratecheck.runner.result import Failure, Series
from ratecheck.runner.worker import DEFAULT_METRIC, Piece

CACHE_FORMAT = 1  # part of every key: raise it when seeds or pieces change, and old pieces go unread


class Tally:
    def __init__(self, index: int, group: Group, fingerprint: str, seed: int, cache: Path | None) -> None:
        self.index, self.group, self._seed = index, group, seed
        settings = [CACHE_FORMAT, fingerprint, seed, group.parameters, group.checkpoints.tolist()]
        self.key = hashlib.sha256(key(settings).encode()).hexdigest()[:24]
        self._folder = cache / self.key if cache else None
        self._tried = np.zeros((len(group.lanes), 0), bool)
        self._tracebacks: dict[tuple[int, str, str], list[int]] = {}
        self.values: dict[str, np.ndarray] = {}  # [lane, replicate, checkpoint]
        self.seconds_each: float | None = None

    @property
    def replicates(self) -> int:
        return self._tried.shape[1]

    def grow(self, replicates: int) -> None:
        """Raise the number of replicates wanted, and take up those that were saved before."""
        extra = ((0, 0), (0, replicates - self.replicates))
        self._tried = np.pad(self._tried, extra)
        for name, values in self.values.items():
            self.values[name] = np.pad(values, (*extra, (0, 0)), constant_values=np.nan)
        for piece in self._saved_pieces():
            self._take(piece)

    def missing(self) -> Iterator[tuple[list[int], range]]:
        """Runs of consecutive replicates that lack the same lanes."""
        changes = np.flatnonzero((self._tried[:, 1:] != self._tried[:, :-1]).any(axis=0)) + 1
        edges = [0, *changes.tolist(), self.replicates]
        runs = [(np.flatnonzero(~self._tried[:, a]).tolist(), range(a, b)) for a, b in pairwise(edges)]
        return ((lanes, replicates) for lanes, replicates in runs if lanes)

    def add(self, piece: Piece) -> None:
        self._save(piece)
        self._take(piece)
        self.seconds_each = piece.seconds / piece.done.shape[1]
        for lane, replicate, message, text in piece.raised:
            self._tried[lane, replicate] = True
            self._tracebacks.setdefault((lane, message, text), []).append(replicate)

    def series(self, expected_metrics: set[str]) -> list[Series]:
        """If every replicate raised, the expected metrics stand in, as NaN."""
        values = self.values or {name: self._blank() for name in expected_metrics or {DEFAULT_METRIC}}
        return [
            Series(self.group.cell(lane), name, self.group.checkpoints, values[name][lane])
            for lane in range(len(self.group.lanes))
            for name in sorted(values)
        ]

    def failures(self) -> list[Failure]:
        found, raised = [], np.zeros_like(self._tried)
        for (lane, message, text), replicates in self._tracebacks.items():
            raised[lane, replicates] = True
            found.append(Failure(self.group.cell(lane), self._seed, sorted(replicates), message, text))
        found.sort(key=lambda failure: (key(failure.parameters), failure.replicates))
        for name, values in sorted(self.values.items()):
            for lane, errors in enumerate(values):
                if np.isfinite(errors.min()) and np.isfinite(errors.max()):  # needs no memory
                    continue
                bad = ~np.isfinite(errors) & ~raised[lane, :, None]
                if bad.any():
                    x = self.group.checkpoints[bad.any(axis=0).argmax()]
                    message = f"{name!r} diverged or is not a number, first at x={x:g}"
                    replicates = np.flatnonzero(bad.any(axis=1)).tolist()
                    found.append(Failure(self.group.cell(lane), self._seed, replicates, message, None))
        return found

    def _blank(self) -> np.ndarray:
        return np.full((*self._tried.shape, len(self.group.checkpoints)), np.nan)

    def _take(self, piece: Piece) -> None:
        rows, columns = np.nonzero(piece.done[:, : max(0, self.replicates - piece.first)])
        lanes, replicates = np.array(piece.lanes, int)[rows], piece.first + columns
        new = ~self._tried[lanes, replicates]
        if new.any():
            self._tried[lanes[new], replicates[new]] = True
            for name, values in piece.values.items():
                if name not in self.values:
                    self.values[name] = self._blank()
                self.values[name][lanes[new], replicates[new]] = values[rows[new], columns[new]]

    def _name(self, content: bytes) -> str:
        """A piece is named by its checksum, so damage shows and two writers cannot clash."""
        return hashlib.sha256(self.key.encode() + content).hexdigest()[:24] + ".npz"

    def _save(self, piece: Piece) -> None:
        if self._folder is None or not piece.done.any():
            return
        lanes = [key(self.group.lanes[lane]) for lane in piece.lanes]
        header = {
            "lanes": lanes,
            "first": piece.first,
            "metrics": list(piece.values),
            "inputs": inputs.visible(piece.inputs),
        }
        buffer = io.BytesIO()
        np.savez(buffer, header=json.dumps(header), done=piece.done, values=list(piece.values.values()))
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._folder / self._name(buffer.getvalue())) as scratch:
            scratch.write_bytes(buffer.getvalue())

    def _saved_pieces(self) -> Iterator[Piece]:
        position = {key(lane): index for index, lane in enumerate(self.group.lanes)}
        for path in sorted(self._folder.glob("*.npz")) if self._folder else ():
            content = path.read_bytes()
            if path.name != self._name(content):
                continue
            with np.load(io.BytesIO(content), allow_pickle=False) as saved:
                header = json.loads(saved["header"].item())
                rows = [row for row, lane in enumerate(header["lanes"]) if lane in position]
                if rows and inputs.unchanged(header["inputs"]):
                    lanes = [position[header["lanes"][row]] for row in rows]
                    values = dict(zip(header["metrics"], saved["values"][:, rows], strict=True))
                    yield Piece(self.index, lanes, header["first"], saved["done"][rows], values)

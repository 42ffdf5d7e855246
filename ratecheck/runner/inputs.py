"""The data files that a simulation reads, so that a change to one is not answered from saved work."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ratecheck.runner.origins import file_digest, is_library_path

_CACHED_CODE = (".pyc", ".nbi", ".nbc")
_NOT_FILES = ("/proc/", "/sys/", "/dev/")
_current = threading.local()
# Kept for the life of the process, because a simulation may read a file once and remember it.
_read_by: dict[str, dict[str, str]] = {}


@contextmanager
def watching(fingerprint: str, started: float) -> Iterator[dict[str, str]]:
    """Yields a dict that, after the block, maps each file that this simulation has read to its digest."""
    _listen()
    opened: set[str] = set()
    digests: dict[str, str] = {}
    _current.opened = opened
    try:
        yield digests
    finally:
        _current.opened = None
    known = _read_by.setdefault(fingerprint, {})
    for name in opened:
        with suppress(OSError):
            path = Path(name).resolve()
            is_data = path.is_file() and not (str(path).startswith(_NOT_FILES) or is_library_path(path))
            if is_data and path.stat().st_mtime < started:  # a newer file is the simulation's own output
                known[name] = file_digest(path)
    digests.update(known)


def unchanged(digests: Mapping[str, str]) -> bool:
    """A file that is not here counts as unchanged: it may be on a cluster's workers only."""
    return all(not Path(name).is_file() or file_digest(Path(name)) == digests[name] for name in digests)


@cache
def _listen() -> None:
    sys.addaudithook(_note_open)


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and getattr(_current, "opened", None) is not None:
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & os.O_WRONLY:
            name = os.fsdecode(path)
            if not name.endswith(_CACHED_CODE):
                _current.opened.add(name)

"""The files and folders that a simulation reads, so that a change to one is not answered from saved work."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ratecheck.runner.origins import file_digest, is_library_path

_READS = frozenset({"open", "os.listdir", "os.scandir"})  # Python's audit events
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
            if str(path).startswith(_NOT_FILES) or is_library_path(path):
                continue
            # What changed during the run is the simulation's own output. No program can backdate a ctime.
            if not started <= path.stat().st_ctime <= time.time() and (digest := _digest(path)):
                known[name] = digest
    digests.update(known)


def visible(digests: Mapping[str, str]) -> dict[str, str]:
    """Those that can be checked from here: a cluster's workers may have files of their own."""
    return {name: digest for name, digest in digests.items() if Path(name).exists()}


def unchanged(digests: Mapping[str, str]) -> bool:
    return all(_digest(Path(name)) == digest for name, digest in digests.items())


def _digest(path: Path) -> str | None:
    """Of a file's content, or of the names in a folder."""
    if path.is_dir():
        names = sorted(name for name in os.listdir(path) if not name.startswith((".", "__pycache__")))
        return hashlib.sha256(repr(names).encode()).hexdigest()
    return file_digest(path) if path.is_file() else None


@cache
def _listen() -> None:
    sys.addaudithook(_note_open)


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _READS or getattr(_current, "opened", None) is None or isinstance(arguments[0], int):
        return
    if event == "open" and arguments[2] & os.O_WRONLY:
        return
    if event != "open" and "importlib" in sys._getframe(1).f_code.co_filename:  # an import's search
        return
    name = os.fsdecode(arguments[0] or ".")
    if not name.endswith(_CACHED_CODE):
        _current.opened.add(name)

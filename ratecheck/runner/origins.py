"""Whose code a module is, which decides how it is fingerprinted and how it reaches a worker."""

import hashlib
import importlib.metadata
import sys
import sysconfig
from enum import Enum, auto
from functools import cache, lru_cache
from pathlib import Path

_CODE_SUFFIXES = {".py", ".so", ".pyd", ".dylib", ".dll"}
_LARGEST_HASHED_BINARY = 20_000_000  # larger ones come with a new version number, which is in the source


class Origin(Enum):
    PYTHON = auto()  # the standard library
    INSTALLED = auto()  # a package in site-packages, or ratecheck itself
    EDITABLE = auto()  # an installed package that lives in the user's own folder
    OWN = auto()  # a script, a notebook, or a module beside them


def origin(module_name: object) -> Origin:
    top = module_name.partition(".")[0] if isinstance(module_name, str) else "__main__"
    if top == "ratecheck":
        return Origin.INSTALLED
    if top == "__main__" or top not in sys.modules:
        return Origin.OWN
    locations = _locations(top)
    if not locations:
        return Origin.PYTHON if top in sys.stdlib_module_names else Origin.OWN
    return _origin_at(top, locations[0])


def is_library_path(path: Path) -> bool:
    return _in_site_packages(path) or any(path.is_relative_to(folder) for folder in _python_folders())


def package_digest(top: str) -> str:
    """A hash of the package's code on disk, so that a reinstall under the same version number shows."""
    digest = hashlib.sha256()
    for location in _locations(top):
        for path in sorted(location.rglob("*")) if location.is_dir() else [location]:
            if path.suffix in _CODE_SUFFIXES and path.is_file():
                size = path.stat().st_size
                content = file_digest(path) if size <= _LARGEST_HASHED_BINARY else size
                digest.update(f"{path.relative_to(location).as_posix()} {content}\n".encode())
    return digest.hexdigest()


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=50_000)
def _file_digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _locations(top: str) -> list[Path]:
    namespace = getattr(sys.modules[top], "__dict__", {})
    return [Path(path) for path in namespace.get("__path__") or [namespace.get("__file__")] if path]


@cache
def _origin_at(top: str, location: Path) -> Origin:
    location = location.resolve()
    if _in_site_packages(location) or _recorded_beside(location):
        return Origin.INSTALLED
    if is_library_path(location):
        return Origin.PYTHON
    return Origin.EDITABLE if any(importlib.metadata.distributions(name=top)) else Origin.OWN


def _in_site_packages(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


def _recorded_beside(location: Path) -> bool:
    """As after `pip install --target`."""
    lines = (
        line for file in location.parent.glob("*.dist-info/RECORD") for line in file.read_bytes().splitlines()
    )
    return any(
        line.startswith((f"{location.name}/".encode(), f"{location.name},".encode())) for line in lines
    )


@cache
def _python_folders() -> list[Path]:
    return [Path(sysconfig.get_path("stdlib")).resolve(), Path(sys.base_prefix, "DLLs").resolve()]

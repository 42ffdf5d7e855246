"""Sending a simulation to other processes exactly as it was fingerprinted."""

import functools
import io
import pickle
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from ratecheck.runner.fingerprint import CachedFunction, Fingerprint
from ratecheck.runner.origins import Origin, origin, package_digest


@dataclass(frozen=True)
class Parcel:
    """The user's modules travel by value, so workers need no shared disk and cannot run an older copy."""

    content: bytes
    run: str  # unique, so that a worker's state from one run never reaches the next
    packages: tuple[tuple[str, str], ...]  # those that travel by name and may differ on another machine

    def open(self) -> Callable[..., Any]:
        return _open(self)


def pack(simulate: Callable[..., Any], fingerprint: Fingerprint, *, remote: bool) -> Parcel:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in fingerprint.own_modules - registered - {"__main__"}]
    late = {name: sys.modules[name] for name in fingerprint.late_imports - {"__main__"}}
    buffer = io.BytesIO()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer).dump((simulate, late))
    except Exception as error:
        raise ValueError(
            f"simulate: cannot be sent to other processes ({error}); use jobs=1, or Study(threads=True)"
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    packages = fingerprint.packages.items() if remote else ()
    ours = tuple(item for item in packages if item[0] == "ratecheck" or origin(item[0]) is Origin.EDITABLE)
    return Parcel(buffer.getvalue(), uuid.uuid4().hex, ours)


@functools.lru_cache(maxsize=4)
def _open(parcel: Parcel) -> Callable[..., Any]:
    for name, digest in parcel.packages:
        __import__(name)
        if package_digest(name) != digest:
            raise ValueError(f"scheduler: a worker has another version of {name} than this machine")
    simulate, late_imports = pickle.loads(parcel.content)
    sys.modules.update(late_imports)
    return simulate


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # cloudpickle sends a functools.cache by name, which no worker can look up in the user's script.
        if isinstance(value, CachedFunction) and origin(value.__module__) is Origin.OWN:
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**options)(function)

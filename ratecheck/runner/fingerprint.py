"""A hash of all that a simulation can reach: its code, its helpers, the values they read, its libraries.

The user's code is hashed as it is in memory, without line numbers or file names, so editing a comment or a
claim beside it keeps the saved work. Where there is doubt the hash takes in more: that costs a recomputation,
and the opposite costs a wrong answer.
"""

import copyreg
import dis
import hashlib
import importlib
import importlib.metadata
import os
import random
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from ratecheck.runner.origins import Origin, file_digest, origin, package_digest

_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba")  # often reached only through other libraries
CachedFunction = type(cache(print))
# Seeded by the system in each process. Every scipy.stats distribution holds the first, even if given another.
_PROCESS_RANDOM_STATES = (
    getattr(np.random.random, "__self__", None),
    getattr(random.random, "__self__", None),
)
_READS_ANY_GLOBAL = {"globals", "eval", "exec"}
_READS_ENVIRONMENT = {"environ", "getenv"}
_BOOKKEEPING = {"__builtins__", "__cached__", "__dict__", "__doc__", "__file__", "__firstlineno__"}
_BOOKKEEPING |= {"__loader__", "__module__", "__name__", "__package__", "__path__", "__slotnames__"}
_BOOKKEEPING |= {"__spec__", "__warningregistry__", "__weakref__", "_abc_impl"}


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    packages: dict[str, str]  # the digest of each installed package that it reaches
    own_modules: frozenset[str]  # the user's modules that it reaches
    late_imports: frozenset[str]  # those that a function imports only when it runs
    caches: tuple[Any, ...]  # the user's functions under functools.cache


def fingerprint(simulate: object) -> Fingerprint:
    walk = _Walk()
    walk.visit(
        [simulate, sys.version_info[:2], [importlib.metadata.version(n) for n in _NUMERICAL_LIBRARIES]]
    )
    packages = {top: package_digest(top) for top in sorted(walk.packages)}
    walk.visit(packages)
    own = frozenset(walk.own_modules & sys.modules.keys())
    return Fingerprint(walk.hash.hexdigest(), packages, own, own & walk.late_imports, tuple(walk.caches))


class _Walk:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.packages: set[str] = set()
        self.own_modules: set[str] = set()
        self.late_imports: set[str] = set()
        self.caches: list[Any] = []
        self._seen: dict[int, tuple[int, object]] = {}  # holds each object, so that its id is not reused

    def visit(self, root: object) -> None:
        pending = [root]
        while pending:
            value = pending.pop()
            kind = type(value)
            if value is None or kind in (bool, int, float, complex, str):
                self._write(hex(value) if kind is int else repr(value))  # type: ignore[arg-type]
            elif isinstance(value, bytes | bytearray):
                self._write(hashlib.sha256(value).hexdigest())
            elif id(value) in self._seen:
                self._write(f"seen {self._seen[id(value)][0]}")
            else:
                if kind not in (tuple, frozenset):  # whether equal ones are one object is up to the compiler
                    self._seen[id(value)] = len(self._seen), value
                parts = list(self._parts(value))
                self._write(f"{kind.__name__} {len(parts)}")
                pending.extend(parts)

    def _write(self, text: str) -> None:
        self.hash.update(text.encode(errors="backslashreplace") + b"\0")

    def _parts(self, value: Any) -> Iterable[object]:
        kind = type(value)
        if kind in (tuple, list):
            return value
        if kind in (dict, MappingProxyType):
            return value.items()
        if kind in (set, frozenset):
            return sorted(value, key=_description)
        if isinstance(value, np.ndarray) and kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        if isinstance(value, CodeType):
            arguments = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
            # Constants where they are used, which leaves out the docstring.
            steps = [
                (i.opcode, value.co_consts[i.arg])
                if i.arg is not None and i.opcode in dis.hasconst
                else (i.opcode, i.arg)
                for i in dis.get_instructions(value)
            ]
            return tuple(steps), value.co_names, value.co_exceptiontable, arguments
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type):
            own = self._is_users(value.__module__)
            return value.__qualname__, *((value.__bases__, _contents(vars(value))) if own else ())
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return (value.func,)
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if any(value is state for state in _PROCESS_RANDOM_STATES):
            return ()
        if isinstance(value, CachedFunction) and origin(value.__module__) is Origin.OWN:
            self.caches.append(value)
        attributes = getattr(value, "__dict__", None)
        if (
            type(attributes) is dict
            and "__wrapped__" in attributes
            and origin(kind.__module__) is not Origin.OWN
        ):
            # functools.cache and numba's decorators, whose other state differs from one call to the next
            return kind, value.__wrapped__, getattr(value, "targetoptions", None)
        return self._state(value)

    def _is_users(self, module_name: object) -> bool:
        """Note where the code comes from, and say whether to look inside it."""
        source, name = origin(module_name), module_name if isinstance(module_name, str) else "__main__"
        if source in (Origin.INSTALLED, Origin.EDITABLE):
            self.packages.add(name.partition(".")[0])
        if source is Origin.OWN:
            self.own_modules.add(name)
        return source in (Origin.OWN, Origin.EDITABLE)

    def _function(self, function: FunctionType) -> Iterator[object]:
        own = self._is_users(function.__globals__.get("__name__"))
        yield function.__qualname__
        if own or "<locals>" in function.__code__.co_qualname:  # a library's closure may wrap the user's code
            yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # not assigned yet
                    yield cell.cell_contents
        if not own:
            return
        for code in _nested_code(function.__code__):
            instructions = [i for i in dis.get_instructions(code) if i.opname != "EXTENDED_ARG"]
            names = {i.argval for i in instructions if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
            if names & _READS_ANY_GLOBAL:
                names = set(_contents(function.__globals__))
            values = {
                name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())
            }
            yield values
            if _READS_ENVIRONMENT.intersection(code.co_names):
                texts = [text for text in (*code.co_consts, *values.values()) if isinstance(text, str)]
                yield [os.environ.get(text) for text in texts if text.isidentifier()]
            yield list(self._imported(instructions, function.__globals__))

    def _imported(
        self, instructions: list[dis.Instruction], namespace: dict[str, Any]
    ) -> Iterator[ModuleType]:
        for level, names, instruction in zip(instructions, instructions[1:], instructions[2:], strict=False):
            if instruction.opname == "IMPORT_NAME":
                with suppress(Exception):  # the simulation will meet the same error, and report it
                    module = __import__(instruction.argval, namespace, None, names.argval, level.argval)
                    lineage = module.__name__.partition(".")[0]
                    self.late_imports.update(name for name in sys.modules if name.split(".")[0] == lineage)
                    yield module

    def _module(self, module: ModuleType) -> Iterator[object]:
        yield module.__name__
        if self._is_users(module.__name__):
            yield _contents(vars(module))  # all of it: getattr can reach any name
            file = vars(module).get("__file__") or ""
            if file.endswith((".so", ".pyd")):
                yield file_digest(Path(file))

    def _state(self, value: Any) -> Iterator[object]:
        """What pickle would save of an object, or else what it says of itself."""
        yield type(value)
        if isinstance(value, BuiltinFunctionType):
            self._is_users(value.__module__ or "builtins")
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            yield from (_description(value), getattr(value, "__dict__", None))
        else:
            if isinstance(parts, str):
                yield from (parts, sys.modules.get(str(getattr(value, "__module__", ""))))
            else:
                yield from (list(part) if isinstance(part, Iterator) else part for part in parts)


def _contents(namespace: Any) -> dict[str, object]:
    return {name: value for name, value in sorted(namespace.items()) if name not in _BOOKKEEPING}


def _description(value: object) -> str:
    return re.sub(r"0x[0-9a-fA-F]+", "", repr(value))


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)

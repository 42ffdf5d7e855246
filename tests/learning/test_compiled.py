import sys
import types

import numba.core.caching
import numpy as np
import pytest

from ratecheck.learning import compiled


def test_compiles_where_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError):
        numba.njit(cache=True)(lambda x: x)
    assert compiled.jit(lambda x: np.isnan(x / x))(0.0)


def test_editing_an_imported_module_changes_the_cache_name(monkeypatch, tmp_path):
    caller, callee = (types.ModuleType(f"ratecheck.learning.{name}") for name in ("caller", "callee"))
    caller.callee, callee.__file__ = callee, str(tmp_path / "callee.py")
    for module in caller, callee:
        monkeypatch.setitem(sys.modules, module.__name__, module)
    names = set()
    for source in "A = 1", "A = 2", "A = 1":
        (tmp_path / "callee.py").write_text(source)
        names.add(compiled._fingerprint.__wrapped__(caller.__name__))
    assert len(names) == 2

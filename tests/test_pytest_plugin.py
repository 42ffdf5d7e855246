"""The plugin, in real pytest processes."""

import os
import re
import subprocess
import sys

import pytest

from ratecheck.inference import check_bound, check_rate
from ratecheck.report import render_page
from ratecheck.report.tests_page import assertions_page, describe_assertion

SUITE = """
import numpy as np
import pytest
from ratecheck import assert_rate

h = 2.0 ** -np.arange(1, 7)
assert_rate(h, h**3, "h^3")

@pytest.mark.parametrize("name", ["<script>$a$"])
def test_right(name):
    assert_rate(h, h**2, "h^2")

def test_wrong():
    assert_rate(h, h, "h^2")

def test_control():
    with pytest.raises(AssertionError):
        assert_rate(h, h**0.5, "h^2")

def test_unrelated():
    pass
"""


def run_pytest(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "ratecheck.pytest_plugin", "-p", "xdist.plugin", *arguments],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_the_page_holds_every_assertion_and_is_the_same_under_xdist(tmp_path):
    (tmp_path / "test_rates.py").write_text(SUITE)
    result = run_pytest(tmp_path, "--ratecheck-report", "out/alone.html")
    assert result.returncode == 1
    assert "1 failed, 3 passed" in result.stdout
    assert f"ratecheck report: {tmp_path / 'out' / 'alone.html'}" in result.stdout
    page = (tmp_path / "out" / "alone.html").read_text()
    assert "2 of 4 rate assertions passed" in page
    assert "1 did not fail a test" in page
    assert page.count("<img") == 8
    assert "<script>" not in page
    assert re.findall(r"<h2>(?:test_rates.py::)?(.*?)</h2>", page) == [
        "Summary",
        "test_wrong",
        "(while collecting tests)",
        "test_control",
        "test_right[&lt;script&gt;$a$]",
    ]
    assert run_pytest(tmp_path, "-n", "2", "--ratecheck-report", "shared.html").returncode == 1
    assert (tmp_path / "shared.html").read_text() == page


STUDY = """
import ratecheck as rc

def power(rng, h, order):
    return h**order

def test_study():
    study = rc.Study(power, grid={"order": [1, 2]}, checkpoints=[2.0**-k for k in range(7)], claims="h^2", replicates=1)
    study.run(out=None, jobs=1).assert_holds()
"""


def test_each_cell_of_an_asserted_study_is_on_the_page(tmp_path):
    (tmp_path / "test_study.py").write_text(STUDY)
    assert run_pytest(tmp_path, "--ratecheck-report", "rates.html").returncode == 1
    page = (tmp_path / "rates.html").read_text()
    assert "1 of 2 rate assertions passed, in 1 test" in page
    assert re.findall(r"<dt>Check</dt>\s*<dd>.*?(order=\d)", page) == ["order=1", "order=2"]


def test_a_long_run_is_listed_in_full_under_few_headings():
    check = check_rate([0.5, 0.25, 0.125], [0.5, 0.25, 0.125], "h")
    assertions = [describe_assertion(f"test_{n}", check, True, draw=False) for n in range(30)]
    page = render_page(assertions_page(assertions, {"test_7": "failed"}))
    assert re.findall(r"<h2>(.*?)</h2>", page) == ["Summary", "Failing tests", "Other tests"]
    assert page.count("<dt>Test</dt>") == 30


def test_a_labelled_inequality_is_listed_too():
    check = check_bound([1], [[0.5], [0.7]], 1.0, statistic="every")
    assertion = describe_assertion("test_a", check, True, True, "lemma at theta=0.5")
    assert assertion["problem"] == ""
    assert "lemma at theta=0.5" in render_page(assertions_page([assertion], {}))


def test_an_unrelated_run_imports_nothing_heavy(tmp_path):
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'ratecheck.pytest_plugin' in sys.modules\n"
        "    assert not {'numpy', 'pandas', 'matplotlib', 'ratecheck.testing'} & set(sys.modules)\n"
    )
    assert run_pytest(tmp_path).returncode == 0


def test_a_test_file_is_never_taken_for_the_report(tmp_path):
    (tmp_path / "test_rates.py").write_text(SUITE)
    result = run_pytest(tmp_path, "--ratecheck-report", "test_rates.py")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert (tmp_path / "test_rates.py").read_text() == SUITE


def test_a_report_that_cannot_be_written_fails_the_run(tmp_path):
    (tmp_path / "test_a.py").write_text("def test_a(): pass")
    result = run_pytest(tmp_path, "--ratecheck-report", "test_a.py/rates.html")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "could not write" in result.stdout


def test_the_installed_package_registers_the_plugin(pytestconfig):
    assert pytestconfig.pluginmanager.get_plugin("ratecheck").__name__ == "ratecheck.pytest_plugin"

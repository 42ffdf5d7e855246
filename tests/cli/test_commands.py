import subprocess
import sys

import pytest

from ratecheck.cli import main

STUDIES = """
import ratecheck as rc

def simulate(rng, n):
    return rng.uniform(1, 2, len(n)) / n

right = rc.Study(simulate, None, [10, 100, 1000, 10000], "1/n", 32)
wrong = rc.Study(simulate, None, [10, 100, 1000, 10000], "1/n^2", 32)
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "two.py").write_text(STUDIES)
    (tmp_path / "none.py").write_text("")


@pytest.mark.parametrize(("variable", "status"), [("right", 0), ("wrong", 1)])
def test_run_exits_with_the_verdict(variable, status, tmp_path):
    assert main(["run", "two.py", "--study", variable, "--jobs", "1"]) == status
    assert (tmp_path / "reports" / "simulate" / "index.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "two.py"], "right, wrong"),
        (["run", "none.py"], "defines no study"),
        (["run", "absent.py"], "is not a file"),
        (["report", "."], "holds no results.json"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, message, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ratecheck", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "suite" in finished.stdout
    assert "numpy" not in finished.stderr

"""The Python examples check their own results. tests/distributed runs those for several ranks."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def case(path):
    needs_gpu = any(line in path.read_text() for line in ("import cupy", "from numba import cuda"))
    return pytest.param(path, id=path.stem, marks=[pytest.mark.gpu] * needs_gpu)


@pytest.mark.parametrize(
    "path", [case(path) for path in sorted(EXAMPLES.rglob("*.py")) if path.parent.name != "distributed"]
)
def test_an_example_runs_to_its_end(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out

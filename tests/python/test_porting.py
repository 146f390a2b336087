"""docs/porting.md lists every name and parameter of nvmath-python that Gnomon lacks, and no other."""

import importlib.util
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WALKER = Path(__file__).with_name("nvmath_gaps.py")


def listed():
    """The names in the first column of the table, each of which has a reason in the second."""
    section = (ROOT / "docs/porting.md").read_text().partition("\n## Names that are absent\n")[2].partition("\n## ")[0]
    for names, reason in re.findall(r"^\| (`.*) \| (.*)\|$", section, re.MULTILINE):
        assert reason.strip(), f"{names} has no reason"
        for name in re.findall(r"`([^`]+)`", names):
            function, _, parameters = name.removesuffix(")").partition("(")
            yield from [f"{function}({each})" for each in parameters.split(", ")] if parameters else [name]


def covers(entry, gap):
    """`Class(...)` stands for all of a constructor's parameters, and a package for its modules."""
    return gap == entry or gap.startswith(entry.removesuffix("...)") if entry.endswith("...)") else f"{entry}.")


@pytest.mark.toolkit
def test_every_gap_is_listed_with_its_reason():
    peers = ROOT / "build/peers"
    if not (peers / "nvmath").exists() and not importlib.util.find_spec("nvmath"):
        pytest.skip("no nvmath-python")
    for needed in ("cuda.core", "numba.cuda", "torch"):
        if not importlib.util.find_spec(needed.partition(".")[0]):
            pytest.skip(f"no {needed}")
    # In a process of its own, since nvmath-python adds to Numba's registries.
    done = subprocess.run([sys.executable, WALKER, peers], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    found, entries = json.loads(done.stdout), list(listed())
    assert found["compared"] > 250
    assert {gap: how for gap, how in found["gaps"].items() if not any(covers(entry, gap) for entry in entries)} == {}
    assert [entry for entry in entries if not any(covers(entry, gap) for gap in found["gaps"])] == []


@pytest.mark.parametrize(
    ("ours", "gaps"),
    [
        (lambda a, /, b, c=1, *, d=2: 0, []),
        (lambda x, b, c=1, d=2, e=3: 0, []),
        (lambda a, c=1, b=0, *, d=2: 0, ["f(b)", "f(c)"]),
        (lambda a, b, /, c=1, *, d=2: 0, ["f(b)"]),
        (lambda a, b, *, c=1, d=2: 0, ["f(c)"]),
        (lambda a, b, c, *, d=3: 0, ["f(c)", "f(d)"]),
        (lambda a, b, c=1, *, e: 0, ["f(d)", "f(e)"]),
    ],
)
def test_a_gap_is_a_call_that_would_not_carry_over(ours, gaps):
    walker = runpy.run_path(str(WALKER))
    lists = map(walker["parameters"], (lambda a, /, b, c=1, *, d=2: 0, ours))
    assert list(dict(walker["signature_gaps"]("f", *lists))) == gaps

"""Runs the tests of on_ranks/, which every rank of a job runs side by side."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = [
    pytest.mark.ranks,
    pytest.mark.skipif(
        not shutil.which("mpiexec") or not importlib.util.find_spec("mpi4py"), reason="no MPI or mpi4py"
    ),
]


def on_ranks(count, *arguments, **variables):
    command = [ROOT / "tools/on_ranks.sh", str(count), sys.executable, *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr)[-20000:]
    return done.stdout


@pytest.mark.parametrize("count", [1, 2, 3, 4, 6])
def test_every_rank_passes(count, device):
    files = sorted(Path(__file__).with_name("on_ranks").glob("check_*.py"))
    # By mpi4py's runner, a rank that fails ends the others.
    arguments = ["-m", "mpi4py", "-m", "pytest", "-qx", "--tb=short", "-p", "no:cacheprovider", *files]
    assert on_ranks(count, *arguments, GNOMON_TEST_DEVICE=device).count(" passed") == count


def test_a_torch_group_serves_too(device, tmp_path):
    pytest.importorskip("torch")
    assert on_ranks(2, Path(__file__).with_name("torch_job.py"), tmp_path / "store", device).count("done") == 2


@pytest.mark.parametrize("path", sorted((ROOT / "examples/distributed").glob("*.py")), ids=lambda path: path.stem)
def test_an_example_runs_to_its_end(path):
    assert on_ranks(3, "-m", "mpi4py", path)

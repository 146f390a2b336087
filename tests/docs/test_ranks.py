"""Runs the Python blocks that need ranks, on two."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from pages import ROOT


@pytest.mark.ranks
@pytest.mark.skipif(not shutil.which("mpiexec") or not find_spec("mpi4py"), reason="no MPI or mpi4py")
def test_every_rank_passes():
    files = sorted(Path(__file__).parent.glob("python/check_*.py"))
    tests = ["-m", "mpi4py", "-m", "pytest", "-qx", "--tb=short", "-p", "no:cacheprovider", *files]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [ROOT / "tools/on_ranks.sh", "2", sys.executable, *tests]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, (done.stdout + done.stderr)[-20000:]
    assert done.stdout.count(" passed") == 2

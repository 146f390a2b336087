"""Starts the ranks of a benchmark."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).parents[1]


def on_ranks(count: int, module: str, function: str = "run") -> None:
    """Every rank calls a function of a module in this folder. The first prints the figures."""
    if not shutil.which("mpiexec") or not importlib.util.find_spec("mpi4py"):
        print(f"MPI or mpi4py is not installed, so distributed/{module} is left out")
        return
    sys.stdout.flush()
    program = f"from distributed import {module}; {module}.{function}()"
    command = [BENCH.parent / "tools/on_ranks.sh", str(count), sys.executable, "-m", "mpi4py", "-c", program]
    paths = os.pathsep.join([str(BENCH), *filter(None, [os.environ.get("PYTHONPATH")])])
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)

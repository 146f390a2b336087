"""Kernels that are written with the in-kernel API. They need CuPy and numba-cuda."""

import runpy
from pathlib import Path

from harness import Table, optional


def run() -> list[Table]:
    if not (optional("cupy") and optional("numba.cuda")):
        return []
    parts = [runpy.run_path(str(Path(__file__).with_name(f"{name}.py"))) for name in ("products", "convolution")]
    return [table for part in parts for table in part["run"]()]

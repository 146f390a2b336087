"""Runs overhead.cpp, which compares a planned C++ execute with the vendor's own call."""

import subprocess
from pathlib import Path


def print_overhead(device: str) -> None:
    print(f"\nA planned C++ execute and the library called directly, on {device}", flush=True)
    subprocess.run([Path(__file__).parents[2] / "build/bin/bench_fft_overhead", device], check=True)

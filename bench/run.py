"""Times Gnomon and its peers. `./dev bench` runs this."""

import argparse
import dataclasses
import importlib.util
import json
import os
import tempfile
from pathlib import Path

import harness

import gnomon

FAMILIES = (
    "fft",
    "layout",
    "matmul",
    "dense",
    "sparse",
    "sparse_solver",
    "tensor",
    "random",
    "device",
    "distributed",
    "bindings",
)


def run(family: str, device: str) -> list[harness.Table]:
    path = Path(__file__).parent / family / f"{device}.py"
    if not path.exists():
        return []
    # By its path, since the name "random" is the standard library's.
    spec = importlib.util.spec_from_file_location(f"{family}_{device}", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", nargs="?", choices=FAMILIES)
    parser.add_argument("--device", choices=("cpu", "cuda"), help="by default both, if there is a GPU")
    parser.add_argument("--json", type=Path, help="also write the figures here, for bench/chart.py")
    arguments = parser.parse_args()

    tables = []
    harness.torch().manual_seed(0)
    harness.torch().set_num_threads(harness.THREADS)
    for device in [arguments.device] if arguments.device else ["cpu", "cuda"][: 1 + min(gnomon.gpu_count(), 1)]:
        name = harness.torch().cuda.get_device_name() if device == "cuda" else f"{harness.THREADS} threads"
        print(f"\n== {device}: {name}, copying {harness.copy_rate(device) / 1e9:.0f} GB/s ==")
        for family in [arguments.family] if arguments.family else FAMILIES:
            tables += run(family, device)
    if arguments.json:
        arguments.json.write_text(json.dumps({"version": 1, "tables": [dataclasses.asdict(table) for table in tables]}))


if __name__ == "__main__":
    # An empty kernel cache makes each first call a true one.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("GNOMON_CACHE_DIR", cache)
        main()

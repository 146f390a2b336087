"""Sparse products, conversions and files on the CPU."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from harness import THREADS, Job, Table, Timing, compare, random_array
from sparse.cases import finite_elements, scattered, stencil

from gnomon import sparse
from gnomon.sparse.ust import NamedFormats, Tensor

MATRICES = {
    "stencil of 32^3": lambda: stencil(32, "float64", "cpu"),
    "elements of 12^3": lambda: finite_elements(12, "float64", "cpu"),
    "scattered, 2^19": lambda: scattered((1 << 14, 1 << 14), 1 << 19, "float64", "cpu"),
    "skewed, 2^19": lambda: scattered((1 << 15, 1 << 15), 1 << 19, "float64", "cpu", skew=6),
    "stencil of 128^3": lambda: stencil(128, "float64", "cpu"),
}
SLOW = Timing(rounds=3)


def in_numpy(name: str, tensor_format: object = None) -> Tensor:
    return MATRICES[name]().to("cpu", package="numpy").convert(tensor_format=tensor_format)


def product_job(name: str, a: Tensor, threads: int, *tail: int) -> Job:
    theirs, b = a.to_package(), random_array((a.shape[1], *tail), "float64")
    product = sparse.Matmul(a, b, execution={"name": "cpu", "num_threads": threads})
    product.plan()
    return Job(name, product.execute, {"SciPy": lambda: theirs @ b}, 0, 1e-13, timing=Timing(rounds=21))


def other_jobs() -> Iterator[Job]:
    for name, tensor_format in (
        ("stencil of 32^3", NamedFormats.DIAJ),
        ("elements of 12^3", NamedFormats.BSRRight((3, 3))),
        ("scattered, 2^19", NamedFormats.CSC),
        ("scattered, 2^19", NamedFormats.COO),
    ):
        yield product_job(f"{name}, {tensor_format.name}", in_numpy(name, tensor_format), THREADS)
    yield product_job("scattered, 2^19, x 32", in_numpy("scattered, 2^19"), THREADS, 32)


def rebuilding_jobs() -> Iterator[Job]:
    a = scattered((1 << 19, 1 << 19), 1 << 22, "float64", "cpu").to("cpu", package="numpy")
    theirs = a.to_package()
    yield Job(
        "CSR to CSC",
        lambda: a.convert(tensor_format=NamedFormats.CSC).val,
        {"SciPy": lambda: theirs.tocsc().data},
        timing=SLOW,
    )
    small = in_numpy("elements of 12^3")
    matrix = small.to_package()
    yield Job(
        "CSR squared",
        lambda: (small @ small).val,
        {"SciPy": lambda: (matrix @ matrix).sorted_indices().data},
        timing=SLOW,
    )


def file_jobs(folder: Path) -> Iterator[Job]:
    """Ours also sorts the entries, so only a sum is compared."""
    for count in (10**6, 10**7):
        a = scattered((count // 10,) * 2, count, "float64", "cpu").to("cpu", package="numpy").to_package()
        shuffled, order = a.tocoo(), np.random.default_rng(0).permutation(a.nnz)
        shuffled.coords, shuffled.data = tuple(each[order] for each in shuffled.coords), shuffled.data[order]
        for words, matrix in (("by rows", a), ("by columns", a.tocsc()), ("in no order", shuffled)):
            path = folder / "a.mtx"
            scipy.io.mmwrite(path, matrix)
            peers = {"SciPy": lambda path=path: scipy.io.mmread(path, spmatrix=False).data.sum(keepdims=True)}
            yield Job(
                f"{count} entries, {words}",
                lambda path=path: Tensor.from_file(path).val.sum(keepdims=True),
                peers,
                0,
                1e-9,
                timing=SLOW,
            )


def run() -> list[Table]:
    tables = [
        compare(
            f"CSR times a vector, with {threads} threads",
            "cpu",
            (product_job(name, in_numpy(name), threads) for name in MATRICES),
        )
        for threads in sorted({1, THREADS})
    ]
    tables += [compare("Other products", "cpu", other_jobs()), compare("New matrices", "cpu", rebuilding_jobs())]
    with tempfile.TemporaryDirectory() as folder:
        return [*tables, compare("Reading Matrix Market", "cpu", file_jobs(Path(folder)))]

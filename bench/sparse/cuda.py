"""Sparse products and conversions on a GPU."""

from collections.abc import Iterator
from typing import Any

from harness import Job, Table, Timing, Work, compare, optional, random_tensor
from sparse import direct
from sparse.cases import bytes_moved, finite_elements, scattered, stencil

from gnomon import sparse
from gnomon.sparse.ust import NamedFormats, Tensor

MATRICES = {
    "stencil": lambda dtype: stencil(200, dtype, "cuda"),
    "elements": lambda dtype: finite_elements(60, dtype, "cuda"),
    "scattered": lambda dtype: scattered((1 << 20, 1 << 20), 1 << 25, dtype, "cuda"),
    "skewed": lambda dtype: scattered((1 << 21, 1 << 21), 1 << 25, dtype, "cuda", skew=6),
}
BUSY = Timing(rounds=7, busy=True)


def as_cupy(a: Tensor) -> Any:
    return a.to(0, package="cupy").to_package() if optional("cupy") and a.dtype != "float16" else None


def planned(a: Tensor, b: Any) -> Work:
    c = sparse.matmul(a, b)
    product = sparse.Matmul(a, b, c, beta=0)
    product.plan()
    return product.execute


def product_job(name: str, rows: Tensor, ours: Tensor, columns: int = 0, by_columns: bool = False) -> Job:
    shape = (rows.shape[1], columns) if columns else (rows.shape[1],)
    b = random_tensor(shape[::-1], rows.dtype, "cuda").T if by_columns else random_tensor(shape, rows.dtype, "cuda")
    peers = direct.products(rows, b)
    theirs = rows.to_package()
    asides: dict[str, Work] = {} if rows.dtype == "float16" else {"PyTorch": lambda: theirs @ b}
    if (matrix := as_cupy(rows)) is not None and not columns:
        vector = optional("cupy").from_dlpack(b)
        asides["CuPy"] = lambda: matrix @ vector
    tolerance = {"float16": 2e-2, "float64": 1e-13}.get(rows.dtype, 1e-5)
    return Job(
        f"{name}, {rows.dtype}", planned(ours, b), peers, bytes_moved(ours, b), tolerance, timing=BUSY, asides=asides
    )


def vector_jobs() -> Iterator[Job]:
    for name, make in MATRICES.items():
        for dtype in ("float64", "float32", "complex64", "float16"):
            a = make(dtype)
            yield product_job(name, a, a)


def matrix_jobs() -> Iterator[Job]:
    for name, make in MATRICES.items():
        for dtype, columns, by_columns in (("float64", 4, False), ("float32", 64, False), ("float64", 16, True)):
            a = make(dtype)
            yield product_job(f"{name} x {columns}{' by columns' * by_columns}", a, a, columns, by_columns)


def tuned_jobs() -> Iterator[Job]:
    for name in ("stencil", "elements"):
        for dtype in ("float64", "float32"):
            a = MATRICES[name](dtype)
            best = sparse.tune(a, random_tensor(a.shape[1], dtype, "cuda"))
            yield product_job(f"{name} as {best.tensor_format.name}", a, best)


def format_jobs() -> Iterator[Job]:
    for dtype in ("float64", "float32"):
        for a, tensor_format in (
            (scattered((1 << 23, 1 << 12), 1 << 25, dtype, "cuda", row_step=16), NamedFormats.DCSR),
            (stencil(200, dtype, "cuda"), NamedFormats.DIAJ),
            (scattered((1 << 17, 1 << 12), 1 << 26, dtype, "cuda"), NamedFormats.DELTA(8)),
            (MATRICES["skewed"](dtype), NamedFormats.DCSR),
        ):
            yield product_job(f"{a.shape[0]} rows as {tensor_format.name}", a, a.convert(tensor_format=tensor_format))


def conversion_jobs() -> Iterator[Job]:
    for name in ("stencil", "scattered"):
        for source, target in (("CSR", "CSC"), ("CSR", "COO"), ("COO", "CSR")):
            a = MATRICES[name]("float64").convert(tensor_format=getattr(NamedFormats, source))
            theirs, wanted = as_cupy(a), getattr(NamedFormats, target)
            theirs.has_canonical_format = True
            peers = {"CuPy": lambda theirs=theirs, kind=target: getattr(theirs, f"to{kind.lower()}")(copy=True).data}
            yield Job(
                f"{name}, {source} to {target}",
                lambda a=a, wanted=wanted: a.convert(tensor_format=wanted).val,
                peers,
                timing=Timing(rounds=3),
            )


def square_jobs() -> Iterator[Job]:
    for name, a in (
        ("stencil of 100^3", stencil(100, "float64", "cuda")),
        ("scattered", scattered((1 << 19, 1 << 19), 1 << 22, "float64", "cuda")),
    ):
        theirs = as_cupy(a)
        yield Job(
            name,
            lambda a=a: (a @ a).val,
            {"CuPy": lambda theirs=theirs: (theirs @ theirs).data},
            timing=Timing(rounds=3),
        )


def run() -> list[Table]:
    groups = {
        "CSR times a vector": vector_jobs,
        "CSR times a matrix": matrix_jobs,
        "Tuned": tuned_jobs,
        "Formats that cuSPARSE lacks": format_jobs,
    }
    if optional("cupy"):
        groups |= {"Conversions": conversion_jobs, "A sparse matrix squared": square_jobs}
    return [compare(title, "cuda", jobs()) for title, jobs in groups.items()]

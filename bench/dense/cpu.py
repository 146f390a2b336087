"""Dense solvers on the CPU."""

import numpy as np
from dense import direct
from dense.cases import REAL, definite, general, hermitian, tolerance
from harness import Job, Table, Timing, Work, compare, random_tensor

from gnomon import linalg

LARGE = 2048
MAKERS = {"solve": general, "cholesky": definite, "eigh": hermitian}


def batch_job(task: str, n: int, dtype: str) -> Job:
    count = (1 << (18 if task == "eigh" else 21)) // n**2
    operands = [MAKERS[task](count, n, dtype, "cpu").numpy()]
    operands += [random_tensor((count, n, 1), dtype, "cpu").numpy()] * (task == "solve")

    def through(module: object) -> Work:
        function = getattr(module, task)
        return lambda: function(*operands)[0] if task == "eigh" else function(*operands)

    return Job(f"{dtype}, {count} of order {n}", through(linalg), {"NumPy": through(np.linalg)}, 0, tolerance(dtype))


def large_job(task: str, dtype: str) -> Job:
    """Ours takes a matrix in C order, and the library one in its own."""
    a, b = MAKERS[task](1, LARGE, dtype, "cpu")[0], random_tensor((LARGE, 1), dtype, "cpu")
    matrix, right = a.numpy(), b.numpy()
    asides: dict[str, Work] = {}
    if task == "solve":
        ours, theirs = lambda: linalg.solve(matrix, right, check_condition=False), direct.lapack("gesv", a, b)
        asides["with the condition check"] = lambda: linalg.solve(matrix, right)
    elif task == "cholesky":
        ours, theirs = lambda: linalg.cholesky(matrix), direct.lapack("potrf", a.tril(), b)
    else:
        ours, theirs = lambda: linalg.eigh(matrix)[0], direct.lapack("syevd", a, b)
    timing = Timing(rounds=3 if task == "eigh" else 11)
    return Job(f"{task}, {dtype}", ours, {"LAPACK": theirs}, 0, 10 * tolerance(dtype), timing=timing, asides=asides)


def run() -> list[Table]:
    cases = [(n, dtype) for dtype in REAL for n in (3, 4, 8, 16)]
    return [
        *(compare(f"Batched {task}", "cpu", (batch_job(task, *case) for case in cases)) for task in MAKERS),
        compare("Batched, of order 32", "cpu", (batch_job(task, 32, "float64") for task in MAKERS)),
        compare(f"One matrix of order {LARGE}", "cpu", (large_job(task, dtype) for task in MAKERS for dtype in REAL)),
    ]

"""Dense solvers on a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from dense import direct
from dense.cases import COMPLEX, REAL, definite, general, hermitian, tolerance
from harness import Job, Table, Timing, Work, compare, optional, random_tensor

from gnomon import linalg

LARGE = 4096


def peers_for(call: Callable[..., Any], *operands: Any) -> dict[str, Work]:
    """`call` takes a linalg module, and the operands."""
    peers: dict[str, Work] = {"PyTorch": lambda: call(torch.linalg, *operands)}
    if cupy := optional("cupy"):
        theirs = [cupy.from_dlpack(operand) for operand in operands]
        peers["CuPy"] = lambda: call(cupy.linalg, *theirs)
    return peers


def batch_size(n: int) -> int:
    return min(1 << 20, (1 << 25) // n**2)


def batch_job(call: Callable[..., Any], vendor: Callable[..., Work] | None, moved: int, *operands: Any) -> Job:
    count, n, _ = operands[0].shape
    dtype = str(operands[0].dtype).removeprefix("torch.")
    return Job(
        f"{dtype}, {count} of order {n}",
        lambda: call(linalg, *operands),
        peers_for(call, *operands),
        moved,
        tolerance(dtype),
        asides={"vendor": vendor(*operands)} if vendor else {},
    )


def solve_job(n: int, dtype: str) -> Job:
    a, b = general(batch_size(n), n, dtype, "cuda"), random_tensor((batch_size(n), n, 1), dtype, "cuda")
    return batch_job(lambda module, a, b: module.solve(a, b), direct.batched_solve, a.nbytes + 2 * b.nbytes, a, b)


def broadcast_job(n: int, dtype: str) -> Job:
    a, b = general(1, n, dtype, "cuda")[0], random_tensor((batch_size(n), n, 1), dtype, "cuda")
    factors = linalg.Factorization(a)
    peers = peers_for(lambda module, a, b: module.solve(a, b.squeeze(-1).T).T[..., None], a, b)
    asides = {"from stored factors": lambda: factors.solve(b)}
    name = f"{dtype}, {len(b)} of order {n}"
    return Job(name, lambda: linalg.solve(a, b), peers, 2 * b.nbytes, tolerance(dtype), asides=asides)


def cholesky_job(n: int, dtype: str) -> Job:
    a = definite(batch_size(n), n, dtype, "cuda")
    return batch_job(
        lambda module, a: module.cholesky(a), lambda a: direct.Solver(a.tril()).cholesky(), 2 * a.nbytes, a
    )


def eigh_job(n: int, dtype: str) -> Job:
    """Each makes the vectors too, which are not compared: their signs are free."""
    a = hermitian(16384, n, dtype, "cuda")
    job = batch_job(lambda module, a: module.eigh(a)[0], lambda a: direct.Solver(a).jacobi_eigh(), 0, a)
    job.asides["XsyevBatched"] = direct.Solver(a).eigh()
    return job


def inverse_job(n: int, dtype: str) -> Job:
    a = general(batch_size(n), n, dtype, "cuda")
    return batch_job(lambda module, a: module.inv(a), None, 2 * a.nbytes, a)


def factor_job(task: str, count: int, n: int) -> Job:
    """The signs of the factors are free, so only magnitudes that they fix are compared."""
    a = random_tensor((count, n, n), "float32", "cuda")
    if task == "qr":
        return batch_job(lambda module, a: abs(module.qr(a)[1][:, 0]), None, 0, a)
    return batch_job(lambda module, a: module.svd(a)[1], None, 0, a)


def spectrum_job(task: str, count: int, n: int, dtype: str) -> Job:
    """Each makes the vectors too. Only the magnitudes of the values are compared, as their order may be free."""
    a = hermitian(count, n, dtype, "cuda") if task == "eigh" else random_tensor((count, n, n), dtype, "cuda")

    def magnitudes(module: Any, **keywords: Any) -> Any:
        return getattr(module, task)(a, **keywords)[1 if task == "svd" else 0].abs().sort().values

    peers = {"PyTorch": lambda: magnitudes(torch.linalg), "cuSOLVER": lambda: magnitudes(linalg, provider="cusolver")}
    name = f"{dtype}, {count} of order {n}"
    return Job(name, lambda: magnitudes(linalg), peers, 0, 10 * tolerance(dtype), timing=Timing(3, calibrates=False))


def unchecked_job(task: str, count: int, n: int) -> Job:
    """Our own steps, which never wait, against the checked form's cuSOLVER."""
    a = hermitian(count, n, "float64", "cuda") if task == "eigh" else random_tensor((count, n, n), "float64", "cuda")

    def magnitudes(found: Any) -> Any:
        return found[1 if task == "svd" else 0].abs().sort().values

    call = getattr(linalg, task)
    ours, peers = lambda: magnitudes(call(a, check=False)[0]), {"checked": lambda: magnitudes(call(a))}
    return Job(f"{task}, {count} of order {n}", ours, peers, 0, 1e-10, timing=Timing(3, calibrates=False))


def unchecked_spectra() -> Table:
    sizes = [(1, 256), (1, 1024), (1, LARGE), (64, 256)]
    cases = [("eigh", *size) for size in sizes] + [("svd", *size) for size in [*sizes[:3], (4, 256)]]
    cases += [("eig", 1, 256), ("eig", 1, 512)]
    return compare("Unchecked, in float64", "cuda", (unchecked_job(*case) for case in cases))


def spectra() -> list[Table]:
    sizes = {"eig": (8, 32, 64), "eigh": (64, 128), "svd": (64, 128)}
    return [
        compare(
            f"A batch of 256 for {task}", "cuda", (spectrum_job(task, 256, n, dtype) for dtype in REAL for n in orders)
        )
        for task, orders in sizes.items()
    ]


def large_job(task: str, dtype: str) -> Job:
    """Ours takes a matrix in C order, and the library one in its own. Both read the status after each call."""
    make = {"solve": general, "cholesky": definite, "eigh": hermitian}[task]
    a, b = make(1, LARGE, dtype, "cuda")[0], random_tensor((LARGE, 1), dtype, "cuda")
    ours: Callable[..., Any] = {
        "solve": lambda **keywords: linalg.solve(a, b, check_condition=False, **keywords),
        "cholesky": lambda **keywords: linalg.cholesky(a, **keywords),
        "eigh": lambda: linalg.eigh(a)[0],
    }[task]
    solver = direct.Solver(a.tril() if task == "cholesky" else a)
    theirs = solver.solve(b) if task == "solve" else getattr(solver, task)()
    asides: dict[str, Work] = {}
    if task != "eigh":
        asides = {"Gnomon unchecked": lambda: ours(check=False)[0], "cuSOLVER unchecked": theirs}
    if task == "solve":
        asides["with the condition check"] = lambda: linalg.solve(a, b)
    timing = Timing(rounds=5 if task == "eigh" else 15, seconds_a_round=0.02)
    peers = {"cuSOLVER": lambda: (theirs(), solver.infos.item())[0]}
    return Job(f"{task}, {dtype}", ours, peers, 0, 10 * tolerance(dtype), timing=timing, asides=asides)


def method_job(task: str) -> Job:
    a, b = general(1, LARGE, "float64", "cuda")[0], random_tensor((LARGE, 1), "float64", "cuda")
    if task == "mixed precision":
        ours, usual = lambda: linalg.solve(a, b, mixed_precision=True), lambda: linalg.solve(a, b)
    else:
        a = a[:2048, :2048]
        ours, usual = lambda: linalg.polar(a, method="newton-schulz")[0], lambda: linalg.polar(a)[0]
    return Job(f"{task}, order {len(a)}", ours, {"Gnomon's default": usual}, 0, 1e-10, timing=Timing(rounds=1))


def ldl_job(n: int) -> Job:
    a, b = hermitian(1, n, "float64", "cuda")[0], random_tensor((n, 1), "float64", "cuda")
    solve = partial(linalg.solve, a, b, assume_a="sym", method="ldl")
    return Job(f"order {n}", solve, {"cuSOLVER": partial(solve, provider="cusolver")}, 0, 1e-7, timing=Timing(rounds=3))


def tiny_job() -> Job:
    a, b = general(1, 4, "float32", "cuda")[0], random_tensor(4, "float32", "cuda")
    peers = peers_for(lambda module, a, b: module.solve(a, b), a, b)
    if nvmath := optional("nvmath"):
        peers["nvmath"] = lambda: nvmath.linalg.direct_solver(a, b)
    return Job("float32 of PyTorch", lambda: linalg.solve(a, b), peers, timing=Timing(rounds=51, seconds_a_round=0.002))


def run() -> list[Table]:
    usual = [(n, dtype) for dtype in REAL for n in (4, 8, 16, 32)]
    others = [(n, dtype) for dtype in REAL for n in (3, 6, 12, 24)] + [
        (n, dtype) for dtype in COMPLEX for n in (4, 8, 16, 32)
    ]
    jobs = {"solve": solve_job, "cholesky": cholesky_job, "eigh": eigh_job}
    tables = [
        compare(f"Batched {task}{words}", "cuda", (job(*case) for case in cases))
        for words, cases in (("", usual), (", other orders and complex types", others))
        for task, job in jobs.items()
    ]
    return [
        *tables,
        compare("One matrix for a batch of sides", "cuda", (broadcast_job(*case) for case in usual)),
        compare("Batched inv", "cuda", (inverse_job(*case) for case in usual)),
        compare("Batched svd", "cuda", (factor_job("svd", 4096, n) for n in (3, 8, 16, 32))),
        compare("Batched qr", "cuda", (factor_job("qr", 256, n) for n in (16, 64))),
        *spectra(),
        unchecked_spectra(),
        compare(f"One matrix of order {LARGE}", "cuda", (large_job(task, dtype) for task in jobs for dtype in REAL)),
        compare("Methods on request, in float64", "cuda", map(method_job, ("mixed precision", "Newton-Schulz"))),
        compare("A solve by LDL, in float64", "cuda", map(ldl_job, (LARGE, 2 * LARGE))),
        compare("One solve of order 4", "cuda", [tiny_job()]),
    ]

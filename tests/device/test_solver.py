"""`gnomon.device.Solver` in numba-cuda kernels, against LAPACK."""

import numpy as np
import pytest
import scipy.linalg
from kernels import link

from gnomon.device import Solver, allow_shared_memory

cuda = pytest.importorskip("numba.cuda")
from numba.cuda import types  # noqa: E402
from numba.cuda.typing.typeof import typeof  # noqa: E402

C, R = "col_major", "row_major"
T, H = "transposed", "conj_transposed"


def describe(function, size, letter, arrangement=(C, C), batches=1, block=None, **options):
    """`letter` is LAPACK's for the type."""
    return Solver(
        function,
        size,
        np.float32 if letter in "sc" else np.float64,
        "Block",
        sm=90,
        data_type="complex" if letter in "cz" else "real",
        arrangement=arrangement,
        batches_per_block=batches,
        block_dim=block,
        **options,
    )


CASES = [
    describe("potrf", (150,), "d", fill_mode="lower"),
    describe("potrf", (9,), "c", (R,), 3, (7,), fill_mode="upper", leading_dimensions=(11,)),
    describe("potrs", (12, 12, 3), "z", (C, R), 2, fill_mode="upper"),
    describe("posv", (33, 33, 2), "s", (R, C), 2, (8, 5, 2), fill_mode="lower"),
    describe("getrf_no_pivot", (7, 12), "d", batches="suggested"),
    describe("getrs_no_pivot", (10, 10, 9), "c", (R, R), transpose_mode=T),
    describe("gesv_no_pivot", (4,), "s", batches=40, block=(16,)),
    describe("getrf_partial_pivot", (48, 32), "z", (R,), block=(33,)),
    describe("getrs_partial_pivot", (17, 17, 4), "z", transpose_mode=H, leading_dimensions=(18, 20)),
    describe("gesv_partial_pivot", (3, 3, 2), "d", batches="suggested", block=(64,)),
    describe("gesv_partial_pivot", (1,), "s"),
    describe("gtsv_no_pivot", (37, 37, 3), "c", (C, R), 2),
    describe("gtsv_no_pivot", (700,), "d"),
    describe("trsm", (9, 5), "z", side="left", fill_mode="upper", diag="non_unit", transpose_mode=H),
    describe("trsm", (9, 12), "c", (R, C), 2, side="right", fill_mode="lower", diag="unit", transpose_mode=H),
    describe("trsm", (40, 20), "s", side="right", fill_mode="upper", diag="non_unit"),
    describe("geqrf", (50, 20), "z", block=(70,)),
    describe("gelqf", (6, 9), "c", (R,), 5),
    describe("unmqr", (10, 4, 6), "z", side="left", transpose_mode=H),
    describe("unmqr", (4, 10, 6), "c", (R, R), 3, side="right"),
    describe("unmlq", (10, 4, 6), "z", side="left", transpose_mode=T),
    describe("unmlq", (4, 10, 10), "z", (C, R), side="right", transpose_mode=H),
    describe("ungqr", (12, 8, 5), "c", batches=2),
    describe("unglq", (8, 40, 8), "z", (R,)),
    describe("gels", (20, 7, 2), "d", batches=2),
    describe("gels", (20, 7, 2), "z", (R, C), transpose_mode=T),
    describe("gels", (5, 11, 3), "c", (C, R), 4),
    describe("gels", (5, 11, 3), "z", transpose_mode=H),
    describe("htev", (40,), "s", job="no_vectors"),
    describe("htev", (11,), "z", (R,), 6, job="all_vectors"),
    describe("htev", (20,), "d", block=(45,), job="multiply_vectors"),
    describe("heev", (35,), "z", block=(100,), fill_mode="upper", job="overwrite_vectors"),
    describe("heev", (6,), "s", (R,), "suggested", fill_mode="lower", job="overwrite_vectors"),
    describe("heev", (14,), "c", batches=3, fill_mode="upper", job="no_vectors"),
    describe("heev", (1,), "d", fill_mode="lower", job="overwrite_vectors"),
]


def name_of(solver):
    return f"{solver.function}-{solver.m}x{solver.n}x{solver.k}"


class Problem:
    """One matrix of a batch. A method for each function gives its operands in order, and what they must become."""

    def __init__(self, solver, seed):
        self.solver, self.random = solver, np.random.default_rng(seed)
        self.m, self.n, self.k = solver.size
        self.dtype = np.dtype(solver.value_type)
        self.is_lower, self.is_left = solver.fill_mode == "lower", solver.side == "left"
        self.filled = np.tri(self.m if solver.side != "right" else self.n, dtype=bool)
        self.filled = self.filled if self.is_lower else self.filled.T
        self.info = np.array([-1], np.int32)
        self.given, self.expected = getattr(self, solver.function.split("_")[0])()

    def draw(self, *shape):
        parts = self.random.standard_normal((2, *shape)).astype(self.solver.precision).astype(float)
        return parts[0] + 1j * parts[1] if self.dtype.kind == "c" else parts[0]

    def dominant(self, rows, columns):
        return self.draw(rows, columns) + 2 * max(rows, columns) * np.eye(rows, columns)

    def op(self, a):
        return {T: a.T, H: a.conj().T}.get(self.solver.transpose_mode, a)

    def triangle(self, a):
        """The other triangle must be neither read nor written."""
        return np.where(self.filled, a, np.nan)

    def posv(self):
        a, b = self.dominant(self.m, self.m), self.draw(self.m, self.k)
        a = a + a.conj().T
        factor = scipy.linalg.cholesky(a, lower=self.is_lower)
        return {"a": self.triangle(a), "b": b, "info": self.info}, {
            "a": self.triangle(factor),
            "b": np.linalg.solve(a, b),
        }

    def potrf(self):
        given, expected = self.posv()
        return {"a": given["a"], "info": self.info}, {"a": expected["a"]}

    def potrs(self):
        given, expected = self.posv()
        return {"a": expected["a"], "b": given["b"]}, expected

    def getrf(self):
        pivots = "partial" in self.solver.function
        a = self.dominant(self.m, self.n)
        a = self.random.permutation(a) if pivots else a
        factors, rows = scipy.linalg.lu_factor(a)
        ipiv = {"ipiv": rows.astype(np.int32) + 1} if pivots else {}
        return {"a": a} | {name: 0 * rows for name, rows in ipiv.items()} | {"info": self.info}, {"a": factors} | ipiv

    def gesv(self):
        given, expected = self.getrf()
        b, info = self.draw(self.m, self.k), given.pop("info")
        return given | {"b": b, "info": info}, expected | {"b": np.linalg.solve(self.op(given["a"]), b)}

    def getrs(self):
        given, expected = self.gesv()
        return expected | {"b": given["b"]}, expected

    def gtsv(self):
        dl, d, du, b = self.draw(self.m - 1), self.draw(self.m) + 10, self.draw(self.m - 1), self.draw(self.m, self.k)
        x = np.linalg.solve(np.diag(dl, -1) + np.diag(d) + np.diag(du, 1), b)
        return {"dl": dl, "d": d, "du": du, "b": b, "info": self.info}, {"b": x}

    def trsm(self):
        a, b = self.dominant(*self.filled.shape) / (2 * len(self.filled)), self.draw(self.m, self.n)
        given, whole = self.triangle(a), a * self.filled
        if self.solver.diag == "unit":
            np.fill_diagonal(given, np.nan)
            np.fill_diagonal(whole, 1)
        inverse = np.linalg.inv(self.op(whole))
        return {"a": given, "b": b}, {"b": inverse @ b if self.is_left else b @ inverse}

    def reflections(self, a, is_lq):
        """LAPACK's factors and scalars, and the square Q. SciPy has no LQ, which is the adjoint of a QR."""
        tall = a.conj().T if is_lq else a
        (factors, tau), _ = scipy.linalg.qr(tall, mode="raw")
        q = scipy.linalg.qr(tall)[0]
        return (factors.conj().T, tau, q.conj().T) if is_lq else (factors, tau, q)

    def geqrf(self):
        a = self.dominant(self.m, self.n)
        factors, tau, _ = self.reflections(a, "lq" in self.solver.function)
        return {"a": a, "tau": np.nan * tau}, {"a": factors, "tau": tau}

    def unmqr(self):
        is_lq, order, c = "lq" in self.solver.function, self.m if self.is_left else self.n, self.draw(self.m, self.n)
        factors, tau, q = self.reflections(self.draw(self.k, order) if is_lq else self.draw(order, self.k), is_lq)
        return {"a": factors, "tau": tau, "c": c}, {"c": self.op(q) @ c if self.is_left else c @ self.op(q)}

    def ungqr(self):
        is_lq, a = "lq" in self.solver.function, self.draw(self.m, self.n)
        part = a[: self.k] if is_lq else a[:, : self.k]
        part[:], tau, q = self.reflections(part, is_lq)
        return {"a": a, "tau": tau}, {"a": q[: self.m, : self.n]}

    gelqf, unmlq, unglq = geqrf, unmqr, ungqr

    def gels(self):
        a, b = self.dominant(self.m, self.n), self.draw(max(self.m, self.n), self.k)
        factors, tau, _ = self.reflections(a, self.m < self.n)
        x = np.linalg.lstsq(self.op(a), b[: len(self.op(a))])[0]
        return {"a": a, "tau": np.nan * tau, "b": b}, {
            "a": factors,
            "tau": tau,
            "b": lambda found: (found[: len(x)], x),
        }

    def htev(self):
        d, e = self.draw(self.m).real, self.draw(self.m - 1)
        a = np.diag(e, -1) + np.diag(d) + np.diag(e.conj(), 1)
        given, expected = {"d": d, "e": e}, {"d": np.linalg.eigvalsh(a), "e": 0 * e}
        if self.solver.job != "no_vectors":
            q = given["v"] = np.linalg.qr(self.draw(self.m, self.m)).Q
            expected["v"] = self.eigenvectors(q @ a @ q.conj().T if self.solver.job == "multiply_vectors" else a)
        return given | {"info": self.info}, expected

    def heev(self):
        a = self.draw(self.m, self.m)
        a = a + a.conj().T
        workspace = np.full(self.solver.workspace_size // self.solver.batches_per_block, np.nan)
        given = {"a": self.triangle(a), "lambda": np.full(self.m, np.nan), "workspace": workspace, "info": self.info}
        vectors = self.eigenvectors(a)
        if self.solver.job == "no_vectors":
            vectors = lambda found: (np.isnan(found), ~self.filled)  # noqa: E731
        return given, {"a": vectors, "lambda": np.linalg.eigvalsh(a), "workspace": lambda found: (0, 0)}

    def eigenvectors(self, a):
        return lambda v: (np.stack([a @ v, v.conj().T @ v]), np.stack([v * np.linalg.eigvalsh(a), np.eye(self.m)]))


def store(solver, name, batch, extra):
    """A batch's memory, a view of its matrices, and its leading dimension, which is `extra` more than the solver's."""
    dtype = {"info": np.int32, "ipiv": np.int32, "lambda": solver.precision}.get(name, solver.value_type)
    batch = np.array(batch).astype(dtype)
    if batch.ndim == 2:
        return batch.reshape(-1), batch, None
    index = int(name in "bc")
    turn = (0, 2, 1) if solver.arrangement[index] == C else (0, 1, 2)
    lines, ld = batch.transpose(turn), solver.leading_dimensions[index] + extra
    memory = np.full((*lines.shape[:2], ld), np.nan, dtype)
    memory[..., : lines.shape[2]] = lines
    return memory.reshape(-1), memory[..., : lines.shape[2]].transpose(turn), ld


def kernel_for(solver, arguments):
    """Takes the arguments of `execute`, and has it work on copies in shared memory. Returns their bytes too."""
    names, before, after, offset = [f"x{i}" for i in range(len(arguments))], [], [], 0
    for name, given in zip(names, arguments, strict=True):
        if isinstance(given, np.ndarray):
            end = offset + given.nbytes
            before += [f"whole_{name} = {name}", f"{name} = shared[{offset}:{end}].view({name}.dtype)"]
            before += [f"for i in range(thread, {given.size}, solver.block_size): {name}[i] = whole_{name}[i]"]
            after += [f"for i in range(thread, {given.size}, solver.block_size): whole_{name}[i] = {name}[i]"]
            offset = -(-end // 16) * 16
    lines = [
        f"def kernel({', '.join(names)}):",
        "shared = cuda.shared.array(0, np.uint8, alignment=16)",
        "thread = cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)",
        *(*before, f"solver.execute({', '.join(names)})", *after),
    ]
    scope = {"cuda": cuda, "np": np, "solver": solver, "__name__": __name__}
    exec("\n    ".join(lines), scope)
    return scope["kernel"], offset


def run_on_gpu(solver, arguments):
    kernel, shared_bytes = kernel_for(solver, arguments)
    on_gpu = [cuda.to_device(given) if isinstance(given, np.ndarray) else given for given in arguments]
    allow_shared_memory(cuda.jit(kernel), shared_bytes, *on_gpu)[1, solver.block_dim, 0, shared_bytes](*on_gpu)
    for given, result in zip(arguments, on_gpu, strict=True):
        if isinstance(given, np.ndarray) and given.size:
            result.copy_to_host(given)


def solve(solver, batch, run, extra=0):
    """Each operand of a batch afterwards. With `extra`, the leading dimensions are given at run time."""
    arguments, views = [], {}
    for name in batch[0]:
        memory, views[name], ld = store(solver, name, [given[name] for given in batch], extra)
        arguments += [memory, ld] if extra and ld else [memory]
    run(solver, arguments)
    return views


def check(solver, run, extra):
    problems = [Problem(solver, seed) for seed in range(solver.batches_per_block)]
    found = solve(solver, [problem.given for problem in problems], run, extra)
    for index, problem in enumerate(problems):
        for name, expected in (problem.given | {"info": [0]} | problem.expected).items():
            if name in found:
                actual, expected = (
                    expected(found[name][index]) if callable(expected) else (found[name][index], expected)
                )
                scale = np.abs(np.nan_to_num(expected)).max(initial=0)
                bound = 4 * (max(solver.size) + 2) * np.finfo(solver.precision).eps * scale
                np.testing.assert_allclose(actual, expected, 0, bound, err_msg=f"{name} of matrix {index}")


@pytest.mark.gpu
@pytest.mark.parametrize("solver", CASES, ids=name_of)
def test_it_matches_lapack(solver):
    check(solver, run_on_gpu, extra=3 * (CASES.index(solver) % 2))


def check_failures(solver, spoiled, status, run):
    batch = [Problem(solver, seed).given for seed in range(3)]
    for name in batch[1].keys() & {"a", "dl", "d"}:
        batch[1][name][1 if name == "dl" else 2] = spoiled
    assert solve(solver, batch, run)["info"].ravel().tolist() == [0, status, 0]


FAILURES = [
    (describe("potrf", (5,), "s", batches=3, fill_mode="lower"), -1, 3),
    (describe("getrf_no_pivot", (5,), "z", batches=3), 0, 3),
    (describe("getrf_partial_pivot", (5,), "d", batches=3), 0, 5),
    (describe("gtsv_no_pivot", (5,), "d", batches=3), 0, 3),
    (describe("heev", (5,), "s", batches=3, fill_mode="lower", job="overwrite_vectors"), np.nan, 1),
    (describe("htev", (5,), "d", batches=3, block=(128,), job="all_vectors"), np.inf, 1),
]


@pytest.mark.gpu
@pytest.mark.parametrize(("solver", "spoiled", "status"), FAILURES, ids=[case[0].function for case in FAILURES])
def test_a_bad_matrix_gets_its_status_and_leaves_its_neighbours_alone(solver, spoiled, status):
    check_failures(solver, spoiled, status, run_on_gpu)


@pytest.mark.toolkit
@pytest.mark.parametrize("solver", [CASES[9], CASES[31]], ids=name_of)
def test_it_links_into_a_kernel(solver):
    def link_only(solver, arguments):
        assert link(kernel_for(solver, arguments)[0], *map(typeof, arguments)).cubin()

    solve(solver, [Problem(solver, 0).given] * solver.batches_per_block, link_only, extra=1)


GESV = CASES[9]


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: GESV.execute(x, x), r"takes \(a, ipiv, b, info\) or \(a, lda, ipiv, b, ldb, info\)"),
        (lambda x: GESV.execute(x, x, x, x), "ipiv is .*; expected an array of int32"),
    ],
)
def test_wrong_operands_are_refused_when_the_kernel_compiles(kernel, words):
    with pytest.raises(Exception, match=words):
        link(kernel, types.float64[::1])

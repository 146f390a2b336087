"""Seeded programs give NumPy's results through Gnomon, and on a GPU the same through nvmath-python.

They keep to what both take. tests/matmul/test_against_nvmath.py has epilogs, narrow types and structured factors.
"""

import importlib
import math

import numpy as np
import pytest
import scipy.sparse as sp
from arrays import host, on, random_array, widest
from systems import sparse_on

from gnomon import _core

DTYPES = ["float32", "float64", "complex64", "complex128"]


def check(device, program, operands, exact):
    """`program` takes a package and the operands."""
    results = []
    for name in ["gnomon"] if device == "cpu" else ["gnomon", "nvmath"]:
        results.append(host(program(importlib.import_module(name), *(on(device, each.copy("K")) for each in operands))))
    bound = 50 * np.finfo(operands[0].dtype).eps * np.linalg.norm(exact.ravel())
    for result in results:
        assert (result.shape, result.dtype) == (exact.shape, results[0].dtype)
        assert np.finfo(result.dtype).eps == np.finfo(operands[0].dtype).eps
        assert np.linalg.norm((result - exact).ravel()) <= bound


def pick(random, choices):
    return choices[random.integers(len(choices))]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("function", ["fft", "ifft", "rfft", "irfft"])
def test_transforms(device, function, seed):
    random = np.random.default_rng([seed, len(function), ord(function[0])])
    shape = [pick(random, [2, 5, 8, 12, 17, 30, 64]) for _ in range(1 + seed % 3)]
    # nvmath-python takes adjacent axes at either end.
    count = int(random.integers(1, len(shape) + 1))
    axes = pick(random, [list(range(count)), list(range(len(shape) - count, len(shape)))])
    points, precision = math.prod(shape[axis] for axis in axes), seed % 2
    x, options = random_array(shape, DTYPES[precision + 2 * ("r" not in function)], seed), {}
    if function == "irfft":
        exact, x = widest(x) * points, np.ascontiguousarray(np.fft.rfftn(x, axes=axes))
        options["last_axis_parity"] = "odd" if shape[axes[-1]] % 2 else "even"
    else:
        exact = getattr(np.fft, f"{function}n")(widest(x), axes=axes) * (points if function == "ifft" else 1)
    options["result_layout"] = pick(random, ["natural", "optimized"])
    check(device, lambda package, x: getattr(package.fft, function)(x, axes=axes, options=options), [x], exact)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dtype", DTYPES)
def test_products(device, dtype, seed):
    random = np.random.default_rng([seed, DTYPES.index(dtype)])
    m, k, n = (pick(random, [3, 16, 33, 100, 256]) for _ in range(3))
    batch = (3,) if seed % 3 == 2 else ()
    a, b, c = (
        np.asarray(random_array(batch + shape, dtype, seed + index), order="C" if batch else pick(random, "CF"))
        for index, shape in enumerate([(m, k), (k, n), (m, n)])
    )
    product = widest(a) @ widest(b)
    operands, scalars, exact = [a, b], {}, product
    if seed % 2:
        operands, scalars, exact = [a, b, c], {"alpha": 0.5, "beta": -2.0}, 0.5 * product - 2 * c
    check(device, lambda package, *given: package.linalg.advanced.matmul(*given, **scalars), operands, exact)
    check(device, lambda package, *given: package.linalg.matmul(*given, **scalars), operands, exact)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dtype", DTYPES)
def test_dense_solves(device, dtype, seed):
    random = np.random.default_rng([seed, DTYPES.index(dtype)])
    n, sides = pick(random, [2, 7, 32, 65, 90]), pick(random, [2, 5, 16])
    batch = (4,) if seed % 3 == 2 else ()
    # Well conditioned, with its rows shuffled so that it needs pivoting.
    a = (random_array((*batch, n, n), dtype, seed) + 6 * math.sqrt(n) * np.eye(n))[..., random.permutation(n), :]
    a = np.asarray(a, dtype, order="C" if batch else pick(random, "CF"))
    b = random_array((n,) if seed % 3 == 0 else (*batch, n, sides), dtype, seed + 1)
    exact = np.linalg.solve(widest(a), widest(b))
    check(device, lambda package, a, b: package.linalg.direct_solver(a, b), [a, b], exact)


@pytest.fixture(scope="session")
def sparse_device(device):
    library = "KLU" if device == "cpu" else "cuDSS"
    if f"{library}: missing" in _core.describe_runtime():
        pytest.skip(f"{library} is not installed")
    if device == "cuda":
        cudss = importlib.import_module("nvmath.bindings.cudss")
        try:
            version = cudss.get_property(0), cudss.get_property(1)
        except RuntimeError:
            version = None
        if version != (0, 8):
            pytest.skip("nvmath-python takes only cuDSS 0.8")
    return device


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dtype", DTYPES)
def test_sparse_solves(sparse_device, dtype, seed):
    random = np.random.default_rng([seed, DTYPES.index(dtype)])
    n = pick(random, [5, 40, 300])
    a = random_array((n, n), dtype, seed) * (random.random((n, n)) < 4 / n)
    kind = ["GENERAL", "SYMMETRIC", "HPD" if "complex" in dtype else "SPD"][seed % 3]
    if kind != "GENERAL":
        a = a + (a.T if kind == "SYMMETRIC" else a.conj().T)
    # A dominant diagonal, as nvmath-python does not refine its answer.
    a = (a + np.diag(2 * abs(a).sum(axis=1) + 1)).astype(dtype)
    b = np.asfortranarray(random_array((n, 3) if seed % 2 else (n,), dtype, seed + 1))

    def program(package, b):
        solvers = package.sparse.advanced
        options = {"sparse_system_type": solvers.DirectSolverMatrixType[kind]}
        matrix = sparse_on(sparse_device, sp.csr_matrix(a))
        return solvers.direct_solver(matrix, b, options=options, execution=sparse_device)

    check(sparse_device, program, [b], np.linalg.solve(widest(a), widest(b)))

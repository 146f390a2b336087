"""The solvers' adapters in numba-cuda kernels, laid out by their own shapes and strides."""

import numpy as np
import pytest
from kernels import link

from gnomon import device

cuda = pytest.importorskip("numba.cuda")
from numba.cuda.typing.typeof import typeof  # noqa: E402

BATCHES, PADDED = 3, 13
OPTIONS = {"sm": 90, "data_type": "complex", "batches_per_block": BATCHES}
SQUARE = {"size": (6, 6, 2), "precision": np.float64, "execution": "Block", "arrangement": ("row_major",), **OPTIONS}
CHOLESKY = device.CholeskySolver(fill_mode="upper", **SQUARE)
LU = device.LUSolver(transpose_mode="conj_transposed", **SQUARE)
PIVOTED = device.LUPivotSolver(leading_dimensions=(7, 9), **SQUARE)
QR = device.QRFactorize((6, 6), np.float64, "Block", arrangement="row_major", **OPTIONS)
LQ = device.LQFactorize((6, 6), np.float64, "Block", leading_dimension=8, **OPTIONS)
BY_Q = device.QRMultiply(
    (6, 2, 6), np.float64, "Block", "left", transpose_mode="conj_transposed", arrangement=("row_major",), **OPTIONS
)
BY_LQ = device.LQMultiply(
    (6, 2, 6), np.float64, "Block", "left", transpose_mode="conj_transposed", leading_dimensions=(8,), **OPTIONS
)
BY_R = device.TriangularSolver(
    (6, 2), np.float64, "Block", "left", "upper", "non_unit", arrangement=("row_major",), **OPTIONS
)
BY_L = device.TriangularSolver(
    (6, 2), np.float64, "Block", "left", "lower", "non_unit", leading_dimensions=(8,), **OPTIONS
)
LEAST = device.LeastSquaresSolver(**SQUARE)
ROOM = CHOLESKY.a_size(lda=PADDED)


@cuda.jit(device=True)
def load(batch, shape, strides, shared):
    if cuda.threadIdx.x == 0:
        for index, i, j in np.ndindex(shape):
            shared[index * strides[0] + i * strides[1] + j * strides[2]] = batch[index, i, j]


@cuda.jit(device=True)
def store(shared, shape, strides, batch):
    if cuda.threadIdx.x == 0:
        for index, i, j in np.ndindex(shape):
            batch[index, i, j] = shared[index * strides[0] + i * strides[1] + j * strides[2]]


def by_cholesky(a, b, info, ld):
    own_a, own_b = cuda.shared.array(ROOM, CHOLESKY.value_type), cuda.shared.array(ROOM, CHOLESKY.value_type)
    load(a, CHOLESKY.a_shape, CHOLESKY.a_strides(lda=ld), own_a)
    load(b, CHOLESKY.b_shape, CHOLESKY.b_strides(ldb=PADDED), own_b)
    CHOLESKY.factorize(own_a, info, lda=ld)
    CHOLESKY.solve(own_a, own_b, ldb=PADDED, lda=ld)
    store(own_b, CHOLESKY.b_shape, CHOLESKY.b_strides(ldb=ld), b)


def by_lu(a, b, info, ld):
    own_a = cuda.shared.array(ROOM, LU.value_type)
    own_b = own_a[LU.a_size(lda=ld - 7) :]
    load(a, LU.a_shape, LU.a_strides(), own_a)
    load(b, LU.b_shape, LU.b_strides(), own_b)
    LU.factorize(own_a, info)
    LU.solve(own_a, own_b)
    store(own_b, LU.b_shape, LU.b_strides(), b)


def by_pivoted_lu(a, b, info, ld):
    own_a = cuda.shared.array(PIVOTED.a_size(), PIVOTED.value_type)
    own_b = cuda.shared.array(PIVOTED.b_size(), PIVOTED.value_type)
    ipiv = cuda.shared.array(PIVOTED.ipiv_size, PIVOTED.ipiv_type)
    load(a, PIVOTED.a_shape, PIVOTED.a_strides(), own_a)
    load(b, PIVOTED.b_shape, PIVOTED.b_strides(), own_b)
    PIVOTED.factorize(own_a, ipiv, info)
    PIVOTED.solve(own_a, ipiv, own_b)
    store(own_b, PIVOTED.b_shape, PIVOTED.b_strides(), b)


def by_qr(a, b, info, ld):
    own_a, own_b = cuda.shared.array(ROOM, QR.value_type), cuda.shared.array(ROOM, QR.value_type)
    tau = cuda.shared.array(QR.tau_size, QR.tau_type)
    load(a, QR.a_shape, QR.a_strides(), own_a)
    load(b, BY_Q.c_shape, BY_Q.c_strides(), own_b)
    QR.factorize(own_a, tau)
    BY_Q.multiply(own_a, tau, own_b)
    BY_R.solve(own_a, own_b)
    store(own_b, BY_R.b_shape, BY_R.b_strides(), b)


def by_lq(a, b, info, ld):
    own_a, own_b = cuda.shared.array(ROOM, LQ.value_type), cuda.shared.array(ROOM, LQ.value_type)
    tau = cuda.shared.array(LQ.tau_size, LQ.tau_type)
    load(a, LQ.a_shape, LQ.a_strides(), own_a)
    load(b, BY_L.b_shape, BY_L.b_strides(ldb=ld), own_b)
    LQ.factorize(own_a, tau)
    BY_L.solve(own_a, own_b, LQ.lda, ld)
    BY_LQ.multiply(own_a, tau, own_b, lda=LQ.lda, ldc=ld)
    store(own_b, BY_LQ.c_shape, BY_LQ.c_strides(ldc=ld), b)


def by_least_squares(a, b, info, ld):
    own_a, own_b = cuda.shared.array(ROOM, LEAST.value_type), cuda.shared.array(LEAST.bx_size(), LEAST.value_type)
    load(a, LEAST.a_shape, LEAST.a_strides(), own_a)
    load(b, LEAST.b_shape, LEAST.bx_strides(), own_b)
    LEAST.solve(own_a, cuda.shared.array(LEAST.tau_size, LEAST.tau_type), own_b)
    store(own_b, LEAST.x_shape, LEAST.bx_strides(), b)


def system():
    whole = np.random.default_rng(0).standard_normal((BATCHES, 6, 16)).view(complex)
    a, b = whole[..., :6], whole[..., 6:].copy()
    return np.ascontiguousarray(a @ a.conj().mT + 6 * np.eye(6)), b, np.zeros(BATCHES, np.int32)


@pytest.mark.gpu
@pytest.mark.parametrize("kernel", [by_cholesky, by_lu, by_pivoted_lu, by_qr, by_lq, by_least_squares])
def test_each_solves_a_system(kernel):
    a, b, info = map(cuda.to_device, system())
    cuda.jit(kernel)[1, CHOLESKY.block_dim](a, b, info, PADDED)
    np.testing.assert_allclose(b.copy_to_host(), np.linalg.solve(*system()[:2]), atol=1e-14)
    assert not info.copy_to_host().any()


@pytest.mark.toolkit
@pytest.mark.parametrize("kernel", [by_cholesky, by_pivoted_lu])
def test_their_methods_and_traits_link_into_a_kernel(kernel):
    assert link(kernel, *map(typeof, (*system(), PADDED))).cubin()


WIDE = device.LUSolver((2, 3), np.float64, "Block", sm=90)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: WIDE.solve(x, x), "LUSolver.solve: the matrix is 2 x 3; expected a square one"),
        (lambda x: LU.solve(x, x, lda=6), "ldb is missing"),
        (lambda x: LU.a_size(lda=5), "lda is 5; expected at least 6"),
        (lambda x: LU.a_size(lda=x), "expected an integer"),
        (lambda x: LU.tau_size, "Unknown attribute 'tau_size'"),
    ],
)
def test_misuse_is_refused_when_the_kernel_compiles(kernel, words):
    with pytest.raises(Exception, match=words):
        link(kernel, typeof(np.zeros(1)))

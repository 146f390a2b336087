import ml_dtypes
import numpy as np
import pytest

from gnomon import CudaDataType
from gnomon.distributed import linalg
from gnomon.distributed.distribution import Replicated, Slab
from gnomon.distributed.linalg import advanced
from gnomon.distributed.linalg.advanced import MatmulEpilog, matmul

M, N, K = 14, 9, 25


def qualified(*flags):
    qualifiers = np.zeros(3, advanced.matrix_qualifiers_dtype)
    qualifiers["is_transpose"][:2], qualifiers["is_conjugate"][:2] = flags[:2], flags[2:]
    return qualifiers


def test_any_distributions_multiply(job):
    a, b, c = (job.random(shape, np.complex128) for shape in [(K, M), (K, N), (M, N)])
    lists = [job.distributions(each.shape) for each in (a, b, c)]
    for turn in range(12):
        where = [lists[0][turn % 6], lists[1][turn // 2], lists[2][(turn * 5 + turn // 6) % 6]]
        shares = [job.share(whole, each, "CF"[turn % 2]) for whole, each in zip((a, b, c), where, strict=True)]
        result = matmul(*shares, distributions=where, alpha=2j, beta=3, qualifiers=qualified(1, 0, 1, 0))
        assert result is shares[2]
        job.assert_share(result, 2j * a.conj().T @ b + 3 * c, where[2], 1e-15)


def test_a_parallel_layer_and_its_gradients(job):
    weights, x, bias = job.random((M, K), np.float32), job.random((K, N), np.float32), job.random(M, np.float32)
    before = weights @ x + bias[:, None]
    y, kept = matmul(
        job.share(weights, Slab.X),
        job.share(x, Slab.Y),
        distributions=[Slab.X, Slab.Y, Slab.X],
        epilog=MatmulEpilog.RELU_AUX_BIAS,
        epilog_inputs={"bias": job.share(bias, Slab.X)},
    )
    job.assert_share(y, np.maximum(before, 0), Slab.X, 1e-6)

    later, gradient = job.random((M, 30), np.float32), job.random((30, N), np.float32)
    shares = job.share(later, Slab.Y), job.share(gradient, Slab.X)
    back, sums = matmul(
        *shares, distributions=[Slab.Y, Slab.X, Slab.X], epilog=MatmulEpilog.DRELU_BGRAD, epilog_inputs=kept
    )
    expected = (later @ gradient) * (before > 0)
    job.assert_share(back, expected, Slab.X, 1e-6)
    job.assert_share(sums["drelu_bgrad"], expected.sum(1), Slab.X, 1e-6)

    whole = matmul(*shares, distributions=[Slab.Y, Slab.X, Slab.X], epilog=MatmulEpilog.ALLREDUCE)
    job.assert_share(whole, later @ gradient, Replicated(), 1e-6)


def test_narrow_types_are_scaled_once(job):
    a, b = job.random((32, 96), ml_dtypes.float8_e4m3fn), job.random((96, 16), ml_dtypes.float8_e4m3fn)
    exact = 0.75 * a.astype(np.float64) @ b.astype(np.float64)
    for where in ([Slab.X, Slab.Y, Slab.Y], [Slab.Y, Slab.X, Slab.X]):
        result, more = matmul(
            job.part(a, where[0]),
            job.part(b, where[1]),
            distributions=where,
            quantization_scales={"a": 0.25, "b": np.array([3], np.float32)},
            options={"result_type": CudaDataType.CUDA_R_16F, "result_amax": True},
        )
        job.assert_share(result, exact, where[2], 1e-3)
        assert more["result_amax"][0] == pytest.approx(np.abs(exact).max(), rel=1e-3)


def test_a_plan_serves_many_operands(job):
    a, b, other = job.random((M, K)), job.random((K, N)), job.random((K, N))
    with advanced.Matmul(job.share(a, Slab.X), job.share(b, Slab.X), distributions=[Slab.X] * 3) as product:
        product.plan()
        assert product.describe().startswith("matmul: ")
        job.assert_share(product.execute(), a @ b, Slab.X, 1e-15)
        product.reset_operands(b=job.share(other, Slab.X), alpha=-1)
        job.assert_share(product.execute(), -a @ other, Slab.X, 1e-15)
        with pytest.raises(ValueError, match="c was absent"):
            product.reset_operands(c=job.share(a @ b, Slab.X))


def test_a_fault_on_one_rank_raises_on_all(job):
    x, where = job.share(job.random((6, 6)), Slab.X), [Slab.X] * 3
    with pytest.raises(ValueError, match=f"on rank {job.size - 1}: c needs a beta"):
        matmul(x, x, x.copy(), distributions=where, beta=None if job.is_last else 1)
    with pytest.raises(ValueError, match=r"a is \(6, 5\), b is \(6, 6\)"):
        matmul(x[:, :5], x, distributions=where)
    if job.size > 1:
        with pytest.raises(ValueError, match="the scale of a is 2"):
            matmul(x, x, distributions=where, quantization_scales={"a": job.package.full(1, 1 + job.is_last, "f4")})
        with pytest.raises(ValueError, match="alpha is 2"):
            matmul(x, x, distributions=where, alpha=2 if job.is_last else 1)


def test_a_matrix_is_transposed_and_added(job):
    a, c = job.random((M, N), np.complex128), job.random((N, M), np.complex128)
    for source, target in zip(job.distributions(a.shape), job.distributions(c.shape)[::-1], strict=True):
        share, result = job.share(a, source), job.share(c, target, "F")
        job.assert_share(linalg.transpose(share, distributions=[source, target]), a.T, target)
        assert linalg.add(share, result, distributions=[source, target], alpha=2, beta=1j, transpose=True) is result
        job.assert_share(result, 2 * a.T + 1j * c, target, 1e-15)
    with pytest.raises(ValueError, match=r"shape is \(14, 9\), but the output's is \(9, 14\)"):
        linalg.add(job.share(a, Slab.X), job.share(c, Slab.X), distributions=[Slab.X, Slab.X])

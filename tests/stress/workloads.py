"""One small job for each family, with NumPy's answer, for the tests that treat all families alike."""

import numpy as np
from arrays import host, widest
from scipy import signal

from gnomon import fft, linalg, sparse, tensor
from gnomon.random import Generator
from gnomon.sparse.advanced import direct_solver
from gnomon.sparse.ust import NamedFormats, Tensor

KERNEL = np.array([[2], [4], [-1]])


def circulant(x):
    """A matrix with a side for each row of x that is sparse, well conditioned and a filter."""
    identity = np.eye(len(x))
    return 4 * identity - np.roll(identity, 1, 0) + 2 * np.roll(identity, 3, 0)


def response(x):
    return (np.fft.fft if x.dtype.kind == "c" else np.fft.rfft)(circulant(x)[:, :1], axis=0)


def csr(array):
    return Tensor.from_package(array).convert(tensor_format=NamedFormats.CSR)


# Gnomon's call on a matrix x and on constants, those constants, and the answer.
TABLE = {
    "fft": (lambda x, **how: fft.fft(x, axes=[0], **how), [], lambda x: np.fft.fft(x, axis=0)),
    "filter": (lambda x, h, **how: fft.spectral_filter(x, h, axes=[0], **how), [response], lambda x: circulant(x) @ x),
    "convolution": (
        lambda x, kernel, **how: fft.convolve(x, kernel, mode="same", axes=[0], **how),
        [lambda x: KERNEL],
        lambda x: signal.convolve2d(x, KERNEL, "same"),
    ),
    "matmul": (lambda x, a, **how: linalg.matmul(a, x, **how), [circulant], lambda x: circulant(x) @ x),
    "dense": (lambda x, a, **how: linalg.solve(a, x, **how), [circulant], lambda x: np.linalg.solve(circulant(x), x)),
    "sparse product": (lambda x, a, **how: sparse.matmul(csr(a), x, **how), [circulant], lambda x: circulant(x) @ x),
    "sparse solver": (
        lambda x, a, **how: direct_solver(csr(a), x, **how),
        [circulant],
        lambda x: np.linalg.solve(circulant(x), x),
    ),
    "contraction": (
        lambda x, a, **how: tensor.einsum("ij,jk,kl->il", a, a, x, **how),
        [circulant],
        lambda x: circulant(x) @ circulant(x) @ x,
    ),
    "reduction": (lambda x, **how: tensor.reduce("ij->i", x, **how), [], lambda x: x.sum(1)),
    "permutation": (lambda x, **how: tensor.permute(x, (1, 0), **how), [], lambda x: x.T),
    # tests/random checks the generator against known answers.
    "random": (
        lambda x, **how: Generator(7).uniform(x.shape, like=x, **how),
        [],
        lambda x: Generator(7).uniform(x.shape, dtype=x.dtype, execution={"name": "cpu", "num_threads": 1}),
    ),
}


def call_for(name, x, put):
    """The family's call for matrices like x. `put` takes its constants to their package and device."""
    function, makers, _ = TABLE[name]
    precision = np.finfo(x.dtype).dtype
    constants = [make(x) for make in makers]
    constants = [put(c.astype(np.result_type(precision, 1j) if c.dtype.kind == "c" else precision)) for c in constants]
    return lambda operand, **how: function(operand, *constants, **how)


def assert_right(name, result, x):
    """Within 32 units of roundoff, normwise. TF32 would be off by thousands."""
    result, expected = host(result), TABLE[name][2](widest(x))
    assert result.shape == expected.shape
    assert np.finfo(result.dtype).bits == np.finfo(x.dtype).bits
    assert np.linalg.norm(result - expected) <= 32 * np.finfo(result.dtype).eps * np.linalg.norm(expected), name

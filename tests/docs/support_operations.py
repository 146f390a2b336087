"""A call for each operation of docs/support.md. It returns the result, and the plan's description if there is one."""

import numpy as np
import torch

from gnomon import fft, linalg, sparse, tensor
from gnomon.linalg.advanced import Matmul
from gnomon.random import Generator
from gnomon.sparse.advanced import direct_solver
from gnomon.sparse.ust import NamedFormats, Tensor

ORDER = 64


def operands(is_complex):
    """Every dtype holds these, and their product."""
    a = np.eye(ORDER) + np.eye(ORDER, k=1)
    b = np.random.default_rng(0).integers(0, 2, a.shape).astype(float)
    return (a, 1j * b) if is_complex else (a, b)


def executed(operation):
    with operation:
        operation.plan()
        return operation.execute(), operation.describe()


def as_csr(a):
    positions = torch.arange(ORDER + 1, device=a.device) * ORDER
    columns = torch.arange(ORDER, device=a.device).repeat(ORDER)
    return Tensor.from_arrays(a.shape, NamedFormats.CSR, pos={1: positions}, crd={1: columns}, val=a.reshape(-1))


def transform(a, b, device, **options):
    return executed(fft.FFT(b, axes=[1], options=options | {"fft_type": "C2C" if b.is_complex() else "R2C"}))


def spectral_filter(a, b, device, **options):
    bins = ORDER if b.is_complex() else ORDER // 2 + 1
    gains = torch.tensor([1.0, 2.0], device=device).repeat(bins)[:bins]
    return executed(fft.SpectralFilter(b, gains, axes=[1], options=options))


def filtered(a, b):
    forward, inverse = (np.fft.fft, np.fft.ifft) if np.iscomplexobj(b) else (np.fft.rfft, np.fft.irfft)
    spectrum = forward(b)
    return inverse(spectrum * np.resize([1, 2], spectrum.shape[1]))


def product(a, b, device, **options):
    return executed(Matmul(a, b, options=options, execution=device))


def sparse_product(a, b, device, **options):
    return executed(sparse.Matmul(as_csr(a), b, options=options, execution=device))


def contraction(a, b, device, **options):
    return executed(tensor.Einsum("ij,jk->ik", a, b, options=options, execution=device))


def drawn(law):
    return lambda a, b, device: (getattr(Generator(1), law)(out=torch.empty_like(b)), None)


# With what NumPy makes of the operands, or for random numbers nothing.
OPERATIONS = {
    "FFT": (transform, lambda a, b: np.fft.fft(b) if np.iscomplexobj(b) else np.fft.rfft(b)),
    "Filter": (spectral_filter, filtered),
    "Product": (product, np.matmul),
    "Dense solver": (lambda a, b, device: (linalg.solve(a, b), None), np.linalg.solve),
    "Sparse product": (sparse_product, np.matmul),
    "Sparse solver": (lambda a, b, device: (direct_solver(as_csr(a), b, execution=device), None), np.linalg.solve),
    "Contraction": (contraction, np.matmul),
    "Permutation": (lambda a, b, device: (tensor.permute(b, (1, 0)), None), lambda a, b: b.T),
    "Random normal": (drawn("normal"), None),
    "Random bits": (drawn("bits"), None),
}

"""The matrices that the solvers are timed on."""

from typing import Any

import torch
from harness import random_tensor

REAL = ("float32", "float64")
COMPLEX = ("complex64", "complex128")


def tolerance(dtype: str) -> float:
    return 1e-4 if dtype in ("float32", "complex64") else 1e-12


def general(count: int, n: int, dtype: str, device: str) -> Any:
    """Well conditioned, with the rows of each in a random order, so that nearly every step exchanges two."""
    a = random_tensor((count, n, n), dtype, device) + (4 + 2 * n**0.5) * torch.eye(n, device=device)
    return a.take_along_dim(torch.rand(count, n, 1, device=device).argsort(dim=1), dim=1)


def hermitian(count: int, n: int, dtype: str, device: str) -> Any:
    a = random_tensor((count, n, n), dtype, device)
    return (a + a.mH).contiguous()


def definite(count: int, n: int, dtype: str, device: str) -> Any:
    return hermitian(count, n, dtype, device) + (8 + 4 * n**0.5) * torch.eye(n, device=device)

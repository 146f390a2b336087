"""Matrices with random values, as tensors in CSR with PyTorch's arrays."""

import itertools
from typing import Any

import torch
from harness import random_tensor

from gnomon.sparse.ust import NamedFormats, Tensor


def of_coordinates(shape: tuple[int, int], rows: Any, columns: Any, dtype: str) -> Tensor:
    values = random_tensor(len(rows), dtype, rows.device)
    listed = Tensor.from_arrays(shape, NamedFormats.COO, crd={0: rows.int(), 1: columns.int()}, val=values)
    return listed.convert(tensor_format=NamedFormats.CSR)


def _neighbours(side: int, reach: int, device: str) -> tuple[Any, Any]:
    """Pairs of points of a cube that differ by one step along at most `reach` axes."""
    grid = torch.arange(side**3, dtype=torch.int32, device=device).view(side, side, side)
    steps = [step for step in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, step)) <= reach]
    parts = [
        [grid[tuple(slice(max(sign * s, 0), side + min(sign * s, 0)) for s in step)].flatten() for step in steps]
        for sign in (-1, 1)
    ]
    return torch.cat(parts[0]), torch.cat(parts[1])


def stencil(side: int, dtype: str, device: str) -> Tensor:
    """Of 7 points."""
    return of_coordinates((side**3, side**3), *_neighbours(side, 1, device), dtype)


def finite_elements(side: int, dtype: str, device: str) -> Tensor:
    """A mesh of hexahedra with three unknowns at each node, so 27 blocks of 3 x 3 in a row."""
    rows, columns = _neighbours(side, 3, device)
    within = torch.arange(9, dtype=torch.int32, device=device)
    return of_coordinates(
        (3 * side**3,) * 2,
        (3 * rows[:, None] + within // 3).flatten(),
        (3 * columns[:, None] + within % 3).flatten(),
        dtype,
    )


def scattered(shape: tuple[int, int], count: int, dtype: str, device: str, skew: int = 1, row_step: int = 1) -> Tensor:
    """Columns at random. With `skew`, the first rows have most of the entries. Only each `row_step`th row has any."""
    rows = (torch.rand(count, dtype=torch.float64, device=device) ** skew * (shape[0] // row_step)).int() * row_step
    return of_coordinates(shape, rows, torch.randint(shape[1], (count,), device=device), dtype)


def bytes_moved(a: Tensor, b: Any) -> int:
    arrays = [array(level) for level in range(a.num_levels) for array in (a.pos, a.crd)]
    dense = b.nbytes + b.nbytes // len(b) * a.shape[0]
    return int(sum(array.nbytes for array in (*arrays, a.val) if array is not None) + dense)

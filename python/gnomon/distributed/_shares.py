"""What the solvers do with each operand's distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._distributions import BlockCyclic, BlockNonCyclic, Distribution, ProcessGrid, as_distribution


def for_axes(given: Any, ndim: int) -> Distribution:
    """Blocks of rows serve a vector and a matrix alike."""
    distribution = as_distribution("a distribution", given)
    if not isinstance(distribution, BlockCyclic):
        return distribution
    grid, first = distribution.process_grid, distribution.first_process[:1]
    if (distribution.ndim, ndim) == (1, 2):
        return distribution.to(type(distribution), ndim=2)
    if (distribution.ndim, ndim) != (2, 1) or grid.shape[1] != 1:
        return distribution
    line = ProcessGrid(process_array=np.array(grid._ranks))
    if distribution.block_sizes is None:
        return BlockNonCyclic(line, first_process=first)
    return BlockCyclic(line, distribution.block_sizes[:1], first_process=first)


def pair_of(distributions: Any) -> Sequence[Any]:
    if not isinstance(distributions, Sequence) or len(distributions) != 2:
        raise ValueError(f"distributions is {distributions!r}; expected those of a and of b")
    return distributions

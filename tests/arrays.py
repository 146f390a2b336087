"""Arrays for tests: random values in awkward layouts, on either device."""

import math

import hypothesis
import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided


def seeded(examples):
    return hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        # Shrinking a failure on a GPU would compile kernels for minutes.
        phases=[hypothesis.Phase.generate],
    )


def random_array(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "biu":
        return generator.integers(0, 2 if dtype == "bool" else 100, shape).astype(dtype)
    values = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def on(device, array):
    """The array as NumPy's or CuPy's, with the same strides and the same offset into its allocation."""
    if device == "cpu":
        return array
    import cupy

    owner = array
    while getattr(owner, "base", None) is not None:
        owner = owner.base
    memory = cupy.asarray(owner.ravel("K").view(np.uint8))
    offset = array.ctypes.data - owner.ctypes.data if array.size else 0
    return cupy.ndarray(array.shape, array.dtype, memory.data + offset, array.strides if array.size else None)


def host(array):
    if hasattr(array, "resolve_conj"):
        return array.detach().resolve_conj().cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


@st.composite
def laid_out(draw, shape, dtype, writable=False):
    """Random values with the axes in any order, perhaps with gaps, reversed, offset or repeated."""
    plain = draw(st.booleans())
    steps = [1] if plain else [1, 1, 1, 2, -1] + [0] * (not writable)
    strides, span = [0] * len(shape), 1
    for axis in draw(st.permutations(range(len(shape)))):
        step = draw(st.sampled_from(steps))
        strides[axis] = span * step
        span *= max(abs(step) * shape[axis], 1) + (0 if plain else draw(st.sampled_from([0, 0, 1])))
    first = draw(st.sampled_from([0, 0, 1])) - sum(
        min(stride, 0) * max(n - 1, 0) for stride, n in zip(strides, shape, strict=True)
    )
    memory = random_array(span + 1, dtype, seed=draw(st.integers(0, 9)))
    return as_strided(memory[first:], shape, [stride * memory.itemsize for stride in strides])


EXTENTS = st.sampled_from([4, 1, 2, 3, 5, 6, 8, 9, 13, 16, 30, 37, 64, 100, 128, 243, 1000, 1024])


def shapes(max_rank=4, max_size=50_000):
    return (
        st.lists(EXTENTS, min_size=1, max_size=max_rank).map(tuple).filter(lambda shape: math.prod(shape) <= max_size)
    )


def some_axes(rank):
    return st.lists(st.integers(-rank, rank - 1), min_size=1, max_size=rank, unique_by=lambda axis: axis % rank)


def widest(array):
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def assert_close(result, expected, points=None, scale=None):
    """Within the normwise bound of an FFT: a few units of roundoff for each of its stages."""
    result = host(result)
    assert result.shape == expected.shape
    precision = np.finfo(result.dtype)
    stages = math.log2(max(points or expected.size, 2))
    # Half precision is worked out in float32, and rounded once for each axis.
    bound = 2 * precision.eps if precision.bits == 16 else precision.eps * (3 + stages)
    error = np.linalg.norm((result - expected).ravel())
    assert error <= bound * (np.linalg.norm(expected.ravel()) if scale is None else scale)

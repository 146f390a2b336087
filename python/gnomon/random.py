"""Arrays of random numbers that are the same on every device, for any layout and any number of threads."""

import operator
import os
from typing import Any

import numpy as np

from . import _core
from ._arguments import Array, Integers, dtype_name, integers
from ._execution import Execution, placement

__all__ = ["Generator"]

_STATE_VERSION = 1
_NUMPY = np.empty(0)


def _word(name: str, given: int) -> int:
    try:
        value = operator.index(given)
    except TypeError:
        raise TypeError(f"{name} is {given!r}; expected an integer") from None
    if not 0 <= value < 2**64:
        raise ValueError(f"{name} is {value}; expected 0 to 2^64 - 1")
    return value


def _real(name: str, given: float) -> float:
    if np.ndim(given) != 0 or isinstance(given, str | bytes) or np.iscomplexobj(given):
        raise TypeError(f"{name} is {given!r}; expected one real number")
    return float(given)


class Generator:
    """A position in the output of Philox4x32-10, which each draw moves on. Threads may share one.

    Args:
        seed: Up to 2^64 - 1. By default one from the operating system.
        subsequence: Each is independent of the others, so give each process or rank its own.
        block: Where to begin, in blocks of 128 bits.

    Each draw returns a new array of `shape` in C order, or fills `out`, which may have any strides. A new array is of
    the package and on the device of the array `like`, and otherwise NumPy's. Its `dtype` is by default that of a
    floating-point `like`, or float64.
    """

    def __init__(self, seed: int | None = None, *, subsequence: int = 0, block: int = 0) -> None:
        seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        self._native = _core.Generator(_word("seed", seed), _word("subsequence", subsequence), _word("block", block))

    @property
    def seed(self) -> int:
        """The seed that was given, or else the one that was drawn."""
        return self._native.position()[0]

    @property
    def subsequence(self) -> int:
        """Which of the seed's independent sequences it draws from."""
        return self._native.position()[1]

    @property
    def block(self) -> int:
        """The first that the next draw takes."""
        return self._native.position()[2]

    def __repr__(self) -> str:
        return "Generator({}, subsequence={}, block={})".format(*self._native.position())

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _STATE_VERSION, "position": self._native.position()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _STATE_VERSION:
            raise ValueError(f"the generator was saved in version {state['version']}; expected {_STATE_VERSION}")
        self._native = _core.Generator(*state["position"])

    def _draw(
        self,
        distribution: Any,
        shape: Integers | None,
        dtype: Any,
        out: Array,
        like: Array,
        execution: Execution,
        stream: Any,
    ) -> Array:
        extents = None if shape is None else integers("shape", shape)
        model = _NUMPY if like is None else like
        name = dtype_name(dtype)
        result = self._native.draw(distribution, extents, name, model, placement(execution), stream, out)
        # JAX narrows what it is given, unless it was told to allow 64 bits.
        if (
            like is not None
            and isinstance(got := getattr(result, "dtype", None), np.dtype)
            and name not in (None, got.name)
        ):
            raise TypeError(f"dtype is {name}, but the package of like makes {got} of that")
        return result

    def bits(
        self,
        shape: Integers | None = None,
        *,
        dtype: Any = None,
        out: Array = None,
        like: Array = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> Array:
        """The generator's own bytes, as any integer type: by default uint32."""
        return self._draw(_core.Bits(), shape, dtype, out, like, execution, stream)

    def uniform(
        self,
        shape: Integers | None = None,
        *,
        low: float = 0,
        high: float = 1,
        dtype: Any = None,
        out: Array = None,
        like: Array = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> Array:
        """From `low` up to, but never, `high`. Each part of a complex number is drawn so."""
        return self._draw(
            _core.Uniform(_real("low", low), _real("high", high)), shape, dtype, out, like, execution, stream
        )

    def normal(
        self,
        shape: Integers | None = None,
        *,
        mean: float = 0,
        stddev: float = 1,
        dtype: Any = None,
        out: Array = None,
        like: Array = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> Array:
        """Of a complex number, each part has the mean, and half the variance."""
        return self._draw(
            _core.Normal(_real("mean", mean), _real("stddev", stddev)), shape, dtype, out, like, execution, stream
        )

    def log_normal(
        self,
        shape: Integers | None = None,
        *,
        mean: float = 0,
        stddev: float = 1,
        dtype: Any = None,
        out: Array = None,
        like: Array = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> Array:
        """The exponential of a normal number of this mean and standard deviation."""
        return self._draw(
            _core.LogNormal(_real("mean", mean), _real("stddev", stddev)), shape, dtype, out, like, execution, stream
        )

    def poisson(
        self,
        shape: Integers | None = None,
        *,
        mean: float = 1,
        dtype: Any = None,
        out: Array = None,
        like: Array = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> Array:
        """Counts whose mean is at most 10^9: int64 by default, other integers of 32 or 64 bits, or float64."""
        return self._draw(_core.Poisson(_real("mean", mean)), shape, dtype, out, like, execution, stream)

"""A backend for `scipy.fft.set_backend`: SciPy's Fourier transforms of NumPy's arrays, with SciPy's conventions.

It declines sine, cosine and Hankel transforms, long doubles, other packages' arrays and `plan`, which SciPy then runs.
"""

import functools
import operator
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._arguments import Array, Integers, integers, position_in
from .._execution import ExecutionCPU
from ._functions import fft, ifft, irfft, rfft
from ._options import NORMS, Norm

__all__ = ["__ua_domain__", "__ua_function__"]
__ua_domain__ = "numpy.scipy.fft"


class _Family(NamedTuple):
    transform: Callable[..., Array]
    # hfft is irfft, and ihfft is rfft, with the spectrum conjugated and the scale on the other direction.
    mirrored: bool = False


def _as_floats(x: Any) -> np.ndarray[Any, Any] | None:
    """In the precision that SciPy works in, or None for what is left to SciPy."""
    if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__"):
        return None
    array = np.asarray(x)
    if array.dtype.char in "fdFD":
        return array
    if array.dtype.kind in "biu" or array.dtype.char == "e":
        return array.astype(np.float32 if array.dtype.char == "e" else np.float64)
    return None


def _threads(workers: int | None) -> int:
    if workers is None:
        from scipy.fft import get_workers

        workers = get_workers()
    workers, cores = operator.index(workers), os.cpu_count() or 1
    if workers == 0 or workers < -cores:
        raise ValueError(f"workers is {workers}; expected a positive number, or -1 to -{cores} to count from all cores")
    return min(workers, cores) if workers > 0 else cores + 1 + workers


def _nd(
    family: _Family,
    x: Any,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> Array:
    array = _as_floats(x)
    s = None if s is None else integers("s", s)
    axes = None if axes is None else integers("axes", axes)
    if array is None or plan is not None or s == () or axes == () or array.ndim == 0:
        return NotImplemented
    # SciPy refuses a single bin in one dimension, and makes one sample of it in several.
    if family.transform is irfft and s is None and array.shape[axes[-1] if axes else -1 :][:1] == (1,):
        return NotImplemented
    if family.transform is rfft and array.dtype.kind == "c":
        raise TypeError(f"x is {array.dtype}; expected real samples")
    position_in(NORMS, "norm", norm)
    norm = norm or "backward"
    if family.mirrored and norm != "ortho":
        norm = "forward" if norm == "backward" else "backward"
    if family.mirrored and array.dtype.kind == "c":
        array = array.conj()
    execution = ExecutionCPU(num_threads=_threads(workers))
    # SciPy's results are in C order whatever the operand's, and programs that reinterpret them rely on it.
    result = np.ascontiguousarray(family.transform(array, axes=axes, s=s, norm=norm, execution=execution))
    return np.conjugate(result, out=result) if family.mirrored and family.transform is rfft else result


def _2d(
    family: _Family, x: Any, s: Integers | None = None, axes: Integers | None = (-2, -1), *rest: Any, **named: Any
) -> Array:
    return _nd(family, x, s, axes, *rest, **named)


def _1d(family: _Family, x: Any, n: int | None = None, axis: int = -1, *rest: Any, **named: Any) -> Array:
    # In `s`, -1 would mean the operand's own length.
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"n is {n}; expected at least 1")
    return _nd(family, x, n, operator.index(axis), *rest, **named)


_FAMILIES = {
    "fft": _Family(fft),
    "ifft": _Family(ifft),
    "rfft": _Family(rfft),
    "irfft": _Family(irfft),
    "hfft": _Family(irfft, mirrored=True),
    "ihfft": _Family(rfft, mirrored=True),
}
_FORMS: dict[str, Callable[..., Array]] = {"": _1d, "2": _2d, "n": _nd}
_FUNCTIONS = {
    name + suffix: functools.partial(form, family)
    for name, family in _FAMILIES.items()
    for suffix, form in _FORMS.items()
}


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Array:
    """Runs a function of `scipy.fft`, or returns NotImplemented, upon which SciPy tries its next backend."""
    function = _FUNCTIONS.get(method.__name__)
    return NotImplemented if function is None else function(*args, **kwargs)

"""scipy.fft gives the same with Gnomon as its backend."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
from arrays import assert_close, random_array

from gnomon.fft import scipy_backend

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ONE_AXIS = [{}, {"n": 1}, {"n": 5}, {"n": 12, "axis": 0}, {"axis": -2}]
MANY_AXES = [
    {},
    {"s": (3, 11)},
    {"axes": (2, 0)},
    {"s": (-1, 4), "axes": (0, 1)},
    {"s": np.array([9, -1]), "axes": np.array([-1, 0])},
    {"s": 5, "axes": 1},
]


def samples(name, shape=(4, 7, 6)):
    return random_array(shape, "float64" if name.startswith(("rfft", "ihfft")) else "complex128")


def ours(name, *arguments, **keywords):
    with scipy.fft.set_backend(scipy_backend, only=True):
        return getattr(scipy.fft, name)(*arguments, **keywords)


def check(name, *arguments, **keywords):
    result, expected = ours(name, *arguments, **keywords), getattr(scipy.fft, name)(*arguments, **keywords)
    assert type(result) is np.ndarray
    assert result.dtype == expected.dtype
    assert result.flags.c_contiguous
    assert_close(result, expected, points=1024)


@pytest.mark.parametrize("form", ["", "2", "n"])
@pytest.mark.parametrize("family", FAMILIES)
def test_lengths_axes_and_norms(family, form):
    for keywords in MANY_AXES if form else ONE_AXIS:
        for norm in (None, "backward", "ortho", "forward"):
            check(family + form, samples(family), norm=norm, **keywords)


@pytest.mark.parametrize("family", FAMILIES)
def test_arguments_by_position_and_by_name(family):
    x = samples(family)
    check(family, x, 9, 1, "ortho", False, 2)
    check(family + "2", x, (3, 9), (1, 0), "forward", False, -1)
    check(family + "2", x, None, None)
    check(family + "n", x=x, s=(3, 9), plan=None)


@pytest.mark.parametrize("family", FAMILIES)
def test_dtypes_and_layouts(family):
    dtypes = ["bool", "int8", "uint64", "float16", "float32", ">f4", "float64"]
    for dtype in dtypes + ["complex64", ">c16"] * (family not in ("rfft", "ihfft")):
        check(family, random_array((3, 8), dtype))
    x = samples(family)
    for operand in (x.T, x[::-1, :, ::2], x.tolist()):
        check(family + "n", operand)
    check(family, x[:0])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_input_is_unchanged(family):
    x = samples(family)
    result = ours(family + "n", x, overwrite_x=True)
    np.testing.assert_array_equal(x, samples(family))
    assert_close(result, getattr(scipy.fft, family + "n")(x))


def test_workers_become_threads(monkeypatch):
    asked, real = [], scipy_backend.ExecutionCPU
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(scipy_backend, "ExecutionCPU", lambda num_threads: asked.append(num_threads) or real())
    for workers in (None, 3, -1, -4, 10_000):
        ours("fft", np.ones(4), workers=workers)
    with scipy.fft.set_workers(2):
        ours("fft", np.ones(4))
    assert asked == [1, 3, 4, 1, 4, 2]


@pytest.mark.parametrize(
    ("name", "keywords", "error"),
    [
        ("fft", {"n": 0}, ValueError),
        ("fft", {"n": -1}, ValueError),
        ("fft", {"n": 2.5}, TypeError),
        ("hfft", {"norm": "unitary"}, ValueError),
        ("fft", {"workers": 0}, ValueError),
        ("fft", {"workers": -10_000}, ValueError),
        ("fftn", {"axes": (0, -2)}, ValueError),
        ("fftn", {"axes": (0, 1), "s": (4,)}, ValueError),
        ("fft2", {"axes": (0, 2)}, ValueError),
        ("rfft", {}, TypeError),
        ("ihfftn", {}, TypeError),
    ],
)
def test_mistakes_raise_as_in_scipy(name, keywords, error):
    x = random_array((4, 6), "complex128")
    with pytest.raises(error):
        getattr(scipy.fft, name)(x, **keywords)
    with pytest.raises(error):
        ours(name, x, **keywords)


class Foreign:
    def __dlpack__(self):
        raise AssertionError("another package's array was taken")

    def __array__(self, dtype=None, copy=None):
        return np.arange(6.0)


@pytest.mark.parametrize(
    ("name", "x", "keywords"),
    [
        ("dct", np.arange(6.0), {}),
        ("fht", np.arange(6.0), {"dln": 0.1, "mu": 0}),
        ("fft", np.arange(6, dtype=np.longdouble), {}),
        ("fft", Foreign(), {}),
        ("fftn", np.arange(6.0), {"axes": ()}),
        ("irfft2", np.ones((3, 1)), {}),
    ],
)
def test_the_rest_falls_back_to_scipy(name, x, keywords):
    function = getattr(scipy.fft, name)
    assert scipy_backend.__ua_function__(function, (x,), keywords) is NotImplemented
    with scipy.fft.set_backend(scipy_backend):
        result = function(x, **keywords)
    np.testing.assert_allclose(result, function(x, **keywords), atol=1e-13, strict=True)


def test_a_plan_is_not_ignored():
    with scipy.fft.set_backend(scipy_backend), pytest.raises(NotImplementedError, match="plan"):
        scipy.fft.fft(np.ones(4), plan=object())


def test_only_the_user_imports_scipy_and_a_global_backend_can_fall_back():
    program = """
import sys, gnomon
backend = gnomon.fft.scipy_backend
assert "scipy" not in sys.modules
import scipy.fft
scipy.fft.set_global_backend(backend)
scipy.fft.register_backend("scipy")
before = gnomon.plan_cache_status()
assert scipy.fft.fft([1, 1]).tolist() == [2, 0] and gnomon.plan_cache_status() != before
assert scipy.fft.dct([1, 1])[0] == 4
"""
    subprocess.run([sys.executable, "-c", program], check=True)

"""The pitfalls that any family can meet, on each of them. Those of one family are with its own tests."""

import functools

import numpy as np
import pytest
from arrays import host, on, random_array
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from stress.workloads import TABLE, assert_right, call_for

from gnomon.random import Generator

each_family = pytest.mark.parametrize("name", [name for name in TABLE if name != "random"])

LAYOUTS = {
    "reversed": lambda x: x[:256].reshape(16, 16)[::-1, ::-1],
    "repeated": lambda x: np.broadcast_to(x[:16, None], (16, 16)),
    "windows": lambda x: sliding_window_view(x[:31], 16),
    "one column": lambda x: as_strided(x, (16, 1), (x.itemsize, -12 * x.itemsize)),
    "offset by one": lambda x: x[1:257].reshape(16, 16),
}


def call_on(device, name, x):
    return functools.partial(call_for(name, x, functools.partial(on, device)), execution=device)


@each_family
@pytest.mark.parametrize("layout", LAYOUTS)
def test_odd_layouts_are_read_and_left_as_they_were(device, name, layout):
    memory = random_array(300, "float64")
    x, operand = LAYOUTS[layout](memory), on(device, LAYOUTS[layout](memory.copy()))
    assert_right(name, call_on(device, name, x)(operand), x)
    assert host(operand).tobytes() == x.tobytes()


@each_family
def test_the_other_operands_may_have_odd_layouts_too(device, name):
    def reversed_with_gaps(constant):
        view = np.full([2 * extent + 1 for extent in constant.shape], np.nan, constant.dtype)[-2::-2, -2::-2]
        view[...] = constant
        return on(device, view)

    x = random_array((16, 16), "float64")
    assert_right(name, call_for(name, x, reversed_with_gaps)(on(device, x), execution=device), x)


@each_family
def test_no_columns(device, name):
    x = np.zeros((16, 0))
    expected = np.zeros({"reduction": 16, "permutation": (0, 16), "convolution": 0}.get(name, x.shape))
    result = host(call_on(device, name, x)(on(device, x)))
    assert result.shape == expected.shape
    assert not result.any()


@each_family
def test_big_endian_data(device, name):
    x = random_array((16, 16), "float64")
    call = call_for(name, x, lambda constant: constant.astype(constant.dtype.newbyteorder()))
    assert_right(name, call(x.astype(">f8"), execution=device), x)


@each_family
def test_a_lazy_conjugate_is_used(device, name):
    torch = pytest.importorskip("torch")
    x = random_array((16, 16), "complex128")
    call = call_for(name, x, lambda constant: torch.from_numpy(constant).to(device))
    assert_right(name, call(torch.from_numpy(x).to(device).conj(), execution=device), x.conj())


@each_family
@pytest.mark.parametrize("shift", [0, 1, -20])
def test_the_output_overlaps_the_input(device, name, shift):
    values = random_array(320, "complex128")
    x, memory = values[30:286].reshape(16, 16), on(device, values.copy())
    shape = TABLE[name][2](x).shape
    out = memory[30 + shift :][: np.prod(shape)].reshape(shape)
    call_on(device, name, x)(memory[30:286].reshape(16, 16), out=out)
    assert_right(name, out, x)


@each_family
def test_nan_in_the_output_is_not_read(device, name):
    x = random_array((16, 16), "complex128")
    out = on(device, np.full_like(TABLE[name][2](x), np.nan))
    call_on(device, name, x)(on(device, x), out=out)
    assert_right(name, out, x)


@each_family
def test_no_tf32_unasked(device, name):
    x = random_array((128, 128), "float32")
    assert_right(name, call_on(device, name, x)(on(device, x)), x)


@pytest.mark.large
def test_more_than_2_to_the_31_random_numbers(device):
    package = np if device == "cpu" else pytest.importorskip("cupy")
    out = Generator(7).bits(out=package.zeros(2**31 + 64, np.uint8))
    last = Generator(7, block=2**31 // 16).bits(64, dtype=np.uint8, execution="cpu")
    np.testing.assert_array_equal(host(out[2**31 :]), last)

"""The life of FFT, SpectralFilter and Convolution objects, and their keys."""

import logging
import weakref

import numpy as np
import pytest
from arrays import assert_close, on, random_array, widest

from gnomon import fft

X = random_array((4, 8, 16), "complex64")


def test_both_directions_and_edits_in_place(device):
    operand = on(device, X.copy())
    with fft.FFT(operand, axes=[-1]) as transform:
        transform.plan()
        assert_close(transform.execute(), np.fft.fft(widest(X)))
        operand *= 2
        assert_close(transform.execute(direction="inverse"), 32 * np.fft.ifft(widest(X)))
        assert transform.get_input_layout() == transform.get_output_layout() == ((4, 8, 16), (128, 16, 1))


def test_a_real_operand_gets_r2c():
    with fft.FFT(X.real) as transform:
        transform.plan()
        assert transform.execute().shape == (4, 8, 9)
        with pytest.raises(ValueError, match="can only be forward"):
            transform.execute(direction=fft.FFTDirection.INVERSE)


def test_each_step_out_of_order_is_an_error():
    transform = fft.FFT(X)
    with pytest.raises(RuntimeError, match="call plan"):
        transform.execute()
    transform.plan()
    transform.release_operand()
    transform.release_operand()
    with pytest.raises(RuntimeError, match="released"):
        transform.execute()
    transform.reset_operand(X)
    assert_close(transform.execute(), np.fft.fftn(widest(X)))
    transform.free()
    transform.free()
    for use in (transform.execute, transform.plan, transform.describe, transform.get_key, transform.release_operand):
        with pytest.raises(fft.InvalidFFTState):
            use()


def test_release_drops_the_reference():
    operand = X.copy()
    watcher = weakref.ref(operand)
    transform = fft.FFT(operand)
    del operand
    assert watcher() is not None
    transform.release_operand()
    assert watcher() is None


@pytest.mark.parametrize("method", ["reset_operand", "reset_operand_unchecked"])
def test_a_reset_takes_another_layout_with_the_same_key(device, method):
    with fft.FFT(on(device, X), axes=[2]) as transform:
        transform.plan()
        other = random_array((32, 16), "complex64", seed=1).T
        getattr(transform, method)(on(device, other), axes=[0])
        assert_close(transform.execute(), np.fft.fft(widest(other), axis=0))


def test_a_refused_reset_changes_nothing():
    torch = pytest.importorskip("torch")
    with fft.FFT(X, axes=[2]) as transform:
        transform.plan()
        for other in (X[:2], X.astype(np.complex128), np.asfortranarray(X), None):
            with pytest.raises(ValueError, match="FFT"):
                transform.reset_operand(other)
        with pytest.raises(TypeError, match="torch"):
            transform.reset_operand(torch.from_numpy(X))
        assert_close(transform.execute(), np.fft.fft(widest(X)))


def test_keys():
    key = fft.FFT.create_key(X, axes=[2])
    same = [
        fft.FFT(X, axes=[-1]).get_key(),
        fft.FFT.create_key(X.reshape(32, 16).T, axes=[0], execution="cpu"),
        fft.FFT.create_key_from_metadata(X.shape, np.complex64, "cpu", axes=[2]),
        fft.FFT.create_key_from_metadata(
            X.shape, "complex64", "cpu", package="numpy", strides=X.strides, strides_in_bytes=True, axes=2
        ),
    ]
    assert {key, *same} == {key}
    different = [
        {"axes": [1]},
        {"axes": [2], "norm": "ortho"},
        {"axes": [2], "s": [20]},
        {"axes": [2], "execution": "cuda"},
        {"axes": [2], "options": {"inplace": True}},
    ]
    assert len({key, *(fft.FFT.create_key(X, **arguments) for arguments in different)}) == 6
    assert fft.estimate_workspace_size(key) == 0


@pytest.mark.gpu
def test_workspace_is_estimated_from_a_key():
    key = fft.FFT.create_key_from_metadata(
        (100, 513), "complex64", "cuda", axes=[1], options={"fft_type": "C2R", "provider": "cufft"}
    )
    assert fft.estimate_workspace_size(key) >= 100 * 513 * 8


@pytest.mark.gpu
def test_an_operand_in_another_memory_space_is_held_as_a_copy():
    operand = X.copy()
    with fft.FFT(operand, execution="cuda", options={"inplace": True}) as transform:
        transform.plan()
        operand[...] = 0
        assert transform.execute() is operand
        assert_close(operand, np.fft.fftn(widest(X)))
        transform.reset_operand(np.zeros_like(X))
        assert not transform.execute().any()


def test_resetting_one_of_two_operands(device):
    ones, twos = (on(device, np.full(16, value, np.float32)) for value in (1, 2))
    with fft.SpectralFilter(on(device, X), ones, axes=[2]) as planned:
        planned.plan()
        planned.reset_operands(h=twos)
        assert_close(planned.execute(), 2 * widest(X))
        for bad in ({}, {"h": twos[:1]}):
            with pytest.raises(ValueError, match=r"reset needs|the new h"):
                planned.reset_operands(**bad)
        planned.release_operands()
        with pytest.raises(ValueError, match="every operand"):
            planned.reset_operands(h=ones)
        planned.reset_operands_unchecked(x=on(device, X), h=ones)
        assert_close(planned.execute(), widest(X))


def test_phases_and_timings_are_logged(caplog):
    with caplog.at_level(logging.INFO):
        fft.fft(X)
        fft.convolve(X, X, options={"logger": logging.getLogger("mine")})
    assert "FFT: the transform took" in caplog.text
    assert any(record.name == "mine" and "provider: separate" in record.message for record in caplog.records)

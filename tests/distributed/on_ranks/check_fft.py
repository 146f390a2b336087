import numpy as np
import pytest

from gnomon.distributed import fft
from gnomon.distributed.distribution import Slab


@pytest.mark.parametrize("shape", [(10, 7), (5, 6, 9)])
def test_transforms_agree_with_numpy(job, shape):
    values, samples = job.random(shape, np.complex128), job.random(shape)
    spectrum = np.fft.rfftn(samples)
    for one, half in zip(job.distributions(shape), job.distributions(spectrum.shape), strict=True):
        job.assert_share(fft.fft(job.share(values, one), distribution=[one, one]), np.fft.fftn(values), one, 1e-15)
        job.assert_share(fft.rfft(job.share(samples, one, "F"), distribution=[one, half]), spectrum, half, 1e-15)
        back = fft.irfft(job.share(spectrum, half), distribution=[half, one], options={"last_axis_parity": "odd"})
        job.assert_share(back, samples * samples.size, one, 1e-15)


def test_axes_and_norm_are_numpys(job):
    values = job.random((6, 5, 4), np.complex64)
    share = job.share(values, Slab.X)
    result = fft.ifft(share, distribution=Slab.X, options={"axes": (0, 2), "norm": "ortho", "inplace": False})
    job.assert_share(result, np.fft.ifftn(values, axes=(0, 2), norm="ortho"), Slab.X, 1e-6)
    job.assert_share(share, values, Slab.X)
    inverse = fft.fft(share, distribution=Slab.X, direction="inverse", options={"norm": "backward"})
    job.assert_share(inverse, np.fft.ifftn(values), Slab.X, 1e-6)


@pytest.mark.parametrize("on_host", [False, True])
def test_a_round_trip_keeps_to_the_operands_memory(job, on_host):
    samples, package = job.random((7, 8, 6), np.float32), np if on_host else job.package
    share = fft.allocate_operand(
        Slab.X.shape(job.rank, samples.shape), package, input_dtype=np.float32, distribution=Slab.X
    )
    share[...] = package.asarray(job.part(samples, Slab.X))
    spectrum = fft.rfft(share, distribution=Slab.X, options={"redistribute": False})
    job.assert_share(spectrum, np.fft.rfftn(samples), Slab.Y, 1e-6)
    fft.irfft(spectrum, distribution=Slab.Y, options={"redistribute": False, "norm": "backward"})
    job.assert_share(share, samples, Slab.X, 1e-6)


def test_a_plan_goes_there_and_back(job):
    values = job.random((7, 9), np.complex128)
    with fft.FFT(job.share(values, Slab.X), distribution=Slab.X, options={"redistribute": False}) as transform:
        transform.plan()
        assert transform.describe().startswith("fft: ")
        for _ in range(2):
            spectrum = transform.execute()
            job.assert_share(spectrum, np.fft.fft2(values), Slab.Y, 1e-15)
            transform.reset_operand(spectrum, distribution=Slab.Y)
            job.assert_share(transform.execute(direction="inverse"), values * values.size, Slab.X, 1e-15)
            transform.reset_operand(job.share(values, Slab.X), distribution=Slab.X)
        with pytest.raises(ValueError, match="those swapped"):
            transform.reset_operand(spectrum, distribution=job.distributions((7, 9))[3:5])


def test_a_strided_operand_is_overwritten_where_it_lies(job):
    values = job.random((6, 8), np.complex128)
    room = job.share(np.repeat(values, 2, axis=1), Slab.X)
    fft.fft(room[:, ::2], distribution=Slab.X)
    job.assert_share(room[:, ::2], np.fft.fft2(values), Slab.X, 1e-15)
    job.assert_share(room[:, 1::2], values, Slab.X)


def test_a_fault_on_one_rank_raises_on_all(job):
    share = job.share(job.random((6, 6), np.complex64), Slab.X)
    with pytest.raises(ValueError, match=f"on rank {job.size - 1}: norm is 'both'"):
        fft.fft(share, distribution=Slab.X, options={"norm": "both" if job.is_last else None})
    with pytest.raises(ValueError, match="two axes or more"):
        fft.fft(share[:, 0], distribution=Slab.X)
    with pytest.raises(TypeError, match="the input's and the output's"):
        fft.fft(share, distribution=job.box((6, 6)))
    frozen = job.part(job.random((6, 6), np.complex64), Slab.X)
    frozen.flags.writeable = not job.is_last
    with pytest.raises(ValueError, match=f"on rank {job.size - 1}"):
        fft.fft(frozen, distribution=Slab.X)
    if job.size > 1:
        with pytest.raises(ValueError, match="the direction is 1"):
            (fft.ifft if job.is_last else fft.fft)(share, distribution=Slab.X)


def test_a_part_of_an_operand_has_no_room_but_its_own(job):
    room = fft.allocate_operand((8, 8), job.package, input_dtype=np.float64, distribution=Slab.X)
    room[...] = 1
    fft.rfft(room[:4], distribution=Slab.X)
    assert (room == 1).all()

"""`gnomon.device.FFT` in numba-cuda kernels, against NumPy."""

import numpy as np
import pytest
from kernels import keeps_to_registers, link

from gnomon.device import FFT, allow_shared_memory, float16x2, float16x4, half2

cuda = pytest.importorskip("numba.cuda")
from numba.cuda import types  # noqa: E402

HALF, SINGLE, DOUBLE = np.float16, np.float32, np.float64
BLOCKS = 2


def describe(kind, size, precision, api="registers", elements=None, ffts=None, layout=None, mode="normal"):
    return FFT(
        size,
        precision,
        kind if "2" in kind else "c2c",
        "Thread" if api == "thread" else "Block",
        sm=90,
        direction=None if "2" in kind else kind,
        elements_per_thread=elements,
        ffts_per_block=ffts,
        real_fft_options=layout and {"complex_layout": layout, "real_mode": mode},
    )


CASES = [
    ("forward", 1, SINGLE, "thread"),
    ("inverse", 61, DOUBLE, "thread"),
    ("forward", 16, HALF, "thread"),
    ("r2c", 11, SINGLE, "thread"),
    ("c2r", 12, HALF, "thread", None, None, "packed"),
    ("r2c", 32, DOUBLE, "thread", None, None, "full", "folded"),
    ("c2r", 16, SINGLE, "thread", None, None, "natural", "folded"),
    ("forward", 7, SINGLE, "registers", 2, 3),
    ("inverse", 128, SINGLE, "registers", 8, 4),
    ("forward", 1000, DOUBLE, "registers", None, "suggested"),
    ("inverse", 1331, SINGLE),
    ("forward", 100, SINGLE, "shared", 7, 2),
    ("inverse", 2048, SINGLE, "registers", 2),
    ("forward", 1024, SINGLE, "registers", 16, 8),
    ("forward", 32768, SINGLE),
    ("inverse", 16384, DOUBLE),
    ("inverse", 64, HALF, "registers", 2, 4),
    ("forward", 256, HALF, "shared"),
    ("r2c", 128, HALF, "registers", 8, 4),
    ("c2r", 128, HALF, "shared", 8, 4),
    ("r2c", 33, SINGLE, "shared", None, 2, "full"),
    ("c2r", 45, DOUBLE, "registers", 5, 2),
    ("c2r", 13, DOUBLE, "shared", None, 2, "full"),
    ("r2c", 30, SINGLE, "registers", 5, 2, "packed"),
    ("c2r", 8192, SINGLE, "registers", None, None, "packed"),
    ("r2c", 64, SINGLE, "registers", 4, 2, "packed", "folded"),
    ("c2r", 64, SINGLE, "shared", 4, 2, "packed", "folded"),
    ("r2c", 1000, DOUBLE, "shared", None, 3, "natural", "folded"),
    ("c2r", 16384, SINGLE, "registers", None, None, "natural", "folded"),
    ("r2c", 256, HALF, "registers", None, 2, "full", "folded"),
    ("c2r", 512, DOUBLE, "registers", None, 2, "full", "folded"),
]


def name_of(case):
    return "-".join(getattr(item, "__name__", str(item)) for item in case if item is not None)


def signals_and_spectra(fft, count):
    """As complex arrays of the elements that the FFT takes and gives, and exact in its precision on the input side."""
    options = fft.real_fft_options or {"complex_layout": "natural", "real_mode": "normal"}
    size, half = fft.size, fft.size // 2
    given = np.random.default_rng(size).integers(-512, 512, (count, size, 2)) / 512 @ [1, 1j]
    if fft.fft_type == "c2c":
        return given, np.fft.fft(given) if fft.direction == "forward" else np.fft.ifft(given, norm="forward")
    if fft.fft_type == "r2c":
        samples, bins = given.real.copy(), np.fft.fft(given.real)
    else:
        # The imaginary parts that a real signal's spectrum lacks stay in, to be ignored.
        samples, bins = np.fft.irfft(given[:, : half + 1], size, norm="forward"), given
        bins[:, half + 1 :] = given[:, 1 : size - half][:, ::-1].conj()
    if options["complex_layout"] == "packed":
        bins[:, 0].imag = bins[:, half].real
    bins = bins[:, : {"natural": half + 1, "packed": half, "full": size}[options["complex_layout"]]]
    samples = samples.view(complex) if options["real_mode"] == "folded" else samples
    return (samples, bins) if fft.fft_type == "r2c" else (bins, samples)


def as_scalars(fft, elements, api):
    """In rows of memory: one for each thread, or for each block's shared memory. What holds no element is NaN."""
    parts = np.stack([elements.real, elements.imag] if np.iscomplexobj(elements) else [elements], axis=-1)
    # (pair of FFTs or FFT, element, part, FFT of the pair)
    parts = np.moveaxis(parts.reshape(-1, fft.implicit_type_batching, *parts.shape[1:]), 1, -1)
    width = 2 * fft.implicit_type_batching
    if api == "shared":
        rows, room = parts.reshape(BLOCKS, -1), fft.shared_memory_size // np.dtype(fft.precision).itemsize
    else:
        padded = np.pad(parts, [(0, 0), (0, -parts.shape[1] % fft.stride), (0, 0), (0, 0)], constant_values=np.nan)
        by_thread = padded.reshape(len(parts), -1, fft.stride, padded[0, 0].size).swapaxes(1, 2)
        rows, room = by_thread.reshape(len(parts) * fft.stride, -1), fft.storage_size * width
    return np.pad(rows, [(0, 0), (0, room - rows.shape[1])], constant_values=np.nan)


def kernel_for(fft, api):
    threads = int(np.prod(fft.block_dim or 1))
    scalars = fft.storage_size * 2 * fft.implicit_type_batching
    by_thread = api == "thread"

    def in_registers(rows):
        data = cuda.local.array(fft.storage_size, fft.value_type)
        flat = data.view(fft.precision)
        row = cuda.blockIdx.x * threads + cuda.threadIdx.y * fft.stride + cuda.threadIdx.x
        for i in range(scalars):
            flat[i] = rows[row, i]
        execute(data)
        for i in range(scalars):
            rows[row, i] = flat[i]

    def in_shared_memory(rows):
        shared = cuda.shared.array(0, fft.value_type)
        flat = shared.view(fft.precision)
        thread = cuda.threadIdx.y * fft.stride + cuda.threadIdx.x
        for i in range(thread, rows.shape[1], threads):
            flat[i] = rows[cuda.blockIdx.x, i]
        fft.execute(shared)
        for i in range(thread, rows.shape[1], threads):
            rows[cuda.blockIdx.x, i] = flat[i]

    if by_thread:
        execute = cuda.jit(lambda data: fft.execute(data), device=True)
    else:
        execute = cuda.jit(lambda data: fft.execute(data, cuda.shared.array(0, fft.value_type)), device=True)
    return in_shared_memory if api == "shared" else in_registers


def run_on_gpu(fft, api, rows):
    kernel = cuda.jit(kernel_for(fft, api), launch_bounds=int(np.prod(fft.block_dim or 1)))
    on_gpu = cuda.to_device(rows)
    shared_bytes = fft.shared_memory_size or 0
    allow_shared_memory(kernel, shared_bytes, on_gpu)[BLOCKS, fft.block_dim or 1, 0, shared_bytes](on_gpu)
    return on_gpu.copy_to_host()


def check(case, run):
    fft, api = describe(*case), (*case, "registers")[3]
    given, expected = signals_and_spectra(fft, BLOCKS * (fft.ffts_per_block or fft.implicit_type_batching))
    rows = run(fft, api, as_scalars(fft, given, api).astype(fft.precision))
    expected = as_scalars(fft, expected, api)
    held = ~np.isnan(expected)
    error = np.linalg.norm(rows[held] - expected[held]) / np.linalg.norm(expected[held])
    # A unit of roundoff for each halving, one for NumPy's own error, and a half type's one rounding.
    assert (
        error
        <= (2 + np.log2(fft.size)) * 2.0 ** (-53 if fft.precision is DOUBLE else -24)
        + (fft.precision is HALF) * 2.0**-11
    )


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_it_matches_numpy(case):
    check(case, run_on_gpu)


@pytest.mark.toolkit
@pytest.mark.parametrize("case", [CASES[3], CASES[8], CASES[26]], ids=name_of)
def test_it_links_into_a_kernel_that_keeps_its_data_in_registers(case):
    fft = describe(*case)
    scalar = getattr(types, fft.precision.__name__)
    assert keeps_to_registers(link(kernel_for(fft, case[3]), scalar[:, ::1]).ptx())


R2C, C2R = (describe(kind, 128, SINGLE, elements=4, ffts=2) for kind in ("r2c", "c2r"))


def round_trip(signals):
    data = cuda.local.array(shape=(R2C.storage_size,), dtype=R2C.value_type)
    shared = cuda.shared.array(shape=(0,), dtype=R2C.value_type)
    samples = data.view(np.float32)
    for i in range(R2C.elements_per_thread):
        samples[i] = signals[cuda.threadIdx.y, cuda.threadIdx.x + i * R2C.stride]
    R2C.execute(data, shared)
    for i in range(R2C.elements_per_thread):
        data[i] = data[i] / R2C.size
    C2R.execute(data, shared)
    for i in range(R2C.elements_per_thread):
        signals[cuda.threadIdx.y, cuda.threadIdx.x + i * R2C.stride] = samples[i]


PAIR = describe("r2c", 8, HALF, "thread")


def pair_of_halves(signals, bins):
    data = cuda.local.array(PAIR.storage_size, PAIR.value_type)
    for i in range(PAIR.size):
        data.view(PAIR.input_type)[i] = float16x2(signals[0, i], signals[1, i])
    PAIR.execute(data)
    for k in range(len(bins)):
        both = float16x4(data[k].x, data[k].z, data[k].y, data[k].w)
        bins[k, 0], bins[k, 1], bins[k, 2], bins[k, 3] = both.x, both.y, both.z, both.w


@pytest.mark.toolkit
def test_values_have_views_parts_and_arithmetic():
    assert PAIR.input_type == half2
    assert link(round_trip, types.float32[:, ::1]).cubin()
    assert link(pair_of_halves, types.float32[:, ::1], types.float32[:, ::1]).cubin()


@pytest.mark.gpu
def test_a_real_round_trip_returns_the_signals():
    signals = np.random.default_rng(0).standard_normal((2, 128), np.float32)
    on_gpu = cuda.to_device(signals)
    cuda.jit(round_trip)[1, R2C.block_dim, 0, R2C.shared_memory_size](on_gpu)
    np.testing.assert_allclose(on_gpu.copy_to_host(), signals, atol=2e-6)


@pytest.mark.gpu
def test_halves_go_in_pairs():
    signals = np.arange(16, dtype=np.float32).reshape(2, 8) ** 2 % 7
    bins = cuda.device_array((5, 4), np.float32)
    cuda.jit(pair_of_halves)[1, 1](cuda.to_device(signals), bins)
    np.testing.assert_allclose(bins.copy_to_host().view(np.complex64).T, np.fft.rfft(signals), rtol=2.0**-10)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: R2C.execute(x, x), "data is .*; expected an array of float32x2"),
        (lambda x: R2C.execute(cuda.shared.array(8, R2C.value_type)[::2]), "expected a contiguous array"),
        (lambda x: PAIR.execute(x, x), "a thread's FFT takes its data alone"),
    ],
)
def test_wrong_operands_are_refused_when_the_kernel_compiles(kernel, words):
    with pytest.raises(Exception, match=words):
        link(kernel, types.float64[::1])

"""gnomon.device.random, against SciPy, cuRAND's host API and the host's Philox."""

import ctypes
import inspect
import subprocess
import sys

import kernels
import numpy as np
import pytest
from scipy import stats

import gnomon
from gnomon.device import ComputeCapability, random_helpers
from gnomon.random import Generator

try:
    random_helpers.get_scramble_constants32(1)
    from gnomon.device import random
except (gnomon.LibraryError, gnomon.DeviceError) as error:
    pytest.skip(str(error), allow_module_level=True)

from numba import cuda
from numba.cuda.np.numpy_support import from_dtype

pytestmark = pytest.mark.filterwarnings("ignore:.*Grid size")
SEED = 2**63 + 77
THREADS = 4096
UNLIKELY = 1e-5


def tables(bits, scrambled, size):
    chosen = random_helpers.DirectionVectorSet[f"{'SCRAMBLED_' * scrambled}DIRECTION_VECTORS_{bits}_JOEKUO6"]
    return (
        getattr(random_helpers, f"get_direction_vectors{bits}")(chosen, size),
        getattr(random_helpers, f"get_scramble_constants{bits}")(size),
    )


def curands_bits(kind, count, dimensions=None, bits=32):
    """From its host API, which the tables have loaded. Pseudorandom ones come from 4096 subsequences in turn."""
    library, generator, out = ctypes.CDLL("libcurand.so.10"), ctypes.c_void_p(), np.empty(count, f"uint{bits}")
    assert library.curandCreateGeneratorHost(ctypes.byref(generator), kind) == 0
    if dimensions is None:
        assert library.curandSetPseudoRandomGeneratorSeed(generator, ctypes.c_uint64(SEED)) == 0
        assert library.curandSetGeneratorOrdering(generator, 103) == 0
    else:
        assert library.curandSetQuasiRandomGeneratorDimensions(generator, dimensions) == 0
    generate = library.curandGenerate if bits == 32 else library.curandGenerateLongLong
    assert generate(generator, ctypes.c_void_p(out.ctypes.data), ctypes.c_size_t(count)) == 0
    library.curandDestroyGenerator(generator)
    return out


def link(kernel, *dtypes):
    return kernels.link(kernel, *(from_dtype(np.dtype(dtype))[::1] for dtype in dtypes))


@pytest.mark.parametrize("bits", [32, 64])
def test_the_directions_are_scipys(bits):
    directions, constants = tables(bits, False, 20000)
    assert (directions.shape, constants.shape) == ((20000, bits), (20000,))
    assert directions.dtype == constants.dtype == f"uint{bits}"
    # In Gray's order, the point before the 2^k-th is the k-th direction.
    points = stats.qmc.Sobol(1000, scramble=False).random(1024)
    np.testing.assert_array_equal(directions[:1000, :10].T / 2.0**bits, points[2 ** np.arange(1, 11) - 1])


def test_mistakes_on_the_host():
    mistakes = [
        (ValueError, "expected 0 to 20000", lambda: random_helpers.get_scramble_constants64(20001)),
        (TypeError, "size is 1.5", lambda: random_helpers.get_scramble_constants32(1.5)),
        (ValueError, "expected DIRECTION_VECTORS_32", lambda: random_helpers.get_direction_vectors32(103, 1)),
        (ValueError, "n is -1", lambda: random.StatesXORWOW(-1)),
        (TypeError, "n is 2.0", lambda: random.StatesXORWOW(2.0)),
        (RuntimeError, "normal was called on the host", lambda: random.normal(None)),
        (ValueError, "expected a ComputeCapability", lambda: random.Compile(90)),
    ]
    for kind, words, call in mistakes:
        with pytest.raises(kind, match=words):
            call()
    assert random.Compile(ComputeCapability(8, 0)).cc == (8, 0, "")
    assert str(inspect.signature(random.log_normal4)) == "(state, mean, stddev)"


@pytest.mark.parametrize(
    ("words", "kernel"),
    [
        ("one of StatesSobol32; expected one element of StatesPhilox", lambda s, v: random.normal4(s[0])),
        ("uniform: state is .*array", lambda s, v: random.uniform(s)),
        ("expected a pointer to, or a C array of, uint32", lambda s, v: random.init(v.view(np.uint64), 0, s[0])),
        ("expected a pointer to, or a C array of, uint32", lambda s, v: random.init(v[::2], 0, s[0])),
        (r"takes \(direction_vectors, offset, state\)", lambda s, v: random.init(v, 1, 0, s[0])),
        ("n is float64; expected an integer", lambda s, v: random.skipahead(1.5, s[0])),
        ("known when the kernel compiles", lambda s, v: random.StatesXORWOW(v[0])),
    ],
)
def test_mistakes_in_a_kernel(words, kernel):
    with pytest.raises(Exception, match=words):
        link(kernel, random.StatesSobol32.dtype, "uint32")


def test_a_threads_own_state_stays_in_registers():
    def kernel(out):
        state = random.StatesPhilox4_32_10(1)[0]
        random.init(SEED, cuda.grid(1), 0, state)
        for i in range(out.size):
            out[i] = random.uniform4(state).w

    assert kernels.keeps_to_registers(link(kernel, "float32").ptx())


def started(name, offset=0):
    """A state for each thread: its own subsequence, or its own dimension."""
    states = getattr(random, f"States{name}")(THREADS)
    compiled = random.Compile()
    jit = cuda.jit(link=compiled.files, extensions=compiled.extension)

    def pseudo(states):
        i = cuda.grid(1)
        random.init(SEED, i, offset, states[i])

    def plain(states, directions, constants):
        i = cuda.grid(1)
        random.init(directions[i], offset, states[i])

    def scrambled(states, directions, constants):
        i = cuda.grid(1)
        random.init(directions[i:], constants[i], offset, states[i])

    if "Sobol" in name:
        arrays = map(cuda.to_device, tables(int(name[-2:]), "Scrambled" in name, THREADS))
        jit(scrambled if "Scrambled" in name else plain)[THREADS // 64, 64](states, *arrays)
    else:
        jit(pseudo)[THREADS // 64, 64](states)
    return states


def drawn(function, states, rounds, *parameters, width=1, dtype=float):
    """Of shape (threads, rounds, width)."""
    parts = {1: lambda v: (v,), 2: lambda v: (v.x, v.y), 4: lambda v: (v.x, v.y, v.z, v.w)}
    split = cuda.jit(parts[width], device=True)

    @cuda.jit
    def kernel(states, out):
        i = cuda.grid(1)
        for turn in range(rounds):
            values = split(function(states[i], *parameters))
            for part in range(width):
                out[i, turn, part] = values[part]

    out = cuda.device_array((len(states), rounds, width), dtype)
    kernel[len(states) // 64, 64](states, out)
    return out.copy_to_host()


def skip(function, count, states):
    cuda.jit(lambda states: function(count, states[cuda.grid(1)]))[len(states) // 64, 64](states)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["XORWOW", "MRG32k3a", "Philox4_32_10"])
def test_pseudorandom_bits_and_skips(name):
    if name == "Philox4_32_10":
        expected = np.array([Generator(SEED, subsequence=i).bits(20) for i in range(THREADS)])
    else:
        expected = curands_bits(101 if name == "XORWOW" else 121, 20 * THREADS).reshape(20, THREADS).T
    states = started(name, offset=3)
    np.testing.assert_array_equal(drawn(random.rand, states, 5)[..., 0], expected[:, 3:8])
    skip(random.skipahead, 6, states)
    skip(random.skipahead_subsequence if name == "MRG32k3a" else random.skipahead_sequence, 64, states)
    restored = cuda.to_device(states[:-64].copy_to_host())
    function, width = (random.rand4, 4) if name == "Philox4_32_10" else (random.rand, 1)
    np.testing.assert_array_equal(
        drawn(function, restored, 4 // width, width=width).reshape(-1, 4), expected[64:, 14:18]
    )


@pytest.mark.gpu
def test_a_sequence_of_mrg32k3a_is_many_subsequences():
    first, second = started("MRG32k3a"), started("MRG32k3a")
    skip(random.skipahead_sequence, 1, first)
    for _ in range(2):
        skip(random.skipahead_subsequence, 2**50, second)
    skip(random.skipahead_sequence, 3, first)
    skip(random.skipahead_subsequence, 3 * 2**51, second)
    np.testing.assert_array_equal(drawn(random.rand, first, 3), drawn(random.rand, second, 3))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "kind"), [("Sobol32", 201), ("ScrambledSobol32", 202), ("Sobol64", 203), ("ScrambledSobol64", 204)]
)
def test_sobol_bits_and_skips(name, kind):
    expected = curands_bits(kind, 32 * THREADS, THREADS, int(name[-2:])).reshape(THREADS, 32)
    states = started(name, offset=3)
    skip(random.skipahead, 6, states)
    np.testing.assert_array_equal(drawn(random.rand, states, 23, dtype="uint64")[..., 0], expected[:, 9:])


@pytest.mark.gpu
def test_the_counter_counts():
    states = started("Test")
    assert states.data == states[:1].__cuda_array_interface__["data"][0]
    assert (np.diff(drawn(random.rand, states, 5), axis=1) == 1).all()


LAWS = {
    "uniform": ((), stats.uniform()),
    "normal": ((), stats.norm()),
    "log_normal": ((1, 2.5), stats.lognorm(2.5, 0, np.e)),
}
# Each function once, and each generator with each law. The C++ tests have the other pairs.
DRAWS = {
    "Philox4_32_10": ["uniform4", "uniform2_double", "normal4", "log_normal4"],
    "XORWOW": ["uniform_double", "normal2", "log_normal2_double"],
    "MRG32k3a": ["uniform", "normal2_double", "log_normal2"],
    "ScrambledSobol32": ["normal", "log_normal_double"],
    "ScrambledSobol64": ["normal_double", "log_normal"],
}


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "function"), [(name, each) for name in DRAWS for each in DRAWS[name]])
def test_a_draw_follows_its_law(name, function):
    parameters, law = next(LAWS[key] for key in LAWS if function.startswith(key))
    width = 4 if "4" in function else 2 if "2" in function else 1
    values = drawn(getattr(random, function), started(name), 32, *parameters, width=width).reshape(-1, width)
    assert all(stats.kstest(part, law.cdf).pvalue > UNLIKELY for part in values.T)
    assert abs(np.corrcoef(law.cdf(values).T) - np.eye(width)).max() < 4.5 / np.sqrt(len(values))
    assert (values == values.astype("float32")).all() != function.endswith("double")


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "width"), [("XORWOW", 1), ("Philox4_32_10", 4), ("ScrambledSobol32", 1)])
def test_poisson(name, width):
    states = started(name)
    for mean in (0.5, 30, 700, 1e6):
        counts = drawn(random.poisson4 if width == 4 else random.poisson, states, 32, mean, width=width).ravel()
        edges = np.unique(stats.poisson.ppf(np.arange(1, 40) / 40, mean))
        expected = np.diff([0, *stats.poisson.cdf(edges, mean), 1]) * counts.size
        assert stats.chisquare(np.bincount(np.searchsorted(edges, counts)), expected).pvalue > UNLIKELY, mean


@pytest.mark.gpu
def test_a_poisson_mean_of_nan_stops_the_kernel():
    """In a process of its own, since that ends its use of the GPU."""
    program = """
from numba import cuda
from gnomon.device import random

@cuda.jit
def kernel(states, mean):
    random.init(1, 0, 0, states[0])
    random.poisson(states[0], mean)

for mean in (4e9, float("nan")):
    kernel[1, 1](random.StatesXORWOW(1), mean)
    cuda.synchronize()
    print(mean)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert ended.stdout.split() == ["4000000000.0"], ended.stderr
    assert "CUDA_ERROR" in ended.stderr


@pytest.mark.gpu
def test_cupy_compiles_the_header():
    cupy = pytest.importorskip("cupy")
    code = """#include <gnomon/device/random.cuh>
    extern "C" __global__ void fill(uint4* out) {
      out[threadIdx.x] = gnomon::device::Philox(5, 6, 4 * threadIdx.x).bits<4>();
    }
    """
    out = cupy.empty(128, "uint32")
    cupy.RawKernel(code, "fill", options=gnomon.device.compile_options())((1,), (32,), (out,))
    np.testing.assert_array_equal(out.get(), Generator(5, subsequence=6).bits(128))

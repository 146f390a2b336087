"""Streams, lifetimes and allocators on a GPU."""

import numpy as np
import pytest
from arrays import assert_close, on, random_array, widest

import gnomon
from gnomon import fft

pytestmark = pytest.mark.gpu
X = random_array((48, 257), "complex64")
# This has a copy, a kernel of ours, cuFFT, a scaling and workspace.
ARGUMENTS = {"norm": "backward", "options": {"provider": "cufft"}}
EXPECTED = np.fft.irfftn(widest(X))
CYCLES = 400_000_000


class Torch:
    def __init__(self):
        import torch

        self.cuda, self.zeros_like, self.stream = torch.cuda, torch.zeros_like, torch.cuda.Stream()
        self.x = torch.from_numpy(X).cuda()

    def using_stream(self):
        return self.cuda.stream(self.stream)

    def stall(self):
        self.cuda._sleep(CYCLES)

    def is_busy(self):
        return not self.stream.query()


class CuPy:
    def __init__(self):
        import cupy

        self.zeros_like, self.stream, self.x = cupy.zeros_like, cupy.cuda.Stream(non_blocking=True), cupy.asarray(X)
        code = f'extern "C" __global__ void spin() {{ for (auto t = clock64(); clock64() - t < {CYCLES};) {{}} }}'
        self.spin = cupy.RawKernel(code, "spin")

    def using_stream(self):
        return self.stream

    def stall(self):
        self.spin((1,), (1,), ())

    def is_busy(self):
        return not self.stream.done


@pytest.fixture(params=[Torch, CuPy])
def package(request):
    made = request.param()
    # Loading a kernel waits for the GPU, which would hide a wrong order.
    with made.using_stream():
        made.zeros_like(made.x)[...] = made.x
        fft.irfft(made.x, **ARGUMENTS)
    made.stream.synchronize()
    return made


@pytest.mark.parametrize("explicit", [False, True])
def test_work_waits_behind_a_slow_kernel_that_writes_the_input(package, explicit):
    with package.using_stream():
        operand = package.zeros_like(package.x)
        package.stall()
        operand[...] = package.x
        result = None if explicit else fft.irfft(operand, **ARGUMENTS)
    if explicit:
        result = fft.irfft(operand, stream=package.stream, **ARGUMENTS)
    assert package.is_busy()
    package.stream.synchronize()
    assert_close(result, EXPECTED)


def test_an_operand_may_be_freed_right_after_the_call(package):
    operand = package.x * 1
    package.x.sum().item()
    with package.using_stream():
        package.stall()
    result = fft.irfft(operand, stream=package.stream, **ARGUMENTS)
    del operand
    reused = [package.zeros_like(package.x) for _ in range(4)]
    package.stream.synchronize()
    assert_close(result, EXPECTED)
    assert not any(array.any() for array in reused)


def test_an_operand_of_a_side_stream_may_be_freed_after_a_call_on_the_default_one(package):
    with package.using_stream():
        operand = package.x * 1
        package.zeros_like(operand)
    package.stream.synchronize()
    package.stall()
    result = fft.irfft(operand, stream=0, **ARGUMENTS)
    del operand
    with package.using_stream():
        reused = [package.zeros_like(package.x) for _ in range(4)]
    assert_close(result, EXPECTED)
    assert not any(array.any() for array in reused)


def test_a_lazy_negation_is_resolved_on_the_stream_given():
    package = Torch()
    operand = package.zeros_like(package.x)
    fft.rfft(operand.conj().imag, options={"blocking": True})
    with package.using_stream():
        package.stall()
        operand[...] = package.x
    result = fft.rfft(operand.conj().imag, stream=package.stream)
    package.stream.synchronize()
    assert_close(result, np.fft.rfftn(-widest(X).imag))


def test_a_blocking_call_waits(package):
    with package.using_stream():
        package.stall()
        fft.fft(package.x, options={"blocking": True})
    assert not package.is_busy()


@pytest.mark.parametrize("explicit", [False, True])
def test_a_stream_chosen_by_cupys_use_stays_current(explicit):
    import cupy

    package, other = CuPy(), cupy.cuda.Stream(non_blocking=True)
    fft.irfft(package.x, **ARGUMENTS).get()
    package.stream.use()
    try:
        package.stall()
        result = fft.irfft(package.x, stream=other if explicit else None, **ARGUMENTS)
        assert cupy.cuda.get_current_stream() is package.stream
        other.synchronize()
        assert_close(result, EXPECTED)
    finally:
        cupy.cuda.Stream.null.use()


def test_a_call_on_another_stream_leaves_cupys_with_block_as_it_was():
    import cupy

    package, other = CuPy(), cupy.cuda.Stream(non_blocking=True)
    with package.stream:
        result = fft.irfft(package.x, stream=other, **ARGUMENTS)
        assert cupy.cuda.get_current_stream() is package.stream
    assert cupy.cuda.get_current_stream().ptr == 0
    other.synchronize()
    assert_close(result, EXPECTED)


def test_a_handle_of_zero_is_pytorchs_default_stream():
    import torch

    x = torch.empty(128, 128, dtype=torch.float8_e4m3fn, device="cuda")
    scales = gnomon.linalg.advanced.helpers.matmul.create_mxfp8_scale(x, 1, stream=0)
    holds = [s for s in torch.cuda.memory_snapshot() if 0 <= scales.data_ptr() - s["address"] < s["total_size"]]
    assert [segment["stream"] for segment in holds] == [0]


def test_another_packages_stream_is_refused():
    with pytest.raises(TypeError, match="stream"):
        fft.fft(Torch().x, stream=CuPy().stream)
    with pytest.raises(TypeError, match="stream"):
        fft.fft(CuPy().x, stream=Torch().stream)


def test_a_call_is_captured_in_a_graph_and_outlives_the_cache():
    import torch

    x, graph = Torch().x, torch.cuda.CUDAGraph()
    operand = torch.zeros_like(x)
    with torch.cuda.graph(graph):
        result = fft.irfft(operand, **ARGUMENTS)
    gnomon.clear_plan_cache()
    operand.copy_(x)
    graph.replay()
    assert_close(result, EXPECTED)


@pytest.mark.parametrize("method", ["memalloc", "memalloc_async"])
def test_workspace_comes_from_the_callers_allocator(method):
    import cupy

    events = []

    def allocate(_, size, stream=None):
        assert stream is None or int(stream.handle) == 0
        address = cupy.cuda.runtime.malloc(size)
        events.append("taken")
        return gnomon.MemoryPointer(address, size, lambda: (cupy.cuda.runtime.free(address), events.append("freed")))

    allocator = type("Allocator", (), {method: allocate})()
    assert_close(fft.irfft(on("cuda", X), norm="backward", options={"allocator": allocator}), EXPECTED)
    assert events == ["taken", "freed"]


def test_an_allocators_failure_reaches_the_caller():
    class Empty:
        def memalloc(self, size):
            raise MemoryError(f"no {size} bytes")

    with pytest.raises(MemoryError, match=r"no \d+ bytes"):
        fft.irfft(on("cuda", X), options={"allocator": Empty()})

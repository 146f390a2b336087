import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._allocators import Lease
from .._arguments import Array
from .base import Package, Prepared

_allocate = getattr(torch._C, "_cuda_cudaCachingAllocator_raw_alloc", None)


@functools.lru_cache(maxsize=64)
def torch_stream(handle: int, device: int) -> Any:
    if handle == 0:
        return torch.cuda.default_stream(device)
    return torch.cuda.ExternalStream(handle, device)


class Torch(Package):
    has_complex32 = True
    allocates = True
    empty_like = staticmethod(torch.empty_like)
    exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)

    def prepare(self, array: Array) -> Prepared:
        if array.requires_grad:
            if torch.is_grad_enabled():
                raise RuntimeError(
                    "an operand requires grad and would be cut from its graph; detach it, or use torch.no_grad()"
                )
            array = array.detach()
        if forward_ad._current_level >= 0 and forward_ad.unpack_dual(array).tangent is not None:
            raise RuntimeError("an operand has a forward-mode tangent, which the result would lack; detach it")
        if array.is_neg():
            array = array.resolve_neg()
        if array.is_conj():
            return array.conj(), None, True
        return array, None, False

    def for_stream(self, array: Array, stream: int) -> Array:
        if not (array.is_cuda and array.is_neg()):
            return array
        self.keep_alive([array], stream)
        with torch.cuda.stream(torch_stream(stream, array.device.index)):
            return array.resolve_neg()

    def why_unwritable(self, array: Array) -> str | None:
        return "it is a lazily negated view" if array.is_neg() else None

    def export(self, array: Array, stream: int) -> object:
        return torch.utils.dlpack.to_dlpack(array)

    def empty(self, like: Array, shape: Sequence[int], strides: Sequence[int], dtype: str, stream: int | None) -> Array:
        if stream is None or not like.is_cuda:
            return like.new_empty_strided(shape, strides, dtype=getattr(torch, dtype))
        with torch.cuda.stream(torch_stream(stream, like.device.index)):
            return self.empty(like, shape, strides, dtype, None)

    def note_written(self, given: Array, written: Array) -> None:
        if not given.is_inference():
            # So that autograd notices if it had saved the old values.
            torch.autograd.graph.increment_version(given)

    def current_stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def stream_handle(self, stream: Any) -> int:
        return int(stream.cuda_stream) if isinstance(stream, torch.cuda.Stream) else super().stream_handle(stream)

    def keep_alive(self, arrays: Sequence[Array], stream: int) -> None:
        for array in arrays:
            array.record_stream(torch_stream(stream, array.device.index))

    def lease(self, size: int, device: int, stream: int) -> Lease:
        # The extension has made the device current, and the public function spends microseconds on doing that again.
        address = _allocate(size, stream) if _allocate else torch.cuda.caching_allocator_alloc(size, device, stream)
        return address, functools.partial(torch.cuda.caching_allocator_delete, address)


PACKAGE = Torch("torch")

"""Gnomon: planned, checked math on the CPU and the GPU, on arrays of NumPy, CuPy, PyTorch and JAX."""

from . import _core, _runtime, bindings, fft, linalg, random, sparse, tensor
from ._core import (
    DeviceError,
    LibraryError,
    clear_kernel_cache,
    gpu_count,
    kernel_cache_status,
    plan_cache_status,
    set_plan_cache_limit,
)
from ._enums import ComputeType, CudaDataType, LibraryPropertyType
from ._runtime import clear_plan_cache, show_config
from .memory import BaseCUDAMemoryManager, BaseCUDAMemoryManagerAsync, MemoryPointer

__version__ = _core.version()
__all__ = [
    "BaseCUDAMemoryManager",
    "BaseCUDAMemoryManagerAsync",
    "ComputeType",
    "CudaDataType",
    "DeviceError",
    "LibraryError",
    "LibraryPropertyType",
    "MemoryPointer",
    "bindings",
    "clear_kernel_cache",
    "clear_plan_cache",
    "fft",
    "gpu_count",
    "kernel_cache_status",
    "linalg",
    "plan_cache_status",
    "random",
    "set_plan_cache_limit",
    "show_config",
    "sparse",
    "tensor",
]

_runtime.offer_installed_libraries()

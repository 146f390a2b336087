"""What a numba-cuda kernel needs before it is launched."""

from typing import Any

from ._checks import positive
from .common_cuda import current_device_sm, shared_memory_limit


def allow_shared_memory(kernel: Any, size: int, *arguments: Any) -> Any:
    """Compiles `kernel` for such arguments, and allows it `size` bytes of dynamic shared memory. Returns `kernel`."""
    if not hasattr(kernel, "specialize"):
        raise TypeError(f"allow_shared_memory: kernel is {kernel!r}; expected a function under @cuda.jit")
    size = 0 if size == 0 else positive("allow_shared_memory", "size", size)
    from cuda.bindings.driver import CUfunction_attribute
    from numba.cuda.cudadrv.driver import driver

    kinds = tuple(map(kernel.typeof_pyval, arguments))
    compiled = next(iter(kernel.overloads.values())) if kernel.specialized else kernel.compile(kinds)
    function = compiled.library.get_cufunc()
    if size > (limit := shared_memory_limit(current_device_sm()) - function.attrs.shared):
        raise ValueError(f"allow_shared_memory: size is {size}; this kernel can have at most {limit} on this GPU")
    attribute = CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    driver.cuKernelSetAttribute(attribute, size, function.handle, function.device.id)
    return kernel

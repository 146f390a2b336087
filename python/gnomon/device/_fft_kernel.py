"""`FFT` in numba-cuda kernels."""

from numba.cuda.core.errors import TypingError

from ._bridge import Argument, Plan, call, kernel_method
from ._constants import descriptor_type
from ._fft import FFT, fft_function

_TRAITS = (
    *("size", "precision", "fft_type", "execution", "sm", "direction", "ffts_per_block", "elements_per_thread"),
    *("value_type", "input_type", "output_type", "implicit_type_batching"),
    *("storage_size", "shared_memory_size", "stride", "block_dim"),
)


@kernel_method(descriptor_type(FFT, _TRAITS), "execute")
def _execute(self: FFT, data: Argument, shared: Argument | None = None) -> Plan:
    if shared is not None and self.execution == "Thread":
        raise TypingError("FFT.execute: it got two arrays; a thread's FFT takes its data alone")
    arrays = [data] if shared is None else [data, shared]
    for array in arrays:
        array.check_array("FFT.execute", self.value_type)
        if array.type.layout == "A":
            raise TypingError(f"FFT.execute: {array.name} is {array.type}; expected a contiguous array")
    return call(fft_function(self, in_shared_memory=shared is None), *arrays)

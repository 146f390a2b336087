"""cuFFTMp: Fourier transforms across processes."""

from collections.abc import Callable

from ._library import StatusError
from ._module import bind
from ._records import view_of


class cuFFTMpError(StatusError):
    """A failed status of cuFFTMp."""


_raw = bind(globals(), cuFFTMpError)

# Version 11.4 changed the arguments. Of these two names, only that of the installed version's form is defined.
make_reshape_11_2: Callable[..., None]
make_reshape_11_4: Callable[..., None]
globals()["make_reshape_11_4" if _raw.library.table["version"] >= [11, 4] else "make_reshape_11_2"] = _raw.make_reshape


def set_descriptor_data(descriptor: int, data: int, subformat: int) -> int:
    """Points a descriptor from `xt_malloc` at other memory, in another subformat. Returns the memory that it had."""
    outer = view_of(descriptor, _raw.lib_xt_desc_dtype, 1)[0]
    addresses = view_of(int(outer["descriptor"]), _raw.xt_desc_dtype, 1)[0]["data_"]
    before = int(addresses[0])
    outer["sub_format"], addresses[0] = subformat, data
    return before

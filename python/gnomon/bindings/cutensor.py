"""cuTENSOR: contractions, reductions and permutations of tensors."""

import ctypes
from collections.abc import Callable
from typing import ClassVar

from ._library import StatusError
from ._module import bind


class cuTENSORError(StatusError):
    """A failed status of cuTENSOR."""


_raw = bind(globals(), cuTENSORError)


def _descriptor(name: str) -> Callable[[], int]:
    return staticmethod(lambda: ctypes.c_size_t.from_address(_raw.address_of(f"CUTENSOR_COMPUTE_DESC_{name}")).value)


class ComputeDesc:
    """Each function returns a `cutensorComputeDescriptor_t`, which is a variable of the library."""

    COMPUTE_16F: ClassVar[Callable[[], int]] = _descriptor("16F")
    COMPUTE_16BF: ClassVar[Callable[[], int]] = _descriptor("16BF")
    COMPUTE_TF32: ClassVar[Callable[[], int]] = _descriptor("TF32")
    COMPUTE_3XTF32: ClassVar[Callable[[], int]] = _descriptor("3XTF32")
    COMPUTE_32F: ClassVar[Callable[[], int]] = _descriptor("32F")
    COMPUTE_64F: ClassVar[Callable[[], int]] = _descriptor("64F")
    COMPUTE_4X16F: ClassVar[Callable[[], int]] = _descriptor("4X16F")
    COMPUTE_9X16BF: ClassVar[Callable[[], int]] = _descriptor("9X16BF")
    COMPUTE_8XINT8: ClassVar[Callable[[], int]] = _descriptor("8XINT8")

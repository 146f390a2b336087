"""The GPUs that device code is compiled for, and the code itself."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

from .. import _core

__all__ = [
    "MAX_SUPPORTED_CC",
    "MIN_SUPPORTED_CC",
    "Code",
    "CodeType",
    "ComputeCapability",
    "Dim3",
    "ISAVersion",
    "current_device_lto",
    "current_device_sm",
]


class ComputeCapability(NamedTuple):
    """A GPU's generation. `arch` is "", "a" for that generation alone, or "f" for its family."""

    major: int
    minor: int
    arch: str = ""

    @property
    def integer(self) -> int:
        """As `__CUDA_ARCH__` has it: 900 for 9.0."""
        return 10 * architecture_of(self)

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}{self.arch}"


class CodeType(NamedTuple):
    """What to compile to, which is always "lto", and for which GPUs."""

    kind: str
    cc: ComputeCapability


class ISAVersion(NamedTuple):
    """The CUDA version of a compiler. A linker must be no older."""

    major: int
    minor: int

    @classmethod
    def from_integer(cls, isa: int) -> "ISAVersion":
        """From the form of `CUDA_VERSION`: 12030 for 12.3."""
        return cls(*divmod(isa // 10, 100))


class Code(NamedTuple):
    """Compiled device code."""

    code_type: CodeType
    isa_version: ISAVersion
    data: bytes


class Dim3(NamedTuple):
    """The extents of a block or a grid."""

    x: int = 1
    y: int = 1
    z: int = 1


MIN_SUPPORTED_CC = ComputeCapability(7, 0)
MAX_SUPPORTED_CC = ComputeCapability(12, 1)
MAX_BLOCK_THREADS = 1024

_SHARED_KIB = {70: 96, 72: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 120: 99, 121: 99}


def architecture_of(cc: Sequence[object]) -> int:
    """90 for 9.0."""
    return int(f"{cc[0]}{cc[1]}")


def shared_memory_limit(sm: ComputeCapability) -> int:
    """The most bytes of shared memory that a block can have."""
    return 1024 * _SHARED_KIB.get(architecture_of(sm), 227)


def current_device_sm() -> ComputeCapability:
    """Of the GPU whose context is current in this thread, or else of the first."""
    if _core.gpu_count() == 0:
        raise _core.DeviceError("there is no GPU to take a compute capability from; give one, such as sm=90")
    index = ctypes.c_int(0)
    if ctypes.CDLL("libcuda.so.1").cuCtxGetDevice(ctypes.byref(index)) != 0:
        index.value = 0
    major, minor = min(divmod(_core.gpu_architecture(index.value), 10), MAX_SUPPORTED_CC[:2])
    return ComputeCapability(major, minor, "a" if major >= 9 else "")


def current_device_lto() -> CodeType:
    """LTO-IR for `current_device_sm()`."""
    try:
        return CodeType("lto", current_device_sm())
    except _core.DeviceError as error:
        raise ValueError("there is no GPU to take a code type from; give one, such as ('lto', (9, 0))") from error


def parse_sm(operation: str, sm: object) -> ComputeCapability:
    """A checked `ComputeCapability`, from one, from an integer such as 90, or for None the current GPU's."""
    if sm is None:
        return current_device_sm()
    if isinstance(sm, int):
        sm = ComputeCapability(*divmod(sm, 10))
    if not isinstance(sm, ComputeCapability) or not 0 <= sm.minor <= 9:
        raise ValueError(f"{operation}: sm is {sm!r}; expected a ComputeCapability or an integer such as 90")
    if not MIN_SUPPORTED_CC[:2] <= sm[:2] <= MAX_SUPPORTED_CC[:2]:
        raise RuntimeError(
            f"{operation}: the compute capability is {sm}; expected {MIN_SUPPORTED_CC} to {MAX_SUPPORTED_CC}"
        )
    return sm


def parse_code_type(operation: str, code_type: object) -> CodeType:
    """A checked `CodeType`, from one or from a pair such as ("lto", (9, 0))."""
    match code_type:
        case ("lto", (int(major), int(minor), *arch)) if arch in ([], [""], ["a"], ["f"]):
            return CodeType("lto", parse_sm(operation, ComputeCapability(major, minor, *map(str, arch))))
    raise ValueError(f"{operation}: code_type is {code_type!r}; expected a CodeType such as ('lto', (9, 0))")

"""Device functions that are written on top of the headers, and compiled to LTO-IR."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .. import _core
from .common_cuda import Code, CodeType, ISAVersion, architecture_of


def is_address(c_type: str) -> bool:
    return c_type.endswith(("*", "&"))


@dataclass(frozen=True)
class DeviceFunction:
    """An `extern "C" __device__` function, in whose C++ `gd` is `gnomon::device`.

    A parameter is a (C++ type, name) pair. The type is a pointer, a reference, or like `returns` one of int, unsigned,
    long long, unsigned long long, float and double.
    """

    name: str
    headers: tuple[str, ...]
    parameters: tuple[tuple[str, str], ...]
    body: str
    returns: str = "void"
    declarations: str = ""
    specific: bool = False  # For sm_90a rather than sm_90, which then needs a linker for sm_90a.

    @cached_property
    def symbol(self) -> str:
        """Equal functions have the same, so that a kernel links each once."""
        return f"gnomon_{self.name}_{hashlib.sha256(repr(self).encode()).hexdigest()[:16]}"

    @property
    def source(self) -> str:
        # Callers know no C++ types, so every address crosses as void*.
        formal = [f"void* {name}_" if is_address(kind) else f"{kind} {name}" for kind, name in self.parameters]
        casts = [
            f"{kind} {name} = {'*' if kind.endswith('&') else ''}static_cast<{kind[:-1]}*>({name}_);"
            for kind, name in self.parameters
            if is_address(kind)
        ]
        return "\n".join(
            [
                *(f"#include <{header}>" for header in ("gnomon/device/config.cuh", *self.headers)),
                "namespace gd = gnomon::device;",
                self.declarations,
                f'extern "C" __device__ {self.returns} {self.symbol}({", ".join(formal)}) {{',
                *casts,
                self.body,
                "}\n",
            ]
        )

    def lto_ir(self, architecture: int) -> bytes:
        return _core.compile_to_lto_ir(self.source, architecture, self.specific)

    def compile(self, code_type: CodeType) -> tuple[Code, str]:
        data = self.lto_ir(architecture_of(code_type.cc))
        version = ISAVersion(*map(int, _core.compiler_version().split(".")))
        return Code(code_type, version, data), self.symbol


def include_path() -> str:
    """The folder that holds `gnomon/device/fft.cuh` and the other headers for kernels."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / "include", package.parents[1] / "include"):
        if (folder / "gnomon" / "device").is_dir():
            return str(folder)
    raise FileNotFoundError(f"include_path: the device headers are missing from {package / 'include'}")


def compile_options() -> tuple[str, ...]:
    """What NVRTC or nvcc needs for those headers, as the `options` of a `cupy.RawKernel`."""
    return ("-std=c++17", f"-I{include_path()}")

"""NVIDIA's libraries for Arm processors, or the libraries with the same interfaces that Gnomon finds elsewhere."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name not in ("blas", "fft"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'; its modules are blas, fft")
    return importlib.import_module(f"{__name__}.{name}")

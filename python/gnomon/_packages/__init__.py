"""What Gnomon needs to know about each array package. None is imported until one of its arrays arrives."""

import functools
import importlib
import sys

from .base import Package

__all__ = ["Package", "package_for", "package_named"]

# The module that defines an array type, that type's names, and our adapter's module.
_KNOWN = (
    ("numpy", ("ndarray", "generic"), "numpy_arrays"),
    ("torch", ("Tensor",), "torch_tensors"),
    ("cupy", ("ndarray",), "cupy_arrays"),
    ("jax", ("Array",), "jax_arrays"),
)
_others: dict[str, Package] = {}


@functools.cache
def package_named(name: str) -> Package:
    for module, _, adapter in _KNOWN:
        if module == name:
            package: Package = importlib.import_module(f"{__name__}.{adapter}").PACKAGE
            return package
    raise ValueError(f"package is {name!r}; expected one of {', '.join(repr(known[0]) for known in _KNOWN)}")


def package_for(array: object) -> Package | None:
    for module, types, _ in _KNOWN:
        if module in sys.modules and any(isinstance(array, getattr(sys.modules[module], name)) for name in types):
            return package_named(module)
    if hasattr(array, "__dlpack__"):
        name = type(array).__module__.partition(".")[0]
        return _others.setdefault(name, Package(name))
    try:
        memoryview(array)  # type: ignore[arg-type]
    except TypeError:
        return None
    return package_named("numpy")

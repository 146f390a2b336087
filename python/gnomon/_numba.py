"""Compiles users' Python functions for a GPU."""

from collections.abc import Callable
from typing import Any

from . import _core

_OLDEST_ARCHITECTURE = 75


def numba_types() -> Any:
    try:
        from numba import cuda, types
    except ImportError as error:
        raise _core.LibraryError(
            "compiling a Python function needs numba-cuda: pip install 'gnomon[device]'"
        ) from error
    return getattr(cuda, "types", types)


def to_lto_ir(function: Callable[..., Any], signature: Any, symbol: str, compute_capability: str | None) -> bytes:
    """By default for the first GPU, or if there is none for any."""
    from numba import cuda

    if compute_capability is None:
        compute_capability = str(_core.gpu_architecture(0) if _core.gpu_count() else _OLDEST_ARCHITECTURE)
    if not (isinstance(compute_capability, str) and compute_capability.isdecimal()):
        raise ValueError(f"compute_capability is {compute_capability!r}; expected a string such as '90'")
    code, _ = cuda.compile(
        function,
        signature,
        device=True,
        cc=divmod(int(compute_capability), 10),
        abi="c",
        abi_info={"abi_name": symbol},
        output="ltoir",
    )
    return bytes(code)

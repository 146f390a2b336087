"""Compiles and links numba-cuda kernels without a GPU."""

import re
from types import SimpleNamespace
from unittest import mock


def link(kernel, *argument_types, cc=(9, 0), **options):
    """The cubin of a Python function, and its PTX after link-time optimisation."""
    from numba import cuda
    from numba.cuda.cudadrv import driver

    # Numba asks the current GPU what to compile its own overloads for.
    gpu = SimpleNamespace(compute_capability=cc)
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=gpu):
        function = getattr(kernel, "py_func", kernel)
        (own, *linked), _ = cuda.compile_all(function, argument_types, device=False, abi="numba", cc=cc, **options)

    def linker():
        made = driver._Linker(cc=cc, lto=True)
        made.add_ltoir(own)
        for code in linked:
            made.add_file_guess_ext(code)
        return made

    return SimpleNamespace(
        cubin=lambda: bytes(linker().complete().code), ptx=lambda: linker().get_linked_ptx().decode()
    )


def keeps_to_registers(ptx):
    """Whether every call, but that of a failed check, was inlined and no array is left in local memory."""
    return not re.search(r"\bcall\b(?![^;]*__assertfail)|\.local\b", ptx)

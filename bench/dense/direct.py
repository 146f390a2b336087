"""cuBLAS, cuSOLVER and LAPACK called directly, in their own order by columns, with no status read.

All is allocated ahead. A call first copies the operands that the routines overwrite.
"""

import ctypes
from ctypes import byref, c_int, c_int64, c_size_t
from typing import Any

import torch
from harness import Work
from vendor import Library, address, scratch

LETTERS = {torch.float32: "S", torch.float64: "D", torch.complex64: "C", torch.complex128: "Z"}
TYPES = {torch.float32: 0, torch.float64: 1, torch.complex64: 4, torch.complex128: 5}
LOWER, VECTORS = 0, 1


class Overwritten:
    """A matrix, or a batch, by columns, with an original to restore it from."""

    def __init__(self, array: Any) -> None:
        self.original = array.mT.contiguous().mT
        self.array = self.original.clone()
        self.address = address(self.array)
        steps = torch.arange(array[..., 0, 0].numel(), device=array.device)
        self.members = self.array.data_ptr() + steps * array.shape[-2] * array.shape[-1] * array.itemsize

    def restored(self) -> Any:
        return self.array.copy_(self.original)


def integers(count: int, like: Any) -> Any:
    return torch.zeros(count, dtype=torch.int32, device=like.device)


def batched_solve(a: Any, b: Any) -> Work:
    blas, (count, n, _) = Library("cuBLAS", "cublas"), a.shape
    handle, pivots, infos = blas.made("Create_v2"), integers(count * n, a), integers(count, a)
    getrf, getrs = (getattr(blas, f"{LETTERS[a.dtype]}{name}Batched") for name in ("getrf", "getrs"))
    factors, x = Overwritten(a), Overwritten(b)

    def work() -> Any:
        factors.restored()
        x.restored()
        getrf(handle, n, address(factors.members), n, address(pivots), address(infos), count)
        getrs(
            handle, 0, n, 1, address(factors.members), n, address(pivots), address(x.members), n, byref(c_int()), count
        )
        return x.array

    return work


class Solver:
    """cuSOLVER's routines that take the types as arguments."""

    def __init__(self, a: Any) -> None:
        self.library = Library("cuSOLVER", "cusolverDn")
        self.handle, self.params = self.library.made("Create"), self.library.made("CreateParams")
        self.matrix, self.infos = Overwritten(a), integers(a[..., 0, 0].numel(), a)
        self.n, self.type = c_int64(a.shape[-1]), TYPES[a.dtype]
        self.stored = (self.type, self.matrix.address, self.n)

    def routine(self, name: str, sized_by: tuple[Any, ...], arguments: tuple[Any, ...] = (), *last: Any) -> Work:
        sizes = c_size_t(), c_size_t()
        getattr(self.library, f"{name}_bufferSize")(self.handle, self.params, *sized_by, *map(byref, sizes), *last)
        device, host = scratch(sizes[0].value), ctypes.create_string_buffer(sizes[1].value)
        given = (*(arguments or sized_by), address(device), sizes[0], host, sizes[1], address(self.infos), *last)
        function = getattr(self.library, name)
        return lambda _kept=device: (self.matrix.restored(), function(self.handle, self.params, *given))[0]

    def cholesky(self) -> Work:
        """The upper triangle keeps what it had."""
        a, n = self.matrix.array, self.n.value
        if a.ndim == 2:
            return self.routine("Xpotrf", (LOWER, self.n, *self.stored, self.type))
        potrf = getattr(self.library, f"{LETTERS[a.dtype]}potrfBatched")
        arguments = (self.handle, LOWER, n, address(self.matrix.members), n, address(self.infos), len(a))
        return lambda: (self.matrix.restored(), potrf(*arguments))[0]

    def solve(self, b: Any) -> Work:
        a, x = self.matrix.array, Overwritten(b)
        pivots = torch.empty(len(a), dtype=torch.int64, device=a.device)
        matrix = (self.n, self.n, *self.stored)
        getrf = self.routine("Xgetrf", (*matrix, self.type), (*matrix, address(pivots), self.type))
        getrs, ignored = self.library.Xgetrs, integers(1, a)
        arguments = (0, self.n, c_int64(1), *self.stored, address(pivots), self.type, x.address, self.n)
        return lambda _kept=pivots: (
            getrf(),
            x.restored(),
            getrs(self.handle, self.params, *arguments, address(ignored)),
        )[1]

    def eigh(self) -> Work:
        a = self.matrix.array
        values = torch.empty(a.shape[:-1], dtype=a.real.dtype, device=a.device)
        arguments = (VECTORS, LOWER, self.n, *self.stored, TYPES[values.dtype], address(values), self.type)
        syev = (
            self.routine("Xsyevd", arguments)
            if a.ndim == 2
            else self.routine("XsyevBatched", arguments, (), c_int64(len(a)))
        )
        return lambda: (syev(), values)[1]

    def jacobi_eigh(self) -> Work:
        """syevjBatched, for orders up to 32."""
        a, n = self.matrix.array, self.n.value
        values = torch.empty(a.shape[:-1], dtype=a.real.dtype, device=a.device)
        name = f"{LETTERS[a.dtype]}{'he' if a.is_complex() else 'sy'}evjBatched"
        given = (self.handle, VECTORS, LOWER, n, self.matrix.address, n, address(values))
        size, settings = c_int(), self.library.made("CreateSyevjInfo")
        getattr(self.library, f"{name}_bufferSize")(*given, byref(size), settings, len(a))
        work, syevj = scratch(size.value * a.itemsize), getattr(self.library, name)
        rest = (address(work), size, address(self.infos), settings, len(a))
        return lambda _kept=work: (self.matrix.restored(), syevj(*given, *rest), values)[2]


def lapack(name: str, a: Any, b: Any) -> Work:
    """gesv, potrf or syevd. syevd writes the eigenvalues to `b`."""
    opened, n = Library("LAPACK", "").opened, byref(c_int(len(a)))
    symbol = f"{LETTERS[a.dtype].lower()}{name}_"
    routine = getattr(opened, f"scipy_{symbol}", None) or getattr(opened, symbol)
    matrix, x, info, one = Overwritten(a), Overwritten(b), byref(c_int()), c_size_t(1)
    work, pivots = a.new_empty(2 * a.numel() + 80 * len(a)), integers(6 * len(a), a)
    sized = [part for array in (work, pivots) for part in (address(array), byref(c_int(len(array))))]
    arguments: tuple[Any, ...] = {
        "gesv": (n, byref(c_int(1)), matrix.address, n, address(pivots), x.address, n, info),
        "potrf": (b"L", n, matrix.address, n, info, one),
        "syevd": (b"V", b"L", n, matrix.address, n, x.address, *sized, info, one, one),
    }[name]
    result = {"gesv": x.array, "potrf": matrix.array, "syevd": x.array[:, 0]}[name]
    return lambda _kept=(work, pivots): (matrix.restored(), x.restored(), routine(*arguments), result)[3]

"""Solvers by the name of their task, with methods in place of `execute`. See docs/device-python.md."""

from collections.abc import Sequence
from typing import Any

from ._solver_layout import Adapter, WithB, WithC, WithSharedB
from .common_cuda import ComputeCapability

__all__ = [
    "CholeskySolver",
    "LQFactorize",
    "LQMultiply",
    "LUPivotSolver",
    "LUSolver",
    "LeastSquaresSolver",
    "QRFactorize",
    "QRMultiply",
    "TriangularSolver",
]


class CholeskySolver(WithB):
    """Solves positive definite systems in a kernel: potrf and potrs."""

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        fill_mode: str,
        *,
        sm: ComputeCapability | int | None = None,
        arrangement: Sequence[str] | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        super().__init__(locals(), factorize="potrf", solve="potrs")

    def factorize(self, a: Any, info: Any, lda: int | None = None) -> None:
        """In a kernel: overwrites the filled triangle of `a` with its factor."""
        self._only_in_kernels("factorize")

    def solve(self, a: Any, b: Any, lda: int | None = None, ldb: int | None = None) -> None:
        """In a kernel: overwrites `b` with the solution, given that factor."""
        self._only_in_kernels("solve")


class _LU(WithB):
    _variant: str

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        *,
        sm: ComputeCapability | int | None = None,
        transpose_mode: str = "non_transposed",
        arrangement: Sequence[str] | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        super().__init__(locals(), factorize=f"getrf_{self._variant}", solve=f"getrs_{self._variant}")


class LUSolver(_LU):
    """Solves systems in a kernel, without pivoting: getrf and getrs."""

    _variant = "no_pivot"

    def factorize(self, a: Any, info: Any, lda: int | None = None) -> None:
        """In a kernel: overwrites `a` with L and U."""
        self._only_in_kernels("factorize")

    def solve(self, a: Any, b: Any, lda: int | None = None, ldb: int | None = None) -> None:
        """In a kernel: overwrites `b` with the solution, given the factors of a square matrix."""
        self._only_in_kernels("solve")


class LUPivotSolver(_LU):
    """Solves systems in a kernel, with partial pivoting: getrf and getrs."""

    ipiv_shape: tuple[int, int]
    ipiv_strides: tuple[int, int]
    ipiv_size: int
    _variant = "partial_pivot"

    def factorize(self, a: Any, ipiv: Any, info: Any, lda: int | None = None) -> None:
        """In a kernel: overwrites `a` with L and U, and `ipiv` with the rows exchanged, counted from 1."""
        self._only_in_kernels("factorize")

    def solve(self, a: Any, ipiv: Any, b: Any, lda: int | None = None, ldb: int | None = None) -> None:
        """In a kernel: overwrites `b` with the solution, given what `factorize` left of a square matrix."""
        self._only_in_kernels("solve")


class TriangularSolver(WithB):
    """Solves triangular systems in a kernel: trsm."""

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        side: str,
        fill_mode: str,
        diag: str,
        transpose_mode: str = "non_transposed",
        *,
        sm: ComputeCapability | int | None = None,
        arrangement: Sequence[str] | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        super().__init__(locals(), solve="trsm")

    def solve(self, a: Any, b: Any, lda: int | None = None, ldb: int | None = None) -> None:
        """In a kernel: overwrites `b` with the X of op(A) X = B, or of X op(A) = B."""
        self._only_in_kernels("solve")


class _Factorize(Adapter):
    tau_shape: tuple[int, int]
    tau_strides: tuple[int, int]
    tau_size: int
    _function: str

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        *,
        sm: ComputeCapability | int | None = None,
        arrangement: str | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimension: int | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        options = dict(locals(), arrangement=None if arrangement is None else (arrangement,))
        options["leading_dimensions"] = None if options.pop("leading_dimension") is None else (leading_dimension,)
        super().__init__(options, factorize=self._function)

    def factorize(self, a: Any, tau: Any, lda: int | None = None) -> None:
        """In a kernel: overwrites `a` with the triangle and the reflections, and `tau` with their scalars."""
        self._only_in_kernels("factorize")


class QRFactorize(_Factorize):
    """Factors A as QR in a kernel: geqrf."""

    _function = "geqrf"


class LQFactorize(_Factorize):
    """Factors A as LQ in a kernel: gelqf."""

    _function = "gelqf"


class _Multiply(WithC):
    tau_shape: tuple[int, int]
    tau_strides: tuple[int, int]
    tau_size: int
    _function: str

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        side: str,
        *,
        sm: ComputeCapability | int | None = None,
        transpose_mode: str = "non_transposed",
        arrangement: Sequence[str] | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        super().__init__(locals(), multiply=self._function)

    def multiply(self, a: Any, tau: Any, c: Any, lda: int | None = None, ldc: int | None = None) -> None:
        """In a kernel: overwrites `c` with op(Q) C, or with C op(Q)."""
        self._only_in_kernels("multiply")


class QRMultiply(_Multiply):
    """Applies the Q of a `QRFactorize` in a kernel: unmqr."""

    _function = "unmqr"


class LQMultiply(_Multiply):
    """Applies the Q of an `LQFactorize` in a kernel: unmlq."""

    _function = "unmlq"


class LeastSquaresSolver(WithSharedB):
    """Solves over- and underdetermined systems in a kernel: gels."""

    tau_shape: tuple[int, int]
    tau_strides: tuple[int, int]
    tau_size: int

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        execution: str,
        *,
        sm: ComputeCapability | int | None = None,
        transpose_mode: str = "non_transposed",
        arrangement: Sequence[str] | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
    ) -> None:
        super().__init__(locals(), solve="gels")
        sides, solutions = (self.m, self.n) if transpose_mode == "non_transposed" else (self.n, self.m)
        self.b_shape = (self.batches_per_block, sides, self.k)
        self.x_shape = (self.batches_per_block, solutions, self.k)

    def solve(self, a: Any, tau: Any, b: Any, lda: int | None = None, ldb: int | None = None) -> None:
        """In a kernel: overwrites `a` with its factors, and `b` with the solution of least residual or norm."""
        self._only_in_kernels("solve")

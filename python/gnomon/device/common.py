"""The tensors that a `Matmul` works on, and what kernels do with them. See docs/device-gemm.md."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from .. import _core
from ._checks import positive

if TYPE_CHECKING:
    from ._matmul import Matmul

__all__ = [
    "Accumulator",
    "Layout",
    "OpaqueTensor",
    "SharedStorageCalc",
    "axpby",
    "clear",
    "copy",
    "copy_fragment",
    "copy_wait",
    "make_fragment_like",
    "make_tensor",
]


def only_in_kernels(name: str) -> NoReturn:
    """Raises the error for calling `name` on the host."""
    raise RuntimeError(f"{name} was called on the host; call it in a numba-cuda kernel")


@dataclass(frozen=True)
class Layout:
    """Where the elements of a product's a, b or c lie. The `get_layout_*` and `suggest_layout_*` methods make these."""

    MM: "Matmul"
    operand: str
    memory_space: str  # "g", "s" or "r", for global memory, shared memory or registers
    leading_dimension: int | None  # None in registers, or if it is known only at run time
    alignment: int

    @property
    def dtype(self) -> Any:
        """The type of the operand's elements."""
        return getattr(self.MM, f"{self.operand}_value_type")

    @property
    def size(self) -> int:
        """The elements, which in registers are one thread's."""
        if self.memory_space == "r":
            return _core.gemm_storage_size(*self.MM.c_dim, self.MM.working_threads)
        lines, length = self.MM.lines_of(self.operand)
        return lines * length

    @property
    def cosize(self) -> int:
        """The elements that a buffer needs."""
        return self.MM.lines_of(self.operand)[0] * self.leading_dimension if self.leading_dimension else self.size

    @property
    def storage_bytes(self) -> int:
        """The bytes that a buffer needs."""
        return self.cosize * self.MM.item_bytes(self.operand)


class SharedStorageCalc:
    """Adds up the bytes of buffers that follow one another, each with its alignment."""

    def __init__(self) -> None:
        self._bytes = 0

    def add(self, alignment: int, size: int, count: int | Layout = 1, /) -> None:
        """A buffer of `size` bytes, or of a count or a layout of elements of that size."""
        elements = count.cosize if isinstance(count, Layout) else count
        for name, value in (("alignment", alignment), ("size", size), ("count", elements)):
            positive("SharedStorageCalc.add", name, value)
        self._bytes += -self._bytes % alignment + size * elements

    def get(self) -> int:
        """The bytes of the buffers so far, with the padding between them."""
        return self._bytes


class OpaqueTensor:
    """A buffer with its `layout`. One in registers, a fragment, can be indexed from 0 up to `layout.size`."""

    layout: Layout

    def __init__(self, *_: object) -> None:
        only_in_kernels("OpaqueTensor")


class Accumulator:
    """A thread's part of a product's sums, in registers, which begin at zero. Its methods exist in kernels alone."""

    def __init__(self, *_: object) -> None:
        only_in_kernels("Accumulator")

    def get_results(self) -> OpaqueTensor:
        """The sums, as a fragment of c's dtype."""
        only_in_kernels("get_results")

    def clear(self) -> None:
        """Sets the sums to zero."""
        only_in_kernels("clear")

    def finish_accumulation(self) -> None:
        """Does nothing, as a product's sums are whole when it returns."""
        only_in_kernels("finish_accumulation")

    def make_empty_fragment(self) -> OpaqueTensor:
        """A fragment of zeros, of c's dtype."""
        only_in_kernels("make_empty_fragment")

    def make_partition_and_copy(self, src: OpaqueTensor) -> OpaqueTensor:
        """This thread's part of `src`, as a new fragment."""
        only_in_kernels("make_partition_and_copy")

    def partition_and_copy(self, src: OpaqueTensor, dst: OpaqueTensor) -> None:
        """As `copy_fragment`."""
        only_in_kernels("partition_and_copy")

    def partition_and_store(self, tensor: OpaqueTensor) -> None:
        """Writes the sums to this thread's part of `tensor`."""
        only_in_kernels("partition_and_store")

    def is_thread_active(self) -> bool:
        """Whether this thread holds a part of c."""
        only_in_kernels("is_thread_active")

    def is_predicated(self) -> bool:
        """Whether some threads' fragments reach past the edge of c."""
        only_in_kernels("is_predicated")

    def is_index_in_bounds(self, index: int) -> bool:
        """Whether that element of this thread's fragment lies within c."""
        only_in_kernels("is_index_in_bounds")

    def map_fragment_index(self, fragment_index: int) -> tuple[int, int]:
        """The row and the column in c of that element of this thread's fragment."""
        only_in_kernels("map_fragment_index")


def make_tensor(array: Any, layout: Layout) -> OpaqueTensor:
    """The memory from the array's first element on, with its dtype. Its shape and strides are not used."""
    only_in_kernels("make_tensor")


def make_fragment_like(tensor: OpaqueTensor, dtype: Any) -> OpaqueTensor:
    """A fragment of zeros."""
    only_in_kernels("make_fragment_like")


def axpby(alpha: complex, x_tensor: OpaqueTensor, beta: complex, y_tensor: OpaqueTensor) -> None:
    """y = alpha x + beta y, for two fragments. If beta is zero, y is not read."""
    only_in_kernels("axpby")


def copy(src: OpaqueTensor, dst: OpaqueTensor, alignment: int | None = None) -> None:
    """The block starts a copy to or from shared memory."""
    only_in_kernels("copy")


def copy_fragment(src: OpaqueTensor, dst: OpaqueTensor, alignment: int | None = None) -> None:
    """Copies this thread's part of c to or from registers."""
    only_in_kernels("copy_fragment")


def clear(arr: OpaqueTensor) -> None:
    """Sets a tensor to zero."""
    only_in_kernels("clear")


def copy_wait() -> None:
    """Waits for the block's copies and for its threads, which must all call it."""
    only_in_kernels("copy_wait")

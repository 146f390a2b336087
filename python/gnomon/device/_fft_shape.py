"""How the FFTs of a block are spread over its threads, and whether they fit."""

from dataclasses import dataclass, replace
from functools import cached_property

from .. import _core
from .common_cuda import MAX_BLOCK_THREADS, ComputeCapability, shared_memory_limit

MAX_THREAD_POINTS = 64
# A kernel that takes more shared memory must ask for it.
_USUAL_SHARED_BYTES = 48 * 1024
_USUAL_BLOCK_THREADS = 128


def has_small_factors(points: int) -> bool:
    for factor in range(2, MAX_THREAD_POINTS):
        while points % factor == 0:
            points //= factor
    return points == 1


@dataclass(frozen=True)
class BlockShape:
    """`rows` complex FFTs of `points` each, of which a thread holds `held`. A part is a float or a double."""

    points: int
    held: int
    rows: int
    part_bytes: int
    sm: ComputeCapability

    @property
    def threads(self) -> int:
        return -(-self.points // self.held)

    @property
    def cost(self) -> int:
        return _core.strided_fft_cost(self.points, self.threads)

    def _bytes(self, parts: int) -> int:
        return self.rows * _core.strided_fft_shared_bytes(self.points, self.threads, parts * self.part_bytes)

    @cached_property
    def in_parts(self) -> bool:
        """Whether real and imaginary parts take turns in shared memory, which they do to get under a limit."""
        return self._bytes(1) <= _USUAL_SHARED_BYTES < self._bytes(2) or self._bytes(2) > shared_memory_limit(self.sm)

    @property
    def shared_bytes(self) -> int:
        return self._bytes(1 if self.in_parts else 2)

    def shared_memory_size(self, data_bytes: int) -> int:
        """With room for the data itself, unless that would cross a limit."""
        limit = _USUAL_SHARED_BYTES if self.shared_bytes <= _USUAL_SHARED_BYTES else shared_memory_limit(self.sm)
        return max(self.shared_bytes, data_bytes if data_bytes <= limit else 0)

    def require_room(self, data_bytes: int) -> None:
        if data_bytes > (limit := shared_memory_limit(self.sm)):
            raise ValueError(f"FFT: its data is {data_bytes} bytes; shared memory has at most {limit} on sm {self.sm}")

    def with_rows(self, rows: int) -> "BlockShape":
        return replace(self, rows=rows)

    @property
    def misfit(self) -> str:
        """Why it cannot run, if it cannot."""
        if (threads := self.threads * self.rows) > MAX_BLOCK_THREADS:
            return f"needs {threads} threads; a block has at most {MAX_BLOCK_THREADS}"
        if self.shared_bytes > (limit := shared_memory_limit(self.sm)):
            return f"needs {self.shared_bytes} bytes of shared memory; a block has at most {limit} on sm {self.sm}"
        return ""

    @property
    def suggested_rows(self) -> int:
        rows = max(_USUAL_BLOCK_THREADS // self.threads, 1)
        while rows > 1 and 2 * self.part_bytes * self.points * rows > _USUAL_SHARED_BYTES // 2:
            rows //= 2
        return rows


def even_shapes(points: int, rows: int, part_bytes: int, sm: ComputeCapability) -> list[BlockShape]:
    """Those whose threads all hold the same number of points, from the fewest up. They may not fit."""
    counts = [held for held in range(2, MAX_THREAD_POINTS + 1) if points % held == 0]
    return [BlockShape(points, held, rows, part_bytes, sm) for held in counts or [1]]


def best_shape(shapes: list[BlockShape], comfortable: int) -> BlockShape:
    """A thread holds more than a `comfortable` number of points only if it must."""
    fitting = [shape for shape in shapes if not shape.misfit]
    return min(fitting, key=lambda shape: (max(shape.held, comfortable), shape.cost), default=shapes[-1])

"""The universal sparse tensor."""

import importlib.util
import math
import operator
import os
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from ... import _core
from ..._arguments import Array, dtype_name, integers, position_in
from .._functions import Code, code_for
from . import _drawing
from ._packages import Parts, marks_of, nothing_on, parts_of, permuted, to_package
from .tensor_format import Dimension, LevelFormat, TensorFormat, require_version_1

__all__ = ["Tensor"]

Path = str | bytes | os.PathLike[Any]
_PACKAGES = ("numpy", "cupy", "torch")


def encoded_path(path: Path) -> bytes:
    """A path as the extension takes it."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the name {path!r} holds a null byte")
    return name


class Tensor:
    """A shape, a format, and the arrays of NumPy, CuPy or PyTorch that they call for.

    Make one with `from_package`, `from_arrays`, `from_file` or `convert`. Its structure is validated once, and must not
    change afterwards; its values may. Coordinates may come in any order, and elements that repeat add up.
    """

    _held: tuple[_core.SparseLayout, Array]
    _base: Any = None
    _shares_base = False
    _marks: tuple[object, ...] = ()
    _kernel: tuple[Code, bool] | None = None
    # So that NumPy's operators leave it alone.
    __array_ufunc__ = None

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError("make a Tensor with from_package, from_arrays, from_file or convert")

    @classmethod
    def _of(cls, layout: _core.SparseLayout, values: Array) -> Self:
        made = cls.__new__(cls)
        made._held = layout, values
        return made

    @classmethod
    def from_arrays(
        cls,
        extents: Sequence[int],
        tensor_format: TensorFormat,
        *,
        pos: dict[int, Array] | None = None,
        crd: dict[int, Array] | None = None,
        val: Array,
        stream: Any = None,
    ) -> Self:
        """A view of the caller's arrays, which `pos` and `crd` give by level. The first level needs no positions."""
        if not isinstance(tensor_format, TensorFormat):
            raise TypeError(f"tensor_format is {tensor_format!r}; expected a TensorFormat")
        pos, crd, levels = pos or {}, crd or {}, range(tensor_format.num_levels)
        for level in (*pos, *crd):
            position_in(tuple(levels), "a level", level)
        arrays = [(pos.get(level), crd.get(level)) for level in levels]
        return cls._of(
            _core.SparseLayout(tensor_format._format, integers("extents", extents), arrays, val, stream), val
        )

    @classmethod
    def from_package(cls, tensor: Any, stream: Any = None) -> Self:
        """A view of a sparse or a dense array of SciPy, NumPy, CuPy or PyTorch."""
        made = cls.__new__(cls)
        made._view(tensor, stream)
        return made

    def _view(self, base: Any, stream: Any) -> None:
        tensor_format, levels, values, is_copy = parts_of(base)
        layout = _core.SparseLayout(tensor_format._format, tuple(base.shape), levels, values, stream)
        self._held, self._base, self._shares_base = (layout, values), base, not is_copy
        self._marks = marks_of(base, layout.is_canonical)

    def _current(self) -> tuple[_core.SparseLayout, Array]:
        if self._marks and any(map(operator.is_not, self._marks, marks_of(self._base, self._held[0].is_canonical))):
            self._view(self._base, None)
        return self._held

    @property
    def _layout(self) -> _core.SparseLayout:
        return self._current()[0]

    @property
    def _values(self) -> Array:
        return self._current()[1]

    @classmethod
    def from_file(cls, filename: Path, stream: Any = None, *, package: str | None = None) -> Self:
        """Reads a Matrix Market or a .tns file, plain or gzip, as COO on the CPU. An OSError names the line.

        The arrays are of `package`: by default "numpy", or for a .tns file "torch" if that is installed.
        """
        name = encoded_path(filename)
        if package is None:
            is_frostt = name.lower().removesuffix(b".gz").endswith(b".tns")
            package = "torch" if is_frostt and importlib.util.find_spec("torch") else "numpy"
        position_in(("numpy", "torch"), "package", package)
        return cls._of(*_core.sparse_read(name, nothing_on(package, "cpu")))

    def to_file(self, filename: Path, stream: Any = None) -> None:
        """Writes a .tns file if the name says so, and otherwise Matrix Market; with gzip if the name ends in .gz."""
        _core.sparse_write(*self._current(), encoded_path(filename), stream)

    def to_package(self, options: None = None, stream: Any = None) -> Any:
        """The same storage as an array of its package. Raises TypeError for a format that the package lacks."""
        if self._shares_base:
            return self._base
        if self.val.ndim > 1 and not (self._is_dense and list(self._values.shape) == self.levels):
            raise ValueError(
                "to_package: the values are not contiguous, so they cannot be shared; clone the tensor first"
            )
        if self._is_dense:
            keys = list(self.tensor_format.levels)
            return permuted(
                self._values.reshape(self.levels), [keys.index(axis) for axis in self.tensor_format.dimensions]
            )
        return to_package(self._package, self._layout.shape, Parts(self.tensor_format, self._level_arrays(), self.val))

    def convert(
        self,
        *,
        tensor_format: TensorFormat | None = None,
        index_type: Any = None,
        dtype: Any = None,
        copy: bool | None = None,
        stream: Any = None,
    ) -> "Tensor":
        """A tensor whose coordinates ascend and do not repeat: this one if that is all, unless `copy` is True.

        Zeros are dropped if this one's format pads, and otherwise kept. With `copy=False` a new tensor is an error.
        """
        wanted = self.tensor_format if tensor_format is None else tensor_format
        if not isinstance(wanted, TensorFormat):
            raise TypeError(f"tensor_format is {wanted!r}; expected a TensorFormat")
        index_type, dtype = dtype_name(index_type), dtype_name(dtype)
        if (
            wanted == self.tensor_format
            and self.is_canonical
            and index_type in (None, self.index_type)
            and dtype in (None, self.dtype)
        ):
            return self.clone(stream) if copy else self
        if copy is False:
            raise ValueError("convert: copy is False, but the result needs new arrays")
        return self._of(*_core.sparse_convert(*self._current(), wanted._format, index_type, dtype, stream))

    def to(self, device_id: int | Literal["cpu"], stream: Any = None, *, package: str | None = None) -> "Tensor":
        """This tensor if it is there, and otherwise a copy. By default NumPy's arrays go to CuPy's, and back."""
        if device_id != "cpu" and not (isinstance(device_id, int) and 0 <= device_id < _core.gpu_count()):
            raise ValueError(
                f"device_id is {device_id!r}; expected 'cpu', or the number of one of {_core.gpu_count()} GPUs"
            )
        package = package or ("torch" if self._package == "torch" else "numpy" if device_id == "cpu" else "cupy")
        position_in(_PACKAGES, "package", package)
        if (device_id, package) == (self.device_id, self._package):
            return self
        if "cpu" not in (device_id, self.device_id) and device_id != self.device_id:
            return self.to("cpu", stream).to(device_id, package=package)
        return self._of(*_core.sparse_copy(*self._current(), nothing_on(package, device_id), stream))

    def clone(self, stream: Any = None) -> Self:
        """A copy of the arrays, with the same kernel."""
        made = self._of(*_core.sparse_copy(*self._current(), self._values, stream))
        made._kernel = self._kernel
        return made

    def with_values(self, val: Array) -> Self:
        """The same structure, which is not validated again, with as many other values."""
        package, spec = _core.inspect("with_values", "val", val)
        if (package.name, spec.device, math.prod(spec.shape)) != (self._package, self._spec.device, self.nse):
            raise ValueError(
                f"with_values: val is {spec}, of {package.name}; expected {self.nse} values beside this tensor's"
            )
        # SciPy may yet sort such a matrix's indices in place.
        return self._of((self.clone() if self._marks and not self.is_canonical else self)._layout, val)

    def copy_(self, src: "Tensor", stream: Any = None) -> None:
        """Takes the values of a tensor with the same shape, types and structure, on any device. Drops the kernel."""
        if not isinstance(src, Tensor):
            raise TypeError(f"copy_: src is a {type(src).__name__}; expected a Tensor")
        traits = [(each.tensor_format, each.extents, each.index_type, each.dtype) for each in (self, src)]
        if traits[0] != traits[1] or not _core.sparse_alike(self._layout, src._layout):
            raise ValueError(
                f"copy_: the source, {src._summary()}, must have the types and the structure of {self._summary()}"
            )
        _core.sparse_copy_values(src._values, self._values, stream)
        self._kernel = None

    def get_value(self, indices: Sequence[int], stream: Any = None) -> Any:
        """The element as a Python number, or None if it is not stored."""
        found = _core.sparse_find(*self._current(), integers("indices", indices), stream)
        return None if found is None else np.from_dlpack(found).item()

    def set_kernel(self, user_code: Code, *, with_indices: bool = True, arch: str | None = None) -> None:
        """Says what `run_kernel` replaces each stored value by: `user_code(value, *indices)`, or `user_code(value)`.

        On a GPU, Numba compiles it; or it is LTO-IR that defines `apply`, or a C++ expression in `x` and `index[...]`.
        """
        compute = _core.sparse_compute_type(self.dtype, self.dtype)
        indices = (self.index_type,) * (self.num_dimensions if with_indices else 0)
        architecture = None if arch is None else str(arch).rpartition("_")[2]
        self._kernel = (
            code_for(user_code, self.device == "cuda", "apply", compute, architecture, indices),
            bool(with_indices),
        )

    def run_kernel(self, stream: Any = None) -> None:
        """Rewrites the values in place, with the zeros of padding that lie within the shape."""
        if self._kernel is None:
            raise ValueError("run_kernel: call set_kernel first")
        _core.sparse_transform(*self._current(), *self._kernel, stream)

    def draw(self, name: Path | None = None, stream: Any = None) -> Any:
        """The elements of a small tensor of rank 1 to 3, as a Pillow image, which is saved if there is a `name`."""
        return _drawing.saved(_drawing.contents(self.to("cpu", stream)), name)

    def draw_storage(self, name: Path | None = None, stream: Any = None) -> Any:
        """The same for the start of each of its arrays."""
        return _drawing.saved(_drawing.storage(self.to("cpu", stream)), name)

    def draw_raw(self, name: Path | None = None, stream: Any = None, *, size: int = 800) -> Any:
        """The same for where the elements of a tensor of any size are."""
        return _drawing.saved(_drawing.pattern(self, size, 30, stream), name)

    def animate(self, name: Path | None = None, stream: Any = None) -> Any:
        """Turns the `draw_raw` of a tensor of rank 3 once round: as a GIF file, or without a name for a notebook."""
        return _drawing.animation(self.to("cpu", stream), name)

    def _array(self, level: int, which: int) -> Array:
        array = self._layout.arrays[2 * level + which] if 0 <= level < self.num_levels else None
        batch = self.extents[: [fields[3] for fields in self._layout.format.levels].count(LevelFormat.BATCH)]
        if array is None or not batch:
            return array
        return array.reshape(*batch, math.prod(array.shape) // max(math.prod(batch), 1))

    def _level_arrays(self) -> list[tuple[Array, Array]]:
        return [(self.pos(level), self.crd(level)) for level in range(self.num_levels)]

    def pos(self, level: int) -> Array:
        """A level's positions, or None."""
        return self._array(level, 0)

    def crd(self, level: int) -> Array:
        """A level's coordinates, or None."""
        return self._array(level, 1)

    @property
    def val(self) -> Array:
        """The values, along one axis; or as they were given, if that would take a copy."""
        values = self._values
        return values.reshape(-1) if values.ndim != 1 and self._spec.is_contiguous else values

    @property
    def _spec(self) -> _core.Spec:
        return _core.inspect("Tensor", "val", self._values)[1]

    @property
    def _package(self) -> str:
        return str(_core.inspect("Tensor", "val", self._values)[0].name)

    @property
    def _is_dense(self) -> bool:
        return all(
            isinstance(key, Dimension) and kind is LevelFormat.DENSE for key, kind in self.tensor_format.levels.items()
        )

    @property
    def tensor_format(self) -> TensorFormat:
        """How it is stored."""
        return TensorFormat._of(self._layout.format)

    @property
    def extents(self) -> list[int]:
        """The length of each dimension."""
        return list(self._layout.shape)

    shape = extents

    @property
    def levels(self) -> list[int]:
        """How many coordinates each level can have."""
        return self.tensor_format.dim2lvl(self.extents, as_size=True)

    @property
    def size(self) -> int:
        """The number of elements, stored or not."""
        return math.prod(self.extents)

    @property
    def num_dimensions(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def num_levels(self) -> int:
        """The number of levels of its format."""
        return self.tensor_format.num_levels

    @property
    def index_type(self) -> str:
        """The name of the type of the positions and coordinates."""
        return self._layout.index_type

    @property
    def dtype(self) -> str:
        """The name of the values' type."""
        return self._spec.dtype

    @property
    def nse(self) -> int:
        """The number of stored elements, padding included."""
        return self._layout.stored

    @property
    def is_canonical(self) -> bool:
        """True if the coordinates ascend and none repeats."""
        return self._layout.is_canonical

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda"."""
        return "cpu" if self._spec.device < 0 else "cuda"

    @property
    def device_id(self) -> int | Literal["cpu"]:
        """The number of its GPU, or "cpu"."""
        return "cpu" if self._spec.device < 0 else self._spec.device

    @property
    def base(self) -> Any:
        """The array that `from_package` was given, or None."""
        return self._base

    def __matmul__(self, other: Array) -> Array:
        from ..generic import matmul

        return matmul(self, other, execution=self.device)

    def __getstate__(self) -> dict[str, Any]:
        arrays = {"levels": self._level_arrays(), "val": self.val}
        return {"version": 1, "format": self.tensor_format, "extents": self._layout.shape, **arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        require_version_1(state)
        values = state["val"]
        self._held = (
            _core.SparseLayout(state["format"]._format, state["extents"], state["levels"], values, None),
            values,
        )

    def _summary(self) -> str:
        counts = f"{self.nse} stored and {self.index_type} indices"
        return f"{self.tensor_format.name} {self.dtype} {self._layout.shape} with {counts}"

    def __repr__(self) -> str:
        return f"<Tensor: {self._summary()}, of {self._package} on {self.device}>"

"""Pictures of a tensor, as Pillow's images."""

import base64
import importlib
import io
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ... import _core

if TYPE_CHECKING:
    from .tensor import Path, Tensor

MOST_CELLS = 4096
MOST_COLUMNS = 128
MOST_ITEMS = 48
_MARGIN, _HEIGHT = 12, 26
_FILLS = {"value": "#cfe2f5", "zero": "#ececec", "absent": "white", "index": "#fbe9c9"}


class _Cell(NamedTuple):
    words: str
    # One of _FILLS, or None for a label.
    kind: str | None = None


def _pillow(module: str) -> Any:
    try:
        return importlib.import_module(f"PIL.{module}")
    except ImportError as error:
        raise _core.LibraryError("drawing needs Pillow: pip install pillow") from error


def _table(title: str, rows: list[list[_Cell]]) -> Any:
    """The first cell of each row is its label."""
    font = _pillow("ImageFont").load_default(14)
    label = max((font.getlength(row[0].words) for row in rows if row), default=0) + _MARGIN
    width = max([_HEIGHT, *(font.getlength(cell.words) + 10 for row in rows for cell in row[1:])])
    right = max([font.getlength(title), *(label + width * (len(row) - 1) for row in rows)])
    image = _pillow("Image").new(
        "RGB", (math.ceil(right) + 2 * _MARGIN, _HEIGHT * (len(rows) + 1) + 2 * _MARGIN), "white"
    )
    pen = _pillow("ImageDraw").Draw(image)
    pen.text((_MARGIN, _MARGIN), title, "black", font)
    for i, row in enumerate(rows, 1):
        top = _MARGIN + i * _HEIGHT
        for j, (words, kind) in enumerate(row):
            left = _MARGIN + label + (j - 1) * width
            if kind:
                pen.rectangle((left, top, left + width, top + _HEIGHT), _FILLS[kind], "#b0b0b0")
            place, anchor = (left + width / 2, "mm") if j else (_MARGIN, "lm")
            pen.text((place, top + _HEIGHT / 2), words, "black" if kind else "#606060", font, anchor)
    return image


def _value(number: Any) -> _Cell:
    if number is None:
        return _Cell("", "absent")
    return _Cell(str(number) if isinstance(number, int) else f"{number:.4g}", "value" if number else "zero")


def _ruler(count: int) -> list[_Cell]:
    return [_Cell(""), *(_Cell(str(j)) for j in range(count))]


def contents(tensor: "Tensor") -> Any:
    shape = tensor.extents
    if (
        not 1 <= len(shape) <= 3
        or math.prod(max(extent, 1) for extent in shape) > MOST_CELLS
        or shape[-1] > MOST_COLUMNS
    ):
        raise ValueError(
            f"draw: the tensor has shape {shape}; expected 1 to 3 axes, and at most {MOST_CELLS} elements "
            f"and {MOST_COLUMNS} columns; try draw_raw"
        )
    rows = [_ruler(shape[-1])]
    for lead in np.ndindex(*shape[:-1]):
        if len(lead) == 2 and lead[0] and not lead[1]:
            rows.append([])
        rows.append(
            [_Cell(", ".join(map(str, lead))), *(_value(tensor.get_value((*lead, j))) for j in range(shape[-1]))]
        )
    return _table(f"{tensor.tensor_format.name}, {tensor.dtype}", rows)


def storage(tensor: "Tensor") -> Any:
    named = [
        (f"{name}[{level}]", array(level))
        for level in range(tensor.num_levels)
        for name, array in (("pos", tensor.pos), ("crd", tensor.crd))
    ]
    rows = []
    for name, array in (*named, ("val", tensor.val)):
        if array is not None:
            items = array.reshape(-1)[: MOST_ITEMS + 1].tolist()
            cells = [_value(item) if name == "val" else _Cell(str(item), "index") for item in items[:MOST_ITEMS]]
            rows.append([_Cell(name), *cells, *[_Cell("...")] * (len(items) > MOST_ITEMS)])
    return _table(str(tensor.tensor_format), [_ruler(min(max(map(len, rows)) - 1, MOST_ITEMS)), *rows])


def pattern(tensor: "Tensor", size: int, angle: float, stream: Any) -> Any:
    return _pillow("Image").fromarray(
        np.from_dlpack(_core.sparse_spy(tensor._layout, tensor._values, size, angle, stream))
    )


def saved(image: Any, name: "Path | None") -> Any:
    if name is not None:
        image.save(name)
    return image


class Animation(NamedTuple):
    """A notebook shows it."""

    data: str

    def _repr_html_(self) -> str:
        return self.data


def animation(tensor: "Tensor", name: "Path | None") -> Animation | None:
    if tensor.num_dimensions != 3:
        raise ValueError(f"animate: the tensor has shape {tensor.extents}; expected three axes")
    first, *rest = (pattern(tensor, 480, angle, None) for angle in range(30, 390, 10))
    memory = io.BytesIO()
    first.save(name or memory, "GIF", save_all=True, append_images=rest, duration=100, loop=0)
    return (
        None if name else Animation(f'<img src="data:image/gif;base64,{base64.b64encode(memory.getvalue()).decode()}">')
    )

"""Fills a module from its table."""

from collections.abc import Callable
from enum import IntEnum
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from ._library import Library, StatusError, command_for


def make_function(library: Library, name: str, row: dict[str, Any]) -> Any:
    parameters = row["parameters"]
    taken = [parameter for parameter, role, *_ in parameters if role not in ("output", "updated", "created")]
    taken += [f"{parameter}=0" for parameter, role, *_ in parameters if role == "updated"]
    returned = [parameter for parameter, role, *_ in parameters if role in ("output", "updated", "created")]
    # Python reads a built-in function's signature from this first line.
    doc = f"{name}({', '.join(taken)})\n--\n\nCalls `{row['symbol']}`."
    doc += f" Returns {', '.join(returned)}." if returned else ""
    return _core.native_function(library, name, doc, row["symbol"], row["result"], parameters)


def make_dtype_helper(name: str, enum: Any, dtypes: dict[str, str]) -> Callable[[int], type[np.generic]]:
    by_value = {enum[member]: getattr(np, dtype) for member, dtype in dtypes.items()}

    def helper(attr: int) -> type[np.generic]:
        """The NumPy type of an attribute's value, or of each of its elements."""
        if enum(attr) not in by_value:
            raise ValueError(f"{name}: attr is {enum(attr).name}, which has no fixed type; see the library's manual")
        dtype: type[np.generic] = by_value[attr]
        return dtype

    helper.__name__ = helper.__qualname__ = name
    return helper


def make_dtype(described: Any) -> np.dtype[Any]:
    if isinstance(described, dict):
        described = described | {"formats": [make_dtype(field) for field in described["formats"]]}
    elif isinstance(described, list):
        described = (make_dtype(described[0]), (described[1],))
    dtype: np.dtype[Any] = np.dtype(described)
    return dtype


def bind(namespace: dict[str, Any], error: type[StatusError] = StatusError) -> Any:
    """Takes a module's globals. Returns what it added, and `library`, for what the module then defines."""
    module = namespace["__name__"]
    library = Library(module, error)
    table = library.table
    made = {"check_status": library.check_status, "address_of": library.address_of, **table["constants"]}
    for name, enum in table["enums"].items():
        made[name] = IntEnum(name, enum["members"], module=module)
        made[name].__doc__ = f"`{enum['tag']}`."
    made |= {name: make_function(library, name, row) for name, row in table["functions"].items()}
    for name, helper in table["attributes"].items():
        made[name] = make_dtype_helper(name, made[helper["enum"]], helper["dtypes"])
    made |= {f"{name}_dtype": make_dtype(described) for name, described in table["structs"].items()}

    def absent(name: str) -> None:
        raise AttributeError(
            f"module '{module}' has no attribute '{name}'. If a later version of the library has it, run: "
            f"pip install --upgrade {table['package']} && {command_for(library.name)}"
        )

    namespace.update(made, __getattr__=absent)
    return SimpleNamespace(**made, library=library)

"""A module's table and its library: what python/src/native_function.cpp calls back into."""

import functools
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core

FORMAT = 1


class NotGeneratedError(_core.LibraryError, ImportError):
    """A library's headers, or libclang, were missing when Gnomon was built."""


class StatusError(_core.LibraryError):
    """A function returned a status other than success. Each library has its own subclass.

    `outputs` are the call's output parameters as it left them, such as the position of a zero pivot.
    """

    def __init__(self, status: int, message: str | None = None, outputs: tuple[Any, ...] = ()) -> None:
        super().__init__(message or f"status {status}")
        self.status = status
        self.outputs = outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status, str(self), self.outputs)


def command_for(name: str) -> str:
    return f"pip install libclang && python -m gnomon.bindings.generate {name}"


def read_table(name: str) -> dict[str, Any]:
    # Here, as `import gnomon` does not need it.
    import json

    for folder in filter(None, (os.environ.get("GNOMON_BINDINGS_DIR"), os.path.dirname(__file__))):
        path = Path(folder, "_tables", f"{name}.json")
        if not path.exists():
            continue
        try:
            table: dict[str, Any] = json.loads(path.read_bytes())
            if table["format"] == FORMAT:
                return table
        except (ValueError, KeyError, TypeError):
            pass
        raise NotGeneratedError(f"{path} is damaged or from another version of Gnomon. Run: {command_for(name)}")
    from .generate.rules import Rules

    raise NotGeneratedError(
        f"gnomon.bindings.{name} has not been generated: its headers or libclang were missing when Gnomon was built. "
        f"Run: pip install {Rules.of(name).package} && {command_for(name)}"
    )


class Library:
    def __init__(self, module: str, error: type[StatusError]) -> None:
        self.module = module
        self.name = module.partition(".bindings.")[2]
        self.table = read_table(self.name)
        self._error = error
        self._structures: dict[int, object] = {}

    @functools.cached_property
    def _native(self) -> _core.NativeLibrary:
        return _core.NativeLibrary(self.name)

    def address(self, symbol: str) -> int:
        native, ours = self._native, ".".join(map(str, self.table["version"]))
        if ours and not native.version.startswith(f"{ours}.") and re.fullmatch(self.table["unstable"], symbol):
            raise _core.LibraryError(
                f"{self.module} was generated from the headers of version {ours}, but {native.path} is version "
                f"{native.version}, where {symbol} may differ. Run: {command_for(self.name)}"
            )
        return native.address(symbol)

    def address_of(self, name: str) -> int:
        """The address of a function, by its name here, or of any symbol of the library, by its name in C."""
        symbols = {ours: row["symbol"] for ours, row in self.table["functions"].items()}
        if name in symbols.values():
            return self.address(name)
        # The header makes cublasDgemm mean cublasDgemm_v2. The library's own cublasDgemm takes other arguments.
        unversioned = {re.sub(r"^__|_v2|_\d+_\d+$", "", symbol): symbol for symbol in symbols.values()}
        return self.address((unversioned | symbols).get(name, name))

    def check_status(self, status: int, call: str = "", outputs: tuple[Any, ...] = ()) -> None:
        """Raises the library's exception, unless the status is success."""
        if status != 0:
            name = self.table["statuses"].get(str(int(status)), "an unknown status")
            raise self._error(status, f"{call and f'{call} failed: '}{name} ({int(status)})", outputs)

    def allocate(self, size: int) -> int:
        """Zeroed memory for an opaque structure, aligned for any."""
        alignment = 64
        memory = np.zeros(size + alignment, np.uint8)
        address: int = memory.ctypes.data + -memory.ctypes.data % alignment
        self._structures[address] = memory
        return address

    def release(self, address: int, call: str) -> object:
        """Frees a structure once the result is dropped."""
        memory = self._structures.pop(address, None)
        if memory is None:
            raise ValueError(f"{call}: {address:#x} was destroyed already, or is not from an init of {self.module}")
        return memory

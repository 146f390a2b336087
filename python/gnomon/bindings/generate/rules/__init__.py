"""What a library's headers do not say. Each module has a TOML file here, with the fields of `Rules`."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

MODULES = sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))


class GenerationError(Exception):
    """Says why a module cannot be generated."""


@dataclass(frozen=True)
class Rules:
    module: str
    package: str
    """On PyPI: the one that has the headers."""
    headers: list[str]
    """The first that is found is read."""
    prefix: str
    """Matches the start of each function and enum that belongs to the module."""
    folders: list[str] = field(default_factory=list)
    """Where pip puts the headers, if not with the toolkit's."""
    declarations: str = ""
    """C++ to read after the header."""
    status: str = ""
    """The enum of statuses."""
    checked: str = "(?!)"
    """Matches the functions that return a status as a plain int."""
    version: str = ""
    """The macros of the version, with {} for MAJOR and MINOR, if signatures or numbers change between those."""
    unstable: str = ".*"
    """Matches the C functions that are refused by a library of another version than that."""
    defines: list[str] = field(default_factory=list)
    spelling: list[list[str]] = field(default_factory=list)
    """Substitutions in a function's name, after the prefix has gone and before it is put in snake case."""
    parameters: dict[str, str] = field(default_factory=dict)
    """Odd names of parameters, by a pattern for "function.parameter". One that has no name is arg0, arg1 and so on."""
    enums: dict[str, str] = field(default_factory=dict)
    """By C name: the enums that have an odd name or lack the prefix."""
    members: dict[str, str] = field(default_factory=dict)
    """By enum: an odd prefix to take off its members, and after a space what to put in its place, if anything."""
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    """By enum and dtype: the attributes of that dtype. Those of any other are read from the header's comments."""
    structs: dict[str, str] = field(default_factory=dict)
    """The names of the structures to make dtypes of, and their types."""
    constants: str = "(?!)"
    """Matches the enumerators that are plain constants, and captures their names."""

    # The roles of pointers. Each pattern matches "function.parameter", in Python's names. Others are addresses.
    outputs: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    destroyed: list[str] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)
    arrays: dict[str, str] = field(default_factory=dict)
    """Host arrays that are read, with a pattern for the parameter that gives their length."""
    buffers: dict[str, str] = field(default_factory=dict)
    """Host arrays that are written, likewise."""

    @classmethod
    def of(cls, module: str) -> Self:
        def fields(name: str) -> dict[str, Any]:
            own = tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text())
            return fields(own.pop("like")) | own if "like" in own else own

        return cls(module, **fields(module))

    def role(self, function: str, parameter: str) -> tuple[str, str]:
        """The role of a pointer, and the pattern of the parameter that gives its length."""
        roles = {
            "created": self.created,
            "destroyed": self.destroyed,
            "updated": self.updated,
            "output": self.outputs,
            "string": self.strings,
            "buffer": self.buffers,
            "array": self.arrays,
        }
        for role, patterns in roles.items():
            for pattern in patterns:
                if re.fullmatch(pattern, f"{function}.{parameter}"):
                    return role, patterns[pattern] if isinstance(patterns, dict) else ""
        return "value", ""

"""Prints what a program for nvmath-python can write and Gnomon lacks or reads otherwise, as JSON. Needs no GPU.

A gap is `module`, `module.name`, `module.Class.member` or `module.function(parameter)`. What we add is no gap.
"""

import dis
import enum
import importlib
import importlib.util
import inspect
import json
import re
import sys
from inspect import Parameter
from pathlib import Path

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
NOT_CALLED_BY_USERS = {"__post_init__", "__new__", "__init__", "__init_subclass__", "__del__", "__repr__", "__str__"}


def public_modules(root):
    """Packages, and modules that declare their names. tests/bindings measures `bindings`."""
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        is_package = parts[-1] == "__init__"
        parts = parts[:-1] if is_package else parts
        is_private = any(part.startswith("_") or part == "bindings" for part in parts)
        if not is_private and (is_package or "\n__all__" in path.read_text()):
            yield "".join(f".{part}" for part in parts)


def public_names(module):
    return getattr(module, "__all__", None) or [
        name for name, value in vars(module).items() if not name.startswith("_") and not inspect.ismodule(value)
    ]


def public_members(cls):
    if issubclass(cls, enum.Enum):
        yield from cls.__members__
    for base in cls.__mro__:
        if base.__module__.startswith("nvmath"):
            yield from (name for name in [*vars(base), *inspect.get_annotations(base)] if not name.startswith("_"))
            for name, value in vars(base).items():
                is_written = inspect.isfunction(value) and "nvmath" in value.__code__.co_filename
                if name.startswith("__") and is_written and name not in NOT_CALLED_BY_USERS:
                    yield name


def instance_attributes(cls):
    for base in cls.__mro__:
        yield from inspect.get_annotations(base)
        for method in filter(inspect.isfunction, vars(base).values()):
            yield from (step.argval for step in dis.get_instructions(method) if step.opname == "STORE_ATTR")


def parameters(function, *, is_method=False):
    try:
        return list(inspect.signature(function).parameters.values())[is_method:]
    except (TypeError, ValueError):
        return None


def plain(value):
    """In a form that is equal for the two packages' own types."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return repr(value).replace("nvmath", "gnomon")


def signature_gaps(path, theirs, ours):
    # A bare *args does not say what it takes.
    if theirs is None or [their.kind for their in theirs] == [Parameter.VAR_POSITIONAL]:
        return
    if ours is None:
        yield path, "has no signature"
        return
    by_name, kinds = {one.name: one for one in ours}, {one.kind for one in ours}
    matched = set()
    for position, their in enumerate(theirs):
        where = f"{path}({their.name})"
        if their.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            if their.kind not in kinds:
                yield where, "is absent"
            continue
        in_place = ours[position] if position < len(ours) and ours[position].kind in POSITIONAL else None
        our = in_place if their.kind is Parameter.POSITIONAL_ONLY else by_name.get(their.name)
        matched.add(our and our.name)
        if our is None:
            yield where, "is absent"
        elif their.kind in POSITIONAL and our is not in_place:
            yield where, f"is not taken at position {position}"
        elif their.kind in NAMED and our.kind not in NAMED:
            yield where, "is not taken by name"
        elif their.default is not Parameter.empty and plain(their.default) != plain(our.default):
            yield where, f"defaults to {our.default!r}, not {their.default!r}"
    for our in ours:
        if our.name not in matched and our.default is Parameter.empty and our.kind in POSITIONAL + NAMED:
            yield f"{path}({our.name})", "is required only here"


def class_gaps(path, theirs, ours):
    if issubclass(theirs, BaseException):
        standard = next(base for base in theirs.__mro__ if base.__module__ == "builtins")
        if not issubclass(ours, standard):
            yield path, f"is no {standard.__name__}"
    if not issubclass(theirs, enum.Enum):
        yield from signature_gaps(path, parameters(theirs), parameters(ours))
    for name in sorted(set(public_members(theirs))):
        their, our = getattr(theirs, name, None), getattr(ours, name, None)
        if not hasattr(ours, name) and name not in instance_attributes(ours):
            yield f"{path}.{name}", "is absent"
        elif isinstance(their, enum.Enum) and isinstance(their, theirs) and plain(their) != plain(our):
            yield f"{path}.{name}", f"is {plain(our)}, not {plain(their)}"
        elif name.startswith("__") and name != "__call__":
            continue  # Python passes an operator's arguments by position.
        elif callable(their) and not inspect.isclass(their):
            lists = [
                parameters(getattr(cls, name, None), is_method=inspect.isfunction(inspect.getattr_static(cls, name, 0)))
                for cls in (theirs, ours)
            ]
            yield from signature_gaps(f"{path}.{name}", *lists)
        elif isinstance(their, property) and inspect.isfunction(our):
            yield f"{path}.{name}", "is a method, not a property"
        elif isinstance(their, property) and isinstance(our, property) and their.fset and not our.fset:
            yield f"{path}.{name}", "cannot be set"


def exception_gaps(suffix):
    """Only a module's own name leads to some of its exceptions there. Here they are in the package that holds it."""
    source = Path(importlib.util.find_spec(f"nvmath{suffix}").origin).read_text()
    package = suffix.rpartition(".")[0]
    for name in re.findall(r"^class (\w+)\(Exception\)", source, re.MULTILINE):
        if not hasattr(importlib.import_module(f"gnomon{package}"), name):
            yield f"{package}.{name}"[1:], "is absent"


def gaps(compared):
    """Adds to `compared` each pair of objects, which is reported once however many modules export it."""
    for suffix in sorted(public_modules(Path(importlib.import_module("nvmath").__file__).parent), key=len):
        try:
            our_module = importlib.import_module(f"gnomon{suffix}")
        except ModuleNotFoundError as error:
            if not error.name.startswith("gnomon"):
                raise
            yield suffix[1:], "is absent"
            yield from exception_gaps(suffix)
            continue
        their_module = importlib.import_module(f"nvmath{suffix}")
        for name in public_names(their_module):
            path = f"{suffix}.{name}"[1:]
            if not hasattr(our_module, name):
                yield path, "is absent"
                continue
            theirs, ours = getattr(their_module, name), getattr(our_module, name)
            if (id(theirs), id(ours)) in compared:
                continue
            compared.add((id(theirs), id(ours)))
            if inspect.isclass(theirs) and inspect.isclass(ours):
                yield from class_gaps(path, theirs, ours)
            elif inspect.isclass(theirs):
                yield path, "is no class"
            elif callable(theirs):
                yield from signature_gaps(path, parameters(theirs), parameters(ours))


if __name__ == "__main__":
    sys.path += sys.argv[1:]
    # nvmath.device asks libmathdx for its version as it is imported, which takes a driver.
    importlib.import_module("nvmath.bindings.mathdx").get_version_ex = lambda: (0, 3, 2)
    compared = set()
    print(json.dumps({"gaps": dict(gaps(compared)), "compared": len(compared)}, indent=1))

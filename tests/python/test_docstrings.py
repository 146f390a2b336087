"""Every public module, function, class, method and property says what it is."""

import dataclasses
import functools
import importlib
import inspect
from pathlib import Path

import pytest

import gnomon

PACKAGE = Path(gnomon.__file__).parent
PROPERTIES = (property, functools.cached_property)


def public_modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = [part for part in path.relative_to(PACKAGE).with_suffix("").parts if part != "__init__"]
        # The modules in `bindings` mirror C headers, whose own manuals describe them.
        if not any(part.startswith("_") for part in parts) and "bindings" not in parts[:-1]:
            yield ".".join(["gnomon", *parts])


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("gnomon")


def public_names(module):
    defined = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
    return getattr(module, "__all__", [name for name in defined if not name.startswith("_")])


def has_words(value):
    """A signature, which nanobind and dataclasses write in place of a docstring, does not count."""
    text = (value.__doc__ or "").strip()
    if dataclasses.is_dataclass(value) or (inspect.isclass(value) and issubclass(value, tuple)):
        return bool(text) and not text.startswith(f"{value.__name__}(")
    return any(line and not (") -> " in line and "(" in line.split()[0]) for line in text.splitlines())


def undocumented_members(cls):
    """An override may leave the words to the method that it replaces."""
    members = {}
    for base in filter(is_ours, cls.__mro__):
        for name, member in vars(base).items():
            member = getattr(member, "__func__", member)
            if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, PROPERTIES)):
                members.setdefault(name, []).append((base, member))
    for name, versions in members.items():
        if not any(has_words(member) for _, member in versions):
            yield f"{versions[-1][0].__module__}.{versions[-1][0].__name__}.{name}"


@pytest.mark.parametrize("name", list(public_modules()))
def test_public_names_have_docstrings(name):
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        if (error.name or "gnomon").startswith("gnomon"):
            raise
        pytest.skip(str(error))
    missing = [] if has_words(module) else [name]
    for attribute in public_names(module):
        value = getattr(module, attribute)
        if callable(value) and hasattr(value, "__name__") and is_ours(value):
            missing += [] if has_words(value) else [f"{value.__module__}.{value.__name__}"]
            missing += undocumented_members(value) if inspect.isclass(value) else []
    assert not missing, " ".join(missing)

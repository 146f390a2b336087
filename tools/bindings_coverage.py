"""Measures gnomon.bindings against nvmath-python's names and argument order. Needs no GPU and opens no library.

What nvmath-python has from other versions of a library does not count. Whether this version has a name is judged by
the words of its headers, not by the generator.
"""

import argparse
import enum
import importlib
import importlib.util
import inspect
import re
import sys
import types
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gnomon.bindings import NotGeneratedError
from gnomon.bindings._library import read_table
from gnomon.bindings.generate.rules import MODULES

KINDS = ("functions", "enums", "members")
REQUIRED_SHARE = 0.98


def peer_module(name: str) -> types.ModuleType:
    """Without running nvmath's own __init__, which needs much more than its bindings do."""
    if "nvmath" not in sys.modules:
        sys.modules["nvmath"] = importlib.util.module_from_spec(importlib.util.find_spec("nvmath"))
    return importlib.import_module(f"nvmath.bindings.{name}")


def code_of(name: str) -> str:
    """All the library's headers, whichever of them the generator read, without their comments."""
    folder = Path(read_table(name)["header"]).parent
    pattern = {"mathdx": "lib*dx.h", "nvpl.blas": "*blas*.h", "nvpl.fft": "*fft*.h"}.get(name, f"{name[:5]}*.h")
    code, pending = {}, list(folder.glob(pattern))
    while pending:
        path = pending.pop()
        if path not in code and path.is_file():
            code[path] = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(errors="replace"), flags=re.DOTALL)
            pending += [folder / file for file in re.findall(r'#\s*include\s*(?:"|<(?=cutensor))([^">]+)', code[path])]
    return "\n".join(code.values())


def c_names(theirs: object) -> list[str]:
    """Their docstrings end with the name in C. What has none is their own addition, and counts."""
    return re.findall(r"(?:See|seealso::) `(\w+)`", theirs.__doc__ or "")


def members_in_version(theirs: enum.EnumType, code: str) -> list[str]:
    """All of them, unless the C enum is found and they are spelled as its members end."""
    for tag, body, typedef in re.findall(r"\benum\s*(\w*)\s*\{([^}]*)\}\s*(\w*)", code):
        if {tag, typedef} & set(c_names(theirs)):
            endings = set(re.findall(r"(?:_|Cblas)(?=(\w+))", body))
            return [member for member in theirs.__members__ if member in endings] or list(theirs.__members__)
    return list(theirs.__members__)


def arguments_of(theirs: object) -> list[str]:
    listed = re.search(r"\((.*)\)", theirs.__doc__.splitlines()[0])[1]
    return [argument.split()[-1] for argument in listed.split(",") if argument]


def takes(ours: object, arguments: list[str]) -> bool:
    """Ours may have more arguments at the end, if they are optional."""
    parameters = list(inspect.signature(ours).parameters.values())
    spare = parameters[len(arguments) :]
    return [p.name for p in parameters[: len(arguments)]] == arguments and all(p.default is not p.empty for p in spare)


def compare(name: str) -> Iterator[tuple[str, str, bool]]:
    """The kind and the name of each of their public items, and whether we have it."""
    ours, peer = importlib.import_module(f"gnomon.bindings.{name}"), peer_module(name)
    code = code_of(name)
    words = {word.removeprefix("scipy_") for word in re.findall(r"\w+", code)}
    for key, theirs in vars(peer).items():
        mine = getattr(ours, key, None)
        if key.startswith("_") or getattr(theirs, "__module__", None) != peer.__name__:
            continue
        # A helper for attributes is of the same versions as their enum.
        helped = re.search(r"attr \((\w+)\)", theirs.__doc__ or "") if key.endswith("_dtype") else None
        in_c = c_names(getattr(peer, helped[1]) if helped else theirs)
        if in_c and words.isdisjoint(in_c):
            continue
        if isinstance(theirs, enum.EnumType):
            yield "enums", key, isinstance(mine, enum.EnumType)
            for member in members_in_version(theirs, code):
                yield "members", f"{key}.{member}", member in getattr(mine, "__members__", ())
        elif callable(theirs) and not isinstance(theirs, type):
            arguments = arguments_of(theirs)
            yield "functions", f"{key}({', '.join(arguments)})", mine is not None and takes(mine, arguments)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="by default all that are generated")
    parser.add_argument("--peer", help="a folder that holds nvmath-python, if it is not installed")
    arguments = parser.parse_args()
    sys.path[:0] = filter(None, [arguments.peer])
    print("| Module | Functions | Enums | Members |\n| --- | --- | --- | --- |")
    missing, passed = [], True
    for name in arguments.modules or MODULES:
        try:
            items = list(compare(name))
        except NotGeneratedError:
            print(f"| `{name}` | not generated | | |")
            passed &= not arguments.modules
            continue
        found, counted = Counter(kind for kind, _, has in items if has), Counter(kind for kind, _, _ in items)
        print(f"| `{name}` |", " | ".join(f"{found[kind]} of {counted[kind]}" for kind in KINDS), "|")
        missing += [f"{name}.{item}" for _, item, has in items if not has]
        passed &= all(found[kind] >= REQUIRED_SHARE * counted[kind] for kind in KINDS)
    print(*(f"missing: {item}" for item in missing), sep="\n")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

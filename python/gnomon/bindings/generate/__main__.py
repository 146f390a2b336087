"""Adds the bindings of each library whose headers are installed."""

import argparse
import json
import os
import sys
from pathlib import Path

from .rules import MODULES, GenerationError, Rules
from .search import find_headers
from .stubs import stub_of

PACKAGE = Path(__file__).resolve().parents[1]


def write(path: Path, words: str) -> None:
    """Whole or not at all, as another process may be importing it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(words)
    draft.replace(path)


def generate(module: str, includes: list[Path], output: Path) -> str:
    try:
        from .table import table_of
    except ImportError:
        raise GenerationError("libclang is missing: pip install libclang") from None

    rules = Rules.of(module)
    header, folders = find_headers(rules, includes)
    table = table_of(rules, header, folders)
    path = module.replace(".", "/")
    try:
        write(output / "_tables" / f"{module}.json", json.dumps(table, separators=(",", ":")))
        write(output / f"{path}.pyi", stub_of(table, (PACKAGE / f"{path}.py").read_text()))
    except OSError as error:
        raise GenerationError(f"{error}; set GNOMON_BINDINGS_DIR to a folder that you can write in") from None
    return f"{len(table['functions'])} functions and {len(table['enums'])} enums from {header}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gnomon.bindings.generate", description=__doc__)
    parser.add_argument(
        "modules", nargs="*", metavar="MODULE", help=f"by default all that can be: {', '.join(MODULES)}"
    )
    parser.add_argument("-I", "--include", action="append", default=[], type=Path, help="a folder to search first")
    parser.add_argument(
        "--output",
        type=Path,
        default=os.environ.get("GNOMON_BINDINGS_DIR") or PACKAGE,
        help="by default GNOMON_BINDINGS_DIR, or else the package's own folder",
    )
    arguments = parser.parse_args()
    for module in set(arguments.modules) - set(MODULES):
        parser.error(f"there is no module '{module}'; there are {', '.join(MODULES)}")
    failed = False
    for module in arguments.modules or MODULES:
        try:
            print(f"{module}: {generate(module, arguments.include, arguments.output)}")
        except GenerationError as error:
            print(f"{module}: left out, as {error}")
            failed = True
    return 1 if failed and arguments.modules else 0


if __name__ == "__main__":
    sys.exit(main())

"""The Python half of ./dev docs: pdoc on every public module, into the folder that is given."""

import importlib
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from pdoc import doc, render

import gnomon


def public_modules(name: str) -> Iterator[str]:
    try:
        module = importlib.import_module(name)
    except (ModuleNotFoundError, gnomon.LibraryError) as error:
        # A few modules need PyTorch or numba-cuda, which are too large to install for this.
        print(f"reference: leaving out {name}: {error}", file=sys.stderr)
        return
    # pdoc would miss the names that a module makes on first use.
    vars(module).update({each: getattr(module, each) for each in getattr(module, "__all__", [])})
    yield name
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        # The raw bindings mirror NVIDIA's headers, which have references of their own.
        if not child.name.startswith("_") and name != "gnomon.bindings":
            yield from public_modules(f"{name}.{child.name}")


def show_inherited_members(module: doc.Module) -> None:
    """pdoc hides what comes from a private base, which is where `plan`, `execute` and `free` often are."""
    for member in module.members.values():
        if isinstance(member, doc.Class):
            member.own_members = [each for each in member.members.values() if each.taken_from[0].startswith("gnomon")]
            member.inherited_members = {}


def write_reference(folder: Path) -> None:
    # These are private attributes of PyTorch's.
    warnings.filterwarnings("ignore", r"Cannot determine where .*\.TorchUST\._")
    # public_modules has said so in a line.
    warnings.filterwarnings("ignore", "Couldn't import gnomon")
    render.configure(docformat="google", show_source=False, template_directory=Path(__file__).with_name("templates"))
    modules = {name: doc.Module.from_name(name) for name in public_modules("gnomon")}
    for module in modules.values():
        show_inherited_members(module)
    pages = {f"{name.replace('.', '/')}.html": render.html_module(module, modules) for name, module in modules.items()}
    pages |= {"index.html": render.html_index(modules), "search.js": render.search_index(modules)}
    for name, text in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_reference(Path(sys.argv[1]))

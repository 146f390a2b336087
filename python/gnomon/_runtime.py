"""What the library finds on this machine."""

import os
import sys
from collections.abc import Callable

from . import _core

# What forgets the small plans that a module remembers beside the cache.
on_clearing_plans: list[Callable[[], None]] = []


def _holds_libraries(folder: str) -> bool:
    """As one does that `pip install --target` filled."""
    packages = ("nvidia", "nvpl", "cutensor", "scipy_openblas32")
    return os.path.isabs(folder) and any(os.path.isdir(os.path.join(folder, name)) for name in packages)


def offer_installed_libraries() -> None:
    """Lets the loader find the numeric libraries that pip installed for this interpreter."""
    for folder in sys.path:
        if os.path.basename(folder) in ("site-packages", "dist-packages") or _holds_libraries(folder):
            _core.add_package_folder(folder)


def show_config() -> None:
    """Prints the devices, each library with its version and path or how to get it, and the caches."""
    print(_core.describe_runtime(), end="")


def clear_plan_cache() -> None:
    """Drops the plans that no object holds."""
    for forget in on_clearing_plans:
        forget()
    _core.clear_plan_cache()

"""Finds a library's headers, looking where the loader looks for the library."""

import os
import sys
from pathlib import Path

from .rules import GenerationError, Rules


def search_folders(rules: Rules, first: list[Path]) -> list[Path]:
    def in_packages(*patterns: str) -> list[Path]:
        return [folder for pattern in patterns for site in sys.path for folder in sorted(Path(site).glob(pattern))]

    chosen = os.environ.get(f"GNOMON_{rules.module.replace('.', '_').upper()}_LIBRARY", "")
    prefixes = [os.environ.get(name) for name in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH")]
    folders = [
        *first,
        *([Path(chosen).parent.parent / "include"] if "/" in chosen else []),
        *in_packages(*rules.folders, "nvidia/cu13/include"),
        *(
            Path(prefix, below)
            for prefix in prefixes
            if prefix
            for below in ("include", "targets/x86_64-linux/include")
        ),
        Path("/usr/local/cuda/include"),
        # CUDA 12's packages, which the loader takes only where there is no CUDA 13.
        *in_packages("nvidia/*/include"),
    ]
    return [folder for folder in dict.fromkeys(map(Path.resolve, folders)) if folder.is_dir()]


def find_headers(rules: Rules, first: list[Path]) -> tuple[Path, list[Path]]:
    """The header to read, and the folders of those that it may include."""
    folders = search_folders(rules, first)
    for name in rules.headers:
        for folder in (*folders, Path("/usr/include")):
            if (folder / name).is_file():
                return folder / name, [folder, *folders]
    names = " or ".join(rules.headers)
    raise GenerationError(f"{names} was not found: pip install {rules.package}, or give its folder with -I")

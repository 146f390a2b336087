"""Precompiles for clang-tidy the headers that the build precompiles for its own compiler.

Usage: tidy_headers.py CLANG BUILD_FOLDER. Clang takes a .pch beside a forced header, and GCC a .gch.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

compiler, build = sys.argv[1:]
for entry in json.loads((Path(build) / "compile_commands.json").read_text()):
    if entry["file"].endswith("cmake_pch.hxx.cxx"):
        words = shlex.split(entry["command"])
        header = entry["file"].removesuffix(".cxx")
        flags = words[1 : words.index("-include")]
        command = [compiler, *flags, "-w", "-fpch-instantiate-templates", header, "-o", f"{header}.pch"]
        subprocess.run(command, cwd=entry["directory"], check=True)

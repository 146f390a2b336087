"""Runs clang-tidy on C++ files as the build compiles them: joined, and with precompiled headers.

Usage: tidy.py CLANG_RELEASE JOBS BUILD_FOLDER FILE...
"""

import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
release, jobs, build, *given = sys.argv[1:]
if missing := [name for name in given if not Path(name).is_file()]:
    sys.exit(f"tidy: no such file: {', '.join(missing)}")
entries = json.loads((Path(build) / "compile_commands.json").read_text())


def precompile(entry: dict[str, str]) -> None:
    """Clang takes a .pch beside a forced header, and GCC a .gch."""
    words = shlex.split(entry["command"])
    header = entry["file"].removesuffix(".cxx")
    flags = words[1 : words.index("-include")]
    command = [f"clang++-{release}", *flags, "-w", "-fpch-instantiate-templates", header, "-o", f"{header}.pch"]
    subprocess.run(command, cwd=entry["directory"], check=True)


def sources_in(unit: Path) -> list[Path]:
    if not unit.name.endswith("_etc.cpp"):
        return [unit]
    return [Path(name) for name in re.findall(r'^#include "(.*\.cpp)"', unit.read_text(), re.MULTILINE)]


def spliced(fixtures: Path) -> Path:
    """The fixtures of the docs are C++ only with their pages' blocks."""
    sys.path.insert(0, str(ROOT / "tests"))
    unit = Path(build).resolve() / "docs" / fixtures.name / "fixtures.cpp"
    unit.parent.mkdir(parents=True, exist_ok=True)
    unit.write_text(importlib.import_module("docs.splice").translation_unit(fixtures))
    return unit


def flags_for(unit: Path) -> list[str]:
    if not unit.match("docs/*/fixtures.cpp"):
        return ["-p", build]
    flags = ["--", "-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/tests/docs/cpp"]
    if unit.parent.name == "ranks":
        command = subprocess.check_output(["mpicxx", "-show"], text=True)
        flags += ["-DOMPI_SKIP_MPICXX", *(f"-isystem{word[2:]}" for word in command.split() if word.startswith("-I"))]
    return flags


def units_for(files: set[Path]) -> list[Path]:
    """The longest first."""
    compiled = {Path(entry["file"]) for entry in entries}
    sources = {unit: {source.resolve() for source in sources_in(unit)} for unit in compiled if unit.suffix == ".cpp"}
    for file in files.difference(*sources.values()):
        # The build lacks a source whose library is missing, and so would clang-tidy. It infers the others' flags.
        if file.suffix != ".cpp" or file.name.endswith("absent.cpp") or file.match("tests/install/*/*"):
            sources[file] = {file}
        elif file.match("tests/docs/cpp/*/*") and (file.parent.name != "ranks" or shutil.which("mpicxx")):
            sources.setdefault(spliced(file.parent), set()).add(file)
        else:
            print(f"tidy: leaving out {file}, which is not in this build")
    wanted = [unit for unit in sources if files & sources[unit]]
    return sorted(wanted, key=lambda unit: -sum(source.stat().st_size for source in sources[unit]))


def is_tidy(unit: Path) -> bool:
    options = [
        "--quiet",
        f"--config-file={ROOT}/.clang-tidy",
        "--extra-arg=-fno-caret-diagnostics",
        "--extra-arg=-Wno-error",
    ]
    return subprocess.run([f"clang-tidy-{release}", *options, unit, *flags_for(unit)], check=False).returncode == 0


with ThreadPoolExecutor(int(jobs)) as pool:
    list(pool.map(precompile, [entry for entry in entries if entry["file"].endswith("cmake_pch.hxx.cxx")]))
    verdicts = list(pool.map(is_tidy, units_for({Path(name).resolve() for name in given})))
sys.exit(not all(verdicts))

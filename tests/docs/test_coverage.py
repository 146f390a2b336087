"""Every Python and C++ block has a fixture. python/conftest.py and test_cpp.py say how to write one."""

import runpy
from pathlib import Path

import pytest
from docs.splice import MARKER
from pages import PAGES, block_with, blocks_of

HERE = Path(__file__).parent
NOT_RUN = {"", "sh", "cmake", "toml", "text"}


def python_words(page):
    for path in [*HERE.glob(f"python/test_{page}.py"), *HERE.glob(f"python/check_{page}.py")]:
        for name, test in runpy.run_path(str(path)).items():
            if name.startswith("test_"):
                yield from (mark.args[0] for mark in getattr(test, "pytestmark", []) if mark.name == "block")


def cpp_words(page):
    for path in HERE.glob(f"cpp/*/{page}.c*"):
        yield from (marker["words"] for marker in MARKER.finditer(path.read_text()))


@pytest.mark.parametrize("page", PAGES)
def test_every_block_has_a_fixture(page):
    path = PAGES[page]
    covered = {block_with(words, path, "python") for words in python_words(page)}
    covered |= {block_with(words, path, "cpp") for words in cpp_words(page)}
    left = [str(block) for block in blocks_of(path) if block not in covered and block.language not in NOT_RUN]
    assert not left, f"tests/docs has no fixture for {left}, or their language is neither python nor cpp"


def test_the_python_blocks_compile_even_where_they_cannot_run():
    blocks = [block for path in PAGES.values() for block in blocks_of(path, "python")]
    assert blocks
    for block in blocks:
        compile("\n" * block.line + block.text, str(block.path), "exec")

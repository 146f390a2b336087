"""Puts the pages' C++ blocks into their fixtures, and gathers those in one translation unit."""

import re

from pages import PAGES, block_with

MARKER = re.compile(r"^ *// block(?P<on_cpu>, on the CPU)?: (?P<words>.+)$", re.MULTILINE)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def _code(marker, page, all_words):
    """Where several markers name one block, each but the first starts a part at the line that has its words."""
    block = block_with(marker["words"], page, "cpp")

    def line_of(words):
        return block.text.count("\n", 0, block.text.index(words))

    lines, own = block.text.splitlines(), line_of(marker["words"])
    cuts = sorted({line_of(words) for words in all_words if words in block.text})[1:]
    first = max((cut for cut in cuts if cut <= own), default=0)
    last = min((cut for cut in cuts if cut > own), default=len(lines))
    code = "\n".join(lines[first:last])
    if marker["on_cpu"]:
        code = code.replace("Context::cuda(0, stream)", "Context::cpu()")
    return f'#line {block.line + first} "{page}"\n{code}'


def _filled(fixture):
    text = fixture.read_text()
    all_words = [marker["words"] for marker in MARKER.finditer(text)]

    def fill(marker):
        following = text.count("\n", 0, marker.end()) + 2
        return f'{_code(marker, PAGES[fixture.stem], all_words)}\n#line {following} "{fixture}"'

    return f'namespace {fixture.stem}_page {{\n#line 1 "{fixture}"\n{MARKER.sub(fill, text)}}}\n'


def translation_unit(folder):
    pages = "".join(_filled(fixture) for fixture in sorted(folder.iterdir()))
    return "\n".join([*INCLUDE.findall(pages), '#include "examples.hpp"', INCLUDE.sub("", pages)])

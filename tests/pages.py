"""The code blocks of README.md and docs/*.md, for the tests in docs/."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
# By the name that their fixtures have.
PAGES = {path.stem.lower().replace("-", "_"): path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^ *(```+|~~~+) *(\S*).*\n((?:.*\n)*?) *\1 *$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    path: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.path.name}:{self.line}"


def blocks_of(path, language=None):
    text = path.read_text()
    found = [
        Block(path, text.count("\n", 0, fence.start(3)) + 1, fence[2], textwrap.dedent(fence[3]))
        for fence in FENCE.finditer(text)
    ]
    return [block for block in found if language in (None, block.language)]


def block_with(words, path, language):
    found = [block for block in blocks_of(path, language) if words in block.text]
    assert len(found) == 1, f"{len(found)} {language} blocks of {path.name} hold {words!r}; expected one"
    return found[0]

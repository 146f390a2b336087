"""A page's Python blocks are run by the file here that has its name: check_*.py if they need ranks.

`@pytest.mark.block(WORDS)` names the block that holds those words, and `run(**names)` runs it with the names that it
assumes and the page's earlier imports. It returns the names afterwards, with `results`: the values of the
block's outermost statements that are bare expressions.
"""

import ast
from types import SimpleNamespace

import pytest
from pages import PAGES, block_with, blocks_of


def parsed(block, text):
    return ast.parse("\n" * block.line + text, str(block.path))


@pytest.fixture
def run(request, tmp_path, monkeypatch):
    page = PAGES[request.path.stem.split("_", 1)[1]]
    block = block_with(request.node.get_closest_marker("block").args[0], page, "python")
    earlier = [parsed(other, other.text) for other in blocks_of(page, "python") if other.line < block.line]
    imports = [node for tree in earlier for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    monkeypatch.chdir(tmp_path)

    def run(changes=None, /, **names):
        """`changes` replaces the words that keep a block from running without a GPU."""
        text = block.text
        for old, new in (changes or {}).items():
            assert old in text
            text = text.replace(old, new)
        names["__name__"] = "__main__"
        results = []
        for node in imports + parsed(block, text).body:
            if isinstance(node, ast.Expr):
                results.append(eval(compile(ast.Expression(node.value), str(page), "eval"), names))
            else:
                exec(compile(ast.Module([node], []), str(page), "exec"), names)
        run.unfinished = None
        return SimpleNamespace(**names, results=results)

    run.unfinished = block
    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    # Not at the fixture's end, which a test that was skipped reaches too.
    yield
    if "run" in item.funcargs:
        block = item.funcargs["run"].unfinished
        assert block is None, f"the test did not run {block} to its end"


@pytest.fixture
def linked(monkeypatch):
    """Makes a launch of a numba-cuda kernel compile and link it instead, and lists the cubins."""
    cuda = pytest.importorskip("numba.cuda")
    from kernels import link
    from numba.cuda.dispatcher import CUDADispatcher
    from numba.cuda.typing.typeof import typeof

    from gnomon.device import common_cuda

    cubins = []

    def launcher(kernel, _configuration):
        return lambda *arguments: cubins.append(link(kernel, *map(typeof, arguments)).cubin())

    monkeypatch.setattr(common_cuda, "current_device_sm", lambda: common_cuda.ComputeCapability(9, 0))
    monkeypatch.setattr(CUDADispatcher, "__getitem__", launcher)
    return SimpleNamespace(cuda=cuda, cubins=cubins)

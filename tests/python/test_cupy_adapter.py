"""What the adapter does to CuPy's current stream, on a stand-in that needs no GPU. test_streams.py has the real one."""

import contextlib
import importlib.util
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def cupy(monkeypatch):
    class Stream:
        """As in CuPy, leaving a `with` goes back to the enclosing `with`, whatever `use` has chosen since."""

        def __init__(self, ptr):
            self.ptr = ptr

        def use(self):
            fake.current = self

        def __enter__(self):
            entered.append(self)
            self.use()

        def __exit__(self, *exception):
            entered.pop()
            entered[-1].use()

    def alloc(size):
        if size > 100:
            raise MemoryError
        return SimpleNamespace(ptr=fake.current.ptr)

    entered = [Stream(0)]
    cuda = {"Stream": Stream, "ExternalStream": Stream, "Device": contextlib.nullcontext, "alloc": alloc}
    fake = SimpleNamespace(current=entered[0], cuda=SimpleNamespace(**cuda, get_current_stream=lambda: fake.current))
    monkeypatch.setitem(sys.modules, "cupy", fake)
    return fake


@pytest.mark.parametrize("wanted", [0, 7, 8])
def test_memory_is_of_the_calls_stream_and_the_callers_stays_current(cupy, wanted):
    # A copy of the module, so that no other test meets the stand-in.
    spec = importlib.util.find_spec("gnomon._packages.cupy_arrays")
    adapter = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(adapter)
    chosen = cupy.cuda.Stream(7)
    chosen.use()
    assert adapter.PACKAGE.lease(100, 0, wanted)[0] == wanted
    assert cupy.current is chosen
    with pytest.raises(MemoryError):
        adapter.PACKAGE.lease(101, 0, wanted)
    assert cupy.current is chosen

"""The generator and the call path together, on a small library that is compiled here."""

import ast
import ctypes
import inspect
import os
import pickle
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gnomon.bindings import StatusError, _library, _module
from gnomon.bindings.generate.rules import GenerationError, Rules
from gnomon.bindings.generate.stubs import stub_of

table_of = pytest.importorskip("gnomon.bindings.generate.table", reason="no libclang").table_of

SOURCE = Path(__file__).with_name("toy.cpp.in")
RULES = Rules(
    module="toy",
    package="toy-library",
    headers=[],
    prefix="toy",
    status="toyStatus_t",
    version="TOY_VER_{}",
    outputs=[r"echo\.\w+_out", r"zero_pivot\.position"],
    updated=[r"double\.bytes"],
    created=[r"plan_init\.plan"],
    destroyed=[r"plan_destroy\.plan"],
    arrays={r"sum\.n": "rank", r"place_of\.code": "size"},
    buffers={r"count\.out": "size"},
    attributes={"LayoutAttribute": {"float32": "SCALE"}},
    structs={"record": "toyRecord_t"},
)


@pytest.fixture(scope="module")
def table():
    return table_of(RULES, SOURCE, [])


@pytest.fixture(scope="module")
def toy(table, tmp_path_factory):
    file = tmp_path_factory.mktemp("toy") / "libtoy.so"
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-x", "c++", "-DDEFINE", "-shared", "-fPIC", SOURCE, "-o", file], check=True)
    opened = ctypes.CDLL(file)
    native = SimpleNamespace(version="3.14.1", address=lambda name: ctypes.cast(opened[name], ctypes.c_void_p).value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_library, "read_table", lambda _: table)
        module = _module.bind({"__name__": "gnomon.bindings.toy"})
    module.library._native = native
    return module


def test_the_table_has_what_the_library_exports_and_can_be_passed(table):
    expected = "conjugate count double echo fail meet place_of plan_destroy plan_init skip_one sum weigh zero_pivot"
    assert sorted(table["functions"]) == expected.split()
    assert table["functions"]["fail"]["symbol"] == "toyFail_v2"
    assert table["version"] == [3, 14]


def test_a_header_with_an_unknown_type_is_refused(tmp_path):
    (tmp_path / "toy.h").write_text("int toyGo(mystery_t x);")
    with pytest.raises(GenerationError, match=r"toy\.h:1: .*mystery_t"):
        table_of(RULES, tmp_path / "toy.h", [])


def test_enums_lose_their_prefix_but_do_not_start_with_a_digit(toy):
    assert toy.Status.__members__ == {"SUCCESS": 0, "INVALID_VALUE": 7}
    assert toy.Tile.__members__ == {"TILE_8x8": 1, "TILE_16x8": 2}


def test_attributes_have_the_dtypes_of_their_comments_or_rules(toy):
    dtype, attribute = toy.get_layout_attribute_dtype, toy.LayoutAttribute
    assert [dtype(attribute[name]) for name in ("ROWS", "DATA", "SCALE")] == [np.uint64, np.intp, np.float32]
    with pytest.raises(ValueError, match="UNDOCUMENTED, which has no fixed type"):
        dtype(attribute.UNDOCUMENTED)


def test_a_structure_has_the_layout_of_c(toy):
    assert toy.record_dtype == np.dtype([("kind", "i1"), ("weight_sum", "f8"), ("sizes", "i4", 3)], align=True)


def test_the_stub_and_the_signature_agree(toy, table):
    stub = {node.name: node for node in ast.parse(stub_of(table, "")).body if isinstance(node, ast.FunctionDef)}
    for name in table["functions"]:
        assert [given.arg for given in stub[name].args.args] == list(inspect.signature(getattr(toy, name)).parameters)
    assert str(inspect.signature(toy.echo)) == "(tiny, small, lambda_, large, a, ratio)"
    assert ast.unparse(stub["echo"].returns).replace("_b.", "") == "tuple[int, int, int, int, int, float]"


@pytest.mark.parametrize(
    "values", [(-128, 0, -(2**31), 0, 0, -0.5), (127, 65535, 2**31 - 1, 2**64 - 1, 2**64 - 1, 2.0**100)]
)
def test_each_type_comes_back_from_its_extremes(toy, values):
    assert toy.echo(*values) == values


def test_keywords_enums_and_numpy_scalars_are_taken(toy):
    result = toy.echo(np.int64(1), toy.Tile.TILE_16x8, ratio=np.float32(6), a=5, large=np.uint64(2**63), lambda_=True)
    assert result == (1, 2, 1, 2**63, 5, 6)


def test_arguments_past_the_registers_arrive_in_order(toy):
    assert toy.weigh(*range(1, 19), 19 + 20j, 21) == np.polyval(np.arange(1.0, 22), 3)
    assert toy.conjugate(1.5 + 2j) == 1.5 - 2j


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"tiny": 128}, OverflowError, "echo: tiny is 128, which int8 cannot hold"),
        ({"small": -1}, OverflowError, "small is -1"),
        ({"lambda_": 2**31}, OverflowError, "int32 cannot hold"),
        ({"large": -1}, OverflowError, "uint64 cannot hold"),
        ({"large": 2**64}, OverflowError, "uint64 cannot hold"),
        ({"lambda_": 1.5}, TypeError, "echo: lambda_ is of type float; it must be an integer"),
        ({"a": np.zeros(3)}, TypeError, "a is of type numpy.ndarray; it must be an address"),
        ({"a": np.array(3)}, TypeError, "a is of type numpy.ndarray; it must be an address"),
        ({"a": None}, TypeError, "it must be an address"),
        ({"ratio": "1"}, TypeError, "it must be a real number"),
        ({"other": 1}, TypeError, "echo has no argument 'other'"),
    ],
)
def test_a_bad_argument_is_named(toy, change, error, words):
    with pytest.raises(error, match=words):
        toy.echo(**dict.fromkeys(inspect.signature(toy.echo).parameters, 0) | change)


def test_a_wrong_count_of_arguments_is_refused(toy):
    with pytest.raises(TypeError, match="sum is missing its argument 'n'"):
        toy.sum(1)
    with pytest.raises(TypeError, match="sum takes 2 arguments, but got 3"):
        toy.sum(1, [1], 1)
    with pytest.raises(TypeError, match="sum got 'rank' twice"):
        toy.sum(1, rank=1)


def test_a_host_array_is_a_sequence_or_an_address(toy):
    numbers = np.array([1, -20, 300], np.int32)
    forms = (numbers.tolist(), tuple(numbers), numbers, numbers.astype(np.int64), numbers[::-1], numbers.ctypes.data)
    assert [toy.sum(3, form) for form in forms] == [281] * 6
    assert toy.sum(3, ()) == toy.sum(3, 0) == -1
    with pytest.raises(ValueError, match="sum: n has 2 elements; the call needs 3"):
        toy.sum(3, [1, 2])
    with pytest.raises(OverflowError, match="an element of n is 4294967296"):
        toy.sum(1, [2**32])
    with pytest.raises(TypeError, match="a sequence or an address"):
        toy.sum(3, numbers.tobytes())


def test_untyped_bytes_are_passed_where_they_lie(toy):
    code = np.arange(8, dtype=np.uint8)
    assert toy.place_of(code, 8) == code.ctypes.data
    with pytest.raises(ValueError, match="code has 3 elements; the call needs 8"):
        toy.place_of(b"abc", 8)
    with pytest.raises(TypeError, match="contiguous bytes"):
        toy.place_of(code[::2], 4)


def test_an_array_to_fill_must_be_one_that_can_be(toy):
    out = np.full(4, -1)
    toy.count(3, out)
    assert out.tolist() == [0, 1, 2, -1]
    for wrong in ([0] * 4, bytes(32), np.zeros(8, np.int32), np.zeros(4), np.zeros(8, np.int64)[::2]):
        with pytest.raises(TypeError, match="a writable contiguous array of int64"):
            toy.count(3, wrong)
    with pytest.raises(ValueError, match="out has 4 elements; the call needs 5"):
        toy.count(5, out)


def test_a_size_that_is_updated_is_optional(toy):
    assert (toy.double(), toy.double(4), toy.double(bytes=5)) == (1, 9, 11)


def test_strings(toy):
    assert toy.skip_one("xé") == toy.skip_one("xé".encode()) == "é"
    with pytest.raises(ValueError, match="text has a null character"):
        toy.skip_one("a\0b")


def test_a_failed_status_raises_with_its_name(toy):
    assert toy.fail(0) is None
    with pytest.raises(StatusError, match=r"^toyFail_v2 failed: TOY_STATUS_INVALID_VALUE \(7\)$") as caught:
        toy.fail(7)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, str(copy)) == (7, str(caught.value))
    with pytest.raises(StatusError, match=r"an unknown status \(3\)"):
        toy.fail(3)
    with pytest.raises(StatusError) as caught:
        toy.zero_pivot()
    assert caught.value.outputs == pickle.loads(pickle.dumps(caught.value)).outputs == (41,)


def test_an_opaque_structure_lives_from_init_to_destroy(toy):
    plans = [toy.plan_init(value) for value in (5, 6)]
    assert [toy.plan_destroy(plan) for plan in plans] == [5, 6]
    with pytest.raises(ValueError, match="was destroyed already"):
        toy.plan_destroy(plans[0])
    with pytest.raises(StatusError):
        toy.plan_init(0)
    assert not toy.library._structures


def test_python_runs_during_a_call(toy):
    flag = np.zeros(1, np.int32)
    call = threading.Thread(target=toy.meet, args=(flag.ctypes.data,))
    call.start()
    while flag[0] == 0:
        pass
    assert call.is_alive()
    flag[0] = 2
    call.join()

"""What a call through gnomon.bindings costs, beside the same call through nvmath-python's bindings."""

import importlib
import statistics
import timeit
from types import ModuleType

import harness
import numpy as np

CALLS = 20_000
ONE = np.ones(1)


def calls(package: str) -> dict[str, tuple]:
    """Calls that queue no work, so that their time is the binding's and the library's checks."""

    def module(name: str) -> ModuleType:
        return importlib.import_module(f"{package}.bindings.{name}")

    cublas, cufft, cusparse = module("cublas"), module("cufft"), module("cusparse")
    handle, one, plain = cublas.create(), ONE.ctypes.data, cublas.Operation.N
    empty = (handle, plain, plain, 0, 0, 0, one)
    strided = (one, 1, 1, 0, one, 1, 1, 0, one, one, 1, 1, 0, 1, cublas.ComputeType.COMPUTE_64F, -1)
    groups = (handle, [plain], [plain], [0], [0], [0], [1.0], one, [1], one, [1], [0.0], one, [1], 0, [0])
    return {
        "no argument, one output": (cufft.get_version, ()),
        "2 arguments": (cublas.set_pointer_mode, (handle, cublas.PointerMode.HOST)),
        "3 outputs": (cusparse.dn_vec_get, (cusparse.create_dn_vec(1, one, 1),)),
        "an empty GEMM, 14 arguments": (cublas.dgemm, (*empty, one, 1, one, 1, one, one, 1)),
        "an empty batch, 23 arguments": (cublas.gemm_strided_batched_ex, (*empty, *strided)),
        "no groups, 11 sequences": (cublas.dgemm_grouped_batched, groups),
    }


def seconds_each(function, arguments: tuple) -> float:
    return timeit.timeit("function(*arguments)", number=CALLS, globals=locals()) / CALLS


def run() -> list[harness.Table]:
    print("\nA call through the raw bindings, in microseconds")
    try:
        sides = {"Gnomon": calls("gnomon")}
    except ImportError as error:
        print(error)
        return []
    if harness.optional("nvmath"):
        sides["nvmath-python"] = calls("nvmath")
    for name in sides["Gnomon"]:
        results = [function(*arguments) for function, arguments in (side[name] for side in sides.values())]
        assert results[0] == results[-1], name
        rounds = [[seconds_each(*side[name]) for side in sides.values()] for _ in range(9)]
        times = (f"{side} {1e6 * statistics.median(column):.3f}" for side, *column in zip(sides, *rounds, strict=True))
        print(f"  {name:<32}{', '.join(times)}")
    return []

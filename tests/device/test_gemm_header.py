"""gemm.cuh against NumPy: on a GPU, and on the host with the instructions of tests/emulation."""

import ctypes
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from gnomon import _core

ROOT = Path(__file__).parents[2]
DTYPES = {
    "Half": np.float16,
    "BFloat16": ml_dtypes.bfloat16,
    "Float8E4M3": ml_dtypes.float8_e4m3fn,
    "Float8E5M2": ml_dtypes.float8_e5m2,
    "TFloat32": np.float32,
    "float": np.float32,
    "double": np.float64,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "int": np.int32,
    "Complex<float>": np.complex64,
    "Complex<double>": np.complex128,
}
PREAMBLE = """#include <gnomon/device/gemm.cuh>
using namespace gnomon::device;
constexpr Order R = Order::row_major, C = Order::column_major;
"""
BLOCK = """
__global__ void {name}(const {a}* a, const {b}* b, {c}* c, int lda, int ldb, int ldc) {{
  using Gemm = BlockGemm<{types}, {m}, {n}, {k}, {order_a}, {order_b}, {threads}>;
  const Gemm gemm(threadIdx.x, detail::shared_memory());
  {tiles}
  gemm.copy(MatrixView<const {a}, {order_a}>{{a, {m}, {k}, lda}}, left);
  gemm.copy(MatrixView<const {b}, {order_b}>{{b, {k}, {n}, ldb}}, right);
  gemm.wait_for_copies();
  Gemm::Storage sums{{}};
  gemm.multiply(left, right, sums);
  gemm.axpby(2, sums, 3, MatrixView<{c}, {order_c}>{{c, {m}, {n}, ldc}});
}}"""
SUGGESTED_TILES = """static_assert(Gemm::shared_memory_size <= {shared_bytes});
  const auto left = gemm.a(); const auto right = gemm.b();"""
ODD_TILES = """const Tile<{a}, {m}, {k}, {order_a}, {leading_a}, sizeof({a})> left(
      detail::shared_memory() + sizeof({a}));
  const Tile<{b}, {k}, {n}, {order_b}, dynamic_leading, sizeof({b})> right(
      detail::shared_memory() + {room_a} + sizeof({b}), {leading_b});"""
PIPELINE = """
using Gemm_{name} = PipelinedGemm<{types}, {m}, {n}, {k}, {order_a}, {order_b}, {stages}, {threads}>;
static_assert(Gemm_{name}::suits_hopper == {suits_hopper} && Gemm_{name}::shared_memory_size <= {shared_bytes});
__global__ void __launch_bounds__({threads})
{name}(const __grid_constant__ Gemm_{name}::Operands operands, {c}* c, int rows, int columns, int ldc) {{
  const Gemm_{name} gemm(threadIdx.x, detail::shared_memory());
  const unsigned across = (columns + {n} - 1) / {n}, row = blockIdx.x / across, column = blockIdx.x % across;
  const auto part = MatrixView<{c}, {order_c}>{{c, rows, columns, ldc}}.from(row * {m}, column * {n});
  Gemm_{name}::Storage sums;
  gemm.load(part, sums);
  gemm.multiply(operands, {{row, column, 0, 1}}, sums);
  gemm.multiply(operands, {{row, column, 1, 0}}, sums);
  const Tile<{c}, {m}, {n}, {order_c}> tile(detail::shared_memory());
  gemm.store(sums, tile);
  __syncthreads();
  gemm.copy(tile, part);
}}"""


@dataclass(frozen=True)
class Case:
    types: str  # of a, b and c
    shape: tuple[int, int, int]
    orders: str
    threads: int
    odd_tiles: bool = False
    stages: int = 0
    suits_hopper: bool = False
    is_emulated: bool = True

    @property
    def name(self):
        words = f"{self.types} {self.shape} {self.orders} {self.threads} {self.stages}"
        return "_".join("".join(letter if letter.isalnum() else " " for letter in words).split())

    @property
    def dtypes(self):
        return [DTYPES[name] for name in self.types.split(", ")]

    @property
    def rooms(self):
        """Enough bytes for each operand's tile, with any padding."""
        sizes = [np.dtype(dtype).itemsize for dtype in self.dtypes]
        return [
            -(-(length * size + 32) * lines // 16) * 16
            for (lines, length), size in zip(self.lines, sizes, strict=False)
        ]

    @property
    def shared_bytes(self):
        m, n, _ = self.shape
        result = (m + 8) * (n + 8) * np.dtype(self.dtypes[2]).itemsize
        return max(sum(self.rooms) * self.stages, result) if self.stages else sum(self.rooms)

    @property
    def lines(self):
        m, n, k = self.shape
        return [
            shape[:: 1 if order == "R" else -1] for shape, order in zip([(m, k), (k, n)], self.orders, strict=False)
        ]

    @property
    def code(self):
        a, b, c = self.types.split(", ")
        words = dict(zip("mnk", self.shape, strict=True)) | vars(self) | {"types": f"GemmTypes<{a}, {b}>"}
        words |= {"a": a.replace("TFloat32", "float"), "b": b.replace("TFloat32", "float"), "c": c, "name": self.name}
        words |= {f"order_{name}": order for name, order in zip("abc", self.orders, strict=True)}
        words |= {"suits_hopper": int(self.suits_hopper), "shared_bytes": self.shared_bytes}
        words |= {"room_a": self.rooms[0], "leading_a": self.lines[0][1] + 1, "leading_b": self.lines[1][1] + 1}
        tiles = (ODD_TILES if self.odd_tiles else SUGGESTED_TILES).format(**words)
        return (PIPELINE if self.stages else BLOCK).format(tiles=tiles, **words)


ORDERS = ("RRR", "RCC", "CRC", "CCR")
TYPES = [
    "Half, Half, Half",
    "BFloat16, BFloat16, float",
    "Float8E4M3, Float8E5M2, float",
    "signed char, unsigned char, int",
    "TFloat32, TFloat32, float",
    "double, double, double",
    "float, Half, double",
    "signed char, Half, float",
    "Complex<float>, Complex<float>, Complex<float>",
    "Complex<double>, Complex<double>, Complex<double>",
]
SHAPES = [((32, 48, 64), 128), ((40, 24, 72), 64), ((17, 9, 35), 96), ((1, 1, 1), 32), ((64, 64, 32), 224)]
BLOCKS = [
    Case(
        types,
        shape,
        orders,
        threads,
        odd_tiles=(i + j + k) % 5 == 4,
        is_emulated=(i % 4, i % 3) == (j, k) or i + k == 0,
    )
    for i, types in enumerate(TYPES)
    for j, orders in enumerate(ORDERS)
    for k, (shape, threads) in enumerate(SHAPES)
    if i == 0 or (i + j + k) % 2 == 0 or (i % 4, i % 3) == (j, k)
]
ON_HOPPER = {"suits_hopper": True, "is_emulated": False}
PIPELINES = [
    Case("Half, Half, float", (64, 64, 64), "RRR", 128, stages=2, suits_hopper=True),
    Case("Half, Half, Half", (32, 40, 24), "CCC", 64, stages=3),
    Case("double, double, double", (32, 16, 8), "RCR", 32, stages=4),
    Case("Complex<float>, Complex<float>, Complex<float>", (16, 32, 5), "CRR", 64, stages=2),
    *(Case("Half, Half, Half", (128, 256, 64), orders, 256, stages=3, **ON_HOPPER) for orders in ORDERS),
    *(Case("BFloat16, BFloat16, float", (128, 128, 128), orders, 128, stages=2, **ON_HOPPER) for orders in ORDERS),
    Case("Half, Half, float", (64, 384, 64), "RRC", 256, stages=2, **ON_HOPPER),
    Case("TFloat32, TFloat32, float", (128, 128, 32), "RCR", 256, stages=4, **ON_HOPPER),
    Case("Float8E4M3, Float8E4M3, float", (128, 128, 128), "RCR", 256, stages=3, **ON_HOPPER),
    Case("Float8E5M2, Float8E4M3, float", (64, 64, 256), "RCC", 128, stages=2, **ON_HOPPER),
    Case("signed char, signed char, int", (128, 64, 128), "RCR", 128, stages=3, **ON_HOPPER),
    Case("unsigned char, unsigned char, int", (64, 128, 128), "RCR", 256, stages=5, **ON_HOPPER),
    Case("TFloat32, TFloat32, float", (128, 128, 32), "CRR", 256, stages=3, is_emulated=False),
]


class Host:
    """Runs the emulated cases, which it compiles all at once."""

    def __init__(self, folder):
        cases = [case for case in BLOCKS + PIPELINES if case.is_emulated]
        entries = [
            f"""extern "C" void run_{case.name}(int blocks, const void* const* arguments) {{
              emulation::launch({case.name}, blocks, {case.threads}, {case.shared_bytes}, arguments); }}"""
            for case in cases
        ]
        code = "\n".join(["#include <threads.hpp>", PREAMBLE, *(case.code for case in cases), *entries])
        flags = [
            "-std=c++20",
            "-w",
            "-shared",
            "-fPIC",
            "-fsanitize=alignment",
            "-fsanitize-undefined-trap-on-error",
            "-x",
            "c++",
        ]
        folders = [f"-I{ROOT / 'tests/emulation'}", f"-I{ROOT / 'include'}"]
        command = [os.environ.get("CXX", "c++"), *flags, *folders, "-", "-o", folder / "cases.so"]
        subprocess.run(command, input=code, text=True, check=True)
        self.library = ctypes.CDLL(folder / "cases.so")

    def place(self, array):
        return array, array.ctypes.data

    def fetch(self, placed):
        return placed

    def launch(self, case, blocks, arguments):
        held = [np.zeros(argument.nbytes + 128, np.uint8) for argument in arguments]
        held = [room[-room.ctypes.data % 128 :] for room in held]
        for room, argument in zip(held, arguments, strict=True):
            room[: argument.nbytes] = np.frombuffer(argument.tobytes(), np.uint8)
        addresses = (ctypes.c_void_p * len(held))(*(room.ctypes.data for room in held))
        getattr(self.library, f"run_{case.name}")(blocks, addresses)


class Gpu:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def place(self, array):
        placed = self.cupy.asarray(array.view(np.uint8))
        return placed, placed.data.ptr

    def fetch(self, placed):
        return placed.get()

    def launch(self, case, blocks, arguments):
        cubin, symbol = _core.compile_kernel(PREAMBLE + case.code, case.name, _core.gpu_architecture(0))
        module = self.cupy.cuda.Module()
        module.load(cubin)
        kernel = module.get_function(symbol)
        driver = self.cupy.cuda.driver
        driver.funcSetAttribute(kernel.ptr, driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, case.shared_bytes)
        kernel((blocks,), (case.threads,), tuple(arguments), shared_mem=case.shared_bytes)
        self.cupy.cuda.Device().synchronize()


class Operand:
    """Random matrices in a buffer whose other bytes are 0xFF, which is NaN in every floating-point type."""

    def __init__(self, machine, rng, dtype, shape, order, is_aligned):
        self.machine, self.dtype, self.by_rows = machine, np.dtype(dtype), order == "R"
        members, lines, self.length = shape if self.by_rows else (shape[0], shape[2], shape[1])
        self.leading = self.length + (32 - self.length % 16 if is_aligned else 3)
        self.buffer = np.full((members, lines + 1, self.leading * self.dtype.itemsize), 0xFF, np.uint8).view(dtype)
        if self.dtype.kind in "iu":
            values = rng.integers(0 if self.dtype.kind == "u" else -128, 128 + 128 * (self.dtype.kind == "u"), shape)
        else:
            values = rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if self.dtype.kind == "c" else 0)
        self.within(self.buffer)[...] = values.astype(dtype)
        self.values = self.within(self.buffer).astype(np.result_type(values, np.float64))
        self.placed, address = machine.place(self.buffer)
        self.address = np.uint64(address)

    def within(self, buffer):
        part = buffer[:, :-1, : self.length]
        return part if self.by_rows else part.swapaxes(1, 2)

    def described(self):
        part = self.within(self.buffer)
        steps = tuple(step // self.dtype.itemsize for step in part.strides)
        return int(self.address), self.dtype.name, part.shape, steps, self.by_rows

    def result(self):
        after = self.machine.fetch(self.placed).view(self.dtype).copy()
        result = self.within(after).astype(self.values.dtype)
        after.view(np.uint8)[:, :-1, : self.length * self.dtype.itemsize] = 0xFF
        assert (after.view(np.uint8) == 0xFF).all(), "memory outside c was written"
        return result


def assert_close(case, result, expected, magnitude, terms):
    a, _, c = (np.dtype(dtype) for dtype in case.dtypes)
    if c.kind == "i":
        np.testing.assert_array_equal(result, expected)
        return
    # Tensor cores cut their sums short rather than round them, so each addition may lose a whole epsilon.
    error = (terms + 2) * np.finfo(np.float64 if a in (np.float64, np.complex128) else np.float32).eps
    error += 2.0**-10 * ("TFloat32" in case.types) + 2.0**-11 * ("Float8" in case.types and case.suits_hopper)
    bound = error * magnitude + ml_dtypes.finfo(c).eps * np.abs(expected) + ml_dtypes.finfo(c).smallest_subnormal
    assert np.max(np.abs(result - expected) / bound) <= 1, case.name


def check_block(machine, case):
    m, n, k = case.shape
    for is_aligned in (True, False):
        rng = np.random.default_rng(m)
        described = zip(case.dtypes, [(1, m, k), (1, k, n), (1, m, n)], case.orders, strict=True)
        a, b, c = operands = [Operand(machine, rng, *description, is_aligned) for description in described]
        machine.launch(case, 1, [each.address for each in operands] + [np.int32(each.leading) for each in operands])
        magnitude = 2 * np.abs(a.values) @ np.abs(b.values) + 3 * np.abs(c.values)
        assert_close(case, c.result(), 2 * a.values @ b.values + 3 * c.values, magnitude, k)


def check_pipeline(machine, case):
    m, n, k = case.shape
    for rows, columns, terms in [(m + 5, 2 * n - 8, (case.stages + 2) * k + 3), (m, n, k), (1, 3, 2), (m, n, 0)]:
        rng = np.random.default_rng(rows)
        shapes = [(2, rows, terms), (2, terms, columns), (1, rows, columns)]
        described = zip(case.dtypes, shapes, case.orders, strict=True)
        a, b, c = (Operand(machine, rng, *each, case.suits_hopper or rows == m) for each in described)
        raw = _core.gemm_operands(a.described(), b.described(), 0, case.suits_hopper and isinstance(machine, Gpu))
        operands = np.frombuffer(raw, [("bytes", np.uint8, len(raw))])
        arguments = [operands, c.address, *map(np.int32, (rows, columns, c.leading))]
        machine.launch(case, -(-rows // m) * -(-columns // n), arguments)
        expected = c.values + (a.values @ b.values[::-1]).sum(0)
        magnitude = np.abs(c.values) + (np.abs(a.values) @ np.abs(b.values[::-1])).sum(0)
        assert_close(case, c.result(), expected, magnitude, 2 * terms)


def test_emulated_products_agree_with_numpy(tmp_path):
    host = Host(tmp_path)
    for case in BLOCKS + PIPELINES:
        if case.is_emulated:
            (check_pipeline if case.stages else check_block)(host, case)


@pytest.mark.gpu
@pytest.mark.parametrize("case", BLOCKS, ids=lambda case: case.name)
def test_a_block_product_agrees_with_numpy(case):
    check_block(Gpu(), case)


@pytest.mark.gpu
@pytest.mark.parametrize("case", PIPELINES, ids=lambda case: case.name)
def test_a_pipelined_product_agrees_with_numpy(case):
    if case.shared_bytes > 99 << 10 and _core.gpu_architecture(0) != 90:
        pytest.skip("its stages need the shared memory of Hopper")
    check_pipeline(Gpu(), case)


@pytest.mark.toolkit
@pytest.mark.parametrize("architecture", [75, 80, 90, 120])
def test_a_pipeline_compiles_for(architecture):
    case = PIPELINES[0]
    assert _core.compile_kernel(PREAMBLE + case.code, case.name, architecture)[0].startswith(b"\x7fELF")


@pytest.mark.toolkit
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("BlockGemm<double, 128, 128, 128> gemm(0, nullptr)", "at most 227 KiB for a product's tiles"),
        ("PipelinedGemm<Half, 128, 256, 64, R, R, 5> gemm(0, nullptr)", "at most 227 KiB for a pipeline's stages"),
        ("BlockGemm<Half, 256, 256, 16, R, R, 64> gemm(0)", "at most 512 sums"),
        ("BlockGemm<Half, 16, 16, 16, R, R, 48> gemm(0)", "1 to 32 whole warps"),
        ("BlockGemm<GemmTypes<Half, Half, Half>, 16, 16, 16> gemm(0)", "32 bits or more"),
        ("BlockGemm<GemmTypes<signed char, Half, int>, 16, 16, 16> gemm(0)", "integer sums need integer operands"),
        ("int size = Tile<float, 4, 8, R, dynamic_leading>::bytes", "has no member"),
        ("BlockGemm<Half, 64, 64, 16>::Storage sums = PipelinedGemm<Half, 64, 64, 64>::Storage{}", "no suitable"),
        ("Tile<float, 4, 8, R, 7> tile(nullptr)", "at least a line's length"),
    ],
)
def test_what_cannot_fit_is_refused_with_its_limit(statement, message):
    with pytest.raises(ValueError, match=message):
        _core.compile_kernel(f"{PREAMBLE}__global__ void refused() {{ {statement}; }}", "refused", 90)

"""Each cell of the tables of docs/support.md, against what the library does."""

import re

import numpy as np
import pytest
from pages import PAGES

from gnomon import _core

torch = pytest.importorskip("torch")

from docs.support_operations import OPERATIONS, operands  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf support is experimental")

DTYPES = {
    "bool": ["bool"],
    "i8": ["int8"],
    "int": ["int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    "e4m3": ["float8_e4m3fn"],
    "e5m2": ["float8_e5m2"],
    "f16": ["float16"],
    "bf16": ["bfloat16"],
    "f32": ["float32"],
    "f64": ["float64"],
    "c32": ["complex32"],
    "c64": ["complex64"],
    "c128": ["complex128"],
}
NAMES = {column: dtypes[0] for column, dtypes in DTYPES.items()} | {"i32": "int32"}
PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
DEVICES = {"cpu": ("CPU", "Both"), "cuda": ("GPU", "Both")}


def table(heading):
    section = PAGES["support"].read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [re.sub("[`¹²³⁴⁵]", "", line) for line in section.splitlines() if line.startswith("|")]
    header, _rule, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


OPERANDS = table("Operands")
RESULTS = {row["Operation"]: row for row in table("Results")}


def conversions(description, dtype):
    """The other precisions that the plan's steps copy an array of this dtype to."""
    copies = re.findall(rf"step \d+: [^:\n]*: {dtype} \(.*? to (\w+) \(", description)
    return {PARTS.get(copy, copy) for copy in copies} - {PARTS.get(dtype, dtype)}


def check(row, column, dtype, device):
    call, reference = OPERATIONS[row["Operation"]]
    taken, gives = row[column], RESULTS[row["Operation"]][column]
    exact = operands(dtype in PARTS)
    a, b = (torch.from_numpy(array).to(getattr(torch, dtype)).to(device) for array in exact)
    options = {"provider": row["Provider"]} if row["Provider"] else {}
    if "no" in (taken, gives):
        assert taken == gives
        with pytest.raises(TypeError, match=dtype):
            call(a, b, device, **options)
        return

    result, description = call(a, b, device, **options)
    assert result.dtype == getattr(torch, dtype if gives == "same" else NAMES[gives])
    if (row["Operation"], device, column) == ("Product", "cuda", "e4m3") and _core.gpu_architecture(0) < 89:
        taken = "bf16"
    if description is None:
        # These work in the dtype of their result.
        assert taken == ("yes" if gives == "same" else gives)
    else:
        copied = set() if taken == "yes" else {PARTS.get(NAMES[taken], NAMES[taken])}
        assert conversions(description, dtype) == copied, description

    values = result.cpu().to(torch.complex128).numpy()
    is_rounded = result.is_floating_point() or result.is_complex()
    if reference is not None:
        expected = reference(*exact)
        bound = min(64 * torch.finfo(result.dtype).eps, 0.01) if is_rounded else 0
        assert np.linalg.norm(values - expected) <= bound * np.linalg.norm(expected)
    elif is_rounded:
        assert values.std() == pytest.approx(1, rel=0.1)
    else:
        limits = torch.iinfo(result.dtype)
        assert values.std() == pytest.approx((limits.max - limits.min) / 12**0.5, rel=0.1)


def test_the_tables_are_whole():
    assert RESULTS.keys() == OPERATIONS.keys()
    for names in DEVICES.values():
        assert {row["Operation"] for row in OPERANDS if row["Device"] in names} == OPERATIONS.keys()
    assert {row["Device"] for row in OPERANDS} == {"CPU", "GPU", "Both"}
    assert [*OPERANDS[0]][3:] == [*RESULTS["FFT"]][1:] == [*DTYPES]


@pytest.mark.parametrize("column", DTYPES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_cell(operation, column, device):
    for row in OPERANDS:
        if row["Operation"] == operation and row["Device"] in DEVICES[device]:
            for dtype in DTYPES[column]:
                check(row, column, dtype, device)

"""Block scaling. The first two functions take any package's arrays, and the others PyTorch's."""

import contextlib
import itertools
from typing import Any

import numpy as np

from .... import _core
from ...._arguments import Array
from ...._execution import Execution, placement
from ._tiles import BlockScalingFormat, Tiles, dtype_name

__all__ = [
    "BlockScalingFormat",
    "apply_mxfp8_scale",
    "create_mxfp8_scale",
    "dequantize_blocks",
    "expand_block_scale",
    "get_block_scale_offset",
    "invert_mxfp8_scale",
    "quantize_blocks",
    "quantize_to_fp4",
    "to_block_scale",
    "unpack_fp4",
]

_FP4_MAGNITUDES = (0, 0.5, 1, 1.5, 2, 3, 4, 6)


def quantize_blocks(
    x: Array, dtype: Any, *, axis: int = -1, execution: Execution = None, stream: Any = None
) -> tuple[Array, Array]:
    """The values and the scales of `x` as MXFP8 or NVFP4, by whether `dtype`, or its name, is of FP8 or of FP4.

    The blocks lie along `axis`: -1 for a product's `a`, and -2 for its `b`. Each gets the least scale that holds its
    largest magnitude, or NaN if it has a NaN or an infinity.
    """
    name = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    values, scales = _core.quantize_blocks(x, name, axis, placement(execution), stream)
    return values, scales


def dequantize_blocks(
    values: Array, scales: Array, *, axis: int = -1, out: Array = None, execution: Execution = None, stream: Any = None
) -> Array:
    """Each value times its block's scale, in float32."""
    return _core.dequantize_blocks(values, scales, axis, placement(execution), stream, out)


def _torch(name: str, tensor: Array, dtype: str | None = None, error: type[Exception] = TypeError) -> Any:
    """The package, once the tensor is known to be one of its own."""
    import torch

    if not isinstance(tensor, torch.Tensor):
        raise error(f"{name} is a {type(tensor).__name__}; expected a PyTorch tensor")
    if dtype not in (None, dtype_name(tensor)):
        raise ValueError(f"{name} is {dtype_name(tensor)}; expected {dtype}")
    return torch


def _scale_bytes(name: str, scales: Array, tiles: Tiles, shape: tuple[int, ...]) -> Array:
    torch = _torch(name, scales)
    allowed = ("uint8", "float8_e4m3fn") if tiles.block == 16 else ("uint8",)
    if dtype_name(scales) not in allowed:
        raise TypeError(f"{name} is {dtype_name(scales)}; expected {' or '.join(allowed)}")
    if scales.shape != shape:
        raise ValueError(f"{name} has shape {tuple(scales.shape)}; for an operand of {tiles.shape} it must be {shape}")
    return scales.view(torch.uint8)


def _in_range(wide: Array, output_dtype: Any) -> Array:
    """`wide` in a type whose normal numbers span its nonzero magnitudes."""
    torch = _torch("the result", wide)
    types = (torch.float16, torch.float32, torch.float64)
    if output_dtype != "smallest" and output_dtype not in types:
        raise TypeError(f"output_dtype is {output_dtype}; expected 'smallest', or float16, float32 or float64")
    sizes = wide.abs()

    def spans(dtype: Any) -> bool:
        limits = torch.finfo(dtype)
        return dtype is types[-1] or bool(((sizes == 0) | ((sizes >= limits.tiny) & (sizes <= limits.max))).all())

    if output_dtype != "smallest" and not spans(output_dtype):
        raise ValueError(f"the result would overflow or underflow in {output_dtype}")
    return wide.to(next(filter(spans, types)) if output_dtype == "smallest" else output_dtype)


def create_mxfp8_scale(x: Array, exponent: int, stream: Any = None) -> Array:
    """Scales of 2^exponent for every block of `x`. An exponent of 128 makes NaN."""
    torch = _torch("x", x, error=ValueError)
    if exponent not in range(-127, 129):
        raise ValueError(f"exponent is {exponent}; expected an integer from -127 to 128")
    count = Tiles.of(x, BlockScalingFormat.MXFP8, None).count
    if isinstance(stream, int) and x.is_cuda:
        from ...._packages.torch_tensors import torch_stream

        stream = torch_stream(stream, x.device.index)
    with torch.cuda.stream(stream) if x.is_cuda else contextlib.nullcontext():
        return torch.full((count,), int(exponent) + 127, dtype=torch.uint8, device=x.device)


def invert_mxfp8_scale(mx_scales: Array) -> Array:
    """The reciprocals. That of 255 is the least scale."""
    _torch("mx_scales", mx_scales, "uint8", ValueError)
    return 254 - mx_scales.clamp(max=254)


def get_block_scale_offset(
    index: tuple[Any, ...], operand_or_shape: Any, block_scaling_format: BlockScalingFormat, *, axis: int | None = None
) -> Any:
    """Where a scale is in the vector. `index` is the operand's, but counts blocks along `axis`. It may hold tensors."""
    return Tiles.of(operand_or_shape, block_scaling_format, axis).offset(index)


def to_block_scale(
    scale_tensor: Array,
    operand_or_shape: Any,
    block_scaling_format: BlockScalingFormat,
    *,
    axis: int | None = None,
    out: Array = None,
) -> Array:
    """The vector of scales, from an array that has the operand's shape but an element for each block."""
    tiles = Tiles.of(operand_or_shape, block_scaling_format, axis)
    scales = _scale_bytes("scale_tensor", scale_tensor, tiles, tiles.scales_shape)
    tiled = scales.new_zeros(tiles.count)
    tiled[tiles.all_offsets(scales.device)] = scales
    if out is None:
        return tiled.view(scale_tensor.dtype)
    _torch("out", out, dtype_name(scale_tensor))
    _scale_bytes("out", out, tiles, (tiles.count,)).copy_(tiled)
    return out


def expand_block_scale(
    scales_1d: Array,
    operand_or_shape: Any,
    block_scaling_format: BlockScalingFormat,
    *,
    axis: int | None = None,
    output_dtype: Any = "smallest",
    device: Any = None,
) -> Array:
    """The scale of each of the operand's values: as it is stored for "smallest", and otherwise as a number."""
    tiles, torch = Tiles.of(operand_or_shape, block_scaling_format, axis), _torch("scales_1d", scales_1d)
    scales = _scale_bytes("scales_1d", scales_1d, tiles, (tiles.count,)).to(device or scales_1d.device)
    stored = torch.float8_e4m3fn if tiles.block == 16 else torch.uint8
    expanded = scales[tiles.all_offsets(scales.device)].repeat_interleave(tiles.block, tiles.axis).view(stored)
    if output_dtype in ("smallest", stored):
        return expanded
    return _in_range(expanded.double() if tiles.block == 16 else torch.exp2(expanded.double() - 127), output_dtype)


def apply_mxfp8_scale(x: Array, scales_1d: Array, output_dtype: Any = "smallest") -> Array:
    """Each value times its block's scale, by default in the first of float16, float32 and float64 that spans them."""
    wide = _torch("x", x).float64
    return _in_range(
        x.to(wide) * expand_block_scale(scales_1d, x, BlockScalingFormat.MXFP8, output_dtype=wide), output_dtype
    )


def _pairs_last(name: str, tensor: Array, axis: int) -> Array:
    if axis not in (-1, -2) or tensor.ndim < -axis:
        raise ValueError(
            f"{name} has shape {tuple(tensor.shape)} and axis is {axis}; expected one of its last two, -1 or -2"
        )
    return tensor.transpose(axis, -1)


def quantize_to_fp4(x: Array, axis: int) -> Array:
    """float32 as FP4, packed in pairs along `axis`, with no scale. It saturates, and a tie goes towards zero."""
    torch = _torch("x", x, "float32")
    lines = _pairs_last("x", x, axis)
    if lines.shape[-1] % 2 or lines.isnan().any():
        raise ValueError(f"x has shape {tuple(x.shape)}; expected an even extent along axis {axis}, and no NaN")
    codes, sizes = lines.signbit().to(torch.uint8) * 8, lines.abs()
    for below, above in itertools.pairwise(_FP4_MAGNITUDES):
        codes += sizes > (below + above) / 2
    packed = (codes[..., ::2] + 16 * codes[..., 1::2]).contiguous()
    return packed.view(torch.float4_e2m1fn_x2).transpose(axis, -1)


def unpack_fp4(fp4_tensor: Array, axis: int) -> Array:
    """The values that are packed along `axis`, in float32."""
    torch = _torch("fp4_tensor", fp4_tensor, "float4_e2m1fn_x2")
    pairs = _pairs_last("fp4_tensor", fp4_tensor.view(torch.uint8), axis).int()
    magnitudes = torch.tensor(_FP4_MAGNITUDES, dtype=torch.float32, device=pairs.device)
    codes = torch.stack([pairs % 16, pairs // 16], -1).flatten(-2)
    return torch.cat([magnitudes, -magnitudes])[codes].transpose(axis, -1)

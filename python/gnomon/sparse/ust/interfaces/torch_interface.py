"""Sparse weights in PyTorch models."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils import prune

from ...generic import matmul, matrix_qualifiers_dtype
from .._named_formats import NamedFormats
from ..tensor import Tensor

__all__ = ["TorchUST", "prune_model", "reformat_model"]

aten = torch.ops.aten
_TRANSPOSED = np.array([(1, 0), (0, 0), (0, 0)], matrix_qualifiers_dtype)


class TorchUST(torch.Tensor):  # type: ignore[misc]
    """A sparse `Tensor` that PyTorch can multiply by dense ones. Gradients reach those, but not its own values.

    Attributes:
        ust: The tensor, whose arrays are PyTorch's.
        transposed: It stands for that tensor with its last two axes exchanged.
    """

    ust: Tensor
    transposed: bool
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, ust: Tensor, transposed: bool = False, repeats: Sequence[int] = ()) -> "TorchUST":
        if not isinstance(ust, Tensor) or not isinstance(ust._values, torch.Tensor):
            raise TypeError("TorchUST takes a Tensor whose arrays are PyTorch's; see Tensor.to")
        shape = ust.extents[:-2] + ust.extents[:-3:-1] if transposed else ust.extents
        made: TorchUST = torch.Tensor._make_wrapper_subclass(
            cls, [*repeats, *shape], dtype=ust._values.dtype, device=ust._values.device
        )
        made.ust, made.transposed = ust, transposed
        return made

    @classmethod
    def from_torch(cls, original_tensor: Any) -> "TorchUST":
        """A view of a sparse or a dense tensor. To change its format, set `ust` to what `ust.convert` returns."""
        return cls(Tensor.from_package(original_tensor.detach()))

    @property
    def _repeats(self) -> Sequence[int]:
        """The leading extents that broadcasting gave it."""
        return tuple(self.shape[: self.ndim - self.ust.num_dimensions])

    @property
    def data(self) -> Any:
        """A model's `to` assigns it."""
        return self.detach()

    @data.setter
    def data(self, other: Any) -> None:
        if not isinstance(other, TorchUST):
            raise TypeError("the data of a TorchUST must be another")
        torch.Tensor.data.__set__(self, other)
        self.ust, self.transposed = other.ust, other.transposed

    def to_dense(self) -> Any:
        """A new, ordinary tensor."""
        dense = self.ust.convert(
            tensor_format=NamedFormats.DensedRight(self.ust.num_dimensions), copy=True
        ).to_package()
        return (dense.mT if self.transposed else dense).expand(self.shape)

    def __repr__(self) -> str:
        return f"TorchUST({self.ust!r}{', transposed=True' * self.transposed})"

    @classmethod
    def __torch_dispatch__(
        cls, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func.overloadpacket in _FUSED:
            return func(*(each.to_dense() if isinstance(each, cls) else each for each in args), **(kwargs or {}))
        # In inference mode, operations that are made of others arrive whole.
        work = func.decompose if "out" in (kwargs or {}) else _OPERATIONS.get(func.overloadpacket, func.decompose)
        if (result := work(*args, **(kwargs or {}))) is NotImplemented:
            raise NotImplementedError(f"TorchUST does not take part in {func}; use its to_dense()")
        return result


def _times(a: TorchUST, b: Any, transposed: bool) -> Any:
    if isinstance(b, TorchUST):
        raise NotImplementedError(
            "only one factor may be a TorchUST; gnomon.sparse.matmul multiplies two sparse matrices"
        )
    b = b.detach()
    if a.ndim == 1:
        return torch.matmul(a.to_dense(), b)
    b = b.expand(*torch.broadcast_shapes(a._repeats, b.shape[:-2]), *b.shape[-2:]) if a._repeats and b.ndim > 1 else b
    return matmul(a.ust, b, qualifiers=_TRANSPOSED if transposed != a.transposed else None, execution=b.device.type)


def _product(a: Any, b: Any) -> Any:
    if a.dtype != b.dtype or not (a.is_floating_point() or a.is_complex()):
        raise RuntimeError(f"the factors are {a.dtype} and {b.dtype}; expected one floating dtype")
    if isinstance(a, TorchUST):
        return _times(a, b, False).contiguous()
    if b.ndim == 1:
        return torch.matmul(a, b.to_dense())
    if a.ndim == 1:
        return _times(b, a, True)
    rows = a.flatten(end_dim=-2) if b.ndim == 2 else a
    # With the dense factor's rows side by side, each sparse element multiplies a run of memory.
    product = _times(b, rows.mT.contiguous(), True).mT.contiguous()
    return product.view(*a.shape[:-1], b.shape[-1]) if b.ndim == 2 else product


def _added(c: Any, a: Any, b: Any, *, beta: Any = 1, alpha: Any = 1) -> Any:
    product = _product(a, b)
    product = product if alpha == 1 else product.mul_(alpha)
    return product if beta == 0 else product.add_(c, alpha=beta)


def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    turned = _permuted(weight, [1, 0]) if isinstance(weight, TorchUST) else weight.t()
    return _product(x, turned) if bias is None else _added(bias, x, turned)


def _permuted(a: TorchUST, axes: list[int]) -> TorchUST:
    order, usual = [axis % a.ndim for axis in axes], list(range(a.ndim))
    if order not in (usual, usual[:-2] + usual[:-3:-1]):
        raise NotImplementedError("a TorchUST can exchange only its last two axes")
    return TorchUST(a.ust, a.transposed != (order != usual), a._repeats)


def _exchanged(a: TorchUST, first: int = 0, second: int = -1) -> TorchUST:
    axes = list(range(a.ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return _permuted(a, axes)


def _reshaped(a: TorchUST, shape: list[int], **_: Any) -> TorchUST:
    """Only a matrix's repeats may change."""
    rank = a.ust.num_dimensions
    keeps_its_own = len(shape) >= rank and all(
        wanted in (-1, extent) for wanted, extent in zip(shape[-rank:], a.shape[-rank:], strict=True)
    )
    if not keeps_its_own or (len(shape) > rank and (rank != 2 or -1 in shape[:-2])):
        raise NotImplementedError(f"a TorchUST of shape {tuple(a.shape)} cannot take the shape {tuple(shape)}")
    return TorchUST(a.ust, a.transposed, shape[:-rank])


def _copied(a: TorchUST, *, dtype: Any = None, device: Any = None, **_: Any) -> TorchUST:
    where = torch.empty(0, device=device or a.device).device
    moved = a.ust.to("cpu" if where.type == "cpu" else where.index)
    moved = moved.clone() if moved is a.ust else moved
    return TorchUST(moved.with_values(moved.val.to(dtype or a.dtype)), a.transposed, a._repeats)


def _assigned(a: Any, source: Any, *_: Any) -> Any:
    if not isinstance(a, TorchUST):
        return a.copy_(source.to_dense())
    if not isinstance(source, TorchUST) or source.shape != a.shape:
        raise NotImplementedError("a TorchUST can be given only the contents of another of its shape")
    made = _copied(source, dtype=a.dtype, device=a.device)
    a.ust, a.transposed = made.ust, made.transposed
    return a


def _scaled(a: Any, factor: Any) -> Any:
    if not isinstance(a, TorchUST) or getattr(factor, "ndim", 0) > 0:
        raise NotImplementedError("a TorchUST can be multiplied in place only by a number")
    a.ust._values.mul_(factor)
    return a


def _dense_like(make: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, *, dtype=None, device=None, **_: make(a.shape, dtype=dtype or a.dtype, device=device or a.device)


_OPERATIONS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((aten.dot, aten.mv, aten.mm, aten.bmm, aten.matmul), _product),
    **dict.fromkeys((aten.addmv, aten.addmm, aten.baddbmm), _added),
    **dict.fromkeys((aten.detach, aten.alias), lambda a: TorchUST(a.ust, a.transposed, a._repeats)),
    **dict.fromkeys((aten.t, aten.transpose), _exchanged),
    **dict.fromkeys((aten.view, aten._unsafe_view, aten.expand), _reshaped),
    **dict.fromkeys((aten.clone, aten._to_copy), _copied),
    aten._conj: lambda a: TorchUST(a.ust.with_values(a.ust.val.conj_physical()), a.transposed, a._repeats),
    aten.copy_: _assigned,
    aten.linear: _linear,
    aten.permute: _permuted,
    aten.mul_: _scaled,
    aten.zeros_like: _dense_like(torch.zeros),
    aten.ones_like: _dense_like(torch.ones),
    aten.empty_like: _dense_like(torch.empty),
}
# PyTorch's fused layers get their weights as dense tensors.
_FUSED = (aten._native_multi_head_attention, aten._transformer_encoder_layer_fwd)


def _linear_layers(model: Any) -> list[Any]:
    return [
        module
        for module in model.modules()
        if isinstance(module, torch.nn.Linear) and not isinstance(module.weight, TorchUST)
    ]


def prune_model(model: Any, *, local: bool = True, amount: float = 0.5) -> None:
    """Masks that share of the linear layers' weights, the smallest in each layer, or without `local` in them all."""
    weights = [(layer, "weight") for layer in _linear_layers(model)]
    for group in [[weight] for weight in weights] if local else [weights] * bool(weights):
        prune.global_unstructured(group, pruning_method=prune.L1Unstructured, amount=amount)


def reformat_model(model: Any, *, func: Callable[[Any], TorchUST | None] | None = None) -> None:
    """Replaces each linear layer's weight, for inference, by `func(weight)` unless that is None. By default, by COO."""
    for layer in _linear_layers(model):
        if hasattr(layer, "weight_mask"):
            prune.remove(layer, "weight")
        weight = layer.weight.detach()
        made = func(weight) if func else TorchUST(Tensor.from_package(weight).convert(tensor_format=NamedFormats.COO))
        if made is not None:
            layer.weight = torch.nn.Parameter(made, requires_grad=False)

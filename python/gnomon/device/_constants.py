"""Descriptors in numba-cuda kernels: constants that take no room, and whose traits are constants too."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.cuda import types
from numba.cuda.core.errors import TypingError
from numba.cuda.cudadecl import registry as typing_registry
from numba.cuda.cudaimpl import registry as lowering_registry
from numba.cuda.datamodel import models
from numba.cuda.extending import register_model, typeof_impl
from numba.cuda.typing.templates import AttributeTemplate
from numba.cuda.typing.typeof import Purpose, typeof

from ._vectors import numba_type

_serial_numbers = itertools.count()


class DescriptorType(types.Dummy):  # type: ignore[misc]
    """The type of one descriptor, and of those that equal it."""

    def __init__(self, descriptor: Any) -> None:
        self.descriptor = descriptor
        super().__init__(f"{type(descriptor).__name__}#{next(_serial_numbers)}")

    @property
    def key(self) -> Any:
        return self.descriptor


def type_of_constant(value: Any) -> Any:
    """Integers and strings are literals, within tuples too, so that they can give an array's shape."""
    if isinstance(value, tuple):
        kinds = [type_of_constant(item) for item in value]
        return types.NamedTuple(kinds, type(value)) if hasattr(value, "_fields") else types.Tuple(kinds)
    if isinstance(value, type) and issubclass(value, np.number):
        return types.NumberClass(numba_type(value))
    return types.literal(value) if type(value) in (int, bool, str) else typeof(value, Purpose.constant)


def emit_constant(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        items = [emit_constant(context, builder, *item) for item in zip(kind, value, strict=True)]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.Dummy | types.NumberClass):
        return context.get_dummy_value()
    return context.get_constant_generic(builder, kind, value)


def value_of_type(name: str, kind: Any) -> Any:
    if isinstance(kind, DescriptorType):
        return kind.descriptor
    if isinstance(kind, types.BaseTuple):
        return tuple(value_of_type(name, item) for item in kind)
    if isinstance(kind, types.Literal):
        return kind.literal_value
    raise TypingError(f"{name} is {kind}; expected a value that is known when the kernel compiles")


def descriptor_type(descriptor_class: type, traits: Iterable[str]) -> type:
    """Lets kernels capture objects of a class, which must not change, and read these attributes."""
    names = frozenset(traits)
    kind = type(f"{descriptor_class.__name__}Type", (DescriptorType,), {})
    register_model(kind)(models.OpaqueModel)
    typeof_impl.register(descriptor_class)(lambda descriptor, context: kind(descriptor))

    def type_trait(self: Any, owner: DescriptorType, name: str) -> Any:
        is_trait = name in names and hasattr(owner.descriptor, name)
        return type_of_constant(getattr(owner.descriptor, name)) if is_trait else None

    def lower_trait(context: Any, builder: Any, owner: DescriptorType, _: Any, name: str) -> Any:
        value = getattr(owner.descriptor, name)
        return emit_constant(context, builder, type_of_constant(value), value)

    typing_registry.register_attr(type("Traits", (AttributeTemplate,), {"key": kind, "generic_resolve": type_trait}))
    lowering_registry.lower_getattr_generic(kind)(lower_trait)
    return kind

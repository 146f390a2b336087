"""The epilogs: what each reads, does and returns."""

import functools
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from ..._arguments import Array


class MatmulEpilog(IntEnum):
    """What follows the product. The numbers are cuBLASLt's."""

    DEFAULT = 1
    RELU = 2
    BIAS = 4
    RELU_BIAS = 6
    GELU = 32
    GELU_BIAS = 36
    RELU_AUX = 130
    RELU_AUX_BIAS = 134
    DRELU = 136
    DRELU_BGRAD = 152
    GELU_AUX = 160
    GELU_AUX_BIAS = 164
    DGELU = 192
    DGELU_BGRAD = 208
    BGRADA = 256
    BGRADB = 512


class Epilog(NamedTuple):
    # Positions in the C++ enumerations.
    activation: int
    bias_gradient: int
    has_bias: bool
    keeps_auxiliary: bool
    auxiliary_input: str | None
    outputs: tuple[str, ...]

    def inputs_from(self, given: Mapping[str, Array] | None) -> dict[str, Array]:
        needed = {"bias"} if self.has_bias else {self.auxiliary_input} - {None}
        if needed != set(given or ()):
            raise ValueError(f"matmul: epilog_inputs has {sorted(given or ())}; the epilog takes {list(needed)}")
        return dict(given or {})


@functools.cache
def meaning_of(epilog: MatmulEpilog | None) -> Epilog:
    """Read from the epilog's name."""
    name = MatmulEpilog(epilog).name if epilog is not None else "DEFAULT"
    words = name.split("_")
    activations = ("RELU", "GELU", "DRELU", "DGELU")
    auxiliary = words[0].removeprefix("D").lower() + "_aux"
    gradient = {"BGRAD": 1, "BGRADA": 3, "BGRADB": 4}.get(words[-1], 0)
    return Epilog(
        activation=activations.index(words[0]) + 1 if words[0] in activations else 0,
        bias_gradient=gradient,
        has_bias="BIAS" in words,
        keeps_auxiliary="AUX" in words,
        auxiliary_input=auxiliary if words[0] in activations[2:] else None,
        outputs=(auxiliary,) if "AUX" in words else (name.lower(),) if gradient else (),
    )

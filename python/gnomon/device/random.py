"""cuRAND's generators and distributions, to call in numba-cuda kernels. See docs/device-random.md."""

from typing import Any

from .. import _core
from . import _why_no_numba, random_helpers
from .common_cuda import ComputeCapability, current_device_lto, parse_sm

if _why_no_numba is not None:
    raise _core.LibraryError(f"{__name__} needs numba-cuda: pip install 'gnomon[device]'") from _why_no_numba

from ._random_calls import init, sampler, skipper
from ._random_states import (
    ALL,
    PSEUDORANDOM,
    RANDOM,
    StatesMRG32k3a,
    StatesPhilox4_32_10,
    StatesScrambledSobol32,
    StatesScrambledSobol64,
    StatesSobol32,
    StatesSobol64,
    StatesTest,
    StatesXORWOW,
)

__all__ = [
    "Compile",
    "StatesMRG32k3a",
    "StatesPhilox4_32_10",
    "StatesScrambledSobol32",
    "StatesScrambledSobol64",
    "StatesSobol32",
    "StatesSobol64",
    "StatesTest",
    "StatesXORWOW",
    "init",
    "log_normal",
    "log_normal2",
    "log_normal2_double",
    "log_normal4",
    "log_normal_double",
    "normal",
    "normal2",
    "normal2_double",
    "normal4",
    "normal_double",
    "poisson",
    "poisson4",
    "rand",
    "rand4",
    "random_helpers",
    "skipahead",
    "skipahead_sequence",
    "skipahead_subsequence",
    "uniform",
    "uniform2_double",
    "uniform4",
    "uniform_double",
]

_PHILOX = (StatesPhilox4_32_10,)

rand = sampler("rand", ALL, "bits", "uint")
rand4 = sampler("rand4", _PHILOX, "bits", "uint", 4)
uniform = sampler("uniform", ALL, "uniform", "float")
uniform_double = sampler("uniform_double", ALL, "uniform", "double")
uniform2_double = sampler("uniform2_double", _PHILOX, "uniform", "double", 2)
uniform4 = sampler("uniform4", _PHILOX, "uniform", "float", 4)
normal = sampler("normal", RANDOM, "normal", "float")
normal_double = sampler("normal_double", RANDOM, "normal", "double")
normal2 = sampler("normal2", PSEUDORANDOM, "normal", "float", 2)
normal2_double = sampler("normal2_double", PSEUDORANDOM, "normal", "double", 2)
normal4 = sampler("normal4", _PHILOX, "normal", "float", 4)
log_normal = sampler("log_normal", RANDOM, "log_normal", "float")
log_normal_double = sampler("log_normal_double", RANDOM, "log_normal", "double")
log_normal2 = sampler("log_normal2", PSEUDORANDOM, "log_normal", "float", 2)
log_normal2_double = sampler("log_normal2_double", PSEUDORANDOM, "log_normal", "double", 2)
log_normal4 = sampler("log_normal4", _PHILOX, "log_normal", "float", 4)
poisson = sampler("poisson", RANDOM, "poisson", "uint")
poisson4 = sampler("poisson4", _PHILOX, "poisson", "uint", 4)

skipahead = skipper("skipahead", ALL, "state->skip(n)", "calls of `rand`")
skipahead_sequence = skipper(
    "skipahead_sequence", PSEUDORANDOM, "skipahead_sequence(n, &state->state)", "subsequences, or MRG32k3a's sequences"
)
skipahead_subsequence = skipper(
    "skipahead_subsequence", (StatesMRG32k3a,), "state->skip_subsequences(n)", "subsequences"
)


class Compile:
    """For programs that give `cuda.jit` a `link` and `extensions`. Both are empty: a kernel links what it calls."""

    def __init__(self, cc: ComputeCapability | None = None) -> None:
        if cc is not None and not isinstance(cc, ComputeCapability):
            raise ValueError(f"Compile: cc is {cc!r}; expected a ComputeCapability or None")
        self.cc = current_device_lto().cc if cc is None else parse_sm("Compile", cc)

    @property
    def files(self) -> list[str]:
        """For the `link` of `cuda.jit`: empty, as a kernel links what it calls."""
        return []

    @property
    def extension(self) -> list[Any]:
        """For the `extensions` of `cuda.jit`: empty, as none is needed."""
        return []

"""What a caller may say about a contraction."""

import functools
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .. import _core
from .._arguments import dtype_name, position_in
from .._execution import check_blocking
from .._memory_limit import bytes_and_share
from ._enums import ComputeDesc, ContractionAlgo, ContractionAutotuneMode, ContractionCacheMode, ContractionJitMode
from ._expression import Subscripts, native
from ._paths import PathOptions, Steps, native_path

# gnomon::tensor::ResultLayout for each name.
_LAYOUTS = {"auto": 0, "C": 0, "F": 1, "optimized": 2}
# gnomon::tensor::Arithmetic for each of ComputeDesc's values. The last four all emulate.
_COMPUTES = {None: 0} | {ComputeDesc.COMPUTE_32F() + i: min(i + 1, 6) for i in range(9)}


@dataclass
class ContractionOptions:
    """Options of a contraction.

    Attributes:
        compute_type: From `ComputeDesc`. By default the precision of the operands and the result, and float32 at least.
        handle: Has no effect.
        memory_limit: Of the workspace: bytes, a size such as "2 GiB", or on a GPU a share such as "80%". The path, its
            slices and the providers are chosen to keep within it.
        result_layout: "C", which "auto" is too; "F"; or "optimized", which follows the operands.
        result_dtype: By default NumPy's promotion of the operands and the addend.
        measure: Times several providers for each pair while planning, in place of trusting the cost model.
        provider: Forces "gemm", "permuted_gemm" or "loops"; on a GPU "direct" or "split"; on the CPU "blocked".
        logger, blocking, allocator: As in `gnomon.fft.FFTOptions`.
    """

    compute_type: int | None = None
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    handle: int | None = None
    allocator: Any = None
    memory_limit: int | float | str | None = "80%"
    result_layout: Literal["auto", "C", "F", "optimized"] = "auto"
    result_dtype: Any = None
    measure: bool = False
    provider: str | None = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)
        bytes_and_share(self.memory_limit)
        position_in(tuple(_LAYOUTS), "result_layout", self.result_layout)
        if self.compute_type not in _COMPUTES:
            raise ValueError(f"compute_type is {self.compute_type!r}; expected one such as ComputeDesc.COMPUTE_32F()")


Options = ContractionOptions | Mapping[str, Any] | None


class ContractionPlanPreference:
    """What the next `plan` of a contraction goes by. Only `algo` and `autotune_mode` have an effect."""

    algo: int
    autotune_mode: int
    cache_mode: int
    jit: int
    incremental_count: int
    kernel_rank: int
    gpu_arch: int
    _FIELDS: ClassVar[dict[str, tuple[Callable[[Any], int], int]]] = {
        "algo": (int, ContractionAlgo.DEFAULT),
        "autotune_mode": (ContractionAutotuneMode, 0),
        "cache_mode": (ContractionCacheMode, 1),
        "jit": (ContractionJitMode, 0),
        "incremental_count": (int, 4),
        "kernel_rank": (int, 0),
        "gpu_arch": (int, 0),
    }

    def __init__(self) -> None:
        vars(self)["_values"] = {name: default for name, (_, default) in self._FIELDS.items()}

    def _live_values(self, name: str) -> dict[str, int]:
        if name not in self._FIELDS:
            raise AttributeError(f"ContractionPlanPreference has no attribute {name!r}")
        if "_values" not in vars(self):
            raise RuntimeError("ContractionPlanPreference: its contraction was freed")
        return vars(self)["_values"]  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> int:
        return self._live_values(name)[name]

    def __setattr__(self, name: str, value: int) -> None:
        values = self._live_values(name)
        values[name] = self._FIELDS[name][0](value)

    def _close(self) -> None:
        vars(self).pop("_values", None)


@functools.lru_cache(maxsize=256)
def _request(
    subscripts: Subscripts, conjugates: tuple[bool, ...], path: PathOptions | Steps | None, *settings: Any
) -> _core.ContractionRequest:
    compute, dtype, layout, limit, share, measure, provider = settings
    return _core.ContractionRequest(
        native(subscripts), conjugates, compute, dtype, layout, native_path(path), limit, share, measure, provider
    )


def request_for(
    subscripts: Subscripts,
    options: ContractionOptions,
    path: PathOptions | Steps | None = None,
    conjugates: tuple[bool, ...] = (),
) -> _core.ContractionRequest:
    return _request(
        subscripts,
        conjugates,
        path,
        _COMPUTES[options.compute_type],
        dtype_name(options.result_dtype),
        _LAYOUTS[options.result_layout],
        *bytes_and_share(options.memory_limit),
        bool(options.measure),
        str(options.provider or ""),
    )


@functools.lru_cache(maxsize=256)
def bare_request(expr: str) -> _core.ContractionRequest:
    return request_for(expr, ContractionOptions())

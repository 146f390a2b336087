"""The stateful form of a transform."""

import importlib.util
from typing import Any, Literal

import numpy as np

from .. import _core
from .._arguments import Array, Integers, as_dataclass, integers, optional_integers, position_in
from .._execution import Execution, placement
from .._packages import Package, package_named
from .._stateful import Stateful
from ._hooks import Hook, hook_code
from ._key import FFTKey, make_key
from ._options import (
    Direction,
    FFTOptions,
    InvalidFFTState,
    Norm,
    Options,
    Request,
    direction_of,
    kind_for,
    request_for,
)

Layout = tuple[tuple[int, ...], tuple[int, ...]]


def _key_for(
    package: Package,
    spec: _core.Spec,
    axes: Integers | None,
    s: Integers | None,
    norm: Norm,
    options: Options,
    execution: Execution,
    prolog: Hook,
    epilog: Hook,
) -> FFTKey:
    chosen = as_dataclass(FFTOptions, "options", options)
    request = request_for(kind_for(chosen, spec), None, axes, s, norm, chosen, prolog, epilog)
    return make_key(package, spec, request, placement(execution, chosen), chosen.allocator)


class FFT(Stateful):
    """A transform that is planned once and executed many times. The arguments are those of `fft`.

    A real operand gets R2C and a complex one C2C, unless `options.fft_type` says otherwise.
    """

    _operation = "FFT"
    _freed_error = InvalidFFTState

    def __init__(
        self,
        operand: Array,
        /,
        *,
        axes: Integers | None = None,
        s: Integers | None = None,
        norm: Norm = None,
        options: Options = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = as_dataclass(FFTOptions, "options", options)
        super().__init__({"the operand": operand}, self.options, execution, stream)
        self._kind = kind_for(self.options, self._spec)
        request = request_for(self._kind, None, axes, s, norm, self.options)
        _, self.axes, _ = self._state(self._spec, request)
        self._request = request._replace(axes=self.axes)
        self._is_planned = False
        self._plans: dict[int, tuple[_core.TransformOptions, _core.Plan]] = {}

    @property
    def _spec(self) -> _core.Spec:
        return self._specs["the operand"]

    def _state(self, spec: _core.Spec, request: Request) -> tuple[_core.Spec, tuple[int, ...], tuple[int, ...]]:
        return _core.state_transform(self._package, self._placement.staged(spec), request.native())

    def _key(self, spec: _core.Spec, request: Request) -> FFTKey:
        return make_key(self._package, spec, request, self._placement, self.options.allocator)

    def _drop_plans(self) -> None:
        self._plans = {}

    def _plan_for(self, direction: int) -> tuple[_core.TransformOptions, _core.Plan]:
        if direction not in self._plans:
            native = self._request._replace(direction=direction).native()
            plan = self._planned(lambda: _core.plan_transform(self._package, self._spec, native, self._placement))
            self._plans[direction] = native, plan
        return self._plans[direction]

    def plan(
        self, *, prolog: Hook = None, epilog: Hook = None, stream: Any = None, direction: Direction = None
    ) -> None:
        """Chooses the provider and compiles what it needs. The other direction is planned when first executed."""
        self._require_live()
        before = self._request, self._plans
        hooks = hook_code("prolog", prolog), hook_code("epilog", epilog)
        if any(hooks):
            self._request, self._plans = self._request._replace(prolog=hooks[0], epilog=hooks[1]), {}
        try:
            self._plan_for(direction_of(self._kind, direction))
        except BaseException:
            self._request, self._plans = before
            raise
        self._is_planned = True

    def execute(
        self, direction: Direction = None, stream: Any = None, release_workspace: bool = False, *, out: Array = None
    ) -> Array:
        """Transforms the operand. Workspace always goes back to its pool, whatever `release_workspace` says."""
        (operand,) = self._operands()
        if not self._is_planned:
            raise RuntimeError("FFT: call plan before execute")
        native, plan = self._plan_for(direction_of(self._kind, direction))
        return self._timed("transform", lambda: _core.transform(operand, native, plan, self._placement, stream, out))

    def describe(self) -> str:
        """The problem, the provider and why it was chosen, the steps and the workspace."""
        self._require_live()
        return self._plan_for(next(iter(self._plans), self._request.direction))[1].describe()

    def reset_operand(self, operand: Array, *, axes: Integers | None = None, stream: Any = None) -> None:
        """Replaces the operand by one with the same key, along `axes` or the current ones."""
        if operand is None:
            raise ValueError("FFT: a reset needs an operand")
        self._reset_operand(operand, axes, stream, checked=True)

    def reset_operand_unchecked(self, operand: Array, *, axes: Integers | None = None, stream: Any = None) -> None:
        """As `reset_operand`, without comparing the keys."""
        self._reset_operand(operand, axes, stream, checked=False)

    def _reset_operand(self, operand: Array, axes: Integers | None, stream: Any, *, checked: bool) -> None:
        self._require_live()
        spec = self._inspect("the operand", operand)
        if axes is None and _core.interchangeable(spec, self._spec):
            self._hold({"the operand": operand}, stream)
            return
        request = self._request._replace(axes=optional_integers("axes", axes) or self.axes)
        _, new_axes, _ = self._state(spec, request)
        if checked and self._key(spec, request) != self._key(self._spec, self._request):
            raise ValueError(
                f"FFT: the new operand is {spec} along axes {new_axes}, "
                f"which is another transform than {self._spec} along axes {self.axes}"
            )
        self._hold({"the operand": operand}, stream)
        self._specs["the operand"], self.axes = spec, new_axes
        self._request, self._plans = request._replace(axes=new_axes), {}

    def release_operand(self) -> None:
        """Drops the reference to the operand, and keeps the plan."""
        self._release()

    def get_input_layout(self) -> Layout:
        """The shape and the strides, in elements, that a prolog's offsets refer to."""
        self._require_live()
        spec = self._placement.staged(self._spec)
        return spec.shape, spec.strides

    def get_output_layout(self) -> Layout:
        """The shape and the strides, in elements, of the result."""
        self._require_live()
        spec = self._plan_for(next(iter(self._plans), self._request.direction))[1].output
        return spec.shape, spec.strides

    def get_key(self, *, prolog: Hook = None, epilog: Hook = None) -> FFTKey:
        """The key of this object's problem with these hooks."""
        self._require_live()
        return self._key(
            self._spec, self._request._replace(prolog=hook_code("prolog", prolog), epilog=hook_code("epilog", epilog))
        )

    @staticmethod
    def create_key(
        operand: Array,
        *,
        axes: Integers | None = None,
        s: Integers | None = None,
        norm: Norm = None,
        options: Options = None,
        execution: Execution = None,
        prolog: Hook = None,
        epilog: Hook = None,
    ) -> FFTKey:
        """A key that is equal for problems that one object can serve, through `reset_operand`."""
        return _key_for(
            *_core.inspect("FFT", "the operand", operand), axes, s, norm, options, execution, prolog, epilog
        )

    @staticmethod
    def create_key_from_metadata(
        shape: Integers,
        dtype: Any,
        memory_space: Literal["cpu", "cuda"] | int,
        *,
        package: str | None = None,
        strides: Integers | None = None,
        strides_in_bytes: bool = False,
        axes: Integers | None = None,
        s: Integers | None = None,
        norm: Norm = None,
        options: Options = None,
        execution: Execution = None,
        prolog: Hook = None,
        epilog: Hook = None,
    ) -> FFTKey:
        """As `create_key`, for an operand that is only described. `memory_space` may be a GPU's number.

        `package` is by default "numpy" on the host, and on a GPU "cupy" if that is installed and otherwise "torch".
        """
        is_number = isinstance(memory_space, int) and memory_space >= 0
        device = int(memory_space) if is_number else position_in(("cpu", "cuda"), "memory_space", memory_space) - 1
        if package is None:
            package = "numpy" if device < 0 else "cupy" if importlib.util.find_spec("cupy") else "torch"
        if (package, device >= 0) in (("numpy", True), ("cupy", False)):
            raise ValueError(f"arrays of {package} cannot be in memory_space {memory_space!r}")
        is_named = isinstance(dtype, str) or type(dtype).__module__ == "torch"
        name = str(dtype).removeprefix("torch.") if is_named else np.dtype(dtype).name
        spec = _core.Spec(name, integers("shape", shape), None, device)
        if strides is not None:
            unit = spec.itemsize if strides_in_bytes else 1
            steps = integers("strides", strides)
            if any(step % unit for step in steps):
                raise ValueError(f"strides {steps} are not whole elements of {name}")
            spec = _core.Spec(name, spec.shape, tuple(step // unit for step in steps), device)
        return _key_for(package_named(package), spec, axes, s, norm, options, execution, prolog, epilog)

"""Makes the functions of `random`. Each stands for a line of C++ on a generator of <gnomon/device/random.cuh>."""

import dataclasses
import inspect
from collections.abc import Callable, Collection
from typing import Any

from numba.cuda import types
from numba.cuda.core.errors import TypingError

from . import _vectors
from ._bridge import Argument, Plan, call, kernel_function
from ._code import DeviceFunction
from ._random_states import ALL, QUASIRANDOM, SCRAMBLED, States, states_of

Function = Callable[..., Any]
Generators = Collection[type[States]]

_WORDS = {32: "unsigned", 64: "unsigned long long"}
_VECTORS = {
    "float2": _vectors.float32x2_type,
    "float4": _vectors.float32x4_type,
    "double2": _vectors.float64x2_type,
    "uint4": _vectors.uint32x4_type,
}


def _plan(name: str, states: type[States], state: Argument, code: str, returns: str, **given: tuple[str, Any]) -> Plan:
    """`code` is an expression in `state` and in the names of `given`, which holds their C++ types and arguments."""
    parameters = [(f"{states.cpp_type}*", "state"), *((c_type, key) for key, (c_type, _) in given.items())]
    vector = _VECTORS.get(returns)
    if vector is not None:
        parameters.append((f"{returns}*", "result"))
    function = DeviceFunction(
        name,
        ("gnomon/device/random.cuh",),
        tuple(parameters),
        f"return static_cast<{returns}>({code});" if vector is None else f"*result = {code};",
        returns if vector is None else "void",
        f'static_assert(sizeof({states.cpp_type}) == {states.dtype.itemsize}, "this cuRAND has other states");',
    )
    address = dataclasses.replace(state, type=types.CPointer(state.type))
    return call(function, address, *(argument for _, argument in given.values()), result=vector)


def _publish(name: str, doc: str, planner: Callable[..., Plan], *names: str) -> Function:
    def function(*arguments: Any, **keywords: Any) -> Any:
        raise RuntimeError(f"{name} was called on the host; expected a call in a numba-cuda kernel")

    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, f"{__package__}.random"
    if names:
        listed = inspect.Signature([inspect.Parameter(each, inspect.Parameter.POSITIONAL_OR_KEYWORD) for each in names])
        function.__signature__ = planner.__signature__ = listed  # type: ignore[attr-defined]
    kernel_function(function)(planner)
    return function


def sampler(name: str, allowed: Generators, law: str, scalar: str, count: int = 1) -> Function:
    """The function that draws `count` values of the C++ type `scalar` from the generator's method `law`."""
    names = {"log_normal": ("mean", "stddev"), "poisson": ("Lambda",)}.get(law, ())
    is_real = scalar != "uint"
    code = f"state->{law}<{f'{scalar}, ' * is_real}{count}>({', '.join(names)})"

    def planner(state: Argument, **given: Argument) -> Plan:
        states = states_of(name, state, allowed)
        one = scalar if is_real else _WORDS[states.word_bits if law == "bits" else 32]
        typed = {key: (scalar if is_real else "double", given[key]) for key in names}
        return _plan(name, states, state, code, one if count == 1 else f"{scalar}{count}", **typed)

    doc = f"In a kernel, draws {count} {scalar} of the law `{law}`. See docs/device-random.md."
    return _publish(name, doc, planner, "state", *names)


def skipper(name: str, allowed: Generators, code: str, steps: str) -> Function:
    def planner(n: Argument, state: Argument) -> Plan:
        return _plan(name, states_of(name, state, allowed), state, code, "void", n=(_WORDS[64], n))

    return _publish(name, f"In a kernel, moves `state` on by `n` {steps}.", planner, "n", "state")


def _check_directions(given: Any, bits: int) -> None:
    is_dense = isinstance(given, types.CPointer) or (isinstance(given, types.Array) and given.layout == "C")
    if not (is_dense and isinstance(given.dtype, types.Integer) and given.dtype.bitwidth == bits):
        raise TypingError(f"init: direction_vectors is {given}; expected a pointer to, or a C array of, uint{bits}")


def _plan_init(first: Argument, second: Argument, third: Argument, fourth: Argument | None = None) -> Plan:
    *arguments, state = (first, second, third) if fourth is None else (first, second, third, fourth)
    states = states_of("init", state, ALL)
    c_types = dict.fromkeys(("seed", "subsequence", "offset"), _WORDS[64])
    if states in QUASIRANDOM:
        word = _WORDS[states.word_bits]
        _check_directions(first.type, states.word_bits)
        constant = {"scramble_c": word} if states in SCRAMBLED else {}
        c_types = {"direction_vectors": f"const {word}*", **constant, "offset": word}
    listed = ", ".join(c_types)
    if len(arguments) != len(c_types):
        raise TypingError(f"init: {len(arguments) + 1} arguments came; {states.__name__} takes ({listed}, state)")
    typed = {key: (c_types[key], argument) for key, argument in zip(c_types, arguments, strict=True)}
    return _plan("init", states, state, f"*state = {states.cpp_type}({listed})", "void", **typed)


init = _publish(
    "init",
    """In a kernel, sets a state.

    A pseudorandom generator takes `(seed, subsequence, offset, state)`, Sobol's `(direction_vectors, offset, state)`,
    and a scrambled one `(direction_vectors, scramble_c, offset, state)`.
    """,
    _plan_init,
)

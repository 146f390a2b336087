"""Arrays of the generators' states. To Numba each state is a record, which a kernel passes by its address."""

import operator
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numba.cuda import cgutils, types
from numba.cuda.core.errors import TypingError
from numba.cuda.cudadrv.devicearray import DeviceNDArray
from numba.cuda.np.numpy_support import from_dtype

from ._bridge import Argument, Plan, kernel_function

_ALIGNMENT = 16
_BY_RECORD: dict[Any, type["States"]] = {}


class States(DeviceNDArray):  # type: ignore[misc]
    """`n` states on the GPU, for `init` to set. In a kernel, the same call makes them for the calling thread alone."""

    dtype: np.dtype[Any]
    cpp_type: ClassVar[str]
    word_bits: ClassVar[int]

    def __init_subclass__(cls, cpp_type: str, size: int, word_bits: int = 32) -> None:
        # The field's name is what tells apart generators of one size.
        cls.dtype = np.dtype([(cls.__name__.removeprefix("States"), np.uint32, (size // 4,))])
        cls.cpp_type, cls.word_bits = cpp_type, word_bits
        _BY_RECORD[from_dtype(cls.dtype)] = cls
        kernel_function(cls)(lambda n: _plan_local(cls, n))

    def __init__(self, n: Any = None, **view: Any) -> None:
        if view:  # Numba makes a slice so.
            super().__init__(**view)
        else:
            super().__init__((_count(type(self), n, 0),), (self.dtype.itemsize,), self.dtype)

    @property
    def data(self) -> int:
        """The address of the first."""
        return int(self.__cuda_array_interface__["data"][0])


def _count(states: type[States], n: Any, least: int) -> int:
    try:
        count = operator.index(n)
    except TypeError:
        raise TypeError(f"{states.__name__}: n is {n!r}; expected an integer") from None
    if count < least:
        raise ValueError(f"{states.__name__}: n is {count}; expected {least} or more")
    return count


def _plan_local(states: type[States], n: Argument) -> Plan:
    count = _count(states, n.value, 1)
    kind = types.Array(from_dtype(states.dtype), 1, "C")

    def emit(context: Any, builder: Any, values: Any) -> Any:
        memory = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size=count)
        memory.align = _ALIGNMENT
        length, size = (context.get_constant(types.intp, value) for value in (count, states.dtype.itemsize))
        array = context.make_array(kind)(context, builder)
        context.populate_array(array, data=memory, shape=[length], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return Plan(kind, emit)


def states_of(operation: str, state: Argument, allowed: Collection[type[States]]) -> type[States]:
    """The class of the array that `state` is an element of."""
    states = _BY_RECORD.get(state.type)
    if states is None or states not in allowed:
        came = state.type if states is None else f"one of {states.__name__}"
        wanted = " or ".join(each.__name__ for each in allowed)
        raise TypingError(f"{operation}: state is {came}; expected one element of {wanted}")
    return states


class StatesXORWOW(States, cpp_type="gd::Xorwow", size=48):
    """Of Marsaglia's XORWOW."""


class StatesMRG32k3a(States, cpp_type="gd::Mrg32k3a", size=48):
    """Of L'Ecuyer's MRG32k3a."""


class StatesPhilox4_32_10(States, cpp_type="gd::Philox", size=64):
    """Of Philox4x32-10, whose bits are those of `gnomon.random`."""


class StatesSobol32(States, cpp_type="gd::Sobol32", size=140):
    """Each is one dimension of Sobol's sequence, in 32 bits."""


class StatesSobol64(States, cpp_type="gd::Sobol64", size=536, word_bits=64):
    """Each is one dimension of Sobol's sequence, in 64 bits."""


class StatesScrambledSobol32(States, cpp_type="gd::ScrambledSobol32", size=140):
    """Each is one dimension of a scrambled Sobol sequence, in 32 bits."""


class StatesScrambledSobol64(States, cpp_type="gd::ScrambledSobol64", size=536, word_bits=64):
    """Each is one dimension of a scrambled Sobol sequence, in 64 bits."""


class StatesTest(States, cpp_type="gd::PseudoRandom<curandStateTest_t>", size=4):
    """Of cuRAND's counter, which is not random."""


PSEUDORANDOM = (StatesXORWOW, StatesMRG32k3a, StatesPhilox4_32_10)
SCRAMBLED = (StatesScrambledSobol32, StatesScrambledSobol64)
QUASIRANDOM = (StatesSobol32, StatesSobol64, *SCRAMBLED)
RANDOM = (*PSEUDORANDOM, *QUASIRANDOM)
ALL = (*RANDOM, StatesTest)

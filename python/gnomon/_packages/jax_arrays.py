import jax

from .._arguments import Array
from .base import Package, Prepared


class Jax(Package):
    mutable = False

    def prepare(self, array: Array) -> Prepared:
        if isinstance(array, jax.core.Tracer):
            raise TypeError(
                "an operand is being traced by JAX; Gnomon takes concrete arrays, outside jit, grad and vmap"
            )
        return array, None, False

    def adopt(self, like: Array, result: object) -> Array:
        return jax.numpy.from_dlpack(result)


PACKAGE = Jax("jax")

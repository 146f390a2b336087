"""cuBLAS: dense linear algebra."""

from ._library import StatusError
from ._module import bind


class cuBLASError(StatusError):
    """A failed status of cuBLAS."""


bind(globals(), cuBLASError)

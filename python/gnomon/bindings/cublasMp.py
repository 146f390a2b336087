"""cuBLASMp: dense linear algebra across processes."""

from ._library import StatusError
from ._module import bind


class cuBLASMpError(StatusError):
    """A failed status of cuBLASMp."""


bind(globals(), cuBLASMpError)

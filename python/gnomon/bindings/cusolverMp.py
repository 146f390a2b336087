"""cuSOLVERMp: dense solvers across processes."""

from ._library import StatusError
from ._module import bind


class cuSOLVERMpError(StatusError):
    """A failed status of cuSOLVERMp."""


bind(globals(), cuSOLVERMpError)

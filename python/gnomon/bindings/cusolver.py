"""What cuSOLVER's dense and sparse solvers share."""

from ._library import StatusError
from ._module import bind


class cuSOLVERError(StatusError):
    """A failed status of cuSOLVER."""


bind(globals(), cuSOLVERError)

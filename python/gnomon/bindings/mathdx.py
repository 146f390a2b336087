"""libmathdx: the generator of NVIDIA's in-kernel libraries."""

from ._library import StatusError
from ._module import bind


class LibMathDxError(StatusError):
    """A failed status of libmathdx."""


bind(globals(), LibMathDxError)

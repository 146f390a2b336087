"""cuSOLVER's sparse solvers. Their enums and their exception are in gnomon.bindings.cusolver."""

from ._module import bind
from .cusolver import cuSOLVERError

bind(globals(), cuSOLVERError)

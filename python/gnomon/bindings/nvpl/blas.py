"""CBLAS, from NVPL, or else from the library that Gnomon's products use."""

from .._module import bind

bind(globals())

"""The names of `gnomon.device`, where programs for nvmath-python import some of them from."""

from . import *  # noqa: F403

"""The `gnomon` program, for those who installed the Python package alone."""

import os
import signal
import sys
from typing import NoReturn

from . import _core


def _main() -> NoReturn:
    # Python's own handlers would wait for the command to end.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    sys.exit(_core.run_program([os.fsencode(word) for word in sys.argv[1:]]))


if __name__ == "__main__":
    _main()

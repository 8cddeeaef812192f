"""The jitprim command, which is also `python -m jitprim`."""

import os
import signal
import sys

from . import _core


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the command's end
    return _core.command(b"jitprim", *map(os.fsencode, sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())

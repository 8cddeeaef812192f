"""The jitprim command, which is also `python -m jitprim`."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would wait for the command's end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(b"jitprim", *map(os.fsencode, sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())

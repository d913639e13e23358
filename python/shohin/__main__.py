"""The `shohin` command."""

import os
import signal
import sys

from .commands import PROGRAM


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(PROGRAM, ["shohin", *sys.argv[1:]])


if __name__ == "__main__":
    main()

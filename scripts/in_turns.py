"""Run a module as `python -m` does, but wait for a line of input after each line on an epoch.

A shared machine's speed drifts within a minute, so programs to be compared alternate by epoch.
"""

import runpy
import sys
from typing import Any, TextIO


class Waiting:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        written = self.stream.write(text)
        if text.startswith("epoch "):
            self.stream.flush()
            sys.stdin.readline()
        return written


if __name__ == "__main__":
    del sys.argv[0]
    sys.stdout = Waiting(sys.stdout)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

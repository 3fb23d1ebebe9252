"""The standard streams of scripts whose output the program shows."""

import io
import sys

import _circlescope


class Stream(io.TextIOBase):
    """Unbuffered, since the program batches what it gets."""

    encoding = "utf-8"

    def __init__(self, is_error: bool) -> None:
        self._is_error = is_error

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        _circlescope.write(text, self._is_error)
        return len(text)


def prepare(is_captured: bool) -> None:
    if is_captured:
        sys.stdout, sys.stderr = Stream(False), Stream(True)  # type: ignore[assignment]
        # Or input() would wait for a terminal that nobody watches.
        sys.stdin = io.StringIO()
    elif isinstance(sys.stdout, Stream):
        sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__

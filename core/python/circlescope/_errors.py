"""Exceptions as the user reads them."""

import os
import sys
import traceback
from types import FrameType, TracebackType


class ForcedInterrupt(KeyboardInterrupt):
    """For a loop that caught the first interrupt: the handler that catches this one fails too."""

    def __init__(self) -> None:
        super().__init__("the script did not stop when first asked")
        frame = sys._getframe().f_back
        if frame is not None and not _is_ours(frame):
            frame.f_trace = _interrupt
            sys.settrace(lambda *_: None)


def _interrupt(frame: FrameType, event: str, argument: object) -> object:
    if event == "line":
        raise KeyboardInterrupt
    return _interrupt


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__package__") == __package__


def traceback_of(error: BaseException, trace: TracebackType | None) -> str:
    """The traceback without this package's own frames."""
    entries = []
    while trace is not None:
        entries.append(trace)
        trace = trace.tb_next
    users = None
    for entry in reversed(entries):
        if not _is_ours(entry.tb_frame):
            users = TracebackType(users, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    lines = traceback.format_exception(type(error), error, users)
    return "".join([*lines, *_advice(error)]).rstrip()


def _advice(error: BaseException) -> list[str]:
    root = os.environ.get("VIRTUAL_ENV")
    if not isinstance(error, ImportError) or not root:
        return []
    if any(entry.startswith(root) for entry in sys.path):
        return []
    version = "{}.{}".format(*sys.version_info)
    return [f"The virtual environment {root} is not used, since it is not for Python {version}."]

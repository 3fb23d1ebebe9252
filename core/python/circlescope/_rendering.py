"""Drawing needs Qt, which only the program links, so the program draws a copy of the model."""

import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import _circlescope
from _circlescope import Error

from ._opened import Path


def render_with_program(session: _circlescope.Session, path: Path, flags: list[str]) -> None:
    session.require_not_open(os.fsencode(path))
    program = _find_program()
    with tempfile.TemporaryDirectory() as folder:
        copy = session.write_copy(os.fsencode(os.path.join(folder, "model")))
        command = [program, "render", copy, f"--output={os.fspath(path)}", *flags]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix("circlescope: ").replace(copy, session.path())
        raise Error(message or f"{program} ended with status {done.returncode}")


def _find_program() -> str:
    if _circlescope.__name__ in sys.builtin_module_names:
        return "/proc/self/exe"
    # The module is in BUILD/python, or in PREFIX/lib/pythonX.Y/site-packages.
    site = pathlib.Path(_circlescope.__file__).parent
    folders = [site.parent / "bin", site.parent.parent.parent / "bin", *os.get_exec_path()]
    program = shutil.which("circlescope", path=os.pathsep.join(map(str, folders)))
    if program is None:
        raise Error("rendering needs the circlescope program, which is not on PATH")
    return program

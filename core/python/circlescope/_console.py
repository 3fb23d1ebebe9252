"""What the window's console does with a line."""

import ast
import builtins
import itertools
import keyword
import linecache
import re
import sys
from typing import Any

import _circlescope
import numpy as np

from ._errors import traceback_of
from ._model import Model

# Names, attributes and plain subscripts: what can be evaluated without calling a function.
_ENDING = re.compile(r"""(?:([^\W\d]\w*(?:\.\w+|\[(?:-?\d+|"[^"]*"|'[^']*')\])*)\.)?(\w*)$""")


class Console:
    def __init__(self, session: _circlescope.Session) -> None:
        self._numbers = itertools.count(1)
        self._names: dict[str, Any] = {
            "__name__": "__console__",
            "cs": sys.modules["circlescope"],
            "model": Model(session),
            "np": np,
        }

    def execute(self, source: str) -> None:
        """Prints the value of each expression, or the traceback."""
        name = f"<console {next(self._numbers)}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        try:
            tree = compile(source, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
            code = compile(ast.Interactive(tree.body), name, "single", dont_inherit=True)
            exec(code, self._names)
        except BaseException as error:
            _circlescope.write(traceback_of(error, error.__traceback__) + "\n", True)

    def complete(self, text: str) -> list[str]:
        """The words that could stand in place of the last one."""
        line = text[-500:]
        ending = _ENDING.search(line)
        if ending is None or line[: ending.start()].endswith("."):
            return []
        owner, start = ending.groups()
        try:
            words = dir(eval(owner, self._names)) if owner else self._global_words()
        except Exception:
            return []
        hides_private = not start.startswith("_")
        matches = {word for word in words if word.startswith(start)}
        return sorted(word for word in matches if not (hides_private and word.startswith("_")))

    def _global_words(self) -> list[str]:
        return [*self._names, *dir(builtins), *keyword.kwlist]

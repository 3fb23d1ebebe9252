"""Runs a script, finds its hooks and calls them."""

import gc
import importlib
import linecache
import os
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import SupportsFloat

from _circlescope import Value

from ._arrays import Array, array_of
from ._hooks import Hook, Moment
from ._rules import Rule
from ._running import Event, Requests, RunningOperator


class Script:
    """The hooks that are attached together."""

    def __init__(
        self, hooks: Iterable[Hook], analysis: object = None, module: ModuleType | None = None
    ) -> None:
        self._analysis = analysis
        self._module = module
        self._hooks = list(dict.fromkeys(hooks))
        self._matches: dict[tuple[Moment, str], list[Hook]] = {}
        moments = {hook._moment for hook in self._hooks}
        self.acts_before = bool(moments & {"before", "kernel"})
        self.acts_after = "after" in moments

    def take_analysis(self) -> object:
        """The object in dalgona's convention, which the program calls itself, for speed."""
        analysis, self._analysis = self._analysis, None
        return analysis

    def notify(self, moment: Moment) -> None:
        for hook in self._matching(moment):
            hook()

    def visit(self, is_after: bool, opcode: str, name: str, event: Event) -> Requests | None:
        """`name` is a composite's own, or else the opcode again."""
        hooks = self._matching("after" if is_after else "before", opcode, name)
        kernels = [] if is_after else self._matching("kernel", opcode, name)
        if not hooks and not kernels:
            return None
        operator = RunningOperator(event)
        try:
            for hook in hooks:
                hook._function(operator)
            if kernels:
                operator._supply(kernels[-1]._function(operator))
        finally:
            requests = operator._finish()
        return requests

    def close(self) -> None:
        """Lets go of what the script holds, which closes the files that it left open."""
        if self._module is None:
            return
        if sys.modules.get(self._module.__name__) is self._module:
            del sys.modules[self._module.__name__]
        vars(self._module).clear()
        gc.collect()

    def _matching(self, moment: Moment, opcode: str = "", name: str = "") -> list[Hook]:
        if (moment, name) not in self._matches:
            self._matches[moment, name] = [
                hook
                for hook in self._hooks
                if hook._moment == moment and (not hook._opcodes or hook._opcodes & {opcode, name})
            ]
        return self._matches[moment, name]


def _run_module(path: str, source: bytes) -> ModuleType:
    """A fresh module each time, so that attaching a script again picks up its edits."""
    folder, file = os.path.split(path)
    module = ModuleType(os.path.splitext(file)[0])
    module.__file__ = path
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    linecache.checkcache(path)
    # Dataclasses and pickle look a class's module up by name. A real module, which has a spec
    # once imported, keeps its place; an earlier script does not.
    is_imported = getattr(sys.modules.get(module.__name__), "__spec__", None) is not None
    if not is_imported and module.__name__ not in sys.stdlib_module_names:
        sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def load(path: str, source: bytes, arguments: str) -> Script | None:
    """None if the file has no hooks of either kind."""
    module = _run_module(os.path.abspath(path), source)
    hooks = [item for item in vars(module).values() if isinstance(item, Hook)]
    make_analysis = getattr(module, module.__name__, None)
    if not isinstance(make_analysis, type):
        return Script(hooks, None, module) if hooks else None
    analysis = make_analysis()
    if hasattr(analysis, "StartAnalysis"):
        analysis.StartAnalysis(arguments)
    return Script(hooks, analysis, module)


def load_rules(path: str, source: bytes) -> list[Rule]:
    """In the order of the file."""
    module = _run_module(os.path.abspath(path), source)
    return list(dict.fromkeys(item for item in vars(module).values() if isinstance(item, Rule)))


def on_arrays(
    metric: Callable[[list[Array], Array | None], SupportsFloat],
) -> Callable[[list[Value], Value | None], float]:
    """A user's metric, for the core to call."""

    def score(outputs: list[Value], label: Value | None) -> float:
        reals = [array_of(output.real()) for output in outputs]
        return float(metric(reals, None if label is None else array_of(label)))

    return score


def load_metric(path: str, source: bytes) -> Callable[[list[Value], Value | None], float] | None:
    """None if the file has no function `metric`."""
    metric = getattr(_run_module(os.path.abspath(path), source), "metric", None)
    return on_arrays(metric) if callable(metric) else None

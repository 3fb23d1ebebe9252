"""Passes that are written in Python."""

import inspect
from collections.abc import Callable
from typing import NoReturn

import _circlescope

from ._drafts import Draft
from ._graph import Operator, Tensor


class _Declined(BaseException):
    """Not an Exception, so that a rule's own handlers let it through."""


class Match(Draft):
    """What a rule gets: the tensors that its pattern names, and the steps of its rewrite.

    No step may change the type or the shape of a tensor that is there.
    """

    root: Operator
    """The operator that the pattern ends in."""

    def __init__(
        self, native: _circlescope.Draft, subgraph: int, root: int, names: dict[str, int]
    ) -> None:
        super().__init__(native, subgraph)
        self._names = names
        self.root = Operator(self._view, subgraph, root)

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._names:
            raise KeyError(f"the pattern has matched {', '.join(self._names)}, and no {name!r}")
        return self._tensor(self._names[name])

    def __contains__(self, name: str) -> bool:
        return name in self._names

    @property
    def result(self) -> Tensor:
        """The root's first output."""
        return self.root.output

    def decline(self, reason: str) -> NoReturn:
        """Leaves this match alone, and ends the function. The Passes panel shows the reason."""
        raise _Declined(reason)


class Rule:
    """A pass that `rule` has made."""

    def __init__(
        self, function: Callable[[Match], object], pattern: str, changes_values: bool, once: bool
    ) -> None:
        self._function = function
        self.name = function.__name__
        self.summary = (inspect.getdoc(function) or "A rule").split("\n\n")[0].removesuffix(".")
        self.summary = " ".join(self.summary.split())
        self.pattern = " ".join(pattern.split())
        self.changes_values = changes_values
        self.once = once
        code = inspect.unwrap(function).__code__
        self._place = f'File "{code.co_filename}", line {code.co_firstlineno}, in {self.name}'

    def __repr__(self) -> str:
        return f"<Rule {self.name} {self.pattern}>"

    def _draft(
        self, native: _circlescope.Draft, subgraph: int, root: int, names: dict[str, int]
    ) -> str | None:
        """Returns why it declines."""
        match = Match(native, subgraph, root, names)
        try:
            result = self._function(match)
        except _Declined as declined:
            return str(declined)
        try:
            if result is not None:
                match.forward(match.result, result)  # type: ignore[arg-type]
        except (_circlescope.Error, TypeError) as error:
            # The function has returned, so no frame of the traceback is its own.
            message = f"what it returned cannot take the result's place\n  {self._place}\n{error}"
            raise type(error)(message) from None
        return None


def rule(
    pattern: str, *, changes_values: bool = False, once: bool = False
) -> Callable[[Callable[[Match], object]], Rule]:
    """`@rule("MUL(x, LOGISTIC(x))")` makes a pass of a function, which gets each `Match`.

    It returns the tensor that takes the place of `match.result`, or makes its own steps and returns
    nothing. A rule is repeated until it no longer matches, unless it runs `once`.
    """
    if not isinstance(pattern, str):
        raise TypeError('a rule needs its pattern, as in @rule("ADD(x, y)")')
    return lambda function: Rule(function, pattern, changes_values, once)

"""Passes and edits by hand, each of which makes a new version of a model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import _circlescope

from ._arrays import Numbers, text_of
from ._drafts import Edit
from ._graph import Operator, Tensor
from ._opened import Opened, Path
from ._rules import Rule


class Editing(Opened):
    def apply(self, *passes: str | Rule, **parameters: str | int | bool) -> int:
        """Applies these rules and the passes of these names, and returns the number of rewrites.

        "simplify" and "O1" stand for their sets, and "micro" for `optimize --target micro`, whose
        report is printed. `parameters` are the passes' options in `optimize`, with True for a
        switch, or `fixed_shapes`. If anything is rewritten, the run ends.
        """
        return self._session.apply(passes, _as_options(parameters))

    def load_rules(self, path: Path) -> list[str]:
        """Runs a file, and returns the names of its rules, which `apply` then takes.

        They replace the rules loaded before. With "", there are none.
        """
        return self._session.load_rules(os.fsencode(path and os.path.abspath(path)))

    def matches(self, which: str | Rule, **parameters: str | int | bool) -> list[list[Operator]]:
        """For each match of a pass, the operators that it would replace or remove."""
        subgraphs = self.subgraphs
        return [
            [subgraphs[subgraph].operators[index] for index in indices]
            for subgraph, indices in self._session.matches((which,), _as_options(parameters))
        ]

    def why_not(self, which: str | Rule, operator: Operator) -> str:
        """Why a pass leaves the operator alone; empty if it is part of a match."""
        return self._session.why_not((which,), *self._place(operator, Operator))

    def rule_for(self, *operators: Operator) -> str:
        """The source of a rule whose pattern matches these operators, to be filled in."""
        return self._session.rule_stub(*self._places(operators))

    @contextmanager
    def edit(self, title: str = "Edit", *, subgraph: int | None = None) -> Iterator[Edit]:
        """`with model.edit() as e:` makes the steps of the block one edit in the history.

        If the block raises, or leaves an operator invalid, the model stays as it was. The subgraph
        is the one that runs start in, unless another is given.
        """
        index = self._main.index if subgraph is None else subgraph
        model = self._session.model()
        draft = _circlescope.Draft(model, index)
        try:
            yield Edit(draft, index, model)
            self._session.finish_edit(title, draft)
        finally:
            draft.close()

    def delete(self, *operators: Operator) -> None:
        """Removes operators with all that follows from them.

        If an output goes, what they read becomes the outputs.
        """
        subgraph, indices = self._places(operators)
        title = operators[0].name if len(operators) == 1 else f"{len(operators)} operators"
        self._session.delete(f"Delete {title}", subgraph, indices)

    def keep_replaced(self) -> None:
        """Makes the weights that `replace` has changed in this run the model's own."""
        self._session.keep_replaced()

    def rename(self, tensor: Tensor, name: str) -> None:
        """Gives a tensor a name that no other has."""
        place = self._place(tensor, Tensor)
        self._session.rename(f"Rename {tensor.name}", *place, name)

    def set_options(self, operator: Operator, **options: str | Numbers) -> None:
        """Changes some of `operator.options`, which shows their names and forms."""
        subgraph, _ = self._place(operator, Operator)
        with self.edit(f"Options of {operator.name}", subgraph=subgraph) as edit:
            edit.set_options(operator, **options)

    def set_quantization(self, tensor: Tensor, scales: Numbers, zero_points: Numbers) -> None:
        """Takes one number each, or one for each channel.

        Its stored elements stay. Same-scale neighbours and dependent biases follow.
        """
        place = self._place(tensor, Tensor)
        title = f"Quantization of {tensor.name}"
        self._session.set_quantization(title, *place, text_of(scales), text_of(zero_points))

    def set_input_shape(self, tensor: Tensor, shape: Numbers) -> None:
        """Fixes every dimension of an input, and infers the shapes that follow."""
        place = self._place(tensor, Tensor)
        self._session.set_input_shape(f"Shape of {tensor.name}", *place, text_of(shape))

    def mark_as_output(self, tensor: Tensor) -> None:
        """Adds a computed tensor to the outputs."""
        place = self._place(tensor, Tensor)
        self._session.mark_as_output(f"Mark {tensor.name} as output", *place)

    def bypass(self, operator: Operator) -> None:
        """Removes an operator. Its readers get its first computed operand."""
        place = self._place(operator, Operator)
        self._session.bypass(f"Bypass {operator.name}", *place)

    def undo(self) -> None:
        """Takes back the last edit of the graph."""
        self._session.move_in_history(-1)

    def redo(self) -> None:
        """Makes the edit again that `undo` took back."""
        self._session.move_in_history(1)

    @property
    def history(self) -> list[str]:
        """The titles of the edits that led to this version."""
        return self._session.history()

    @property
    def fired(self) -> list[dict[str, int]]:
        """For each edit of `history`: the passes that rewrote something, and how often."""
        return self._session.fired()

    @property
    def command_line(self) -> str:
        """The `optimize` commands that lead to this version."""
        return self._session.command_line()


def _as_options(parameters: dict[str, str | int | bool]) -> dict[str, str]:
    return {
        name: "" if value is True else str(value)
        for name, value in parameters.items()
        if value is not False
    }


def passes() -> dict[str, str]:
    """The names that `Model.apply` takes, each with what it does."""
    return _circlescope.passes()

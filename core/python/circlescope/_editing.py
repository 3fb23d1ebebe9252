"""Passes and edits by hand, each of which makes a new version of a model."""

import _circlescope

from ._arrays import Numbers, text_of
from ._graph import Operator, Tensor
from ._opened import Opened


class Editing(Opened):
    def apply(self, *passes: str, **parameters: str | int | bool) -> int:
        """Applies the passes of these names, and returns the number of rewrites.

        "simplify" and "O1" stand for their sets, and "micro" for `optimize --target micro`, whose
        report is printed. `parameters` are the passes' options in `optimize`, with True for a
        switch, or `fixed_shapes`. If anything is rewritten, the run ends.
        """
        arguments = {
            name: "" if value is True else str(value)
            for name, value in parameters.items()
            if value is not False
        }
        return self._session.apply(passes, arguments)

    def rename(self, tensor: Tensor, name: str) -> None:
        """Gives a tensor a name that no other has."""
        place = self._place(tensor, Tensor)
        self._session.rename(f"Rename {tensor.name}", *place, name)

    def set_options(self, operator: Operator, **options: str | Numbers) -> None:
        """Changes some of `operator.options`, which shows their names and forms."""
        place = self._place(operator, Operator)
        texts = {name: _option_text(value) for name, value in options.items()}
        self._session.set_options(f"Options of {operator.name}", *place, texts)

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
    def command_line(self) -> str:
        """The `optimize` commands that lead to this version."""
        return self._session.command_line()


def _option_text(value: str | Numbers) -> str:
    # Python writes True where the schema has true.
    return value if isinstance(value, str) else text_of(value).lower()


def passes() -> dict[str, str]:
    """The names that `Model.apply` takes, each with what it does."""
    return _circlescope.passes()

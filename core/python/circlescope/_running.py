"""An operator at the moment it runs, and what a hook may ask of the run."""

from collections.abc import Sequence
from typing import NamedTuple, SupportsFloat

import _circlescope
import numpy as np
from _circlescope import Error, Value

from ._arrays import value_of
from ._graph import Operator, Tensor, View

Values = list[Value | None]
Event = tuple[_circlescope.Model, int, int, Values, Values, int | None, int | None]
"""The model, the subgraph, the operator, its inputs and outputs, a position and its token."""


class Requests(NamedTuple):
    """What hooks ask of the run."""

    outputs: list[Value | None]
    pause: str | None
    published: dict[str, float]


def encode(tensor: Tensor, data: object, like: Value | None = None) -> Value:
    """`data` in the tensor's type, broadcast to the shape of `like` if there is one."""
    array = np.asarray(data)
    if array.dtype.hasobject:
        raise TypeError(f"{tensor!r} takes an array, not {type(data).__name__}")
    if array.dtype.kind in "biu" and "float" in tensor.dtype:
        array = array.astype(np.float64)
    try:
        if like is not None:
            array = np.broadcast_to(array, like.elements()[2])
        return tensor._view.model.encode(tensor.subgraph, tensor.index, value_of(array), like)
    except (Error, ValueError):
        raise Error(f"{tensor!r} cannot take {array.dtype}{list(array.shape)}") from None


class RunningOperator(Operator):
    """What a hook gets. Its operands keep the values they had then, also after the run."""

    position: int | None
    """In a generation, that of the last token of the turn."""
    token: int | None
    """The token at that position."""

    def __init__(self, event: Event) -> None:
        model, subgraph, index, inputs, outputs, position, token = event
        values: dict[int | None, Value | None] = {}
        super().__init__(View(model, lambda _, tensor: values.get(tensor)), subgraph, index)
        values.update(zip(self._inputs + self._outputs, inputs + outputs, strict=False))
        vars(self).update(position=position, token=token)
        self._values = values
        self._has_run = bool(outputs)
        self._is_current = True
        self._new_outputs: list[Value | None] = []
        self._pause: str | None = None
        self._published: dict[str, float] = {}

    def pause(self, message: str = "") -> None:
        """Pauses the debugger here, once the hook has returned.

        The command line prints the message and goes on.
        """
        self._require_current()
        self._pause = "\n".join(filter(None, [self._pause, str(message)]))

    def publish(self, name: str, number: SupportsFloat) -> None:
        """Gives this operator a number, which becomes a "Colour by" choice and a table column."""
        self._require_current()
        self._published[str(name)] = float(number)

    def replace(self, output: Tensor, data: object) -> None:
        """Gives one of this operator's outputs another value, in an `after` hook.

        `data` is broadcast to its shape. For a quantized tensor, floats are real numbers and
        integers are raw.
        """
        self._require_current()
        if not self._has_run or output not in self.outputs:
            raise Error("only an operator's outputs can be replaced, and only after it has run")
        value = encode(output, data, like=self._values[output.index])
        self._new_outputs = self._new_outputs or [None] * len(self._outputs)
        self._new_outputs[self._outputs.index(output.index)] = self._values[output.index] = value

    def _supply(self, results: object) -> None:
        """Takes what a kernel returned."""
        several = isinstance(results, tuple) or (
            isinstance(results, list) and len(self.outputs) > 1
        )
        arrays: Sequence[object] = results if several else [results]  # type: ignore[assignment]
        if len(arrays) != len(self.outputs):
            raise Error(f"the kernel gave {len(arrays)} arrays for {len(self.outputs)} outputs")
        values = map(encode, self.outputs, arrays)
        self._new_outputs = [None if index is None else next(values) for index in self._outputs]

    def _finish(self) -> Requests:
        self._is_current = False
        return Requests(self._new_outputs, self._pause, self._published)

    def _require_current(self) -> None:
        if not self._is_current:
            raise Error(f"the run has moved on from {self!r}")

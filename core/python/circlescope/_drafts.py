"""The steps from which rules and edits by hand are put together."""

from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import _circlescope
import numpy as np
from _circlescope import Error, Value

from ._arrays import Numbers, value_of
from ._graph import Operator, Part, Quantization, Tensor, View

Operand = Tensor | Numbers | None
"""Numbers become a constant, and None is an absent operand."""
Encoding = Quantization | tuple[Numbers, Numbers] | None
"""The scale and the zero point, or one of each for every channel along an axis."""


class Declared(NamedTuple):
    """What a user says about a new tensor. The rest is inferred."""

    name: str = ""
    like: int = -1
    dtype: str = ""
    shape: Sequence[int] | None = None
    quantization: Quantization | None = None


def _quantization_of(encoding: Encoding) -> Quantization | None:
    if encoding is None:
        return None
    axis = encoding.axis if isinstance(encoding, Quantization) else 0
    return Quantization(np.ravel(encoding[0]).tolist(), np.ravel(encoding[1]).tolist(), axis)


def _dtype_name(dtype: Any) -> str:
    return dtype if isinstance(dtype, str) else np.dtype(dtype).name


def _constant_of(data: object) -> Value:
    """Python's own numbers are 64 bits wide, and a model's seldom are."""
    array = np.asarray(data)
    if array.dtype == np.float64:
        return value_of(array.astype(np.float32))
    is_plain = array.dtype == np.int64 and not isinstance(data, np.ndarray | np.generic)
    fits = is_plain and np.array_equal(array, array.astype(np.int32))
    return value_of(array.astype(np.int32) if fits else array)


class Draft:
    """What a `Match` and an `Edit` share. Its tensors and operators end with it."""

    def __init__(
        self, native: _circlescope.Draft, subgraph: int, model: _circlescope.Model | None = None
    ) -> None:
        self._native = native
        self._subgraph = subgraph
        self._model = model
        self._view = View(native, lambda *_: None)

    def constant(
        self, data: object, *, name: str = "", dtype: Any = "", quantization: Encoding = None
    ) -> Tensor:
        """New weights. With a `dtype` and a `quantization`, floats are quantized."""
        declared = Declared(name, -1, _dtype_name(dtype), None, _quantization_of(quantization))
        return self._tensor(self._native.add_constant(_constant_of(data), declared))

    @overload
    def add(  # type: ignore[misc]
        self, what: str | Operator, /, *inputs: Operand, outputs: int, **more: Any
    ) -> list[Tensor]: ...
    @overload
    def add(self, what: str | Operator, /, *inputs: Operand, **more: Any) -> Tensor: ...
    def add(
        self,
        what: str | Operator,
        /,
        *inputs: Operand,
        outputs: int | None = None,
        name: str = "",
        like: Tensor | None = None,
        dtype: Any = "",
        shape: Sequence[int] | None = None,
        quantization: Encoding = None,
        **options: Any,
    ) -> Tensor | list[Tensor]:
        """Adds an operator, and returns its result, or with `outputs` a list of so many.

        `what` is an opcode, or an operator to copy, with its operands unless others are given. The
        result's type is inferred. What cannot be is as its first operand's, as that of `like`, or
        as given.
        """
        declared = Declared(
            name,
            -1 if like is None else self._index(like, Tensor),
            _dtype_name(dtype),
            shape,
            _quantization_of(quantization),
        )
        results = [declared] * (1 if outputs is None else outputs)
        indices = self._native.add(self._source(what), self._operands(inputs), options, results)
        return self._tensor(indices[0]) if outputs is None else list(map(self._tensor, indices))

    def replace(
        self, operator: Operator, what: str | Operator, /, *inputs: Operand, **options: Any
    ) -> None:
        """Has another operator write this one's results. Without `inputs` it has its operands."""
        index = self._index(operator, Operator)
        operands = self._operands(inputs) or self._present_operands(index)
        self._native.replace(index, self._source(what), operands, options)

    def set_options(self, operator: Operator, /, **options: Any) -> None:
        """Changes some of `operator.options`."""
        index = self._index(operator, Operator)
        self._native.replace(index, index, None, options)

    def rewire(self, operator: Operator, operand: str | int, to: Operand) -> None:
        """Gives an operator another operand, by its position or its role in `operands`."""
        index = self._index(operator, Operator)
        roles = self._native.roles(self._subgraph, index)
        if operand not in (roles if isinstance(operand, str) else range(len(roles))):
            raise Error(
                f"the operands of {operator.opcode} are {', '.join(roles)}, not {operand!r}"
            )
        position = roles.index(operand) if isinstance(operand, str) else operand
        operands = self._present_operands(index)
        operands += [-1] * (position + 1 - len(operands))
        operands[position] = self._operand(to)
        self._native.replace(index, index, operands, {})

    def forward(self, old: Tensor, new: Tensor) -> None:
        """Whoever reads `old` gets `new`. What nothing reads any more goes."""
        self._native.forward(self._index(old, Tensor), self._index(new, Tensor))

    def remove(self, operator: Operator) -> None:
        """Removes an operator whose results nothing reads, or that have been forwarded."""
        self._native.remove(self._index(operator, Operator))

    def _tensor(self, index: int) -> Tensor:
        return Tensor(self._view, self._subgraph, index)

    def _index(self, part: object, kind: type[Part]) -> int:
        if not isinstance(part, kind):
            raise TypeError(f"expected {kind.__name__}, not {type(part).__name__}")
        owner = part._view.model
        if not (owner.is_same(self._native) or (self._model and owner.is_same(self._model))):
            raise Error(f"{part!r} belongs to another model, or to another version of this one")
        if part.subgraph != self._subgraph:
            raise Error(
                f"{part!r} is of subgraph {part.subgraph}, and the edit of {self._subgraph}"
            )
        return part.index

    def _source(self, what: str | Operator) -> str | int:
        return what if isinstance(what, str) else self._index(what, Operator)

    def _operand(self, operand: Operand) -> int:
        if operand is None:
            return -1
        tensor = operand if isinstance(operand, Part) else self.constant(operand)
        return self._index(tensor, Tensor)

    def _operands(self, inputs: Sequence[Operand]) -> list[int] | None:
        return [self._operand(operand) for operand in inputs] or None

    def _present_operands(self, operator: int) -> list[int]:
        _, _, inputs, _ = self._native.operator(self._subgraph, operator)
        return [-1 if index is None else index for index in inputs]


class Edit(Draft):
    """An edit by hand, from `Model.edit`. It takes the operators and tensors of that version."""

    def insert(self, after: Tensor, what: str | Operator, /, *more: Operand, **rest: Any) -> Tensor:
        """Puts an operator between a tensor, its first operand, and the tensor's readers."""
        result = self.add(what, after, *more, **rest)
        self.forward(after, result)
        return self._tensor(result.index)

    def set_weights(self, tensor: Tensor, data: object) -> None:
        """Gives a constant other values, in any shape that its readers take.

        For a quantized one, floats are real numbers and integers are raw.
        """
        self._native.set_weights(self._index(tensor, Tensor), value_of(data))

    def add_input(
        self, name: str, shape: Sequence[int], dtype: Any = "float32", quantization: Encoding = None
    ) -> Tensor:
        """A new input of the model. -1 leaves a dimension open."""
        declared = Declared(name, -1, _dtype_name(dtype), shape, _quantization_of(quantization))
        return self._tensor(self._native.add_input(declared))

    def set_outputs(self, *tensors: Tensor) -> None:
        """Makes these the outputs. What only the former ones needed goes."""
        self._native.set_outputs([self._index(tensor, Tensor) for tensor in tensors])

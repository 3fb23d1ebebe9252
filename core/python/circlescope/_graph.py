"""Operators and tensors, as views of one version of a model."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import _circlescope
from _circlescope import Error, Value

from ._arrays import Array, array_of


class View(NamedTuple):
    """A model, and where its tensors' values come from."""

    model: _circlescope.Model
    value: Callable[[int, int], Value | None]


class Quantization(NamedTuple):
    """real = (raw - zero_point) * scale, with one pair in all or one per index of `axis`."""

    scales: list[float]
    zero_points: list[int]
    axis: int


class Part:
    """Two objects for the same part of the same model are equal."""

    subgraph: int
    """The index of its subgraph."""
    index: int
    """Its index in that subgraph, as in the file."""

    def __init__(self, view: View, subgraph: int, index: int) -> None:
        self._view = view
        self.subgraph = subgraph
        self.index = index

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Part)
            and isinstance(other, Tensor) == isinstance(self, Tensor)
            and (other.subgraph, other.index) == (self.subgraph, self.index)
            and other._view.model.is_same(self._view.model)
        )

    def __hash__(self) -> int:
        return hash((self.subgraph, self.index))


class Tensor(Part):
    """A tensor of the model: weights, an input, or what an operator computes."""

    name: str
    """May be empty or repeated."""
    dtype: str
    """As the model declares it: "float32", "int8", "int4"."""
    shape: tuple[int, ...]
    """As the model declares it, with -1 for an unknown dimension."""
    is_constant: bool
    """Whether the file holds its data."""

    def __init__(self, view: View, subgraph: int, index: int) -> None:
        super().__init__(view, subgraph, index)
        description = view.model.tensor(subgraph, index)
        self.name, self.dtype, self.shape, self.is_constant = description

    @cached_property
    def quantization(self) -> Quantization | None:
        """None unless it is quantized."""
        stored = self._view.model.quantization(self.subgraph, self.index)
        return None if stored is None else Quantization(*stored)

    @property
    def raw(self) -> Array:
        """The stored elements, read-only. Raises Error if it has not been computed."""
        return array_of(self._value())

    @property
    def real(self) -> Array:
        """Like `raw`, but dequantized to float32 if it is quantized."""
        return array_of(self._value().real())

    @property
    def producer(self) -> Operator | None:
        """The operator that computes it."""
        index, _ = self._view.model.links(self.subgraph, self.index)
        return None if index < 0 else Operator(self._view, self.subgraph, index)

    @property
    def consumers(self) -> list[Operator]:
        """The operators that read it."""
        _, indices = self._view.model.links(self.subgraph, self.index)
        return [Operator(self._view, self.subgraph, index) for index in dict.fromkeys(indices)]

    def _value(self) -> Value:
        value = self._view.value(self.subgraph, self.index)
        if value is None and self.is_constant:
            return self._view.model.constant(self.subgraph, self.index)
        if value is None:
            raise Error(f"{self!r} has no value at this point of the run")
        return value

    def __repr__(self) -> str:
        return f"<Tensor {self.index} {self.name!r} {self.dtype}{list(self.shape)}>"


def tensors_at(view: View, subgraph: int, indices: list[int | None]) -> list[Tensor]:
    return [Tensor(view, subgraph, index) for index in indices if index is not None]


class Operator(Part):
    """An operator of the model."""

    name: str
    """The name of its first output."""
    opcode: str
    """As `circlescope info` counts it: "CONV_2D", "CUSTOM:MatMul"."""

    def __init__(self, view: View, subgraph: int, index: int) -> None:
        super().__init__(view, subgraph, index)
        self.name, self.opcode, self._inputs, self._outputs = view.model.operator(subgraph, index)

    @property
    def version(self) -> int:
        """As the file has it. A runtime refuses a version that is newer than its kernel."""
        return _circlescope.operator_version(self._view.model, self.subgraph, self.index)

    @cached_property
    def options(self) -> dict[str, Any]:
        """By the schema's names, with enumerators as text: {"padding": "SAME", "stride_w": 1}.

        A custom operator has those of its FlexBuffer map, or else its bytes as "custom_options".
        """
        return self._view.model.options(self.subgraph, self.index)

    @cached_property
    def inputs(self) -> list[Tensor]:
        """In the file's order, without those that are absent."""
        return tensors_at(self._view, self.subgraph, self._inputs)

    @cached_property
    def outputs(self) -> list[Tensor]:
        """In the file's order."""
        return tensors_at(self._view, self.subgraph, self._outputs)

    @property
    def output(self) -> Tensor:
        """The first output."""
        return self.outputs[0]

    @cached_property
    def operands(self) -> dict[str, Tensor | None]:
        """The inputs by role, such as "input", "filter" and "bias"; None for an absent one."""
        roles = self._view.model.roles(self.subgraph, self.index)
        indices = self._inputs + [None] * (len(roles) - len(self._inputs))
        return {
            role: None if index is None else Tensor(self._view, self.subgraph, index)
            for role, index in zip(roles, indices, strict=True)
        }

    def __repr__(self) -> str:
        place = f" of subgraph {self.subgraph}" if self.subgraph else ""
        return f"<Operator {self.index}{place} {self.opcode} {self.name!r}>"


class Signature(NamedTuple):
    """A named way to run the model, with its own names for the tensors."""

    subgraph: int
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


class Obstacle(NamedTuple):
    """Something that keeps a runtime from running the model rightly."""

    operator: Operator | None
    kernels: list[str]
    """Those that it concerns, of "reference", "optimized", "xnnpack" and "without_flex"."""
    message: str


class Subgraph:
    """The main graph, or one that a signature, an IF or a WHILE runs."""

    index: int
    """As in the file."""
    name: str
    """May be empty."""
    inputs: list[Tensor]
    """In the file's order."""
    outputs: list[Tensor]
    """In the file's order."""

    def __init__(self, view: View, index: int) -> None:
        self._view = view
        self.index = index
        description = view.model.subgraph(index)
        self.name, self._operator_count, self._tensor_count, inputs, outputs = description
        self.inputs = tensors_at(view, index, inputs)
        self.outputs = tensors_at(view, index, outputs)

    @cached_property
    def operators(self) -> list[Operator]:
        """In the file's order."""
        return [Operator(self._view, self.index, i) for i in range(self._operator_count)]

    @cached_property
    def tensors(self) -> list[Tensor]:
        """In the file's order."""
        return [Tensor(self._view, self.index, i) for i in range(self._tensor_count)]

    @cached_property
    def _tensors_by_name(self) -> dict[str, Tensor]:
        return {tensor.name: tensor for tensor in reversed(self.tensors)}

    def __repr__(self) -> str:
        return f"<Subgraph {self.index} {self.name!r} with {self._operator_count} operators>"

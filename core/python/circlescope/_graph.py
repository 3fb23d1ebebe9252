"""Operators and tensors, as views of one version of a model."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import _circlescope
from _circlescope import Error, Value

from ._arrays import Array, array_of
from ._read_only import ReadOnlyDict, ReadOnlyList, refuse


class View(NamedTuple):
    """A model, and where its tensors' values come from."""

    model: _circlescope.Parts
    value: Callable[[int, int], Value | None]


class Quantization(NamedTuple):
    """real = (raw - zero_point) * scale, with one pair in all or one per index of `axis`."""

    scales: list[float]
    zero_points: list[int]
    axis: int


class Blocks(NamedTuple):
    """real = (raw - zero_point) * scale, with a pair for each `size` elements of the last axis."""

    size: int
    raw: Array
    scales: Array
    """In the shape of `raw`, with the last axis divided by `size`."""
    zero_points: Array | None


class Part:
    """Two objects for the same part of the same model are equal."""

    subgraph: int
    """The index of its subgraph."""
    index: int
    """Its index in that subgraph, as in the file."""

    def __init__(self, view: View, subgraph: int, index: int) -> None:
        self._view: View
        vars(self).update(_view=view, subgraph=subgraph, index=index)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _DESCRIPTIONS:
            refuse()
        object.__setattr__(self, name, value)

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
        name, dtype, shape, is_constant = view.model.tensor(subgraph, index)
        vars(self).update(name=name, dtype=dtype, shape=shape, is_constant=is_constant)

    @cached_property
    def quantization(self) -> Quantization | None:
        """None unless it is quantized as a whole or by channel."""
        stored = self._view.model.quantization(self.subgraph, self.index)
        if stored is None:
            return None
        scales, zero_points, axis = stored
        return Quantization(ReadOnlyList(scales), ReadOnlyList(zero_points), axis)

    @property
    def blocks(self) -> Blocks | None:
        """None unless it is quantized in blocks. Its own `raw` is then the real numbers."""
        stored = self._view.model.blocks(self.subgraph, self.index)
        if stored is None:
            return None
        size, raw, scales, zero_points = stored
        shape = (*self.shape[:-1], -1)
        zeros = None if zero_points is None else array_of(zero_points).reshape(shape)
        return Blocks(size, array_of(raw), array_of(scales).reshape(shape), zeros)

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

    def _repr_html_(self) -> str:
        from ._display import tensor_html

        return tensor_html(self)


def tensors_at(view: View, subgraph: int, indices: list[int | None]) -> list[Tensor]:
    return ReadOnlyList([Tensor(view, subgraph, index) for index in indices if index is not None])


class Operator(Part):
    """An operator of the model."""

    name: str
    """The name of its first output."""
    opcode: str
    """As `circlescope info` counts it: "CONV_2D", "CUSTOM:MatMul"."""

    def __init__(self, view: View, subgraph: int, index: int) -> None:
        super().__init__(view, subgraph, index)
        self._inputs: list[int | None]
        self._outputs: list[int | None]
        name, opcode, inputs, outputs = view.model.operator(subgraph, index)
        vars(self).update(name=name, opcode=opcode, _inputs=inputs, _outputs=outputs)

    @property
    def version(self) -> int:
        """As the file has it. A runtime refuses a version that is newer than its kernel."""
        return self._view.model.version(self.subgraph, self.index)

    @cached_property
    def options(self) -> dict[str, Any]:
        """By the schema's names, with enumerators as text: {"padding": "SAME", "stride_w": 1}.

        A custom operator has those of its FlexBuffer map, or else its bytes as "custom_options".
        """
        options = self._view.model.options(self.subgraph, self.index)
        return ReadOnlyDict(
            (name, ReadOnlyList(value) if isinstance(value, list) else value)
            for name, value in options.items()
        )

    @property
    def attributes(self) -> dict[str, Any]:
        """Of a composite or a custom operator, decoded: {"epsilon": 1e-6}. Else empty."""
        return ReadOnlyDict(self._view.model.attributes(self.subgraph, self.index))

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
        return ReadOnlyDict(
            (role, None if index is None else Tensor(self._view, self.subgraph, index))
            for role, index in zip(roles, indices, strict=True)
        )

    def __repr__(self) -> str:
        place = f" of subgraph {self.subgraph}" if self.subgraph else ""
        return f"<Operator {self.index}{place} {self.opcode} {self.name!r}>"


_DESCRIPTIONS = frozenset(
    name
    for kind in (Part, Tensor, Operator)
    for name in [*vars(kind), *kind.__annotations__]
    if not name.startswith("_")
)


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
        assert isinstance(view.model, _circlescope.Model)
        self._view = view
        self.index = index
        description = view.model.subgraph(index)
        self.name, self._operator_count, self._tensor_count, inputs, outputs = description
        self.inputs = tensors_at(view, index, inputs)
        self.outputs = tensors_at(view, index, outputs)

    @cached_property
    def operators(self) -> list[Operator]:
        """In the file's order."""
        return ReadOnlyList(
            Operator(self._view, self.index, i) for i in range(self._operator_count)
        )

    @cached_property
    def tensors(self) -> list[Tensor]:
        """In the file's order."""
        return ReadOnlyList(Tensor(self._view, self.index, i) for i in range(self._tensor_count))

    @cached_property
    def _tensors_by_name(self) -> dict[str, Tensor]:
        return {tensor.name: tensor for tensor in reversed(self.tensors)}

    def __repr__(self) -> str:
        return f"<Subgraph {self.index} {self.name!r} with {self._operator_count} operators>"

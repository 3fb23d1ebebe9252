"""What a model costs in memory, arithmetic and time, and how its integers come about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ._graph import Operator, Tensor
from ._opened import Opened
from ._results import parse


@dataclass(frozen=True)
class MemoryStep:
    """An operator, and the bytes of the tensors that are live while it runs."""

    operator: Operator
    live_bytes: int


@dataclass(frozen=True)
class MemoryBlock:
    """A tensor's place in the arena, which it holds from one step to another, both included."""

    tensor: Tensor
    name: str
    bytes: int
    first_step: int
    last_step: int
    offset: int
    stored_offset: int | None
    """In ONE's stored plan, if the model has one."""


@dataclass(frozen=True)
class MemoryPlan:
    """The memory that activations take, as "memory" in `circlescope info --memory --json`."""

    subgraph: int
    peak_bytes: int
    peak_operator: Operator | None
    arena_bytes: int
    """As a greedy planner places them."""
    stored_arena_bytes: int | None
    is_estimate: bool
    """Some sizes depend on the input, and count as the file declares them."""
    steps: list[MemoryStep] = field(repr=False)
    """In the order of execution."""
    blocks: list[MemoryBlock] = field(repr=False)
    """Largest first."""


@dataclass(frozen=True)
class Arena:
    """The bytes that TFLite Micro takes, as `"arena"` in `info --target micro --json`."""

    kernels: str
    planned: int
    """The head, which activations and scratch buffers share."""
    tail: dict[str, int]
    transient: int
    total: int
    has_offline_plan: bool
    flash: int
    runs: bool
    """If not, the figures are a guess."""
    budget: int | None
    fits: bool | None


class ArithmeticStep(NamedTuple):
    """One line of how an element is computed."""

    name: str
    value: str
    reason: str


class Analysis(Opened):
    def memory_plan(self) -> MemoryPlan:
        """Of the subgraph that a run starts in, by the shapes in the file."""
        return parse(MemoryPlan, self._session.memory_plan(), self.subgraphs)

    def arena(
        self,
        kernels: Literal["reference", "cmsis-nn"] = "reference",
        budget: int | str | None = None,
    ) -> Arena:
        """On a 32-bit device. `budget` is in bytes, or like "96K"."""
        self._session.set_device(kernels, "" if budget is None else str(budget))
        return parse(Arena, self._session.arena(), self.subgraphs)

    def metric(self, name: str) -> dict[Operator, float]:
        """The numbers of a "Colour by" choice: "Parameters", "MACs", "Bytes", a published name,
        or "Time", which is in seconds and of the current run.
        """
        subgraphs = self.subgraphs
        return {
            subgraphs[subgraph].operators[index]: number
            for subgraph, index, number in self._session.metric(name)
        }

    def explain(self, operator: Operator, index: Sequence[int]) -> list[ArithmeticStep]:
        """How a quantized convolution or FULLY_CONNECTED has computed one element of its output."""
        place, result = self._place(operator, Operator), operator.output._value()
        position = int(np.ravel_multi_index(tuple(index), result.elements()[2]))
        return [ArithmeticStep(*step) for step in self._session.explain(*place, result, position)]

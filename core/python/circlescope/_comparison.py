"""What `Model.compare` returns. The fields are the keys of `circlescope compare --json`."""

import os
from dataclasses import dataclass, field
from typing import Literal

import _circlescope

from ._graph import Operator, Tensor
from ._opened import Path
from ._tokens import TokenScores


@dataclass(frozen=True)
class Measures:
    """How a tensor differs from its reference. None stands where a measure does not apply."""

    sqnr_db: float | None
    cosine: float | None
    max_error: float | None
    mean_error: float | None
    max_steps: float | None
    clipped: float | None
    levels: int | None
    channel_sqnr_db: list[float | None] | None = field(repr=False)
    channel_cosine: list[float | None] | None = field(repr=False)
    """This and those below need `per_channel`."""
    channel_max_error: list[float | None] | None = field(repr=False)
    channel_mean_error: list[float | None] | None = field(repr=False)
    channel_max_steps: list[float | None] | None = field(repr=False)
    channel_clipped: list[float | None] | None = field(repr=False)
    channel_levels: list[float | None] | None = field(repr=False)


@dataclass(frozen=True)
class ComparedTensor:
    """A result of the model, with its match in the reference."""

    operator: Operator
    tensor: Tensor
    name: str
    reference: str
    matched_by: str
    axes: list[int] | None
    """Axis i of the reference is axis axes[i] of the tensor; None for the same order."""
    fault: str | None
    """Why the local error is more than noise."""
    local: Measures | None
    """With the reference's values as the operator's inputs. None if the sizes differ."""
    accumulated: Measures | None
    """In a plain run."""
    predicted_db: float | None
    """The local SQNR that rounding alone would give."""
    limit_db: float | None
    """The lowest that it could."""


@dataclass(frozen=True)
class OutputGap:
    """How far an output is from the reference's. None where both are empty or NaN."""

    name: str
    sqnr_db: float | None
    worst_sqnr_db: float | None
    worst_record: str | None
    answers: int
    """How many rows of scores, or indices, were compared."""
    changed_answers: int


@dataclass(frozen=True)
class OperatorDifference:
    """An option, a constant or a type in which an operator is unlike the reference's."""

    operator: Operator
    text: str
    matters: bool
    """Whether the result would be closer to the reference's without it, on these inputs."""


@dataclass(frozen=True)
class EncodingLoss:
    """What one tensor loses by being quantized as it is."""

    operator: Operator | None
    """None for an input of the model."""
    tensor: Tensor
    cause: str
    reason: str
    remedy: str
    clipping_db: float
    coarseness_db: float
    avoidable_db: float
    gain_db: float
    """What an output gains in a run without this loss."""
    channel_clipping_db: list[float] | None = field(repr=False)
    """This and the next need `per_channel`."""
    channel_coarseness_db: list[float] | None = field(repr=False)


@dataclass(frozen=True)
class PathStep:
    """One operator on the way from the entry graph to the innermost culprit."""

    subgraph: int
    operator: Operator
    iteration: int | None
    """Inside a WHILE, the first that shows the fault, from 0."""


@dataclass(frozen=True)
class WhatIfOutput:
    """An output's error without and with the replacement."""

    name: str
    before: Measures | None
    after: Measures | None


@dataclass(frozen=True)
class WhatIf:
    """What becomes of the outputs when one operator's results are the reference's."""

    operator: Operator
    recovers: bool
    verdict: str
    outputs: list[WhatIfOutput] | None


@dataclass(frozen=True)
class Unmatched:
    """The computed tensors that have no counterpart."""

    model: list[Tensor]
    reference: list[str]


@dataclass(frozen=True)
class Comparison:
    """A model held against a reference, as `circlescope compare --json`."""

    outcome: Literal["rounding", "fault", "encoding", "input", "differs", "unknown"]
    culprit: Operator | None
    """The first operator that is wrong given right inputs, or the one whose encoding is."""
    culprit_path: list[PathStep] = field(repr=False)
    verdict: str
    outputs: list[OutputGap] = field(repr=False)
    random_inputs: bool = field(repr=False)
    tolerance_db: float | None = field(repr=False)
    differences: list[OperatorDifference] = field(repr=False)
    encodings: list[EncodingLoss] = field(repr=False)
    """With the one that costs the outputs most first."""
    subgraph: int
    records: int
    rounding: str
    rounding_hint: str | None
    what_if: WhatIf | None = field(repr=False)
    tensors: list[ComparedTensor] = field(repr=False)
    """In the order of execution."""
    unmatched: Unmatched = field(repr=False)
    tokens: TokenScores | None = field(repr=False)
    """If the inputs were a prompt. The rest is then of the turn that begins at `shown_token`."""
    shown_token: int | None = field(repr=False)
    _native: _circlescope.Comparison = field(repr=False, compare=False)
    _session: _circlescope.Session = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        from ._display import comparison_html

        return comparison_html(self)

    def save_report(self, path: Path) -> None:
        """Writes .html, .csv or .json. The model must still be open."""
        self._session.save_report(self._native, os.fsencode(path))

    def save_culprit(self, path: Path) -> list[str]:
        """Writes the culprit as a model, with its inputs and what it should give beside it.

        Returns the paths. The model must still be open.
        """
        return self._session.save_culprit(self._native, os.fsencode(path))

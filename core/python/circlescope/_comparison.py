"""What `Model.compare` returns. The fields are the keys of `circlescope compare --json`."""

import os
from dataclasses import dataclass, field

import _circlescope

from ._graph import Operator, Tensor
from ._opened import Path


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

    culprit: Operator | None
    """The first operator that is wrong given right inputs."""
    verdict: str
    subgraph: int
    records: int
    rounding: str
    rounding_hint: str | None
    what_if: WhatIf | None = field(repr=False)
    tensors: list[ComparedTensor] = field(repr=False)
    """In the order of execution."""
    unmatched: Unmatched = field(repr=False)
    _native: _circlescope.Comparison = field(repr=False, compare=False)
    _session: _circlescope.Session = field(repr=False, compare=False)

    def save_report(self, path: Path) -> None:
        """Writes .html, .csv or .json. The model must still be open."""
        self._session.save_report(self._native, os.fsencode(path))

    def save_culprit(self, path: Path) -> list[str]:
        """Writes the culprit as a model, with its inputs and what it should give beside it.

        Returns the paths. The model must still be open.
        """
        return self._session.save_culprit(self._native, os.fsencode(path))

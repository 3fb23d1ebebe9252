"""A model's answers: to one record, and scored over a data set."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, SupportsFloat

from ._arrays import Array, array_of
from ._debugging import Debugging
from ._opened import Opened, Path
from ._results import parse
from ._script import on_arrays
from ._setup import Labels
from ._tokens import TokenScores

Form = Literal["classes", "boxes", "keypoints", "mask", "picture", "values"]


@dataclass(frozen=True)
class ClassScore:
    index: int
    name: str
    score: float


@dataclass(frozen=True)
class Box(ClassScore):
    """Its sides are shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Keypoint:
    x: float
    y: float
    score: float


@dataclass(frozen=True)
class Result:
    """A run's outputs as people read them. The parts of other forms are empty."""

    form: Form
    classes: list[ClassScore]
    """The best five."""
    boxes: list[Box]
    keypoints: list[Keypoint]
    _mask: Array | None = field(repr=False)

    @property
    def mask(self) -> Array | None:
        """The class of each pixel."""
        return self._mask


@dataclass(frozen=True)
class ClassResult:
    index: int
    name: str
    count: int
    right: int
    mistaken_for: int | None


@dataclass(frozen=True)
class NotedRecord:
    """A record whose answer is wrong, has changed, or is among the furthest off."""

    record: int
    name: str
    wrong: bool
    changed: bool
    truth: str
    answer: str
    reference_answer: str


@dataclass(frozen=True)
class OutputDistance:
    """circle-eval-diff's measures. None stands for a division by zero."""

    name: str
    sqnr_db: float
    mae: float | None
    mape: float | None
    mpeir: float | None
    mse: float | None
    top1_match: float
    top5_match: float


@dataclass(frozen=True)
class PreprocessingTry:
    name: str
    flags: str
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    """As `circlescope evaluate --json`. What cannot be had from the labels is None."""

    form: Form
    summary: str
    records: int
    labelled: int
    skipped: int
    accuracy: float | None
    reference_accuracy: float | None
    agreement: float | None
    changed: list[int] = field(repr=False)
    metric: float | None
    reference_metric: float | None
    measures: dict[str, float] | None
    """Such as "top_k_accuracy", "mean_iou" or "rmse"."""
    reference_measures: dict[str, float] | None
    classes: list[ClassResult] = field(repr=False)
    """The worst first."""
    confusion: list[list[int]] | None = field(repr=False)
    """By true and by predicted class."""
    noted: list[NotedRecord] = field(repr=False)
    outputs: list[OutputDistance] = field(repr=False)
    preprocessing: list[PreprocessingTry] = field(repr=False)
    advice: str
    tokens: TokenScores | None = field(repr=False)
    """If the inputs were a prompt."""


class Evaluating(Debugging):
    def result(self, *inputs: object, form: Form | None = None) -> Result:
        """Runs as `run` does, and reads the outputs as classes, boxes, keypoints or a mask.

        Without `form`, the model's metadata, operators and shapes decide.
        """
        self._session.set_result_form(form or "")
        self.run(*inputs)
        text, mask = self._session.result([output._value() for output in self.outputs])
        return parse(Result, text, [], _mask=None if mask is None else array_of(mask))

    def evaluate(
        self,
        *inputs: object,
        labels: Labels = None,
        classes: Labels = None,
        reference: Path | Opened | None = None,
        metric: Callable[[list[Array], Array | None], SupportsFloat] | None = None,
        top_k: int = 5,
        form: Form | None = None,
    ) -> Evaluation:
        """Scores the answers to every record: by labels, beside a reference model, or by `metric`.

        `inputs`, `labels` and `classes` are as for `set_inputs`; without inputs, the last are used
        again, and so is the last reference. `metric` gets a record's outputs as real numbers and
        its label, and returns a score, of which the mean is taken.
        """
        if inputs:
            self.set_inputs(*inputs, labels=labels, classes=classes, split=True)
        elif labels is not None or classes is not None:
            raise TypeError("labels and classes go with inputs")
        self._use_reference_model(reference)
        self._session.set_result_form(form or "")
        text = self._session.evaluate(top_k, None if metric is None else on_arrays(metric))
        return parse(Evaluation, text, [])

    def _use_reference_model(self, reference: Path | Opened | None) -> None:
        if isinstance(reference, Opened):
            label, model = reference._session.path(), reference._session.model()
            self._session.set_reference(os.fsencode(label), model, None)
        elif reference is not None:
            self._session.set_reference(os.fsencode(reference), None, None)

"""Whether a model is right: beside a reference, on its own, and after its edits."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from _circlescope import Error

from ._arrays import Array
from ._capture import Capture, Kernels
from ._comparison import Comparison
from ._graph import Operator, Part, Tensor
from ._opened import Opened, Path
from ._results import parse
from ._setup import Setup


class SerialLog(NamedTuple):
    """The text that a device printed, as a reference."""

    text: str


@dataclass(frozen=True)
class Finding:
    """Something that is wrong or odd in a model, or in a run of it."""

    kind: str
    """Such as "nan", "inf", "fp16", "bias_scale" or "target"."""
    severity: Literal["fault", "warning"]
    subgraph: int | None
    operator: Operator | None
    tensor: Tensor | None
    """The operand or result that it is about."""
    figures: dict[str, float]
    """The numbers that the message gives, by name."""
    message: str


@dataclass(frozen=True)
class Check:
    """As `circlescope check --json`."""

    findings: list[Finding]
    """In the order of execution."""
    complete: bool
    """Whether every operator ran, and no run stopped."""
    operators: int
    """In all subgraphs."""
    operators_run: int
    records: int
    """0 if only the file was checked."""
    inputs: Literal["none", "given", "partly_random", "random"]
    summary: str
    """What was found and what was covered, in words."""

    @property
    def faults(self) -> list[Finding]:
        """The findings without the warnings, which healthy models have too."""
        return [finding for finding in self.findings if finding.severity == "fault"]


@dataclass(frozen=True)
class Verdict:
    """Whether one edit kept the values of the outputs."""

    edit: str
    """As in `Model.history`."""
    kind: Literal["kept", "differs", "broken", "unknown"]
    """It is "broken" if the version after it fails or has emptied an output. It is "unknown" if the
    one before cannot run, or if an output has no finite number to compare."""
    largest_difference: float
    tolerance: float
    output: str
    """The one that comes closest to its tolerance, or goes furthest past it."""
    message: str


@dataclass(frozen=True)
class Verification:
    """What became of the values in a model's history."""

    verdicts: list[Verdict]
    """One for each edit."""

    @property
    def is_kept(self) -> bool:
        """Whether every edit kept them."""
        return all(verdict.kind == "kept" for verdict in self.verdicts)


class Diagnosis(Setup):
    def compare(
        self,
        reference: Path | Opened | SerialLog | Mapping[str, Array] | None = None,
        *inputs: object,
        matches: Mapping[Operator, str | None] | Mapping[Tensor, str | None] | None = None,
        what_if: Operator | None = None,
        per_channel: bool = False,
        tolerance: float | None = None,
        python: Path = "",
        tflite_kernels: Kernels | Literal[""] = "",
    ) -> Comparison:
        """Finds the first operator that departs from a reference.

        The reference is a `Model` as it is now, a `SerialLog`, tensors by name as `capture` gives
        them, or a path as for `circlescope compare`; without one, the last is used again, with its
        matches. `inputs` are as for `start`. `matches` holds results against the reference's
        tensors of those names, or with None leaves them unmatched. `what_if` puts the reference's
        result in place of an operator's. `tolerance` is the SQNR in dB that the outputs must reach.
        `python` and `tflite_kernels` are the command line's, for a path.
        """
        corrections = [self._correction(part, name) for part, name in (matches or {}).items()]
        asked = -1 if what_if is None else self._index_in_main(what_if, Operator)
        if (python or tflite_kernels) and not isinstance(reference, str | os.PathLike):
            raise TypeError("python and tflite_kernels are for a reference that is a path")
        if inputs:
            self.set_inputs(*inputs)
        if isinstance(reference, Opened):
            label, model = reference._session.path(), reference._session.model()
            self._session.set_reference(os.fsencode(label), model, None)
        elif isinstance(reference, SerialLog):
            self._session.set_reference(b"the log", None, reference.text)
        elif isinstance(reference, Mapping):
            captured = reference if isinstance(reference, Capture) else Capture(reference)
            self._session.set_captured_reference(captured._values())
        elif reference is not None:
            paths = os.fsencode(reference), os.fsencode(python)
            self._session.set_file_reference(*paths, tflite_kernels)
        if matches is not None:
            self._session.set_corrections(corrections)
        native = self._session.compare(asked, tolerance)
        text = native.json(per_channel)
        return parse(Comparison, text, self.subgraphs, _native=native, _session=self._session)

    def check(
        self,
        *inputs: object,
        target: Literal["tflite", "micro"] | None = None,
        run: bool = True,
        kernels: Literal["reference", "cmsis-nn"] = "reference",
        arena: int | str | None = None,
    ) -> Check:
        """Looks for faults in the file and, with `run`, in a run on every record.

        `inputs` are as for `start`. What the `target` cannot run is a fault, and for "micro" so is
        a need for more than `arena`, which is in bytes or like "96K".
        """
        if target == "micro":
            self._session.set_device(kernels, "" if arena is None else str(arena))
        elif arena is not None or kernels != "reference":
            raise Error("arena and kernels need the target micro")
        if inputs:
            self.set_inputs(*inputs)
        return parse(Check, self._session.check(target or "", run), self.subgraphs)

    def verify(self, *inputs: object) -> Verification:
        """Runs the versions before and after each edit on every record, and compares the outputs.

        `inputs` are as for `start`.
        """
        edits = self._session.history()
        if not edits:
            raise Error("the model has no edits to verify")
        if inputs:
            self.set_inputs(*inputs)
        return Verification(
            [Verdict(edit, *self._session.verify(i)) for i, edit in enumerate(edits, start=1)]
        )

    def _correction(self, part: Operator | Tensor, name: str | None) -> tuple[int, int, str | None]:
        self._index_in_main(part, Part)
        result = part.output if isinstance(part, Operator) else part
        if result.producer is None:
            raise Error(f"no operator computes {result!r}")
        return result.producer.index, result.index, name

    def _index_in_main(self, part: Operator | Tensor, kind: type[Part]) -> int:
        subgraph, index = self._place(part, kind)
        if subgraph != self._main.index:
            raise Error(f"{part!r} is not in the subgraph that is compared")
        return index

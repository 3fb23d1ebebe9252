"""What a model's runs are given: a signature, inputs and options."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from _circlescope import Error, Value

from ._arrays import Array, Numbers, text_of, value_of
from ._opened import Opened, Path

Rounding = Literal["double", "single"]
Conventions = Literal["model", "tflite", "circle"]
Order = Literal["stored", "depth-first"]
Target = Literal["tflite", "micro"]
Labels = Path | Array | Sequence[object] | None


def _path_or_value(labels: Labels) -> bytes | Value | None:
    if isinstance(labels, str | os.PathLike):
        return os.fsencode(labels)
    return None if labels is None else value_of(labels)


class RunOptions(NamedTuple):
    """As the flags of `circlescope run`, and the window's history budget in bytes."""

    rounding: Rounding
    conventions: Conventions
    order: Order
    threads: int
    max_steps: int
    history_budget: int
    target: Target


class Setup(Opened):
    def set_signature(self, key: str) -> None:
        """Makes runs start in that signature's subgraph, or with "" in subgraph 0."""
        self._session.set_signature(key)

    def set_inputs(
        self,
        *inputs: object,
        sequence: bool = False,
        resize: Literal["", "stretch", "crop", "pad"] = "",
        channels: Literal["", "rgb", "bgr"] = "",
        mean: Numbers = (),
        std: Numbers = (),
        resampling: Literal["", "pillow", "tensorflow"] = "",
        normalize: bool = False,
        split: bool = False,
        sample_rate: int = 0,
        hop: int = 0,
        preprocess: Path = "",
        labels: Labels = None,
        label_column: str | int = "",
        classes: Labels = None,
    ) -> None:
        """Chooses what runs are given from now on. Without any, seeded random values.

        `inputs` are arrays in the order of `self.inputs`, one dict of them by the names of the
        signature or of the tensors, or else files as for `--input`. Floats
        are quantized for a quantized input, and a missing batch axis is added. The options are
        the command line's. With `split` or `sequence`, arrays hold a record in each entry.
        `labels` and `classes` are files, arrays or lists.
        """
        if len(inputs) == 1 and isinstance(inputs[0], Mapping):
            inputs = self._in_order(inputs[0])
        files = [os.fsencode(item) for item in inputs if isinstance(item, str | os.PathLike)]
        if files and len(files) < len(inputs):
            raise TypeError("the inputs must be all arrays or all files")
        options: dict[str, object] = {
            "sequence": sequence,
            "resize": resize,
            "channels": channels,
            "mean": text_of(mean),
            "std": text_of(std),
            "resampling": resampling,
            "normalize": normalize,
            "split": split,
            "sample_rate": sample_rate,
            "hop": hop,
            "preprocess": os.fsencode(preprocess),
            "labels": _path_or_value(labels),
            "label_column": str(label_column),
            "classes": _path_or_value(classes),
        }
        if files or not inputs:
            self._session.set_data(files, options)
        elif not normalize and any(options[key] for key in ("resize", "channels", "mean", "std")):
            raise TypeError("the options of pictures are for files, or need normalize=True")
        elif any(options.values()):
            self._session.set_data([value_of(data) for data in inputs], options)
        else:
            self._session.set_arrays([value_of(data) for data in inputs])

    def _in_order(self, named: Mapping[str, object]) -> tuple[object, ...]:
        aliases, _ = self._session.port_names()
        keys = [
            alias if alias in named else tensor.name
            for alias, tensor in zip(aliases, self.inputs, strict=True)
        ]
        if set(keys) != set(named):
            raise Error(f"the inputs are {', '.join(aliases)}, not {', '.join(named)}")
        return tuple(named[key] for key in keys)

    @property
    def input_notices(self) -> list[str]:
        """What was done to the inputs to make them fit."""
        return self._session.records()[2]

    @property
    def record_count(self) -> int:
        """How many records the inputs have: more than one for a data set or a sequence."""
        return max(self._session.records()[1], 1)

    @property
    def record(self) -> int:
        """The record that a run takes, from 0."""
        return self._session.records()[0]

    def select_record(self, record: int) -> None:
        """Makes runs take that record."""
        self._session.select_record(record)

    @property
    def run_options(self) -> RunOptions:
        """They hold for runs, comparisons and checks alike."""
        return RunOptions(*self._session.run_options())

    def set_run_options(
        self,
        *,
        rounding: Rounding | None = None,
        conventions: Conventions | None = None,
        order: Order | None = None,
        threads: int | None = None,
        max_steps: int | None = None,
        history_budget: int | None = None,
        target: Target | None = None,
    ) -> None:
        """Changes those of `run_options` that are given. All but the budget end the run."""
        given = (rounding, conventions, order, threads, max_steps, history_budget, target)
        pairs = zip(given, self.run_options, strict=True)
        self._session.set_run_options(*(old if new is None else new for new, old in pairs))

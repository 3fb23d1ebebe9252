"""Quantizing a float model, and repairing a quantized one."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._evaluation import Evaluating
from ._graph import Operator, Tensor
from ._opened import Opened, Path
from ._results import parse
from ._setup import Labels


@dataclass(frozen=True)
class QuantizeStep:
    title: str
    score_db: float
    gain_db: float
    accuracy: float | None
    kept: bool


@dataclass(frozen=True)
class Quantized:
    """What the quantizer did, with the keys of `quantize --json`."""

    summary: str
    score_db: float | None
    broken: bool
    records: int
    held_out: int
    float_accuracy: float | None
    drop: float | None
    mac_share: float
    activation_share: float
    steps: list[QuantizeStep]
    recipe: Any
    notices: list[str]

    def save_recipe(self, path: Path) -> None:
        """Writes a .json file that `Model.quantize` and `quantize --recipe` follow."""
        with open(path, "w", encoding="utf-8") as file:
            json.dump(self.recipe, file, indent=2)


class Quantizing(Evaluating):
    def quantize(
        self,
        *inputs: object,
        labels: Labels = None,
        recipe: Path = "",
        plain: bool = False,
        ports: str = "",
        hold: Mapping[Operator | str | int, str] | None = None,
        config: Path = "",
        max_drop: float | None = None,
        target: Literal["", "tflite", "micro"] = "",
    ) -> Quantized:
        """Quantizes the model, and repairs what that breaks. Each step kept is a new version.

        `inputs` are the calibration data, as for `set_inputs`; without any, the last are used. The
        options are those of `circlescope quantize`, with `hold` from operator to precision.
        """
        self._use_data(inputs, labels)
        holds = [
            f"{key.index if isinstance(key, Operator) else key}={precision}"
            for key, precision in (hold or {}).items()
        ]
        drop = "" if max_drop is None else str(max_drop)
        text = self._session.quantize(
            os.fsencode(recipe), plain, ports, holds, os.fsencode(config), drop, target
        )
        return parse(Quantized, text, [])

    def repair(
        self, *inputs: object, labels: Labels = None, reference: Path | Opened | None = None
    ) -> Quantized:
        """Makes this quantized model anew from `reference`, its float original, as a new version.

        It keeps the precision and, unless they are what breaks it, the types of the ports.
        """
        self._use_data(inputs, labels)
        self._use_reference_model(reference)
        return parse(Quantized, self._session.repair(), [])

    def set_range(self, tensor: Tensor, least: float, most: float) -> None:
        """Encodes a quantized result so. Same-scale neighbours and dependent biases follow."""
        place = self._place(tensor, Tensor)
        self._session.set_range(f"Range of {tensor.name}", *place, f"{least}, {most}")

    def suggest_range(self, tensor: Tensor) -> tuple[float, float]:
        """What the tensor and its same-scale neighbours would span on the inputs, unclipped."""
        least, most = self._session.suggest_range(*self._place(tensor, Tensor)).split(",")
        return float(least), float(most)

    def _use_data(self, inputs: tuple[object, ...], labels: Labels) -> None:
        if inputs:
            self.set_inputs(*inputs, labels=labels, split=True)
        elif labels is not None:
            raise TypeError("labels go with inputs")

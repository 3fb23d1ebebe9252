"""Inspect, run, debug and rewrite neural networks in Circle and TFLite files.

    model = circlescope.load("model.tflite")
    (probabilities,) = model.run(image)

The same API serves hook scripts and the window's console.
"""

from _circlescope import Error

from ._graph import Obstacle, Operator, Quantization, Signature, Subgraph, Tensor
from ._hooks import Hook, after, before, kernel, on_run_end, on_run_start
from ._model import Model, load, passes
from ._running import RunningOperator

__all__ = [
    "Error",
    "Hook",
    "Model",
    "Obstacle",
    "Operator",
    "Quantization",
    "RunningOperator",
    "Signature",
    "Subgraph",
    "Tensor",
    "after",
    "before",
    "kernel",
    "load",
    "on_run_end",
    "on_run_start",
    "passes",
]

"""Inspect, run, debug and rewrite neural networks in Circle and TFLite files.

    model = circlescope.load("model.tflite")
    (probabilities,) = model.run(image)

The same API serves hook scripts and the window's console.
"""

from _circlescope import Error

from ._analysis import Arena, ArithmeticStep, MemoryBlock, MemoryPlan, MemoryStep
from ._comparison import (
    ComparedTensor,
    Comparison,
    EncodingLoss,
    Measures,
    OperatorDifference,
    OutputGap,
    PathStep,
    Unmatched,
    WhatIf,
    WhatIfOutput,
)
from ._device import DeviceProfile, OperatorTime
from ._diagnosis import Check, Finding, SerialLog, Verdict, Verification
from ._editing import passes
from ._graph import Obstacle, Operator, Quantization, Signature, Subgraph, Tensor
from ._hooks import Hook, after, before, kernel, on_run_end, on_run_start
from ._model import Model, load, open_workspace
from ._running import RunningOperator
from ._setup import RunOptions

__all__ = [
    "Arena",
    "ArithmeticStep",
    "Check",
    "ComparedTensor",
    "Comparison",
    "DeviceProfile",
    "EncodingLoss",
    "Error",
    "Finding",
    "Hook",
    "Measures",
    "MemoryBlock",
    "MemoryPlan",
    "MemoryStep",
    "Model",
    "Obstacle",
    "Operator",
    "OperatorDifference",
    "OperatorTime",
    "OutputGap",
    "PathStep",
    "Quantization",
    "RunOptions",
    "RunningOperator",
    "SerialLog",
    "Signature",
    "Subgraph",
    "Tensor",
    "Unmatched",
    "Verdict",
    "Verification",
    "WhatIf",
    "WhatIfOutput",
    "after",
    "before",
    "kernel",
    "load",
    "on_run_end",
    "on_run_start",
    "open_workspace",
    "passes",
]

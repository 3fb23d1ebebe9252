"""Inspect, run, debug and rewrite neural networks in Circle and TFLite files.

    model = circlescope.load("model.tflite")
    (probabilities,) = model.run(image)

The same API serves hook scripts and the window's console.
"""

from _circlescope import Error
from _circlescope import version as __version__

from ._analysis import Arena, ArithmeticStep, MemoryBlock, MemoryPlan, MemoryStep
from ._capture import Capture, capture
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
from ._diff import Change, ChangeDetail, Diff
from ._drafts import Edit
from ._editing import passes
from ._evaluation import (
    Box,
    ClassResult,
    ClassScore,
    Evaluation,
    Keypoint,
    NotedRecord,
    OutputDistance,
    PreprocessingTry,
    Result,
)
from ._graph import Blocks, Obstacle, Operator, Quantization, Signature, Subgraph, Tensor
from ._hooks import Hook, after, before, kernel, on_run_end, on_run_start
from ._model import Model, load, new, open_workspace
from ._quantizing import Quantized, QuantizeStep
from ._rules import Match, Rule, rule
from ._running import RunningOperator
from ._setup import RunOptions
from ._tokens import Candidate, Generation, PositionScore, TokenScores, Turn

__all__ = [
    "Arena",
    "ArithmeticStep",
    "Blocks",
    "Box",
    "Candidate",
    "Capture",
    "Change",
    "ChangeDetail",
    "Check",
    "ClassResult",
    "ClassScore",
    "ComparedTensor",
    "Comparison",
    "DeviceProfile",
    "Diff",
    "Edit",
    "EncodingLoss",
    "Error",
    "Evaluation",
    "Finding",
    "Generation",
    "Hook",
    "Keypoint",
    "Match",
    "Measures",
    "MemoryBlock",
    "MemoryPlan",
    "MemoryStep",
    "Model",
    "NotedRecord",
    "Obstacle",
    "Operator",
    "OperatorDifference",
    "OperatorTime",
    "OutputDistance",
    "OutputGap",
    "PathStep",
    "PositionScore",
    "PreprocessingTry",
    "Quantization",
    "QuantizeStep",
    "Quantized",
    "Result",
    "Rule",
    "RunOptions",
    "RunningOperator",
    "SerialLog",
    "Signature",
    "Subgraph",
    "Tensor",
    "TokenScores",
    "Turn",
    "Unmatched",
    "Verdict",
    "Verification",
    "WhatIf",
    "WhatIfOutput",
    "__version__",
    "after",
    "before",
    "capture",
    "kernel",
    "load",
    "new",
    "on_run_end",
    "on_run_start",
    "open_workspace",
    "passes",
    "rule",
]

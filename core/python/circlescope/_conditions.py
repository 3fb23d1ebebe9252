"""Breakpoint conditions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._running import Event, RunningOperator


class Names(dict[str, Any]):
    """What a condition sees. Only the arrays that it names are dequantized."""

    def __missing__(self, name: str) -> Any:
        operator: RunningOperator = self["op"]
        if name == "output":
            return operator.output.real
        if name in ("inputs", "outputs"):
            return [tensor.real for tensor in getattr(operator, name)]
        if name == "input" and name not in operator.operands:
            return operator.inputs[0].real
        if name in ("token", "position") and name not in operator.operands:
            return getattr(operator, name)
        operand = operator.operands[name]
        return None if operand is None else operand.real


def compile_condition(expression: str) -> Callable[[Event], bool]:
    code = compile(expression.strip(), "<condition>", "eval", dont_inherit=True)

    def holds(event: Event) -> bool:
        operator = RunningOperator(event)
        operator._finish()
        if not operator.outputs and "output" in code.co_names:
            return False
        return bool(np.any(eval(code, Names(op=operator, np=np))))

    return holds

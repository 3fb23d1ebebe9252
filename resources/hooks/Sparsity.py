"""Publishes the share of zeros in each operator's output and weights."""

import circlescope as cs
import numpy as np


def percent_of_zeros(tensor: cs.Tensor) -> float:
    values = tensor.real
    return 100 * (1 - np.count_nonzero(values) / values.size) if values.size else 0


@cs.after
def measure(op: cs.RunningOperator) -> None:
    if not op.outputs:
        return
    zeros = percent_of_zeros(op.output)
    op.publish("zeros in output (%)", zeros)
    print(f"{op.name!r}: {zeros:.1f}% zeros")
    weights = op.operands.get("filter") or op.operands.get("weights")
    if weights:
        op.publish("zeros in weights (%)", percent_of_zeros(weights))

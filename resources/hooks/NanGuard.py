"""Pauses at each operator that makes NaN out of inputs that have none."""

import circlescope as cs
import numpy as np


def nan_count(tensors: list[cs.Tensor]) -> int:
    arrays = (tensor.raw for tensor in tensors)
    return sum(int(np.isnan(array).sum()) for array in arrays if array.dtype.kind in "fc")


@cs.after
def guard(op: cs.RunningOperator) -> None:
    count = nan_count(op.outputs)
    op.publish("NaN count", count)
    if count and not nan_count([tensor for tensor in op.inputs if not tensor.is_constant]):
        op.pause(f"{op.name} has {count} NaN")

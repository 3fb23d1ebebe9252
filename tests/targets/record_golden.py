"""Has TFLite 2.19 run each operator, and writes golden.json.xz for tests/cli/test_golden.py.

    python tests/targets/record_golden.py

It needs TensorFlow 2.19, and nothing of Circlescope. Scales and zero points are awkward on purpose,
so that a kernel that rounds in another way gives other bits.
"""

import json
import lzma
from pathlib import Path

import numpy as np
from experiments import LAYERS, layer, usual_operators
from tflite_runs import KERNELS, invoke_all
from tiny_model import TYPES, build

# Their operands and results can each have an encoding of their own.
RESCALING = {"ADD", "SUB", "MUL", "MEAN", "SUM", "RELU", "RELU6", "LEAKY_RELU", "PRELU", "ABS"}
RESCALING |= {"SQUARED_DIFFERENCE", "HARD_SWISH", "GELU", "EXP", "BATCH_MATMUL", "LESS", "GREATER"}
FIXED_RESULT = {"LOGISTIC", "TANH", "SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"}
ONLY_POSITIVE = {"LOG", "SQRT", "RSQRT", "POW", "RIGHT_SHIFT", "ONE_HOT"}
# The reference kernels get these wrong.
BY_OPTIMIZED_KERNELS = {"SUM q8", "LOCAL_RESPONSE_NORMALIZATION f32"}


def reencode(tensors, random):
    factor, shift = random.uniform(0.4, 0.9), int(random.integers(-20, 20))
    for tensor in tensors:
        scale, zero_point = TYPES[tensor.kind][2]
        tensor.scales = [scale * factor]
        tensor.zero_points = [zero_point + shift * (tensor.kind != "q16")]


def make_awkward(op, random):
    data = [t for t in op.inputs if t.kind[0] in "fq" and t.data is None]
    for tensor in data:
        tensor.is_signed = op.name not in ONLY_POSITIVE
    operands = [t for t in data if t.scales]
    results = [t for t in op.outputs if t.scales and op.name not in FIXED_RESULT]
    if op.name in LAYERS:
        groups = [results]
    elif op.name in RESCALING:
        groups = [[tensor] for tensor in operands + results]
    else:
        groups = [operands + results]
    for group in groups:
        reencode(group, random)


def operators():
    yield from usual_operators()
    for name in LAYERS:
        yield f"{name} dynamic range", layer(name, "f32", "q8", "f32", per_channel=True)
    for name in ("CONV_2D", "FULLY_CONNECTED"):
        yield f"{name} int4", layer(name, "q8", "q4", "i32", per_channel=True)


def as_json(arrays):
    return [[array.dtype.name, array.shape, array.ravel().tolist()] for array in arrays]


def main():
    random, cases = np.random.default_rng(1), {}
    for name, op in operators():
        # With scales, these compute on the stored values, which no converter asks of them.
        if name.endswith("f32") or op.name not in ("FAKE_QUANT", "FLOOR_DIV", "FLOOR_MOD"):
            make_awkward(op, random)
            cases[name] = build([op])
    jobs = [(*case, KERNELS[name in BY_OPTIMIZED_KERNELS]) for name, case in cases.items()]
    golden = {
        name: {"model": model.hex(), "inputs": as_json(inputs), "outputs": as_json(outputs)}
        for (name, (model, inputs)), outputs in zip(cases.items(), invoke_all(jobs), strict=True)
        if outputs is not None
    }
    Path(__file__).with_name("golden.json.xz").write_bytes(
        lzma.compress(json.dumps(golden).encode())
    )


if __name__ == "__main__":
    main()

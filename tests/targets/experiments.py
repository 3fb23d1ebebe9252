"""The small models on which the table of the target `tflite` is held against TFLite itself."""

from copy import deepcopy
from dataclasses import replace
from itertools import product

from plain_operators import plain_operators
from tiny_model import TYPES, Operator, Tensor, options, schema

DATA_TYPES = [kind for kind in TYPES if kind != "q4"]
QUANTIZED = ("q8", "qu8", "q16")
LAYERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")
ACTIVATIONS = ("RELU", "RELU_N1_TO_1", "RELU6", "TANH")
# Our interpreter ignores these operators' scales as TFLite does, so it cannot judge them.
ON_STORED_VALUES = ("BITWISE_XOR", "RIGHT_SHIFT", "ONE_HOT", "SPARSE_TO_DENSE", "TOPK_V2", "UNIQUE")


def of_each_operator(kind, index="i32"):
    """At rank 4, or at the rank that it needs."""
    return {k: op for rank in (0, 1, 4) for k, op in plain_operators(kind, rank, index).items()}


def layer(name, data="f32", weights="f32", bias="f32", result=None, per_channel=False, **fields):
    is_matrix, axis = name == "FULLY_CONNECTED", 3 if name == "DEPTHWISE_CONV_2D" else 0
    shape = [2, 4] if is_matrix else [1, 3, 3, 4]
    x, y = Tensor(data, shape, is_signed=True), Tensor(result or data, shape)
    w = Tensor(weights, [4, 4] if is_matrix else [1 if axis else 4, 2, 2, 4], True, is_signed=True)
    if per_channel:
        scales = [w.scales[0] * factor for factor in (1, 0.5, 0.75, 0.25)]
        w = replace(w, scales=scales, zero_points=w.zero_points * 4, axis=axis)
    b = bias and Tensor(bias, [4], True)
    if bias in ("i32", "i64") and x.scales and w.scales:
        scales = [x.scales[0] * scale for scale in w.scales]
        halves = [round(0.5 / scale) for scale in scales] * (4 // len(scales))
        b = Tensor(bias, [4], halves, scales, [0] * len(scales))
    if not is_matrix:
        fields = {"strideW": 1, "strideH": 1} | fields
    inputs = [Tensor("i32", [4], shape), w, x, b] if name == "TRANSPOSE_CONV" else [x, w, b]
    table = {
        "CONV_2D": lambda: options("Conv2D", **fields),
        "DEPTHWISE_CONV_2D": lambda: options("DepthwiseConv2D", depthMultiplier=1, **fields),
        "FULLY_CONNECTED": lambda: options("FullyConnected", **fields),
        "TRANSPOSE_CONV": lambda: options("TransposeConv", **fields),
    }[name]()
    return Operator(name, inputs if b else inputs[:-1], [y], table)


def usual_layers():
    for name in LAYERS:
        yield f"{name} f32", layer(name)
        yield f"{name} q8", layer(name, "q8", "q8", "i32", per_channel=True)
        yield f"{name} qu8", layer(name, "qu8", "qu8", "i32")
        yield f"{name} q16", layer(name, "q16", "q8", "i64", per_channel=True)


def usual_operators():
    """A fresh copy of one use of each operator in float32 and each quantized type."""
    for kind in ("f32", *QUANTIZED):
        for title, op in of_each_operator(kind).items():
            if title == op.name:
                yield f"{title} {kind}", deepcopy(op)
    yield from usual_layers()


def element_types():
    for kind in DATA_TYPES:
        for title, op in of_each_operator(kind).items():
            if title == op.name:
                yield f"{title} {kind}", [op]
    for name, source, result in product(("CAST", "QUANTIZE", "DEQUANTIZE"), TYPES, DATA_TYPES):
        if name == "CAST" or result in (QUANTIZED if name == "QUANTIZE" else ["f32"]):
            x = Tensor(source, [2, 4], True if source == "q4" else None)
            yield f"{name} {source} to {result}", [Operator(name, [x], [Tensor(result, [2, 4])])]


def index_types():
    usual = of_each_operator("f32")
    for index in ("i16", "i64"):
        for title, op in of_each_operator("f32", index).items():
            if [t.kind for t in op.inputs] != [t.kind for t in usual[title].inputs]:
                yield f"{title} by {index}", [op]


def ranks():
    for kind, rank in product(("f32", "i32", "q8", "bool"), (0, 1, 2, 3, 5, 6, 7, 8, 9)):
        for title, op in plain_operators(kind, rank).items():
            if kind != "bool" or title.startswith(("LOGICAL", "REDUCE_A", "WHERE")):
                yield f"{title} {kind} rank {rank}", [op]


def weights():
    for name, data, stored, bias, per_channel in product(
        LAYERS,
        ("f32", *QUANTIZED),
        ("f32", "f16", "q4", *QUANTIZED),
        (None, "f32", "q8", "i32", "i64"),
        (False, True),
    ):
        if stored[0] == "q" or not per_channel:
            op = layer(name, data, stored, bias, per_channel=per_channel)
            yield f"{name} {data} {stored} bias {bias}{' per channel' * per_channel}", [op]
    for name in LAYERS:
        for data, result in product(QUANTIZED, ("f32", *QUANTIZED)):
            stored, bias = {"q8": ("q8", "i32"), "qu8": ("qu8", "i32"), "q16": ("q8", "i64")}[data]
            if data != result:
                yield f"{name} {data} to {result}", [layer(name, data, stored, bias, result)]
        for bias, stated in product(("i32", "i64"), ("INT32", "INT64")):
            if name != "DEPTHWISE_CONV_2D":
                fields = {"quantizedBiasType": getattr(schema.TensorType, stated)}
                op = layer(name, "q16", "q8", bias, **fields)
                yield f"{name} q16 bias {bias} stated {stated}", [op]
        for data, per_channel in product(("f32", "q8", "q16"), (False, True)):
            bias = {"f32": "f32", "q8": "i32", "q16": "i64"}[data]
            op = layer(name, data, "q8", bias, per_channel=per_channel)
            op.inputs[1].zero_points = [20] * len(op.inputs[1].scales)
            yield f"{name} {data} weights off zero{' per channel' * per_channel}", [op]
    for title, op in usual_layers():
        yield f"{title} bias -1", [replace(op, inputs=[*op.inputs[:-1], None])]
        op.inputs[1].data = None
        yield f"{title} computed weights", [op]
    for title, op in usual_layers():
        op.inputs[-1].shape = [1, 4]
        yield f"{title} bias of rank 2", [op]
    for title, op in usual_layers():
        if op.outputs[0].scales:
            y = op.outputs[0]
            op.outputs[0] = y.encoded(op.inputs[-1].scales[0] / 300, y.zero_points[0])
            yield f"{title} multiplier 300", [op]
    for left, right, result in product(("f32", *QUANTIZED), repeat=3):
        operands = [Tensor(left, [1, 2, 4]), Tensor(right, [1, 4, 2], True)]
        op = Operator("BATCH_MATMUL", operands, [Tensor(result, [1, 2, 2])], options("BatchMatMul"))
        yield f"BATCH_MATMUL {left} {right} to {result}", [op]
    for padding, size in product(("SAME", "VALID"), range(4, 10)):
        fields = {"padding": getattr(schema.Padding, padding), "strideW": 2, "strideH": 2}
        op = layer("TRANSPOSE_CONV", **fields)
        op.inputs[0].data = op.outputs[0].shape = [1, size, size, 4]
        op.inputs[1].shape = [4, 3, 3, 4]
        yield f"TRANSPOSE_CONV {padding} from 3 to {size}", [op]


def float16_weights():
    for name, operands in product(LAYERS, ([1], [-1], [1, -1])):
        op, decoders = layer(name), []
        for i in operands:
            halves = Tensor("f16", op.inputs[i].shape, True)
            op.inputs[i].data = None
            decoders.append(Operator("DEQUANTIZE", [halves], [op.inputs[i]], version=3))
        yield f"{name} float16 operands {operands}", [*decoders, op]


def encodings():
    for title, op in usual_operators():
        y = op.outputs[0]
        if not y.scales or op.name in ON_STORED_VALUES:
            continue
        scale, zero = y.scales[0], y.zero_points[0]
        yield (
            f"{title} other scale",
            [replace(op, outputs=[y.encoded(scale * 1.5, zero), *op.outputs[1:]])],
        )
        shift = 500 if y.kind == "q16" else 20 if zero < 100 else -20
        shifted = y.encoded(scale, zero + shift)
        yield f"{title} other zero point", [replace(op, outputs=[shifted, *op.outputs[1:]])]
    for title, op in usual_operators():
        if op.outputs[0].kind == "q16" or op.inputs[0].kind == "q16":
            for tensor in op.inputs + op.outputs:
                tensor.zero_points = [500] if tensor.kind == "q16" else tensor.zero_points
            yield f"{title} all off zero", [op]
    for title, op in usual_operators():
        if op.name in ("ADD", "MUL", "PRELU", "MAXIMUM", "LESS") and op.inputs[1].scales:
            other, op.inputs[0].is_signed = op.inputs[1], True
            by_channel = replace(other, data=True, scales=[other.scales[0], other.scales[0] * 2],
                                 zero_points=other.zero_points * 2, axis=3)  # fmt: skip
            yield f"{title} per channel", [replace(op, inputs=[op.inputs[0], by_channel])]
            mixed = Tensor("q16" if other.kind == "q8" else "q8", other.shape)
            yield f"{title} mixed types", [replace(op, inputs=[op.inputs[0], mixed])]
    for name, table in (("ADD", "Add"), ("SUB", "Sub")):
        for scales in (
            (2**-12,) * 3,
            (2**-12, 2**-12, 2**-11),
            (2**-12, 2**-13, 2**-12),
            (3e-4,) * 3,
        ):
            a, b, y = (Tensor("q16", [2, 4]).encoded(scale, 0) for scale in scales)
            op = Operator(name, [a, b], [y], options(table, potScaleInt16=True))
            yield f"{name} q16 powers of two {scales}", [op]


def option_values():
    for title, op in usual_operators():
        if op.options is not None:
            yield f"{title} without options", [replace(op, options=None)]
        for activation in ACTIVATIONS * hasattr(op.options, "fusedActivationFunction"):
            fused = deepcopy(op)
            fused.options.fusedActivationFunction = getattr(
                schema.ActivationFunctionType, activation
            )
            yield f"{title} fused {activation}", [fused]
        if op.name.startswith("RESIZE"):
            op.options.alignCorners = op.options.halfPixelCenters = True
            yield f"{title} both alignments", [op]
    joined = plain_operators("f32", 2)["CONCATENATION"]
    yield (
        "CONCATENATION with an empty vector",
        [replace(joined, inputs=[Tensor("f32", [0]), *joined.inputs])],
    )
    top = plain_operators("f32", 1)["TOPK_V2"]
    yield "TOPK_V2 with a signature", [replace(top, result_names=("scores", "classes"))]
    op = plain_operators("f32", 4)["REVERSE_V2"]
    for axes in ([1, 2], [0, 2]):
        yield (
            f"REVERSE_V2 of {axes}",
            [replace(op, inputs=[op.inputs[0], Tensor("i32", [2], axes)])],
        )


def versions():
    uses = of_each_operator("bool") | of_each_operator("f32")
    uses |= {name: use for name, use in of_each_operator("bool").items() if "LOGICAL" in name}
    operators = [op for title, op in uses.items() if title == op.name] + list(map(layer, LAYERS))
    for name, source, result in (
        ("CAST", "f32", "i32"),
        ("QUANTIZE", "f32", "q8"),
        ("DEQUANTIZE", "q8", "f32"),
    ):
        operators.append(Operator(name, [Tensor(source, [2])], [Tensor(result, [2])]))
    for op in operators:
        for version in range(1, 15 if op.name == "FULLY_CONNECTED" else 10):
            yield f"{op.name} version {version}", [replace(op, version=version)]


def all_experiments():
    """The operators of each model, by its name."""
    kinds = (element_types, index_types, ranks, weights, float16_weights, encodings, option_values,
             versions)  # fmt: skip
    return {f"{kind.__name__}/{name}": model for kind in kinds for name, model in kind()}

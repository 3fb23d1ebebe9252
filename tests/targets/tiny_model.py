"""Writes a .tflite file of a few operators, with TensorFlow's own schema classes."""

from dataclasses import dataclass, field, replace

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

# A type's name, as cases spell it: the schema's type, NumPy's, and any scale and zero point.
TYPES = {
    "f16": ("FLOAT16", np.float16, None),
    "f32": ("FLOAT32", np.float32, None),
    "f64": ("FLOAT64", np.float64, None),
    "i8": ("INT8", np.int8, None),
    "i16": ("INT16", np.int16, None),
    "i32": ("INT32", np.int32, None),
    "i64": ("INT64", np.int64, None),
    "u8": ("UINT8", np.uint8, None),
    "u16": ("UINT16", np.uint16, None),
    "u32": ("UINT32", np.uint32, None),
    "u64": ("UINT64", np.uint64, None),
    "bool": ("BOOL", np.bool_, None),
    "c64": ("COMPLEX64", np.complex64, None),
    "string": ("STRING", np.bytes_, None),
    "q4": ("INT4", np.int8, (1 / 8, 0)),
    "q8": ("INT8", np.int8, (1 / 16, 0)),
    "qu8": ("UINT8", np.uint8, (1 / 16, 128)),
    "q16": ("INT16", np.int16, (1 / 4096, 0)),
}


@dataclass(eq=False)
class Tensor:
    kind: str
    shape: list
    # Stored values make it a constant; True stands for any.
    data: object = None
    scales: list = field(default_factory=list)
    zero_points: list = field(default_factory=list)
    axis: int = 0
    is_signed: bool = False
    # Enlarges the positive values.
    gain: float = 1

    def __post_init__(self):
        if (encoding := TYPES[self.kind][2]) and not self.scales:
            self.scales, self.zero_points = [encoding[0]], [encoding[1]]

    def encoded(self, scale, zero_point):
        return replace(self, scales=[scale], zero_points=[zero_point])

    def values(self, seed):
        """The data, or else small numbers. For positive ones every operator is defined."""
        dtype = TYPES[self.kind][1]
        if self.data is not None and self.data is not True:
            return np.asarray(self.data, dtype).reshape(self.shape)
        draws = np.random.default_rng(seed).uniform(0.3, 1.0, self.shape)
        if self.is_signed:
            draws.flat[::3] *= -1
        if self.kind == "bool":
            return np.asarray(draws > 0.65)
        if self.kind == "string":
            return np.asarray(draws * 10).astype(int).astype("S")
        draws = np.where(draws > 0, draws * self.gain, draws)
        if self.scales and self.kind not in ("i32", "i64"):
            step = max(self.scales[0], TYPES[self.kind][2][0])
            return np.asarray(np.floor(draws * 0.9 / step) + self.zero_points[0]).astype(dtype)
        return np.asarray(draws if self.kind[0] in "fc" else draws * 4).astype(dtype)


@dataclass
class Operator:
    name: str
    inputs: list
    outputs: list
    options: object = None
    version: int = 1
    # A signature's names for the results, if this is the last operator.
    result_names: tuple = ()


def options(table, **fields):
    result = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        assert hasattr(result, name), f"{table} has no {name}"
        setattr(result, name, value)
    return result


def stored(tensor, values):
    if tensor.kind == "string":
        ends = np.cumsum([4 * (values.size + 2), *map(len, values.flat)])
        return np.int32([values.size, *ends]).tobytes() + b"".join(values.flat)
    if tensor.kind == "q4":
        return bytes((values.flat[::2] & 15 | values.flat[1::2] << 4).view(np.uint8))
    return values.tobytes()


def signature_of(outputs):
    signature = schema.SignatureDefT()
    signature.signatureKey, signature.inputs, signature.outputs = "serve", [], []
    for name, index in sorted(outputs.items()):
        signature.outputs.append(port := schema.TensorMapT())
        port.name, port.tensorIndex = name, index
    return signature


def build(operators):
    """The file, and values for its inputs. The last operator's results are its outputs."""
    listed = [t for op in operators for t in op.inputs + op.outputs if t is not None]
    tensors = list(dict.fromkeys(listed))
    computed = [t for op in operators for t in op.outputs]
    model, graph, inputs = schema.ModelT(), schema.SubGraphT(), []
    model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
    model.operatorCodes, graph.tensors, graph.operators, graph.inputs = [], [], [], []
    for index, tensor in enumerate(tensors):
        entry = schema.TensorT()
        entry.name, entry.shape, entry.hasRank = f"t{index}", list(tensor.shape), True
        entry.type = getattr(schema.TensorType, TYPES[tensor.kind][0])
        if tensor.scales:
            entry.quantization = encoding = schema.QuantizationParametersT()
            encoding.scale, encoding.zeroPoint = tensor.scales, tensor.zero_points
            encoding.quantizedDimension = tensor.axis
        if tensor.data is not None:
            entry.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = np.frombuffer(stored(tensor, tensor.values(index)), np.uint8)
        elif tensor not in computed:
            graph.inputs.append(index)
            inputs.append(tensor.values(index))
        graph.tensors.append(entry)
    for op in operators:
        code, node = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode, code.version = getattr(schema.BuiltinOperator, op.name), op.version
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        node.opcodeIndex = len(model.operatorCodes)
        node.inputs = [-1 if t is None else tensors.index(t) for t in op.inputs]
        node.outputs = [tensors.index(t) for t in op.outputs]
        if op.options is not None:
            node.builtinOptionsType = getattr(schema.BuiltinOptions, type(op.options).__name__[:-1])
            node.builtinOptions = op.options
        model.operatorCodes.append(code)
        graph.operators.append(node)
    graph.outputs = graph.operators[-1].outputs
    if names := operators[-1].result_names:
        model.signatureDefs = [signature_of(dict(zip(names, graph.outputs, strict=True)))]
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output()), inputs

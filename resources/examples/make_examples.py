"""Trains a small residual CNN on scikit-learn's digits and writes the examples beside this file.

Needs TensorFlow 2.19, scikit-learn and Pillow. Circlescope and its tests need none of them.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import flatbuffers
import numpy as np
import tensorflow as tf
from flatbuffers import flexbuffers
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tensorflow.lite.python import schema_py_generated as schema

Array: TypeAlias = NDArray[Any]

FOLDER = Path(__file__).resolve().parent
SEED = 0
EPOCHS = 30
BATCH = 32


class Network:
    """Each layer computes in a name scope, which becomes the name of its output tensor."""

    def __init__(self) -> None:
        self.weights: dict[str, tuple[tf.Variable, tf.Variable]] = {}
        self.logits(tf.zeros([1, 8, 8, 1]))

    def parameters(self, name: str, shape: list[int]) -> tuple[tf.Variable, tf.Variable]:
        if name not in self.weights:
            deviation = float(np.prod(shape[:-1])) ** -0.5
            kernel = tf.Variable(tf.random.normal(shape, stddev=deviation))
            self.weights[name] = kernel, tf.Variable(tf.zeros(shape[-1]))
        return self.weights[name]

    def conv(self, name: str, x: tf.Tensor, channels: int, size: int, relu: bool) -> tf.Tensor:
        kernel, bias = self.parameters(name, [size, size, x.shape[-1], channels])
        with tf.name_scope(name):
            y = tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias)
            return tf.nn.relu(y) if relu else y

    def block(self, name: str, x: tf.Tensor, channels: int) -> tf.Tensor:
        y = self.conv(f"{name}/conv1", x, channels, 3, relu=True)
        y = self.conv(f"{name}/conv2", y, channels, 3, relu=False)
        if x.shape[-1] != channels:
            x = self.conv(f"{name}/shortcut", x, channels, 1, relu=False)
        with tf.name_scope(f"{name}/add"):
            return tf.nn.relu(x + y)

    def logits(self, image: tf.Tensor) -> tf.Tensor:
        x = self.block("block1", self.conv("stem/conv", image, 8, 3, relu=True), 8)
        with tf.name_scope("block1/pool"):
            x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        x = self.block("block2", x, 16)
        with tf.name_scope("head/pool"):
            x = tf.nn.avg_pool2d(x, 2, 2, "VALID")
        with tf.name_scope("head/flatten"):
            x = tf.reshape(x, [-1, 64])
        kernel, bias = self.parameters("head/logits", [64, 10])
        with tf.name_scope("head/logits"):
            return tf.nn.bias_add(x @ kernel, bias)


def train(images: Array, labels: Array) -> Network:
    network = Network()
    variables = [variable for pair in network.weights.values() for variable in pair]
    steps = EPOCHS * (len(images) // BATCH)
    optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(5e-3, steps))

    def learn(x: tf.Tensor, y: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(y, network.logits(x))
            loss = tf.reduce_mean(losses)
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))

    step = tf.function(learn)
    random = np.random.default_rng(SEED)
    for _ in range(steps):
        batch = random.choice(len(images), BATCH, replace=False)
        step(images[batch], labels[batch])
    return network


def convert(network: Network, calibration: Array | None = None) -> schema.ModelT:
    """To float32, or to int8 throughout if there are images to calibrate on."""

    def batches(images: Array) -> Iterator[list[Array]]:
        return ([image[None]] for image in images)

    predict = tf.function(lambda image: tf.nn.softmax(network.logits(image)))
    graph = predict.get_concrete_function(tf.TensorSpec([1, 8, 8, 1]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
    if calibration is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: batches(calibration)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    model = schema.ModelT.InitFromPackedBuf(converter.convert(), 0)
    model.description = "Residual CNN for scikit-learn's digits"
    shorten_names(model)
    return model


def shorten_names(model: schema.ModelT) -> None:
    """The converter names a tensor after all that it fused: `a/b/Relu;a/b/BiasAdd` is `a/b`."""
    graph = model.subgraphs[0]
    roles = {
        schema.BuiltinOperator.CONV_2D: ["filter", "bias"],
        schema.BuiltinOperator.FULLY_CONNECTED: ["weights", "bias"],
        schema.BuiltinOperator.RESHAPE: ["shape"],
    }
    for operator in graph.operators:
        output = graph.tensors[operator.outputs[0]]
        output.name = output.name.decode().split(";")[0].rpartition("/")[0]
        code = model.operatorCodes[operator.opcodeIndex].builtinCode
        for role, index in zip(roles.get(code, []), operator.inputs[1:], strict=False):
            graph.tensors[index].name = f"{output.name}/{role}"
    graph.tensors[graph.inputs[0]].name = "image"
    graph.tensors[graph.outputs[0]].name = "probabilities"


def use_custom_matmul(model: schema.ModelT) -> None:
    """Replaces the float model's FULLY_CONNECTED by the custom operator MatMul and an ADD."""
    graph = model.subgraphs[0]
    dense = graph.operators[-2]
    features, weights, bias = dense.inputs

    matrix = graph.tensors[weights]
    buffer = model.buffers[matrix.buffer]
    transposed = np.frombuffer(buffer.data, np.float32).reshape(matrix.shape).T
    buffer.data = np.frombuffer(transposed.tobytes(), np.uint8)
    matrix.shape, matrix.name = transposed.shape, "head/matmul/weights"

    product = schema.TensorT()
    product.name, product.shape, product.hasRank = "head/matmul", [1, 10], True
    graph.tensors.append(product)

    custom = schema.OperatorCodeT()
    custom.builtinCode = custom.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
    custom.customCode = "MatMul"
    model.operatorCodes[dense.opcodeIndex] = custom

    matmul = schema.OperatorT()
    matmul.opcodeIndex = dense.opcodeIndex
    matmul.inputs, matmul.outputs = [features, weights], [len(graph.tensors) - 1]
    matmul.customOptions = list(flexbuffers.Dumps({"transpose_a": False, "transpose_b": False}))

    add = schema.OperatorT()
    codes = [code.builtinCode for code in model.operatorCodes]
    add.opcodeIndex = codes.index(schema.BuiltinOperator.ADD)
    add.inputs, add.outputs = [matmul.outputs[0], bias], dense.outputs
    add.builtinOptionsType = schema.BuiltinOptions.AddOptions
    add.builtinOptions = schema.AddOptionsT()
    graph.operators[-2:-1] = [matmul, add]


def narrow_range(model: schema.ModelT, name: str, factor: float) -> None:
    """Quantizes one activation as if calibration had seen only a fraction of its range.

    The biases of its readers follow the new scale, so the file stays consistent in itself.
    """
    graph = model.subgraphs[0]
    index = [tensor.name for tensor in graph.tensors].index(name.encode())
    graph.tensors[index].quantization.scale = graph.tensors[index].quantization.scale / factor
    for operator in graph.operators:
        if operator.inputs[0] != index:
            continue
        bias = graph.tensors[operator.inputs[2]]
        bias.quantization.scale = bias.quantization.scale / factor
        buffer = model.buffers[bias.buffer]
        steps = np.round(np.frombuffer(buffer.data, np.int32) * factor).astype(np.int32)
        buffer.data = np.frombuffer(steps.tobytes(), np.uint8)


def save_broken() -> None:
    model = schema.ModelT.InitFromPackedBuf((FOLDER / "digits_int8.tflite").read_bytes(), 0)
    narrow_range(model, "block2/conv1", 32)
    save(model, "digits_int8_broken.tflite")


def save(model: schema.ModelT, name: str) -> None:
    """For these tables, a Circle file differs from a TFLite file only in its identifier."""
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"CIR0" if name.endswith(".circle") else b"TFL3")
    (FOLDER / name).write_bytes(builder.Output())


def reference_outputs(name: str, images: Array) -> Array:
    """The raw outputs of TFLite's reference kernels, one [1, 10] array per image."""
    interpreter = tf.lite.Interpreter(
        str(FOLDER / name),
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    port = interpreter.get_input_details()[0]
    if port["dtype"] == np.int8:
        scale, zero_point = port["quantization"]
        steps = np.floor(images / np.float32(scale) + 0.5)
        images = np.clip(steps + zero_point, -128, 127).astype(np.int8)
    outputs = []
    for image in images:
        interpreter.set_tensor(port["index"], image[None])
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    return np.stack(outputs)


def save_samples(samples: Array) -> None:
    folder = FOLDER / "samples"
    folder.mkdir(exist_ok=True)
    for digit, image in enumerate(samples):
        np.save(folder / f"digit_{digit}.npy", image[None])
        pixels = np.round(image[..., 0] * 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"digit_{digit}.png")


def main() -> None:
    tf.keras.utils.set_random_seed(SEED)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    digits = load_digits()
    images = (digits.images[..., None] / 16).astype(np.float32)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images, digits.target, test_size=0.2, random_state=SEED, stratify=digits.target
    )
    network = train(train_images, train_labels)

    model = convert(network)
    save(model, "digits_f32.tflite")
    use_custom_matmul(model)
    save(model, "digits_matmul.circle")
    save(convert(network, train_images), "digits_int8.tflite")
    save_broken()

    firsts = [int(np.argmax(test_labels == digit)) for digit in range(10)]
    save_samples(test_images[firsts])
    expected = {}
    for kind in ("f32", "int8", "int8_broken"):
        outputs = reference_outputs(f"digits_{kind}.tflite", test_images)
        expected[kind] = outputs[firsts]
        right = int(np.sum(outputs[:, 0].argmax(axis=1) == test_labels))
        print(f"digits_{kind}.tflite: {right} of {len(test_labels)} held-out images right")
    np.savez(FOLDER / "expected.npz", f32=expected["f32"], int8=expected["int8"])


if __name__ == "__main__":
    main()

"""Writes five full-size networks with seeded weights as TFLite files."""

import numpy as np
import tensorflow as tf

IMAGE = (1, 224, 224, 3)
TOKENS, WIDTH, HEADS, LAYERS = 128, 384, 6, 6


class Layers:
    """Weights are scaled so that activations keep their size from layer to layer."""

    def __init__(self):
        self.random = np.random.default_rng(0)

    def normal(self, deviation, *shape):
        return self.random.normal(0, deviation, shape).astype(np.float32)

    def conv(self, x, channels, size=1, stride=1, padding="SAME", gain=2.0):
        depth = x.shape[-1]
        weights = self.normal((gain / (size * size * depth)) ** 0.5, size, size, depth, channels)
        return tf.nn.conv2d(x, weights, stride, padding) + self.normal(0.1, channels)

    def depthwise(self, x, stride):
        weights = self.normal((2 / 9) ** 0.5, 3, 3, x.shape[-1], 1)
        sums = tf.nn.depthwise_conv2d(x, weights, [1, stride, stride, 1], "SAME")
        return sums + self.normal(0.1, x.shape[-1])

    def dense(self, x, units):
        weights = self.normal(x.shape[-1] ** -0.5, x.shape[-1], units)
        return tf.matmul(x, weights) + self.normal(0.1, units)

    def layer_norm(self, x):
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        offset, scale = self.normal(0.1, WIDTH), 1 + self.normal(0.1, WIDTH)
        return tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-5)

    def classify(self, x):
        return tf.nn.softmax(self.dense(tf.reduce_mean(x, [1, 2]), 1000))


def pad(x, margin):
    return tf.pad(x, [[0, 0], [margin, margin], [margin, margin], [0, 0]])


def mobilenet_v2(x):
    net = Layers()
    x = tf.nn.relu6(net.conv(x, 32, 3, 2))
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (channels, blocks, stride) in enumerate(stages):
        for block in range(blocks):
            y = tf.nn.relu6(net.conv(x, 6 * x.shape[-1])) if stage else x
            y = net.conv(tf.nn.relu6(net.depthwise(y, 1 if block else stride)), channels, gain=1)
            x = x + y if block else y
    return net.classify(tf.nn.relu6(net.conv(x, 1280)))


def resnet_50(x):
    net = Layers()
    x = tf.nn.relu(net.conv(pad(x, 3), 64, 7, 2, "VALID"))
    x = tf.nn.max_pool2d(pad(x, 1), 3, 2, "VALID")
    for width, blocks, first_stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            stride = 1 if block else first_stride
            shortcut = x if block else net.conv(x, 4 * width, 1, stride, gain=1)
            y = tf.nn.relu(net.conv(tf.nn.relu(net.conv(x, width, 1, stride)), width, 3))
            x = tf.nn.relu(shortcut + net.conv(y, 4 * width, gain=0.1))
    return net.classify(x)


def transformer(x):
    net = Layers()

    def heads(y):
        split = tf.reshape(net.dense(y, WIDTH), [1, TOKENS, HEADS, -1])
        return tf.transpose(split, [0, 2, 1, 3])

    for _ in range(LAYERS):
        scores = tf.matmul(heads(x), heads(x), transpose_b=True) * (WIDTH // HEADS) ** -0.5
        mixed = tf.transpose(tf.matmul(tf.nn.softmax(scores), heads(x)), [0, 2, 1, 3])
        x = net.layer_norm(x + net.dense(tf.reshape(mixed, [1, TOKENS, WIDTH]), WIDTH))
        x = net.layer_norm(x + net.dense(tf.nn.gelu(net.dense(x, 4 * WIDTH)), WIDTH))
    return x


def convert(network, shape, is_int8):
    function = tf.function(network).get_concrete_function(tf.TensorSpec(shape))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
    if is_int8:
        sample = np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: [[sample]]
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter.convert()


MODELS = {
    "mobilenet_v2_float": (mobilenet_v2, IMAGE, False),
    "mobilenet_v2_int8": (mobilenet_v2, IMAGE, True),
    "resnet_50_float": (resnet_50, IMAGE, False),
    "resnet_50_int8": (resnet_50, IMAGE, True),
    "transformer": (transformer, (1, TOKENS, WIDTH), False),
}


def make_models(folder):
    """Returns their paths. Files that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.tflite" for name in MODELS]
    for path in paths:
        if not path.exists():
            path.write_bytes(convert(*MODELS[path.stem]))
    return paths

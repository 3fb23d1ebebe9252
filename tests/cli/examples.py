"""The bundled examples, and what make_examples.py says about them."""

import os
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CIRCLESCOPE", ROOT / "build/circlescope")).resolve()
EXAMPLES = ROOT / "resources/examples"
F32 = EXAMPLES / "digits_f32.tflite"
INT8 = EXAMPLES / "digits_int8.tflite"
BROKEN = EXAMPLES / "digits_int8_broken.tflite"
MATMUL = EXAMPLES / "digits_matmul.circle"
SAMPLES = [EXAMPLES / f"samples/digit_{digit}.npy" for digit in range(10)]
EXPECTED = dict(np.load(EXAMPLES / "expected.npz"))

LAYERS = [
    "stem/conv",
    *["block1/conv1", "block1/conv2", "block1/add", "block1/pool"],
    *["block2/conv1", "block2/conv2", "block2/shortcut", "block2/add"],
    *["head/pool", "head/flatten", "head/logits", "probabilities"],
]
TYPES = [
    *["CONV_2D"],
    *["CONV_2D", "CONV_2D", "ADD", "MAX_POOL_2D"],
    *["CONV_2D", "CONV_2D", "CONV_2D", "ADD"],
    *["AVERAGE_POOL_2D", "RESHAPE", "FULLY_CONNECTED", "SOFTMAX"],
]


def micro_log(ticks, rate=10**9):
    """What TFLite Micro's profiler prints for one inference, with so many ticks in a second."""
    pairs = zip(TYPES, ticks, strict=True)
    return "".join(f"{kind} took {n} ticks ({1000 * n // rate} ms).\r\n" for kind, n in pairs)


def assert_close(actual, expected):
    """Float sums differ from TFLite's only in their order."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=1e-4)

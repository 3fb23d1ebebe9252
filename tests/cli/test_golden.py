"""Our kernels against the results that TFLite 2.19 gave in tests/targets/record_golden.py."""

import json
import lzma

import numpy as np
import pytest
from examples import ROOT
from python_module import cs

CASES = json.loads(lzma.decompress((ROOT / "tests/targets/golden.json.xz").read_bytes()))


def arrays(entries):
    return [np.array(elements, dtype).reshape(shape) for dtype, shape, elements in entries]


@pytest.mark.parametrize("name", CASES)
def test_an_operator_gives_what_tflite_gave(tmp_path, name):
    case, path = CASES[name], tmp_path / "model.tflite"
    path.write_bytes(bytes.fromhex(case["model"]))
    outputs = cs.load(path).run(*arrays(case["inputs"]))
    for got, wanted in zip(outputs, arrays(case["outputs"]), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(got, wanted)

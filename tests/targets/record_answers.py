"""Has TFLite 2.19 run each experiment, and writes answers.json.xz for tests/cli/test_targets.py.

    PYTHONPATH=build/python python tests/targets/record_answers.py

It needs TensorFlow 2.19. An answer has a letter each for the reference, optimized and XNNPACK
kernels: R if they are right, F if they fail, W if their values are wrong, and ? if they run a
model that we cannot. Right is what our interpreter makes of the same model as a Circle file, which
it runs by the real numbers that the tensors stand for. The table of the target plays no part.
"""

import json
import lzma
import tempfile
from pathlib import Path

import numpy as np
from experiments import all_experiments
from tflite_runs import KERNELS, invoke_all
from tiny_model import build

# isort: split
# After TensorFlow, which may need a newer C++ library than the one that this would load.
import circlescope

# The kernels round differently. Wrong values are off by far more.
STEPS = {"int8": 2, "uint8": 2, "int16": 100}


def is_close(got, wanted):
    if got.shape != wanted.shape:
        return False
    if got.dtype.kind in "OS":
        return got.astype("S").tolist() == wanted.astype("S").tolist()
    if got.dtype.kind in "fc":
        return np.allclose(got, wanted, atol=0.03, rtol=0.02, equal_nan=True)
    gaps = np.abs(got.astype(float) - wanted.astype(float))
    return gaps.max(initial=0) <= STEPS.get(got.dtype.name, 0)


def answer(model, inputs, results, scratch):
    if all(result is None for result in results):
        return "FFF"
    scratch.write_bytes(model[:4] + b"CIR0" + model[8:])
    try:
        wanted = circlescope.load(scratch).run(*inputs)
    except circlescope.Error:
        return "".join("F" if result is None else "?" for result in results)
    return "".join(
        "F" if result is None else "R" if all(map(is_close, result, wanted)) else "W"
        for result in results
    )


def main():
    cases = {name: build(operators) for name, operators in all_experiments().items()}
    results = iter(invoke_all([(*case, kernels) for case in cases.values() for kernels in KERNELS]))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "model.circle"
        answers = {
            name: [answer(model, inputs, [next(results) for _ in KERNELS], scratch), model.hex()]
            for name, (model, inputs) in cases.items()
        }
    Path(__file__).with_name("answers.json.xz").write_bytes(
        lzma.compress(json.dumps(answers).encode())
    )


if __name__ == "__main__":
    main()

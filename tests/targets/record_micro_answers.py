"""Has TFLite Micro run each experiment, and writes micro_answers.json.xz for test_micro.py.

    PYTHONPATH=build/python python tests/targets/record_micro_answers.py RUNNER

RUNNER is a 32-bit program with the reference kernels and every operator registered. Called with a
model and a folder, it prints "used N" for `arena_used_bytes`, reads in0.bin and so on, invokes once
and writes out0.bin and so on. An answer is a letter as in record_answers.py, and that number.
"""

import json
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from experiments import all_experiments
from record_answers import circlescope, is_close
from tiny_model import build


def answer(runner, model, inputs, folder):
    (folder / "model.tflite").write_bytes(model)
    for index, value in enumerate(inputs):
        (folder / f"in{index}.bin").write_bytes(np.asarray(value).tobytes())
    command = [runner, folder / "model.tflite", folder]
    try:
        done = subprocess.run(command, capture_output=True, timeout=3, check=True)
    except subprocess.SubprocessError:
        return ["F", None]
    used = int(re.search(rb"used (\d+)", done.stdout)[1])
    (folder / "model.circle").write_bytes(model[:4] + b"CIR0" + model[8:])
    try:
        results = circlescope.load(folder / "model.circle").run(*inputs)
    except circlescope.Error:
        return ["?", used]
    for index, wanted in enumerate(results):
        got = (folder / f"out{index}.bin").read_bytes()
        if len(got) != wanted.nbytes or not is_close(
            np.frombuffer(got, wanted.dtype).reshape(wanted.shape), wanted
        ):
            return ["W", used]
    return ["R", used]


def main():
    with tempfile.TemporaryDirectory() as folder:
        answers = {
            name: answer(sys.argv[1], *build(operators), Path(folder))
            for name, operators in all_experiments().items()
        }
    Path(__file__).with_name("micro_answers.json.xz").write_bytes(
        lzma.compress(json.dumps(answers).encode())
    )


if __name__ == "__main__":
    main()

"""Holds the peak memory of a run that keeps no history against what the run needs."""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
from make_models import make_models

PACKED_OPERATORS = {"CONV_2D", "FULLY_CONNECTED"}


def peak_bytes(*command):
    timed = ["/usr/bin/time", "--format=%M", *command]
    return 1024 * int(subprocess.run(timed, check=True, capture_output=True).stderr.split()[-1])


def packed_and_live_bytes(model):
    """Packed weights count as large as the file's, which is the least that they take."""
    interpreter = tf.lite.Interpreter(
        str(model), experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF
    )
    sizes = {
        tensor["index"]: np.prod(tensor["shape"]) * np.dtype(tensor["dtype"]).itemsize
        for tensor in interpreter.get_tensor_details()
    }
    operators = interpreter._get_ops_details()
    born = {port["index"]: 0 for port in interpreter.get_input_details()}
    born |= {tensor: step for step, op in enumerate(operators) for tensor in op["outputs"]}
    last_use = born | {tensor: step for step, op in enumerate(operators) for tensor in op["inputs"]}
    live = max(
        sum(sizes[tensor] for tensor in born if born[tensor] <= step <= last_use[tensor])
        for step in range(len(operators))
    )
    return sum(
        sizes[op["inputs"][1]] for op in operators if op["op_name"] in PACKED_OPERATORS
    ), live


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the circlescope executable")
    parser.add_argument("--folder", type=Path, default=Path("build/speed"), help="for the models")
    arguments = parser.parse_args()
    empty = peak_bytes(arguments.program, "--version")
    print("| Model | Weights | Packed | Live | Peak | Ratio |\n|---|---|---|---|---|---|")
    for model in make_models(arguments.folder):
        needed = [model.stat().st_size, *packed_and_live_bytes(model)]
        peak = peak_bytes(arguments.program, "run", model) - empty
        megabytes = " | ".join(f"{size / 1e6:.1f}" for size in [*needed, peak])
        print(f"| {model.stem} | {megabytes} | {peak / sum(needed):.2f} |")


if __name__ == "__main__":
    main()

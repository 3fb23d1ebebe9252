"""Times `circlescope run --repeat` beside TFLite's three sets of kernels, and prints a table.

Run it with a Python that has TensorFlow 2.19. Without MODEL it makes five full-size networks.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
from make_models import make_models

RESOLVERS = tf.lite.experimental.OpResolverType
KERNELS = {
    "reference": RESOLVERS.BUILTIN_REF,
    "optimized": RESOLVERS.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "XNNPACK": RESOLVERS.AUTO,
}
ROUND_SECONDS = 0.15


def inputs_for(model):
    """Those in an inputs.npz beside the model, or else seeded random values."""
    stored = model.with_name("inputs.npz")
    if stored.exists():
        return list(np.load(stored).values())
    random = np.random.default_rng(0)
    return [
        (random.uniform(-1, 1, port["shape"]) * (1 if port["dtype"] == np.float32 else 127)).astype(
            port["dtype"]
        )
        for port in tf.lite.Interpreter(str(model)).get_input_details()
    ]


def time_tflite(model, inputs, kernels, threads):
    """The milliseconds of the fastest run after the first, and the outputs of the first."""
    interpreter = tf.lite.Interpreter(
        str(model), num_threads=threads, experimental_op_resolver_type=KERNELS[kernels]
    )
    interpreter.allocate_tensors()
    times = []
    while len(times) < 2 or (sum(times[1:]) < ROUND_SECONDS and len(times) < 200):
        for port, value in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(port["index"], value)
        start = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            ports = interpreter.get_output_details()
            outputs = [interpreter.get_tensor(port["index"]) for port in ports]
    return 1000 * min(times[1:]), outputs


def time_circlescope(program, model, inputs, threads, repeats, *flags):
    """The milliseconds of the fastest later run and of the first, and the outputs."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/in.npz", *inputs)
        command = [program, "run", model, "--input", f"{folder}/in.npz", "--json"]
        command += ["--threads", str(threads), "--repeat", str(repeats), *flags]
        command += ["--output", f"{folder}/out.npz"]
        times = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[
            "run_ms"
        ]
        return times["min"], times["first"], list(np.load(f"{folder}/out.npz").values())


def difference(ours, theirs):
    """The largest, relative to the largest value."""
    return max(
        np.abs(a.astype(float) - b).max() / (np.abs(b.astype(float)).max() or 1)
        if a.dtype.kind in "fiu"
        else float(a.tolist() != b.tolist())
        for a, b in zip(ours, theirs, strict=True)
    )


def measure(program, model, inputs, threads, rounds, kernel_sets):
    """Rounds alternate between the contestants, so that a busy spell slows all alike."""
    best = dict.fromkeys([*KERNELS, "lean", "ours", "first"], np.inf)
    outputs = {}
    for number in range(rounds):
        for kernels in kernel_sets:
            if number == 0 or best[kernels] < 3 * min(best[name] for name in KERNELS):
                milliseconds, outputs[kernels] = time_tflite(model, inputs, kernels, threads)
                best[kernels] = min(best[kernels], milliseconds)
        repeats = int(np.clip(1000 * ROUND_SECONDS / min(best[name] for name in KERNELS), 1, 200))
        later, first, outputs["ours"] = time_circlescope(program, model, inputs, threads, repeats)
        best["ours"], best["first"] = min(best["ours"], later), min(best["first"], first)
        lean, _, _ = time_circlescope(program, model, inputs, threads, repeats, "--no-history")
        best["lean"] = min(best["lean"], lean)
    return best, outputs


def report(arguments, model):
    name = model.parent.name if model.stem == "model" else model.stem
    inputs = inputs_for(model)
    first_outputs = None
    for threads in arguments.threads:
        best, outputs = measure(
            arguments.program, model, inputs, threads, arguments.rounds, arguments.kernels
        )
        first_outputs = first_outputs or outputs["ours"]
        for ours, first in zip(outputs["ours"], first_outputs, strict=True):
            assert ours.tobytes() == first.tobytes(), f"{name}: threads change the result"
        cells = [name, threads, *(f"{best[column]:.4g}" for column in KERNELS)]
        for column in ["lean", "ours"]:
            ratio = best[column] / min(best[kernels] for kernels in KERNELS)
            cells += [f"{best[column]:.4g}", f"{ratio:.2f}"]
        cells.append(f"{best['first'] / best['ours']:.1f}")
        cells.append(f"{difference(outputs['ours'], outputs[arguments.kernels[0]]):.0e}")
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the circlescope executable")
    parser.add_argument("models", metavar="MODEL", nargs="*", type=Path)
    parser.add_argument("--folder", type=Path, default=Path("build/speed"), help="for the five")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=list(KERNELS))
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    columns = ["Model", "Threads", *KERNELS, "No history", "Ratio", "Every tensor", "Ratio"]
    columns += ["First run", "Difference"]
    print("|", " | ".join(columns), "|\n|" + "---|" * len(columns))
    for model in arguments.models or make_models(arguments.folder):
        try:
            report(arguments, model)
        except (RuntimeError, ValueError, subprocess.CalledProcessError) as error:
            print(f"| {model} | not run: {str(error).splitlines()[0]} |")


if __name__ == "__main__":
    main()

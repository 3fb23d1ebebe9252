"""Writes every operator's outputs to .npy files, with a folder for each run."""

import itertools
import re
from pathlib import Path

import circlescope as cs
import numpy as np

FOLDER = Path("tensors")

run = -1
steps = itertools.count()


@cs.on_run_start
def start() -> None:
    global run, steps
    run, steps = run + 1, itertools.count()
    (FOLDER / str(run)).mkdir(parents=True, exist_ok=True)


@cs.after
def dump(op: cs.RunningOperator) -> None:
    for tensor in op.outputs:
        # A name comes from the model, and must not choose where the file goes.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", tensor.name)[-100:]
        np.save(FOLDER / str(run) / f"{next(steps):05}_{name}.npy", tensor.raw)


@cs.on_run_end
def report() -> None:
    print(f"Wrote the tensors to {(FOLDER / str(run)).resolve()}")

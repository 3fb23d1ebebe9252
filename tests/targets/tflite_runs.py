"""Runs models in TFLite, some of which make it abort."""

import multiprocessing
import os

import numpy as np
from tensorflow.lite.python.interpreter import Interpreter, OpResolverType

# The reference kernels, the optimized ones, and XNNPACK.
KERNELS = (
    OpResolverType.BUILTIN_REF,
    OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    OpResolverType.AUTO,
)


def invoke(model, inputs, kernels):
    try:
        runner = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
        runner.allocate_tensors()
        for port, value in zip(runner.get_input_details(), inputs, strict=True):
            runner.set_tensor(port["index"], value)
        runner.invoke()
        return [np.asarray(runner.get_tensor(p["index"])) for p in runner.get_output_details()]
    except (RuntimeError, ValueError):
        return None


def invoke_each(jobs, pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for job in jobs:
        pipe.send(invoke(*job))


def invoke_all(jobs):
    """None for a failure. They run in a child, and in a new one after each abort."""
    results = []
    while len(results) < len(jobs):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        left = jobs[len(results) :]
        child = multiprocessing.get_context("fork").Process(target=invoke_each, args=(left, sender))
        child.start()
        sender.close()
        try:
            results.extend(receiver.recv() for _ in left)
        except EOFError:
            results.append(None)
        child.join()
    return results

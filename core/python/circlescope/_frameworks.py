"""Records every layer of a run in Keras, PyTorch, ONNX Runtime or TFLite.

This file is also the program that runs in the user's own Python, which may lack Circlescope. So it
imports nothing from the package, and each framework only when it meets one of its models.
"""

import functools
import importlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np


class Port(NamedTuple):
    """An input, as a framework declares it."""

    name: str
    shape: Sequence[Any] | None
    """Anything but a positive integer is an open dimension."""
    dtype: Any


class Recording(dict[str, Any]):
    """Arrays by name, in the order in which they were computed."""

    def add(self, name: str, array: Any) -> None:
        key, number = name, 1
        while key in self:
            key = f"{name}_{(number := number + 1)}"
        # A copy, since frameworks compute in place.
        copy = np.array(array)
        # NumPy cannot store bfloat16 and its like.
        self[key] = copy.astype(np.float32) if copy.dtype.kind == "V" else copy


def _fits(shape: Sequence[int], port: Port) -> bool:
    return port.shape is None or (
        len(shape) == len(port.shape)
        and all(
            not isinstance(wanted, int) or wanted <= 0 or wanted == size
            for size, wanted in zip(shape, port.shape, strict=True)
        )
    )


def _laid_out(array: Any, port: Port) -> Any:
    """As it is, with a batch axis, or with its channels first or last. None if nothing fits."""
    forms = [array, array[np.newaxis]]
    if array.ndim > 2:
        forms += [np.moveaxis(array, -1, 1), np.moveaxis(array, 1, -1)]
    return next((form for form in forms if _fits(form.shape, port)), None)


def _fitted(inputs: Sequence[Any], names: Sequence[str], ports: Sequence[Port]) -> list[Any]:
    """One array for each port: that of its name, or else the first of those left that fits."""
    if len(inputs) != len(ports):
        wanted = ", ".join(port.name for port in ports)
        raise ValueError(f"it takes the inputs {wanted}, but {len(inputs)} are given")
    left = dict(enumerate(np.asarray(each) for each in inputs))
    known = {port.name for port in ports}
    arrays = []
    for port in ports:
        named = [at for at, name in enumerate(names) if name == port.name and at in left]
        others = [at for at in left if not names or names[at] not in known]
        fitting = [at for at in named or others if _laid_out(left[at], port) is not None]
        if not fitting:
            given = ", ".join(str(list(left[at].shape)) for at in named or others)
            raise ValueError(f"its input {port.name} is {list(port.shape or [])}, not {given}")
        arrays.append(np.array(_laid_out(left.pop(fitting[0]), port), port.dtype, order="C"))
    return arrays


def _leaves(nest: Any) -> Iterator[Any]:
    if isinstance(nest, dict | list | tuple):
        for item in nest.values() if isinstance(nest, dict) else nest:
            yield from _leaves(item)
    elif nest is not None:
        yield nest


def record_keras(model: Any, inputs: Sequence[Any], names: Sequence[str] = ()) -> Recording:
    keras = importlib.import_module("keras")
    to_numpy = keras.ops.convert_to_numpy if hasattr(keras, "ops") else np.asarray
    recording = Recording()
    ports = [
        Port(each.name, tuple(each.shape), getattr(each.dtype, "name", each.dtype))
        for each in getattr(model, "inputs", None) or []
    ]
    arrays = _fitted(inputs, names, ports) if ports else [np.asarray(each) for each in inputs]
    for at, array in enumerate(arrays):
        recording.add(ports[at].name if ports else f"input_{at}", array)

    def watched(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(call)
        def call_and_record(*arguments: Any, **keywords: Any) -> Any:
            results = call(*arguments, **keywords)
            for result in _leaves(results):
                # Inside a compiled loop, as of a recurrent cell, a result has no value yet.
                if not type(result).__name__.startswith("Symbolic"):
                    recording.add(name, to_numpy(result))
            return results

        return call_and_record

    layers = list(model._flatten_layers())
    operations = [each for layer in layers for each in getattr(layer, "operations", [])]
    with ExitStack() as undo:
        for step in {id(each): each for each in [*layers, *operations]}.values():
            is_cell = hasattr(step, "state_size") and not hasattr(step, "cell")
            if not (is_cell or isinstance(step, keras.Model) or "call" in vars(step)):
                vars(step)["call"] = watched(step.name, step.call)
                undo.callback(vars(step).pop, "call")
        outputs = model(arrays[0] if len(arrays) == 1 else arrays, training=False)
    _add_outputs(recording, [to_numpy(each) for each in _leaves(outputs)])
    return recording


def _add_outputs(recording: Recording, outputs: list[Any]) -> None:
    """Those that no layer has given."""
    for array in outputs:
        if not any(np.array_equal(array, known) for known in reversed(recording.values())):
            recording.add("output", array)


def record_torch(module: Any, inputs: Sequence[Any]) -> Recording:
    torch = importlib.import_module("torch")
    if isinstance(module, torch.jit.ScriptModule):
        raise TypeError("TorchScript hides its layers; give the module that it was made from")
    recording = Recording()
    scopes = [""]
    # By id, with the tensor itself so that no other gets its id: what follows from the inputs.
    varying: dict[int, Any] = {}

    def record(name: str, tensor: Any) -> None:
        plain = tensor.dequantize() if tensor.is_quantized else tensor.detach().cpu()
        array = (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy()
        recording.add(name, array)
        varying[id(tensor)] = tensor

    class Recorder(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
        def __torch_function__(
            self, function: Any, _: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            results = function(*args, **(kwargs or {}))
            if not any(id(each) in varying for each in _leaves([args, kwargs])):
                return results
            name = getattr(function, "__name__", "call").split(".")[0]
            is_in_place = name.endswith("_") or (kwargs or {}).get("inplace")
            for result in _leaves(args[0] if name == "__setitem__" else results):
                if isinstance(result, torch.Tensor) and (is_in_place or id(result) not in varying):
                    record(f"{scopes[-1]}/{name.strip('_')}".lstrip("/"), result)
            return results

    def enter(name: str) -> Callable[..., None]:
        return lambda *_: scopes.append(name)

    def leave(*_: Any) -> None:
        scopes.pop()

    tensors = [
        torch.from_numpy(np.array(each)) if isinstance(each, np.ndarray) else each
        for each in inputs
    ]
    for at, tensor in enumerate(each for each in _leaves(tensors) if torch.is_tensor(each)):
        record(f"input_{at}", tensor)
    with ExitStack() as undo:
        for name, child in module.named_modules():
            undo.callback(child.register_forward_pre_hook(enter(name)).remove)
            undo.callback(child.register_forward_hook(leave).remove)
            undo.callback(setattr, child, "training", child.training)
            child.training = False
        with torch.no_grad(), Recorder():
            module(*tensors)
    return recording


def record_exported(program: Any, inputs: Sequence[Any], names: Sequence[str] = ()) -> Recording:
    """Of `torch.export`."""
    nodes = {node.name: node for node in program.graph.nodes}
    examples = {name: nodes[name].meta["val"] for name in program.graph_signature.user_inputs}
    ports = [
        Port(name, tuple(example.shape), str(example.dtype).removeprefix("torch."))
        for name, example in examples.items()
    ]
    return record_torch(program.module(), _fitted(inputs, names, ports))


def record_onnx(model: Any, inputs: Sequence[Any], names: Sequence[str] = ()) -> Recording:
    onnx = importlib.import_module("onnx")
    runtime = importlib.import_module("onnxruntime")
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    graph = exposed.graph
    weights = {tensor.name for tensor in graph.initializer}
    ports = [
        Port(
            each.name,
            [size.dim_value for size in kind.shape.dim] if kind.HasField("shape") else None,
            onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type),
        )
        for each in graph.input
        if each.name not in weights and (kind := each.type.tensor_type)
    ]
    feed = dict(zip((port.name for port in ports), _fitted(inputs, names, ports), strict=True))
    varying = dict.fromkeys(feed)
    for node in graph.node:
        has_branches = any(each.HasField("g") for each in node.attribute)
        if has_branches or any(name in varying for name in node.input):
            varying.update(dict.fromkeys(filter(None, node.output)))
    computed = [name for name in varying if name not in feed]
    present = {each.name for each in graph.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in computed if name not in present)
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = runtime.InferenceSession(
        exposed.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    recording = Recording()
    for name, value in [*feed.items(), *zip(computed, session.run(computed, feed), strict=True)]:
        if isinstance(value, np.ndarray):
            recording.add(name, value)
    return recording


def _tflite_interpreter(path: str, kernels: str) -> Any:
    try:
        module = importlib.import_module("ai_edge_litert.interpreter")
    except ImportError:
        module = importlib.import_module("tensorflow.lite.python.interpreter")
    resolver = {
        "reference": module.OpResolverType.BUILTIN_REF,
        "optimized": module.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        "xnnpack": module.OpResolverType.AUTO,
    }[kernels]
    return module.Interpreter(model_path=path, experimental_op_resolver_type=resolver)


def record_tflite(path: str, inputs: Sequence[Any], kernels: str) -> Recording:
    """The inputs and outputs. A delegate keeps nothing else, so the file has every layer as one."""
    interpreter = _tflite_interpreter(path, kernels)
    for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
        if tuple(port["shape"]) != array.shape:
            interpreter.resize_tensor_input(port["index"], array.shape)
    interpreter.allocate_tensors()
    recording = Recording()
    for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
        recording.add(port["name"], array)
    interpreter.invoke()
    for port in interpreter.get_output_details():
        recording.add(port["name"], interpreter.get_tensor(port["index"]))
    return recording


def record_file(path: str, inputs: Sequence[Any], names: Sequence[str], kernels: str) -> Recording:
    extension = os.path.splitext(path)[1].lower()
    if extension == ".tflite":
        return record_tflite(path, inputs, kernels)
    if extension == ".onnx":
        return record_onnx(importlib.import_module("onnx").load(path), inputs, names)
    if extension == ".pt2":
        return record_exported(importlib.import_module("torch").export.load(path), inputs, names)
    if extension in (".keras", ".h5"):
        model = importlib.import_module("keras").models.load_model(path, compile=False)
        return record_keras(model, inputs, names)
    raise ValueError("a model to capture is a .keras, .h5, .onnx, .pt2 or .tflite file")


def main(folder: str) -> None:
    """Reads the request in the folder, and leaves there the tensors or why there are none."""
    with open(os.path.join(folder, "request.json"), encoding="utf-8") as file:
        request = json.load(file)
    answer: dict[str, object]
    try:
        with np.load(os.path.join(folder, "inputs.npz")) as stored:
            inputs = list(stored.values())
        recording = record_file(request["path"], inputs, request["names"], request["kernels"])
        kept = {name: array for name, array in recording.items() if not array.dtype.hasobject}
        np.savez(os.path.join(folder, "tensors.npz"), *kept.values())
        answer = {"names": list(kept)}
    except ModuleNotFoundError as error:
        answer = {"missing": error.name}
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    with open(os.path.join(folder, "answer.json"), "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main(sys.argv[1])

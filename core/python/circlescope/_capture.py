"""References from other frameworks, in this process or in another Python's."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from _circlescope import Error, Value, write_npz

from . import _frameworks
from ._arrays import Array, array_of, value_of
from ._graph import Subgraph, Tensor
from ._opened import Opened, Path
from ._running import encode

Kernels = Literal["reference", "optimized", "xnnpack"]


class Capture(dict[str, Array]):
    """The inputs and every layer's result of one run, by name and in their order."""

    _tensors: Mapping[str, Tensor] = {}
    """Those of a TFLite model, which say what their integers stand for."""

    def _values(self) -> list[tuple[str, Value]]:
        return [
            (name, encode(self._tensors[name], array) if name in self._tensors else value_of(array))
            for name, array in self.items()
        ]

    def save(self, path: Path) -> None:
        """Writes an .npz, which `circlescope compare` takes as a reference."""
        write_npz(os.fsencode(path), self._values())

    def __repr__(self) -> str:
        return f"<Capture of {len(self)} tensors>"


def capture(
    model: Any, *inputs: object, kernels: Kernels | None = None, python: Path | None = None
) -> Capture:
    """Runs a model in its own framework, and records every layer for `Model.compare`.

    `model` is a Keras model, a PyTorch module or exported program, an ONNX model, or the path of a
    .keras, .h5, .onnx or .pt2 file. A `Model` or a .tflite file runs in real TFLite, with these
    `kernels`, by default "xnnpack". With `python`, a file is run by that program or environment.
    """
    is_path = isinstance(model, str | os.PathLike)
    if isinstance(model, Opened) or (is_path and os.fspath(model).endswith((".tflite", ".circle"))):
        return _capture_tflite(model, inputs, kernels or "xnnpack", python)
    if kernels is not None:
        raise TypeError("kernels are for a TFLite model")
    if is_path:
        return _capture_file(os.fspath(model), inputs, [], "", python)
    if python is not None:
        raise TypeError("another Python can only be given a file")
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if packages & {"keras", "tf_keras"}:
        return Capture(_frameworks.record_keras(model, inputs))
    if "torch" in packages:
        if hasattr(model, "graph_signature"):
            return Capture(_frameworks.record_exported(model, inputs))
        return Capture(_frameworks.record_torch(model, inputs))
    if type(model).__name__ == "ModelProto":
        return Capture(_frameworks.record_onnx(model, inputs))
    raise TypeError(f"expected a Keras, PyTorch, ONNX or TFLite model, not {type(model).__name__}")


def capture_for_comparison(
    path: str, inputs: list[tuple[str, Value]], python: str, kernels: str, signature: str
) -> list[tuple[str, Value]] | str:
    """For the core, always in another process. Returns the tensors, or why there are none."""
    arrays = [array_of(value.real()) for _, value in inputs]
    try:
        if kernels:
            tensors = _capture_tflite(path, arrays, kernels, python, signature)
        else:
            tensors = _capture_file(path, arrays, [name for name, _ in inputs], "", python)
    except (Error, OSError) as error:
        return str(error).removeprefix(f"{path}: ")
    return tensors._values()


def _layers_of(subgraph: Subgraph) -> list[Tensor]:
    """The numbers that follow from the inputs or a state. A delegate needs the rest constant."""
    constants = {tensor for tensor in subgraph.tensors if tensor.is_constant}
    layers = []
    for operator in subgraph.operators:
        if operator.inputs and constants.issuperset(operator.inputs):
            constants.update(operator.outputs)
        else:
            layers += operator.outputs
    return [each for each in layers if each.dtype not in ("resource", "variant", "string")]


def _capture_tflite(
    source: Opened | Path,
    inputs: Sequence[object],
    kernels: str,
    python: Path | None,
    signature: str = "",
) -> Capture:
    from ._model import load

    if kernels not in get_args(Kernels):
        raise Error(f"kernels is one of {', '.join(get_args(Kernels))}, not {kernels!r}")
    original = source if isinstance(source, Opened) else load(source, signature=signature)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "layers.tflite")
        original._session.write_entry(os.fsencode(path))
        model = load(path)
        model.set_inputs(*inputs)
        arrays = [tensor.raw for tensor in model.inputs]
        with model.edit() as edit:
            edit.set_outputs(*_layers_of(model.subgraphs[0]))
        model._session.write_entry(os.fsencode(path))
        captured = _capture_file(path, arrays, [], kernels, python)
    captured._tensors = dict(zip(captured, model.inputs + model.outputs, strict=False))
    return captured


def _capture_file(
    path: str, inputs: Sequence[Any], names: list[str], kernels: str, python: Path | None
) -> Capture:
    if not os.path.exists(path):
        raise Error(f"{path}: there is no such file")
    if python is None:
        return Capture(_frameworks.record_file(path, inputs, names, kernels))
    program = _find_python(os.fspath(python))
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "record.py"), "w", encoding="utf-8") as file:
            file.write(_frameworks.__spec__.loader.get_source(_frameworks.__name__))  # type: ignore[union-attr]
        with open(os.path.join(folder, "request.json"), "w", encoding="utf-8") as file:
            json.dump({"path": os.path.abspath(path), "names": names, "kernels": kernels}, file)
        np.savez(os.path.join(folder, "inputs.npz"), *inputs)
        answer = _run(program, folder)
        if "missing" in answer:
            raise Error(
                f"{program} has no module {answer['missing']}. Activate the environment that has "
                "it, or name that environment's Python"
            )
        if "error" in answer:
            raise Error(f"{program} could not run it: {answer['error']}")
        with np.load(os.path.join(folder, "tensors.npz")) as stored:
            return Capture(zip(answer["names"], stored.values(), strict=True))


def _find_python(wanted: str) -> str:
    chosen = wanted or os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX") or "python3"
    program = shutil.which(os.path.join(chosen, "bin/python") if os.path.isdir(chosen) else chosen)
    if program is None:
        raise Error(f"{chosen} is neither a Python nor an environment that has one")
    return program


def _run(program: str, folder: str) -> Any:
    with open(os.path.join(folder, "log"), "w+", errors="replace") as log:
        command = [program, os.path.join(folder, "record.py"), folder]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
            try:
                # With a timeout it polls, and so can be interrupted from another thread.
                status = process.wait(timeout=1e9)
            finally:
                process.kill()
        if status != 0 or not os.path.exists(os.path.join(folder, "answer.json")):
            log.seek(0)
            last = "".join(log.readlines()[-3:]).strip()
            raise Error(f"{program} ended with status {status}: {last}")
    with open(os.path.join(folder, "answer.json"), encoding="utf-8") as file:
        return json.load(file)

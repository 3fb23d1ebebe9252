"""References that another Python computes. tests/wheel has the real frameworks.

Here a stand-in for Keras gives the layers of the float example, which a file holds.
"""

import sys
from pathlib import Path

import numpy as np
import pytest
from examples import BROKEN, F32, INT8, SAMPLES
from python_module import cs

KERAS = """
import types
import numpy as np

class Layer:
    def __init__(self, name, result):
        self.name, self.result = name, result
    def call(self, x):
        return self.result

class Model:
    def __init__(self, path):
        arrays = dict(np.load(path))
        self.expected = arrays.pop("image")
        self.inputs = [types.SimpleNamespace(name="image", shape=(None, 8, 8, 1), dtype="float32")]
        self.layers = [Layer(*item) for item in arrays.items()]
    def _flatten_layers(self):
        return self.layers
    def __call__(self, x, training):
        if not np.allclose(x, self.expected, atol=0.01):
            raise ValueError("another input")
        return [layer.call(x) for layer in self.layers][-1]

models = types.SimpleNamespace(load_model=lambda path, compile: Model(path))
"""


@pytest.fixture
def environment(cli):
    """A folder like a virtual environment, whose Python alone has that Keras."""
    Path("env/bin").mkdir(parents=True)
    Path("env/keras.py").write_text(KERAS)
    python = Path("env/bin/python")
    python.write_text(f'#!/bin/sh\nPYTHONPATH={cli.folder}/env exec {sys.executable} -B "$@"\n')
    python.chmod(0o755)
    model = cs.load(F32)
    model.run(SAMPLES[3])
    layers = {operator.name: operator.output.real for operator in model.operators}
    with open("source.keras", "wb") as file:
        np.savez(file, image=np.load(SAMPLES[3]), **layers)
    return cli.folder / "env"


def test_the_command_line_runs_the_reference_in_the_active_environment(
    cli, environment, monkeypatch
):
    monkeypatch.setenv("CONDA_PREFIX", str(environment))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    assert cli.json("compare", INT8, "source.keras", "--input", SAMPLES[3])["outcome"] == "rounding"
    cli("compare", BROKEN, "source.keras", "--input", SAMPLES[3], status=3)


def test_another_input_runs_the_reference_again(environment):
    model = cs.load(INT8)
    assert model.compare("source.keras", SAMPLES[3], python=environment).outcome == "rounding"
    with pytest.raises(cs.Error, match="could not run it: ValueError: another input"):
        model.compare(None, SAMPLES[4])


def test_a_capture_is_a_reference_in_memory_and_on_disk(cli, environment):
    captured = cs.capture("source.keras", np.load(SAMPLES[3]), python=environment)
    assert list(captured)[:2] == ["image", "stem/conv"]
    culprit = cs.load(BROKEN).compare(F32, SAMPLES[3]).culprit.index
    assert cs.load(BROKEN).compare(captured).culprit.index == culprit
    captured.save("layers.npz")
    assert cs.load(BROKEN).compare("layers.npz").culprit.index == culprit


def test_a_workspace_loads_the_reference_only_with_consent(cli, environment, capfd):
    model = cs.load(INT8)
    model.compare("source.keras", SAMPLES[3], python=environment)
    model.save_workspace("saved.circlescope")
    assert cs.open_workspace("saved.circlescope", run_python=True).compare().outcome == "rounding"
    (environment / "bin/python").write_text("#!/bin/sh\ntouch ran\n")
    cs.open_workspace("saved.circlescope")
    assert "needs Python" in capfd.readouterr().err
    assert not Path("ran").exists()


def test_each_failure_names_its_cause(cli, environment):
    def error(reference, python):
        return cli.error("compare", INT8, reference, "--python", python)

    Path("source.onnx").touch()
    assert "has no module onnx" in error("source.onnx", environment)
    assert "absent.onnx: there is no such file" in error("absent.onnx", environment)
    assert "neither a Python nor" in error("source.onnx", "nowhere")
    assert "only for a Keras" in error(F32, environment)
    with pytest.raises(cs.Error, match=r"its input image is \[None, 8, 8, 1\], not \[3\]"):
        cs.capture("source.keras", np.zeros(3), python=environment)
    (environment / "bin/python").write_text("#!/bin/sh\necho out of memory\nexit 9\n")
    assert "ended with status 9: out of memory" in error("source.keras", environment)

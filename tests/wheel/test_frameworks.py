"""The module that pip has installed, beside Keras, PyTorch and ONNX Runtime.

Each holds one small network. The test converts that by hand, with a fault or without.
"""

import subprocess
import sys

import _circlescope
import circlescope as cs
import keras
import numpy as np
import onnx
import pytest
import torch
from torch.nn import functional

RANDOM = np.random.default_rng(1)
IMAGE = RANDOM.normal(size=(1, 8, 8, 3)).astype(np.float32)
NCHW = IMAGE.transpose(0, 3, 1, 2)


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Conv2d(3, 8, 3, padding=1)
        self.second = torch.nn.Conv2d(8, 8, 3, padding=1)
        self.dropout = torch.nn.Dropout()
        self.head = torch.nn.Linear(8, 5)

    def forward(self, image):
        x = functional.relu(self.first(image), inplace=True)
        x = x + functional.leaky_relu(self.second(x), 0.2)
        return self.head(self.dropout(x.mean((2, 3))))


torch.manual_seed(1)
NET = Net()
WEIGHTS = {name: each.numpy() for name, each in NET.state_dict().items()}


def converted(slope):
    def conv(x, name, **options):
        kernel = WEIGHTS[f"{name}.weight"].transpose(0, 2, 3, 1)
        return e.add("CONV_2D", x, kernel, WEIGHTS[f"{name}.bias"], padding="SAME", **options)

    model = cs.new()
    with model.edit() as e:
        x = conv(e.add_input("image", IMAGE.shape), "first", fused_activation_function="RELU")
        x = e.add("ADD", x, e.add("LEAKY_RELU", conv(x, "second"), alpha=slope))
        x = e.add("MEAN", x, [1, 2])
        e.set_outputs(e.add("FULLY_CONNECTED", x, WEIGHTS["head.weight"], WEIGHTS["head.bias"]))
    model.set_inputs(IMAGE)
    return model


def in_keras():
    image = keras.Input(IMAGE.shape[1:])
    x = keras.layers.Conv2D(8, 3, padding="same", activation="relu", name="first")(image)
    branch = keras.layers.Conv2D(8, 3, padding="same", name="second")(x)
    x = keras.ops.mean(x + keras.layers.LeakyReLU(0.2)(branch), (1, 2))
    model = keras.Model(image, keras.layers.Dense(5, name="head")(keras.layers.Dropout(0.5)(x)))
    for name, axes in [("first", (2, 3, 1, 0)), ("second", (2, 3, 1, 0)), ("head", (1, 0))]:
        kernel = WEIGHTS[f"{name}.weight"].transpose(axes)
        model.get_layer(name).set_weights([kernel, WEIGHTS[f"{name}.bias"]])
    return model


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    example = (torch.from_numpy(NCHW.copy()),)
    in_keras().save(folder / "net.keras")
    torch.onnx.export(NET, example, folder / "net.onnx", dynamo=False)
    torch.export.save(torch.export.export(NET.eval(), example), folder / "net.pt2")
    NET.train()
    return folder


def assert_finds_the_fault(reference, **how):
    sound = converted(0.2).compare(reference, **how)
    assert sound.outcome == "rounding", sound.verdict
    assert sound.unmatched.model == []
    faulty = converted(0.3).compare(reference, **how)
    assert (faulty.outcome, faulty.culprit.opcode) == ("fault", "LEAKY_RELU"), faulty.verdict


def test_it_is_for_this_python_and_needs_no_qt():
    assert sys.version_info[:2] == (3, 13)
    assert np.__version__.startswith("2.")
    assert "Qt" not in subprocess.check_output(["ldd", _circlescope.__file__], text=True)


def test_keras():
    assert_finds_the_fault(cs.capture(in_keras(), IMAGE))


def test_pytorch_with_its_functional_operators():
    captured = cs.capture(NET, NCHW)
    assert list(captured)[1:5] == ["first/conv2d", "relu", "second/conv2d", "leaky_relu"]
    assert captured["first/conv2d"].min() < 0
    assert NET.training
    assert_finds_the_fault(captured)


def test_onnx(files):
    assert_finds_the_fault(cs.capture(onnx.load(files / "net.onnx"), IMAGE))


@pytest.mark.parametrize("name", ["net.keras", "net.onnx", "net.pt2"])
def test_a_file_in_another_process(files, name):
    assert_finds_the_fault(files / name, python=sys.prefix)


def test_a_rule_runs_in_this_python():
    @cs.rule("LEAKY_RELU(x)")
    def as_maximum(m):
        return m.add("MAXIMUM", m["x"], m.add("MUL", m["x"], m.root.options["alpha"]))

    model = converted(0.2)
    assert model.apply(as_maximum) == 1
    with torch.no_grad():
        expected = NET.eval()(torch.from_numpy(NCHW.copy())).numpy()
    NET.train()
    np.testing.assert_allclose(model.run()[0], expected, atol=1e-5)

"""`quantize`, repairing and ranges, held against TFLite's own answers for the float example."""

import json
from pathlib import Path

import numpy as np
import pytest
from examples import BROKEN, EXPECTED, F32, INT8, SAMPLES
from python_module import cs

X = np.concatenate([np.load(sample) for sample in SAMPLES])
FLOAT = EXPECTED["f32"].reshape(10, 10)


@pytest.fixture(autouse=True)
def calibration_set(cli):
    shifted = [np.roll(X, shift, axis) for shift in (-1, 1) for axis in (1, 2)]
    np.savez("set.npz", x=np.concatenate([X, *shifted]))
    np.savez("labelled.npz", x=X, y=np.arange(10))


def quantize(cli, *options, out="out.tflite"):
    return cli.json("quantize", F32, out, "--input", "set.npz", *options)


def scores_of(model):
    quantization = model.outputs[0].quantization
    stored = np.concatenate([model.run(x)[0] for x in X]).astype(np.float32)
    if quantization is None:
        return stored
    return (stored - quantization.zero_points[0]) * quantization.scales[0]


def weights_of(model):
    return {str(op.inputs[1].dtype) for op in model.operators if op.opcode == "CONV_2D"}


@pytest.mark.parametrize(
    ("recipe", "out", "activations", "tolerance"),
    [
        ("int8", "out.tflite", "int8", 0.05),
        ("16x8", "out.tflite", "int16", 0.05),
        ("int4", "out.tflite", "int8", 0.3),
        ("dynamic", "out.tflite", "float32", 0.05),
        ("float16", "out.tflite", "float32", 0.002),
        ("uint8", "out.circle", "uint8", 0.05),
        ("int16", "out.circle", "int16", 0.002),
    ],
)
def test_a_recipe_keeps_the_answers(cli, recipe, out, activations, tolerance):
    quantize(cli, "--recipe", recipe, out=out)
    model = cs.load(out)
    assert {str(op.output.dtype) for op in model.operators if op.opcode == "CONV_2D"} == {
        activations
    }
    assert [str(port.dtype) for port in model.inputs + model.outputs] == ["float32"] * 2
    np.testing.assert_allclose(scores_of(model), FLOAT, atol=tolerance)
    assert Path(out).stat().st_size < F32.stat().st_size


def test_plain_ranges_are_the_minimum_and_the_maximum(cli):
    result = quantize(cli, "--plain", "--ports", "uint8,int8")
    assert [step["title"] for step in result["steps"]] == ["Quantize to int8"]
    model = cs.load("out.tflite")
    assert [str(port.dtype) for port in model.inputs + model.outputs] == ["uint8", "int8"]
    # The images span 0 to 1.
    assert model.inputs[0].quantization.scales[0] == pytest.approx(1 / 255)
    assert model.inputs[0].quantization.zero_points[0] == 0


def test_only_repairs_that_gain_are_kept(cli):
    steps = quantize(cli, "--recipe", "int4")["steps"]
    kept = [step["score_db"] for step in steps if step["kept"]]
    assert kept == sorted(kept)
    assert kept[-1] > kept[0] + 3
    assert not all(step["kept"] for step in steps)


def test_a_recipe_gives_the_same_bytes_and_can_be_edited(cli):
    quantize(cli, "--save-recipe", "recipe.json")
    quantize(cli, "--recipe", "recipe.json", out="again.tflite")
    assert Path("again.tflite").read_bytes() == Path("out.tflite").read_bytes()
    recipe = json.loads(Path("recipe.json").read_text())
    Path("recipe.json").write_text(json.dumps(recipe | {"holds": {"block1/conv1": "float"}}))
    quantize(cli, "--recipe", "recipe.json")
    assert weights_of(cs.load("out.tflite")) == {"int8", "float32"}


def test_a_config_of_circle_quantizer(cli):
    layer = {"name": "block1/conv1", "dtype": "int16", "granularity": "channel"}
    Path("config.json").write_text(json.dumps({"layers": [layer]}))
    quantize(cli, "--config", "config.json", "--plain", out="out.circle")
    assert weights_of(cs.load("out.circle")) == {"uint8", "int16"}


def test_for_tflite_micro(cli):
    quantize(cli, "--target", "micro", "--ports", "int8")
    cli("check", "out.tflite", "--target", "micro")
    assert "float32" not in {str(op.outputs[0].dtype) for op in cs.load("out.tflite").operators}


def test_a_largest_drop_is_met_by_raising(cli):
    loose = quantize(cli, "--recipe", "int4", "--max-drop", "50%")
    tight = quantize(cli, "--recipe", "int4", "--max-drop", "0")
    assert tight["drop"] == 0 < loose["drop"]
    assert len(tight["recipe"]["holds"]) > len(loose["recipe"]["holds"]) == 0


def test_what_is_refused_writes_nothing(cli):
    damaged = X.copy()
    damaged[7, 2, 2] = np.nan
    np.save("nan.npy", damaged)
    Path("bad.json").write_text('{"format": "circlescope-recipe", "version": 1, "repairs": 3')
    for model, options, message in [
        (F32, [], "needs calibration data"),
        (F32, ["--input", "nan.npy"], "record 7"),
        (INT8, ["--input", "set.npz"], "quantized already"),
        (F32, ["--input", "set.npz", "--recipe", "uint8"], ".circle"),
        (F32, ["--input", "set.npz", "--recipe", "bad.json"], "bad.json"),
        (F32, ["--input", "set.npz", "--hold", "nothing=float"], "no operator 'nothing'"),
        (F32, ["--input", "set.npz", "--like", F32], "no quantized activations"),
    ]:
        assert message in cli.error("quantize", model, "out.tflite", *options)
        assert not Path("out.tflite").exists()


def test_too_few_records_are_not_judged(cli):
    done = cli("quantize", F32, "out.tflite", "--input", SAMPLES[0])
    assert "only 1 record" in done.stderr
    assert "not measured" in done.stdout


def test_python_makes_a_version_of_each_step(cli):
    quantize(cli, "--hold", "1=float")
    model = cs.load(F32)
    result = model.quantize("set.npz", hold={model.operators[1]: "float"})
    assert model.history == [step.title for step in result.steps if step.kept]
    assert max(model.metric("Sensitivity").values()) > 0
    np.testing.assert_array_equal(scores_of(model), scores_of(cs.load("out.tflite")))
    for _ in model.history:
        model.undo()
    np.testing.assert_allclose(scores_of(model), FLOAT, rtol=1e-4)


def test_repairing_keeps_the_ports(cli):
    model = cs.load(BROKEN)
    assert (scores_of(model).argmax(1) != FLOAT.argmax(1)).any()
    assert not model.repair("set.npz", reference=F32).broken
    quantize(cli, "--like", BROKEN)
    for repaired in [model, cs.load("out.tflite")]:
        assert [str(port.dtype) for port in repaired.inputs + repaired.outputs] == ["int8"] * 2
        np.testing.assert_allclose(scores_of(repaired), FLOAT, atol=0.05)
    with pytest.raises(cs.Error, match="float original"):
        cs.load(BROKEN).repair("set.npz", reference=INT8)


@pytest.mark.parametrize(("factor", "has_moved"), [(1, False), (1.001, True), (2, True)])
def test_like_says_when_the_scale_of_an_input_moves(cli, factor, has_moved):
    np.save("scaled.npy", X * np.float32(factor))
    done = cli("quantize", F32, "out.tflite", "--like", BROKEN, "--input", "scaled.npy")
    assert ("input 0 is now int8 with scale" in done.stderr) == has_moved


def test_a_range_from_the_data_mends_the_broken_example():
    model, original = cs.load(BROKEN), cs.load(F32)
    model.set_inputs("labelled.npz", split=True)
    least, most = model.suggest_range(model.tensor("block2/conv1"))
    peaks = []
    for x in X:
        original.run(x)
        peaks.append(original.tensor("block2/conv1").real.max())
    assert (least, most) == (0, pytest.approx(max(peaks), rel=0.03))
    model.set_range(model.tensor("block2/conv1"), least, most)
    data, weights, bias = (each.quantization.scales for each in model.operators[6].inputs)
    np.testing.assert_allclose(bias, data[0] * np.array(weights), rtol=1e-6)
    np.testing.assert_allclose(scores_of(model), FLOAT, atol=0.05)


def test_a_range_reaches_through_a_pool():
    model = cs.load(INT8)
    model.set_range(model.tensor("block1/add"), 0, 25.5)
    assert model.tensor("block1/pool").quantization.scales[0] == pytest.approx(0.1)
    np.testing.assert_allclose(scores_of(model), FLOAT, atol=0.05)
    with pytest.raises(cs.Error, match="SOFTMAX demands"):
        model.set_range(model.outputs[0], 0, 2)
    with pytest.raises(cs.Error, match="the lesser first"):
        model.set_range(model.tensor("block1/add"), 1, -1)

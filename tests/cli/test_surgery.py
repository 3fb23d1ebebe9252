"""Edits of several steps, and models from nothing. NumPy says what they should compute."""

import copy
import json

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, SAMPLES, assert_close
from python_module import cs

X = np.array([[1, -2, 3, -4]], np.float32)


def chain():
    """y = -(x + 1)"""
    model = cs.new()
    with model.edit() as e:
        total = e.add("ADD", e.add_input("x", (1, 4)), 1.0, name="total")
        e.set_outputs(e.add("NEG", total, name="y"))
    return model


def opcodes(model):
    return [operator.opcode for operator in model.operators]


def test_a_model_from_nothing_is_saved_and_runs(cli):
    weights = np.arange(8, dtype=np.float32).reshape(2, 4)
    model = cs.new()
    with model.edit() as e:
        dense = e.add("FULLY_CONNECTED", e.add_input("x", (-1, 4)), weights, None)
        first, second = e.add("SPLIT", 1, dense, outputs=2)
        e.set_outputs(e.add("SUB", first, second, name="gap"), e.add("CAST", dense, dtype=np.int32))
    model.save("built.tflite")
    assert model.obstacles() == []
    batch = np.concatenate([X, 2 * X])
    outputs = cs.load("built.tflite").run({"x": batch})
    product = batch @ weights.T
    np.testing.assert_array_equal(outputs["gap"], product[:, :1] - product[:, 1:])
    assert list(outputs.values())[1].dtype == np.int32
    assert model.outputs[0].shape == (-1, 1)


def test_insert_replace_rewire_and_remove():
    model = chain()
    with model.edit() as e:
        e.insert(model.tensor("total"), "RELU")
        e.insert(model.outputs[0], "MUL", 2.0)
    assert opcodes(model) == ["ADD", "RELU", "NEG", "MUL"]
    np.testing.assert_array_equal(model.run({"x": X})["y"], -2 * np.maximum(X + 1, 0))

    add, relu, neg, _ = model.operators
    with model.edit() as e:
        e.replace(neg, "ABS")
        e.forward(relu.output, add.output)
        e.remove(relu)
        e.rewire(add, 1, [0.0, 1.0, 2.0, 3.0])
    assert opcodes(model) == ["ADD", "ABS", "MUL"]
    np.testing.assert_array_equal(model.run(X)[0], 2 * abs(X + np.arange(4)))
    model.undo()
    model.undo()
    np.testing.assert_array_equal(model.run(X)[0], -(X + 1))


def test_a_quantized_operator_is_added():
    model = cs.new()
    with model.edit() as e:
        x = e.add_input("x", (1, 4), "int8", (0.5, 0))
        three = e.constant([3.0], dtype="int8", quantization=(0.25, -10))
        total = e.add("ADD", x, three, quantization=(1.0, 5))
        e.set_outputs(total, e.add("DEQUANTIZE", total))
    stored, real = model.run(X)
    np.testing.assert_array_equal(real, X + 3)
    np.testing.assert_array_equal(stored, X + 8)
    assert model.outputs[1].quantization is None


def test_a_custom_operator_gets_its_options():
    model = chain()
    with model.edit() as e:
        e.insert(model.outputs[0], "CUSTOM:Mine", gain=0.5, sizes=[1, 2], mode="fast")
    model.set_options(model.operators[-1], gain=2)
    assert model.operators[-1].attributes == {"gain": 2, "sizes": [1, 2], "mode": "fast"}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda e, m: e.set_weights(m.operators[0].inputs[1], [1.0, 2.0, 3.0]), "ADD 'total'"),
        (lambda e, m: e.rewire(m.operators[0], 1, m.outputs[0]), "invalid"),
        (lambda e, m: e.remove(m.operators[0]), "still in use"),
        (lambda e, m: e.rewire(m.operators[1], "filter", None), "operands of NEG are input"),
        (lambda e, m: e.set_weights(m.inputs[0], X), "not a constant"),
        (lambda e, m: e.insert(chain().inputs[0], "NEG"), "another model"),
        (lambda e, m: e.constant([999.0], dtype="int8", quantization=(1, 0)), "clips 1 of 1"),
        (
            lambda e, m: m.rename(m.inputs[0], "z") or m.undo() or m.bypass(m.operators[0]),
            "meanwhile|changed",
        ),
    ],
)
def test_a_failing_edit_is_not_made(step, cause):
    model = chain()
    with pytest.raises(cs.Error, match=cause), model.edit("Mine") as e:
        step(e, model)
    assert "Mine" not in model.history


def test_an_unused_operator_is_mentioned(capfd):
    model = chain()
    with model.edit() as e:
        e.add("EXP", model.inputs[0])
    assert "nothing uses the result of the new EXP" in capfd.readouterr().err


def test_deleting_cuts_off_what_follows():
    model = cs.load(F32)
    model.run(SAMPLES[3])
    pooled = model.tensor("head/pool").raw
    model.delete(model.operator("head/flatten"))
    assert [tensor.name for tensor in model.outputs] == ["head/pool"]
    np.testing.assert_array_equal(model.run()[0], pooled)
    with pytest.raises(cs.Error, match="no output would be left"):
        model.delete(model.operators[0])


@pytest.mark.parametrize("path", [F32, INT8])
def test_replaced_weights_are_mentioned_until_they_are_kept(cli, capfd, path):
    model = cs.load(path)
    model.run(SAMPLES[3])
    weights = model.operator("head/logits").operands["weights"]
    flipped = weights.raw[::-1]
    model.replace(weights, flipped)
    edited = model.outputs[0].raw
    model.save("without.tflite")
    assert "keep_replaced()" in capfd.readouterr().err
    model.keep_replaced()
    model.save("with.tflite")
    assert "run's only" not in capfd.readouterr().err
    saved = cs.load("with.tflite")
    np.testing.assert_array_equal(saved.operator("head/logits").operands["weights"].raw, flipped)
    np.testing.assert_array_equal(saved.run(SAMPLES[3])[0], edited)


def test_the_end_of_a_run_says_that_it_drops_replaced_weights(capfd):
    model = cs.load(F32)
    model.replace(model.operators[0].operands["bias"], 0.0)
    assert_close(model.run(SAMPLES[3])[0], EXPECTED["f32"][3])
    assert "have ended with it" in capfd.readouterr().err


@pytest.mark.parametrize(
    "assignment",
    [
        "op.options['stride_w'] = 2",
        "op.options.update(stride_w=2)",
        "op.operands['bias'] = None",
        "op.inputs[0] = op.output",
        "op.name = 'other'",
        "op.output.shape = (1,)",
        "op.output.quantization = None",
        "op.output.quantization.scales[0] = 1.0",
    ],
)
def test_assigning_to_a_description_raises(assignment):
    with pytest.raises(TypeError, match="only describes"):
        exec(assignment, {"op": cs.load(INT8).operators[0]})


def test_descriptions_are_still_plain_data():
    operator = cs.load(INT8).operators[0]
    operator.visited = True
    for options in [operator.options.copy(), copy.deepcopy(operator.options)]:
        options["stride_w"] = 2
        assert options != operator.options
    assert json.loads(json.dumps(operator.options)) == operator.options

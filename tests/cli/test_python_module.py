"""`import circlescope` in an ordinary Python process."""

import gc
import inspect
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, LAYERS, MATMUL, ROOT, SAMPLES, assert_close
from python_module import SITE, cs

SEVEN = np.load(SAMPLES[7])


def test_operators_and_tensors_describe_the_file():
    model = cs.load(INT8)
    assert sorted(op.name for op in model.operators) == sorted(LAYERS)
    conv = model.operator("stem/conv")
    assert (conv.index, conv.subgraph, conv.opcode) == (0, 0, "CONV_2D")
    assert list(conv.operands) == ["input", "filter", "bias"]
    assert {"padding": "SAME", "stride_w": 1}.items() <= conv.options.items()
    weights = conv.operands["filter"]
    assert (weights.dtype, weights.shape, weights.is_constant) == ("int8", (8, 3, 3, 1), True)
    scales = np.float32(weights.quantization.scales).reshape(8, 1, 1, 1)
    np.testing.assert_array_equal(weights.real, weights.raw * scales)
    assert conv.inputs[0] == model.inputs[0]
    assert (conv.output.producer, model.inputs[0].producer) == (conv, None)
    assert [op.name for op in conv.output.consumers] == ["block1/conv1", "block1/add"]


def test_custom_options_have_their_types():
    options = cs.load(MATMUL).operator("head/matmul").options
    assert options["transpose_a"] is False


@pytest.mark.parametrize(
    "data",
    [SEVEN, SEVEN[0], SEVEN.astype(">f8"), np.asfortranarray(SEVEN), SEVEN.tolist(), SAMPLES[7]],
)
def test_run_takes_arrays_and_files(data):
    assert_close(*cs.load(F32).run(data), EXPECTED["f32"][7])
    np.testing.assert_array_equal(*cs.load(INT8).run(data), EXPECTED["int8"][7])


def test_stepping_and_breakpoints():
    model = cs.load(F32)
    assert model.current is None
    assert model.start(SEVEN).name == "stem/conv"
    with pytest.raises(cs.Error, match="has no value"):
        model.current.output.raw  # noqa: B018
    assert [model.step().index, model.step_into().index, model.step_back().index] == [1, 2, 1]
    assert model.resume(until=model.operators[2]).index == 2
    model.add_breakpoint("ADD")
    assert [model.resume().name, model.resume().name] == ["block1/add", "block2/add"]
    assert "ADD" in model.pause_message
    model.clear_breakpoints()
    assert model.step_out() is None
    assert_close(model.outputs[0].raw, EXPECTED["f32"][7])


def test_replacing_a_tensor_recomputes_what_follows():
    model = cs.load(F32)
    model.run(SEVEN)
    model.replace(model.tensor("head/logits"), 0)
    assert_close(model.outputs[0].raw, np.full((1, 10), 0.1, np.float32))


def test_hooks_replace_publish_and_pause():
    @cs.after("FULLY_CONNECTED")
    def tilt(op):
        op.replace(op.output, np.where(np.arange(10) == 3, 1e6, -1e6))

    @cs.after
    def measure(op):
        op.publish("top", op.output.raw.argmax())

    @cs.before("SOFTMAX")
    def wait(op):
        op.pause("last one")

    model = cs.load(INT8)
    model.attach(tilt, measure, wait)
    model.start(SEVEN)
    assert (model.resume().name, model.pause_message) == ("probabilities", "last one")
    assert model.tensor("head/logits").raw.tolist() == [[-128] * 3 + [127] + [-128] * 6]
    assert model.resume() is None
    tops = {op.name: top for op, top in model.published["top"].items()}
    assert (len(tops), tops["head/logits"], tops["probabilities"]) == (len(LAYERS), 3, 3)
    model.detach()
    np.testing.assert_array_equal(*model.run(), EXPECTED["int8"][7])


def test_a_kernel_of_a_quantized_operator_may_return_real_numbers():
    @cs.kernel("SOFTMAX")
    def softmax(op):
        powers = np.exp(op.operands["input"].real.astype(float))
        return powers / powers.sum()

    model = cs.load(INT8)
    model.attach(softmax)
    (result,) = model.run(SEVEN)
    assert result.dtype == np.int8
    np.testing.assert_allclose(result.astype(int), EXPECTED["int8"][7], atol=1)


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        (cs.kernel("ADD")(lambda op: None), "takes an array, not NoneType"),
        (cs.kernel("ADD")(lambda op: (1, 2)), "gave 2 arrays for 1 output"),
        (cs.kernel("ADD")(lambda op: "text"), "cannot take"),
        (cs.before("ADD")(lambda op: op.output.raw), "has no value"),
        (cs.before("ADD")(lambda op: op.replace(op.output, 0)), "only after it has run"),
        (cs.after("ADD")(lambda op: op.replace(op.inputs[0], 0)), "only an operator's outputs"),
        (cs.after("ADD")(lambda op: sys.exit()), "SystemExit"),
    ],
)
def test_a_hook_at_fault_leaves_the_run_before_its_operator(hook, cause):
    model = cs.load(F32)
    model.attach(hook)
    with pytest.raises(cs.Error, match=rf"(?s)operator 3 \(ADD\).*{cause}"):
        model.run(SEVEN)
    assert model.current.name == "block1/add"
    model.detach()
    model.resume()
    assert_close(model.outputs[0].raw, EXPECTED["f32"][7])


def test_a_kept_operator_keeps_its_values_and_can_change_nothing():
    kept = []
    model = cs.load(F32)
    model.attach(cs.after("SOFTMAX")(kept.append))
    (array,) = model.run(SEVEN)
    model.run(SAMPLES[1])
    model.close()
    del model
    gc.collect()
    assert_close(array, EXPECTED["f32"][7])
    assert_close(kept[0].output.raw, EXPECTED["f32"][7])
    with pytest.raises(cs.Error, match="moved on"):
        kept[0].pause()
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True


def test_passes_make_a_new_version_that_saves(tmp_path):
    model = cs.load(MATMUL)
    custom = model.operator("head/matmul")
    assert "resolve_customop_matmul" in cs.passes()
    assert model.apply("resolve_customop_matmul") == 1
    model.save(tmp_path / "plain.tflite")
    saved = cs.load(tmp_path / "plain.tflite")
    assert saved.operator("head/matmul").opcode == "FULLY_CONNECTED"
    assert_close(*saved.run(SEVEN), EXPECTED["f32"][7])
    with pytest.raises(cs.Error, match="another version"):
        model.select(custom)
    model.undo()
    assert model.operator("head/matmul") == custom


def test_apply_takes_sets_and_parameters():
    model = cs.load(MATMUL)
    model.apply("O1")
    assert all(op.opcode != "CUSTOM:MatMul" for op in model.operators)
    model.apply("change_outputs", change_outputs="block1/add")
    assert [output.name for output in model.outputs] == ["block1/add"]


@pytest.mark.parametrize(
    ("statement", "kind", "cause"),
    [
        ("cs.load('absent.circle')", cs.Error, "absent.circle: .*No such file"),
        ("cs.load(F32, signature='absent')", cs.Error, "absent"),
        ("model.run(np.zeros(3))", cs.Error, r"float64\[3\]"),
        ("model.run(SEVEN, SEVEN)", cs.Error, "takes 1 input, not 2"),
        ("model.run(None)", TypeError, "not NoneType"),
        ("model.apply('absent')", cs.Error, "absent"),
        ("model.apply('simplify', absent=1)", cs.Error, "no pass has a parameter 'absent'"),
        ("model.undo()", cs.Error, "nothing to undo"),
        ("model.tensor('absent')", KeyError, "absent"),
        ("model.select(3)", TypeError, "Operator or Tensor, not int"),
        ("model.attach(print)", TypeError, "marked"),
        ("model.add_breakpoint(condition='1 +')", cs.Error, "SyntaxError"),
        ("model.close() or model.step()", cs.Error, "closed"),
        ("cs.after('Conv2D')", ValueError, "'Conv2D' is no opcode"),
    ],
)
def test_mistakes_name_their_cause(statement, kind, cause):
    with pytest.raises(kind, match=cause):
        eval(statement, globals() | {"model": cs.load(F32)})


def test_a_process_ends_cleanly_with_a_paused_model_and_hooks():
    script = f"""
        import circlescope as cs
        model = cs.load({str(F32)!r})
        model.attach(cs.after(lambda op: model))
        model.add_breakpoint(condition="True")
        other = cs.load({str(F32)!r})
        other.attach({str(ROOT / "resources/hooks/NanGuard.py")!r})
        print(model.resume().index, other.step().index)
    """
    command = [sys.executable, "-B", "-c", textwrap.dedent(script)]
    environment = os.environ | {"PYTHONPATH": str(SITE)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1 1\n", "")


def public(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


def test_everything_public_has_a_docstring():
    for name in cs.__all__:
        item = getattr(cs, name)
        assert item.__doc__, name
        for member in public(item) - public(Exception) if inspect.isclass(item) else []:
            assert getattr(item, member).__doc__, member


def test_the_stub_lists_what_the_native_module_has():
    native, stub = sys.modules["_circlescope"], {}
    source = (Path(SITE) / "_circlescope.pyi").read_text()
    exec("from __future__ import annotations\n" + source, stub)
    assert public(native) == {name for name in stub if name[0] != "_"} - {"Any", "annotations"}
    for name in ["Comparison", "Draft", "Model", "Parts", "Session", "Value"]:
        assert public(getattr(native, name)) == public(stub[name])


def test_the_version_is_the_programs(cli):
    assert cli("--version").stdout == f"circlescope {cs.__version__}\n"


def test_a_model_is_loaded_from_its_bytes():
    for form in (bytes, bytearray, memoryview):
        assert cs.load(form(F32.read_bytes())).diff(F32).identical
    assert cs.load(bytes(F32)).path == str(F32)
    with pytest.raises(cs.Error, match="not a Circle or TFLite model"):
        cs.load(bytes(100))


def test_inputs_by_name_must_all_be_there():
    model = cs.load(F32)
    assert list(model.run({"image": np.load(SAMPLES[3])})) == ["probabilities"]
    with pytest.raises(cs.Error, match="the inputs are image, not picture"):
        model.run({"picture": np.load(SAMPLES[3])})


def test_a_notebook_gets_tables_in_which_names_stay_text():
    model = cs.load(INT8)
    model.rename(model.outputs[0], "<script>")
    assert "no value" in model.outputs[0]._repr_html_()
    comparison = model.compare(F32, SAMPLES[3])
    model.run()
    for shown, words in [
        (model, "6 CONV_2D"),
        (model.outputs[0], "<svg"),
        (comparison, "rounding"),
    ]:
        html = shown._repr_html_()
        assert words in html
        assert "<script>" not in html
    assert "&lt;script&gt;" in comparison._repr_html_()

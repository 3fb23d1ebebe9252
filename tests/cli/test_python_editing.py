"""Edits by hand, and the files that the module writes."""

import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, LAYERS, MATMUL, SAMPLES, assert_close
from python_module import cs

SEVEN = np.load(SAMPLES[7])


def test_edits_make_a_history():
    model = cs.load(F32)
    model.rename(model.outputs[0], "scores")
    model.mark_as_output(model.tensor("head/logits"))
    assert [output.name for output in model.outputs] == ["scores", "head/logits"]
    assert model.history == ["Rename probabilities", "Mark head/logits as output"]
    scores, logits = model.run(SEVEN)
    assert_close(scores, np.exp(logits) / np.exp(logits).sum())
    model.undo()
    assert (len(model.outputs), len(model.history)) == (1, 1)
    model.redo()
    assert len(model.outputs) == 2
    model.reload()
    assert ([output.name for output in model.outputs], model.history) == (["probabilities"], [])


def test_options_take_the_forms_in_which_they_are_read():
    model = cs.load(F32)
    model.set_options(model.operator("probabilities"), beta=0.0)
    model.set_options(model.operator("stem/conv"), fused_activation_function="RELU_N1_TO_1")
    model.set_options(model.operator("head/logits"), keep_num_dims=True)
    assert model.operator("head/logits").options["keep_num_dims"] is True
    assert_close(*model.run(SEVEN), np.full((1, 10), 0.1, np.float32))
    assert model.tensor("stem/conv").raw.min() == -1


def test_quantization_changes_and_the_stored_elements_stay():
    model = cs.load(INT8)
    before = model.operator("stem/conv").operands["filter"]
    model.set_quantization(before, np.float32(before.quantization.scales) * 2, 0)
    after = model.operator("stem/conv").operands["filter"]
    np.testing.assert_array_equal(after.raw, before.raw)
    np.testing.assert_array_equal(after.real, before.real * 2)


def test_an_input_shape_reaches_what_follows(cli):
    whole = cs.load(F32)
    whole.extract(whole.operators[0], whole.operator("block1/pool"), "block.tflite")
    model = cs.load("block.tflite")
    model.set_input_shape(model.inputs[0], (2, 16, 12, 1))
    assert model.outputs[0].shape == (2, 8, 6, 8)


def test_bypassing_the_softmax_leaves_the_logits():
    model = cs.load(F32)
    model.run(SEVEN)
    logits = model.tensor("head/logits").raw
    model.bypass(model.operator("probabilities"))
    np.testing.assert_array_equal(*model.run(), logits)


def test_the_command_line_of_the_edits_makes_the_same_model(cli):
    shutil.copy(MATMUL, "in.circle")
    model = cs.load("in.circle")
    model.apply("resolve_customop_matmul")
    cli(*model.command_line.split()[1:])
    again = cs.load("in.optimized.circle")
    assert [op.opcode for op in again.operators] == [op.opcode for op in model.operators]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("model.rename(model.inputs[0], 'stem/conv')", "called 'stem/conv' already"),
        ("model.set_options(model.operators[0], absent=1)", "CONV_2D has no option absent"),
        ("model.set_options(model.operators[0], padding='WIDE')", "no value 'WIDE'"),
        ("model.set_quantization(model.inputs[0], -1.0, 0)", "not a positive number"),
        ("model.set_input_shape(model.outputs[0], [1])", "not an input"),
        ("model.mark_as_output(model.outputs[0])", "an output already"),
        ("model.bypass(cs.load(INT8).operators[1])", "another model"),
        ("model.redo()", "nothing to redo"),
    ],
)
def test_a_refused_edit_names_its_cause_and_changes_nothing(statement, cause):
    model = cs.load(INT8)
    with pytest.raises(cs.Error, match=cause):
        eval(statement, globals() | {"model": model})
    assert model.history == []


def test_save_prints_the_notices_of_convert(cli, capsys):
    model = cs.load(INT8)
    model.set_quantization(model.operators[0].operands["filter"], 0.01, 3)
    model.save("in.circle")
    Path("in.circle").write_bytes(Path("in.circle").read_bytes() + b"unexplained")
    expected = cli("convert", "in.circle", "out.tflite").stderr
    assert "TFLite cannot run" in expected
    assert "cannot account for" in expected
    capsys.readouterr()
    cs.load("in.circle").save("out.tflite")
    assert capsys.readouterr().err == expected


def test_save_says_when_origin_tables_make_a_tflite_grow(cli, capsys):
    model = cs.load(F32)
    model.mark_as_output(model.tensor("stem/conv"))
    model.save("out.tflite")
    assert "origins=False leaves them out" in capsys.readouterr().err
    model.save("out.tflite", origins=False)
    assert capsys.readouterr().err == ""


def test_an_extracted_part_gives_the_values_of_the_whole(cli):
    model = cs.load(INT8)
    model.run(SEVEN)
    model.extract(model.operator("block2/conv1"), model.operator("probabilities"), "part.tflite")
    part = cs.load("part.tflite")
    assert [op.name for op in part.operators] == [
        name for name in LAYERS[5:] if name != "block2/shortcut"
    ]
    np.testing.assert_array_equal(*part.run("part.inputs.npz"), EXPECTED["int8"][7])


def test_render_draws_the_edited_model_and_leaves_it_unsaved(cli):
    model = cs.load(MATMUL)
    model.rename(model.outputs[0], "renamed")
    model.render("graph.svg", names=True, direction="right")
    texts = {each.text for each in ET.parse("graph.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"renamed", "MatMul"} <= texts
    assert "probabilities" not in texts
    assert model.path == str(MATMUL)


def test_a_script_inside_the_program_renders_too(cli):
    draw = f"cs.load({str(F32)!r}).render('graph.pdf')"
    Path("draw.py").write_text(f"import circlescope as cs\n@cs.on_run_end\ndef draw(): {draw}\n")
    cli("run", F32, "--hooks", "draw.py")
    assert Path("graph.pdf").read_bytes().startswith(b"%PDF")


def test_render_names_the_users_files_in_errors(cli):
    model = cs.load(F32)
    with pytest.raises(cs.Error, match=r"digits_f32\.tflite: it has no subgraph 3"):
        model.render("graph.png", subgraph=3)
    picture = Path(shutil.copy(SAMPLES[7].with_suffix(".png"), "seven.png"))
    model.set_inputs(picture)
    with pytest.raises(cs.Error, match=r"seven\.png"):
        model.render(picture)
    assert picture.read_bytes() == SAMPLES[7].with_suffix(".png").read_bytes()


def test_a_workspace_brings_back_inputs_pins_and_breakpoints(cli):
    model = cs.load(INT8)
    model.set_inputs(SAMPLES[7])
    model.pin(model.tensor("head/pool"))
    model.pin(model.tensor("stem/conv"))
    model.pin(model.tensor("stem/conv"), False)
    model.add_breakpoint("ADD", first_hit=2)
    model.add_breakpoint(condition="True")
    model.save_workspace("work.circlescope")

    again = cs.open_workspace("work.circlescope")
    assert [tensor.name for tensor in again.pinned] == ["head/pool"]
    assert again.resume().name == "block2/add"
    np.testing.assert_array_equal(*again.run(), EXPECTED["int8"][7])
    assert cs.open_workspace("work.circlescope", run_python=True).resume().index == 1


def test_a_fit_to_micro_is_one_step_with_its_command():
    model = cs.load(MATMUL)
    assert model.apply("micro") > 0
    assert model.history == ["micro"]
    assert "--target micro" in model.command_line
    assert_close(model.run(SEVEN)[0], EXPECTED["f32"][7])

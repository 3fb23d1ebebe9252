"""The module's inputs, run options and figures, held against the command line's."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, LAYERS, SAMPLES
from PIL import Image
from python_module import as_json, cs

SEVEN = np.load(SAMPLES[7])
NOISE = np.random.default_rng(0).integers(0, 256, (12, 20, 4), np.uint8)


def first_layer_in_the_program(cli, *flags):
    cli("run", F32, *flags, "--dump", "dump.npz")
    return cli.arrays("dump.npz")["stem/conv"]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I"])
def test_a_picture_is_read_as_the_program_reads_it(cli, mode):
    deep = Image.fromarray(NOISE[..., 0].astype(np.int32) * 200)
    (deep if mode == "I" else Image.fromarray(NOISE).convert("RGB").convert(mode)).save("in.png")
    model = cs.load(F32)
    model.run("in.png")
    expected = first_layer_in_the_program(cli, "--input", "in.png")
    np.testing.assert_allclose(model.tensor("stem/conv").raw, expected, atol=1e-5)


def test_a_photo_is_turned_upright_and_takes_the_image_options(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(NOISE[..., :3]).save("in.jpg", exif=exif)
    model = cs.load(F32)
    model.set_inputs("in.jpg", resize="crop", mean=127.5, std=[64])
    assert "127.5" in " ".join(model.input_notices)
    model.run()
    flags = ["--input", "in.jpg", "--resize", "crop", "--mean", "127.5", "--std", "64"]
    np.testing.assert_array_equal(
        model.tensor("stem/conv").raw, first_layer_in_the_program(cli, *flags)
    )


def test_a_picture_that_cannot_be_read_is_named(cli, monkeypatch):
    Image.fromarray(NOISE).save("whole.png")
    Path("cut.png").write_bytes(Path("whole.png").read_bytes()[:300])
    with pytest.raises(cs.Error, match=r"cut\.png.*truncated"):
        cs.load(F32).run("cut.png")
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(cs.Error, match=r"whole\.png.*Pillow"):
        cs.load(F32).run("whole.png")


def test_the_records_of_a_folder(cli):
    Path("set").mkdir()
    for sample in SAMPLES[:3]:
        shutil.copy(sample, "set")
    model = cs.load(INT8)
    model.set_inputs("set")
    assert (model.record_count, model.record) == (3, 0)
    model.select_record(2)
    np.testing.assert_array_equal(*model.run(), EXPECTED["int8"][2])


def test_keeping_the_state_goes_on_through_a_sequence(cli):
    np.save("all.npy", np.stack([np.load(sample) for sample in SAMPLES]))
    model = cs.load(INT8)
    model.set_inputs("all.npy", sequence=True)
    outputs = [model.run(keep_state=index > 0)[0] for index in range(model.record_count)]
    np.testing.assert_array_equal(outputs, EXPECTED["int8"])
    np.testing.assert_array_equal(*model.run(SEVEN, keep_state=True), EXPECTED["int8"][7])


def test_single_rounding_is_the_command_lines(cli):
    cli("run", INT8, "--input", SAMPLES[7], "--rounding", "single", "--dump", "dump.npz")
    model = cs.load(INT8)
    model.run(SEVEN)
    double = [model.tensor(name).raw for name in LAYERS]
    model.set_run_options(rounding="single")
    model.set_run_options(threads=2)
    assert model.run_options[:4] == ("single", "model", "stored", 2)
    model.run()
    single = [model.tensor(name).raw for name in LAYERS]
    assert not all(map(np.array_equal, single, double))
    assert all(map(np.array_equal, single, map(cli.arrays("dump.npz").get, LAYERS)))


def test_runs_can_follow_tflite_micro(cli):
    model = cs.load(INT8)
    assert model.run_options.target == "tflite"
    model.set_run_options(target="micro")
    model.set_run_options(threads=2)
    assert model.run_options.target == "micro"
    # TFLite Micro and TFLite agree on this model.
    np.testing.assert_array_equal(*model.run(SEVEN), EXPECTED["int8"][7])
    printed = cli.probabilities(INT8, "--input", SAMPLES[7], "--target", "micro")
    np.testing.assert_array_equal(printed, EXPECTED["int8"][7])


def test_the_order_and_the_step_limit():
    model, seen = cs.load(F32), []
    model.attach(cs.after(lambda op: seen.append(op.index)))
    model.set_run_options(order="depth-first", conventions="circle")
    model.run()
    assert seen == [step.operator.index for step in model.memory_plan().steps]
    assert model.run_options[1:3] == ("circle", "depth-first")
    model.set_run_options(max_steps=5)
    with pytest.raises(cs.Error, match="5"):
        model.run()
    assert model.current.index == seen[5]


def test_breakpoints_on_values_and_names():
    model = cs.load(F32)
    model.add_breakpoint(on="after", name="block?/pool")
    assert model.resume().name == "block2/conv1"
    model.stop()
    assert model.current is None
    model.clear_breakpoints()
    model.add_breakpoint(on="fp16")
    model.start(SEVEN)
    model.resume(until=model.operator("block1/add"))
    model.replace(model.tensor("stem/conv"), 1e9)
    model.undo_replace()
    assert model.resume() is None
    model.start(SEVEN * 6e4)
    assert model.resume() is not None


def test_the_memory_plan_has_the_jsons_names_and_numbers(cli):
    plan = cs.load(F32).memory_plan()
    assert as_json(plan) == cli.json("info", F32, "--memory")["memory"]
    assert (plan.peak_operator.name, plan.peak_bytes) == ("block1/conv2", 3 * 8 * 8 * 8 * 4)


def test_find_and_metrics():
    model = cs.load(F32)
    assert [op.name for op in model.find("op:ADD")] == ["block1/add", "block2/add"]
    assert model.metric("MACs")[model.operator("head/logits")] == 64 * 10
    model.resume(until=model.operators[2])
    assert list(model.metric("Time")) == model.operators[:2]


def test_an_explanation_ends_in_the_stored_element():
    model = cs.load(INT8)
    model.run(SEVEN)
    logits = model.operator("head/logits")
    assert model.explain(logits, (0, 7))[-1].value == str(logits.output.raw[0, 7])


@pytest.mark.parametrize(
    ("statement", "kind", "cause"),
    [
        ("model.set_run_options(rounding='up')", cs.Error, "one of double, single, not 'up'"),
        ("model.set_run_options(target='pico')", cs.Error, "one of tflite, micro, not 'pico'"),
        ("model.set_run_options(threads=0)", cs.Error, "from 1 to 256"),
        ("model.set_inputs(SEVEN, mean=1)", TypeError, "for files"),
        ("model.set_inputs(SAMPLES[7].with_suffix('.png'), resize='x')", cs.Error, "stretch"),
        ("model.select_record(1)", cs.Error, "record"),
        ("model.run(SEVEN, keep_state=True)", cs.Error, "a run that has finished"),
        ("model.set_signature('absent')", cs.Error, "absent"),
        ("model.add_breakpoint(on='never')", cs.Error, "not 'never'"),
        ("model.metric('absent')", cs.Error, "no metric is called 'absent'"),
        ("model.explain(model.operators[0], (0, 0, 0, 0))", cs.Error, "no value"),
    ],
)
def test_mistakes_name_their_cause(statement, kind, cause):
    with pytest.raises(kind, match=cause):
        eval(statement, globals() | {"model": cs.load(F32)})

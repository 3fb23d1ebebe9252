"""optimize with its pipelines and checks, and extract."""

from pathlib import Path

import numpy as np
from examples import EXPECTED, F32, MATMUL, SAMPLES, assert_close


def test_simplify_verifies_and_keeps_the_answer(cli):
    done = cli("optimize", "--simplify", "--verify", "--input", SAMPLES[3], MATMUL, "out.circle")
    assert "on the given inputs" in done.stdout
    before, after = (cli.json("info", path)["operators"] for path in (MATMUL, "out.circle"))
    assert "CUSTOM:MatMul" not in after
    assert sum(after.values()) < sum(before.values())
    assert_close(cli.probabilities("out.circle", "--input", SAMPLES[3]), EXPECTED["f32"][3])


def test_a_pass_that_fails_writes_nothing(cli):
    message = cli.error("optimize", "--change_outputs", "absent", F32, "out.tflite")
    assert f"{F32.name}: change_outputs: there is no tensor 'absent'" in message
    assert not Path("out.tflite").exists()


def test_a_parameter_without_its_pass_gets_a_note(cli):
    arguments = ["optimize", "--nchw_to_nhwc_input_shape", F32, "out.tflite"]
    assert "without --convert_nchw_to_nhwc" in cli(*arguments).stderr
    assert not cli(*arguments, "--mute_warnings").stderr


def test_a_cut_computes_what_the_whole_model_does(cli):
    cli("run", F32, "--input", SAMPLES[3], "--dump", "whole.npz")
    cli("extract", F32, "--from", 1, "--to", 3, "-o", "cut.tflite", "--input", SAMPLES[3])
    cli("run", "cut.tflite", "--input", "cut.inputs.npz", "--output", "cut.npz")
    ((name, value),) = cli.arrays("cut.npz").items()
    np.testing.assert_array_equal(value, cli.arrays("whole.npz")[name])
    assert sum(cli.json("info", "cut.tflite")["operators"].values()) == 3
    assert "no path leads" in cli.error("extract", F32, "--from", 3, "--to", 1, "-o", "x.tflite")


def test_a_fit_to_micro_reports_the_arena_that_info_gives(cli):
    report = cli("optimize", "--target", "micro", "--verify", MATMUL, "out.tflite").stdout
    assert "No obstacle to TFLite Micro is known (before: " in report
    total = cli.json("info", "out.tflite", "--target", "micro")["arena"]["total"]
    assert f"{total:,} bytes" in report
    assert_close(cli.probabilities("out.tflite", "--input", SAMPLES[3]), EXPECTED["f32"][3])


def test_the_target_tflite_lowers_nothing(cli):
    assert cli("optimize", "--target", "tflite", F32, "out.tflite").stdout == "0 rewrites\n"

"""The subcommands that write a model: convert and optimize."""

import shutil
from pathlib import Path

import numpy as np
from examples import EXPECTED, F32, INT8, MATMUL, SAMPLES, assert_close

PASS = "--resolve_customop_matmul"


def test_convert_changes_only_the_format(cli):
    cli("convert", INT8, "a.circle")
    cli("convert", "a.circle", "b.tflite")
    assert Path("a.circle").read_bytes()[4:8] == b"CIR0"
    assert Path("b.tflite").read_bytes()[4:8] == b"TFL3"
    assert cli.json("info", "b.tflite", "--nodes") == cli.json("info", INT8, "--nodes")
    output = cli.probabilities("b.tflite", "--input", SAMPLES[3])
    np.testing.assert_array_equal(output, EXPECTED["int8"][3])


def test_convert_keeps_an_operator_without_a_kernel(cli, no_kernel):
    cli("convert", no_kernel, "copy.circle")
    assert cli.json("info", "copy.circle", "--nodes") == cli.json("info", no_kernel, "--nodes")


def test_optimize_resolves_matmul_and_records_origins(cli):
    assert cli("optimize", PASS, MATMUL, "out.circle").stdout == "1 rewrite\n"
    info = cli.json("info", "out.circle", "--nodes")
    assert info["problems"] == []
    assert [(node["operator"], node["origins"]) for node in info["nodes"][11:14]] == [
        ("circle.TRANSPOSE", ["head/matmul"]),
        ("circle.FULLY_CONNECTED", ["head/matmul"]),
        ("circle.ADD", ["head/logits"]),
    ]
    assert_close(cli.probabilities("out.circle", "--input", SAMPLES[3]), EXPECTED["f32"][3])


def test_optimize_can_replace_its_input(cli):
    shutil.copy(MATMUL, "model.circle")
    cli("optimize", PASS, "model.circle", "model.circle")
    assert cli("optimize", PASS, "model.circle", "model.circle").stdout == "0 rewrites\n"
    assert_close(cli.probabilities("model.circle", "--input", SAMPLES[3]), EXPECTED["f32"][3])


def test_optimize_applies_only_the_passes_named(cli):
    assert cli("optimize", MATMUL, "out.circle").stdout == "0 rewrites\n"
    assert cli.json("info", "out.circle")["operators"]["CUSTOM:MatMul"] == 1


def test_a_refused_save_leaves_the_folder_as_it_was(cli):
    Path("notes.txt").write_text("mine")
    assert "must end in .circle or .tflite" in cli.error("convert", F32, "notes.txt")
    assert "none/a.circle: cannot be written" in cli.error("convert", F32, "none/a.circle")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"notes.txt": "mine"}

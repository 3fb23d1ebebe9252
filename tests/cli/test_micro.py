"""What we say of TFLite Micro, against what it did in tests/targets/record_micro_answers.py."""

import json
import lzma
import re

import pytest
from examples import F32, INT8, ROOT
from python_module import cs
from test_targets import KINDS, experiment, runs_here, target_findings

ANSWERS = json.loads(lzma.decompress((ROOT / "tests/targets/micro_answers.json.xz").read_bytes()))
# A few kernels happen to get these right. They break the format's rules, and are refused anyway.
ODD = re.compile(
    r"int16 with a zero point"
    r"|its axis is .*, where the kernel takes int32|its result is quantized uint8"
)
MICRO = ("--target", "micro")


def disagreement(path, letter, used):
    model = cs.load(path)
    obstacles = model.obstacles("micro")
    if letter == "R" and obstacles and not ODD.search(obstacles[0].message):
        return f"it runs, but {obstacles[0].message}"
    if letter in "FW" and not obstacles and runs_here(model):
        return f"{letter}, and nothing is said"
    if letter == "R" and not model.check(run=False).faults:
        arena = model.arena()
        lasting = arena.total - arena.transient
        if not used <= lasting <= used + 256:
            return f"it uses {used} bytes, not {lasting}"
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_obstacles_and_arenas_are_tflite_micros(tmp_path, kind):
    found = {
        name: disagreement(experiment(tmp_path, name), *answer)
        for name, answer in ANSWERS.items()
        if name.startswith(kind + "/")
    }
    wrong = [f"{name}: {text}" for name, text in found.items() if text]
    assert not wrong, "\n".join(wrong)


def test_check_names_the_operator_and_the_remedy(cli, tmp_path):
    model = experiment(tmp_path, "weights/CONV_2D f32 q8 bias f32 per channel")
    ((severity, operator, message),) = target_findings(cli, model, *MICRO, status=3)
    assert (severity, operator) == ("fault", 0)
    assert "TFLite Micro cannot run it" in message
    assert "Quantize the model fully" in message
    assert target_findings(cli, INT8, *MICRO) == []
    assert "a guess" in cli("info", model, *MICRO).stdout


def test_the_arenas_parts_add_up_and_flash_is_the_file(cli):
    arena = cli.json("info", INT8, *MICRO)["arena"]
    assert arena["planned"] + sum(arena["tail"].values()) + arena["transient"] == arena["total"]
    cli("convert", INT8, "saved.tflite")
    assert arena["flash"] == (cli.folder / "saved.tflite").stat().st_size


def test_a_budget_is_enforced_with_the_reason(cli):
    total = cs.load(F32).arena().total
    assert target_findings(cli, F32, *MICRO, "--arena", str(total)) == []
    ((_, _, message),) = target_findings(cli, F32, *MICRO, "--arena", "1K", status=3)
    assert f"{total - 1024} more than the budget of 1024. No plan can meet it" in message
    assert cs.load(F32).check(target="micro", arena=total - 1, run=False).faults
    assert "no size of an arena" in cli.error("check", F32, *MICRO, "--arena", "lots")
    assert "need --target micro" in cli.error("info", F32, "--arena", "96K")
    assert "micro" in cli("check", F32, "--target", "toaster", status=2).stderr


def test_cmsis_nn_adds_two_columns_of_the_window(tmp_path):
    model = cs.load(experiment(tmp_path, "weights/CONV_2D q8 q8 bias i32 per channel"))
    _, height, width, depth = model.operators[0].inputs[1].shape
    columns = 2 * 2 * -(-height * width * depth // 4) * 4
    assert model.arena("cmsis-nn").planned - model.arena().planned == -(-columns // 16) * 16

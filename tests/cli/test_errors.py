from pathlib import Path

import numpy as np
import pytest
from examples import EXAMPLES, F32, SAMPLES


@pytest.mark.parametrize(
    "command", ["info {}", "run {}", "convert {} out.circle", "optimize {} out.circle"]
)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "the file is empty"),
        (F32.read_bytes()[:10000], "truncated"),
        ((EXAMPLES / "samples/digit_0.png").read_bytes(), "it is a PNG image"),
    ],
    ids=["missing", "empty", "truncated", "foreign"],
)
def test_a_bad_model_is_named_with_its_cause(cli, command, content, cause):
    if content is not None:
        Path("bad.tflite").write_bytes(content)
    message = cli.error(*command.format("bad.tflite").split())
    assert message.startswith("circlescope: bad.tflite: ")
    assert cause in message
    assert not Path("out.circle").exists()


def test_an_input_of_the_wrong_shape_shows_both_shapes(cli):
    np.save("big.npy", np.zeros((1, 28, 28, 1), np.float32))
    message = cli.error("run", F32, "--input", "big.npy")
    assert "big.npy: input 'image' takes float32[1,8,8,1]" in message
    assert "float32[1,28,28,1]" in message


def test_a_missing_or_truncated_input_is_named(cli):
    assert "in.npy: cannot be opened" in cli.error("run", F32, "--input", "in.npy")
    Path("in.npy").write_bytes(SAMPLES[0].read_bytes()[:-4])
    assert "in.npy: " in cli.error("run", F32, "--input", "in.npy")


def test_an_array_without_an_input_lists_the_inputs(cli):
    np.savez("in.npz", image=np.load(SAMPLES[0]), extra=0)
    message = cli.error("run", F32, "--input", "in.npz")
    assert "'extra'; the model's inputs are image" in message


def test_an_unknown_signature_is_named(cli):
    assert "no signature 'decode'" in cli.error("run", F32, "--signature", "decode")


def test_an_operator_without_a_kernel_stops_the_run_there(cli, no_kernel):
    message = cli.error("run", no_kernel, "--dump", "dump.npz", "--output", "out.npz")
    assert "absent.circle: operator 11 (CUSTOM:Absent): there is no kernel" in message
    dump = cli.arrays("dump.npz")
    assert "head/flatten" in dump
    assert "head/matmul" not in dump
    assert not Path("out.npz").exists()

import json

import numpy as np
from examples import F32, INT8, SAMPLES
from python_module import cs

DIGIT = ["--input", SAMPLES[3]]


def test_check_exits_with_3_only_for_a_fault(cli):
    assert cli.json("check", INT8, *DIGIT)["findings"] == []
    np.save("huge.npy", np.load(SAMPLES[3]) * np.float32(1e7))
    done = cli("check", F32, "--input", "huge.npy", "--json", status=3)
    first = json.loads(done.stdout)["findings"][0]
    assert (first["kind"], first["operator"], first["severity"]) == ("fp16", 0, "fault")


def test_check_says_on_which_inputs(cli):
    given = cli.json("check", F32, *DIGIT)
    assert (given["complete"], given["inputs"], given["records"]) == (True, "given", 1)
    assert "on random inputs" in cli("check", F32).stdout
    assert "on random inputs" in cli("check", F32, "--input", "random:7").stdout
    assert (
        "on random inputs"
        in cli(
            "optimize", "--simplify", "--verify", "--input", "random:7", F32, "out.tflite"
        ).stdout
    )


def test_a_run_that_stops_at_an_unknown_operator_is_incomplete(cli, no_kernel):
    result = cli.json("check", no_kernel, *DIGIT)
    assert result["findings"][0]["kind"] == "no_kernel"
    assert (result["complete"], result["operators_run"]) == (False, 11)
    assert "incomplete" in cli("check", no_kernel).stdout
    assert not cs.load(no_kernel).check().complete
    assert cs.load(F32).check().complete
    assert not cs.load(F32).check(run=False).complete

"""Comparing, checking and verifying in the module, held against the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from examples import BROKEN, EXPECTED, F32, INT8, MATMUL, SAMPLES
from python_module import as_json, cs

SEVEN = np.load(SAMPLES[7])


def without_nulls(data):
    """The JSON leaves out the measures that do not apply."""
    if isinstance(data, dict):
        return {key: without_nulls(value) for key, value in data.items() if value is not None}
    return [without_nulls(item) for item in data] if isinstance(data, list) else data


def test_a_comparison_has_the_jsons_names_and_numbers(cli):
    flags = ["--input", SAMPLES[7], "--per-channel", "--what-if", "2", "--unmatch", "4"]
    expected = json.loads(cli("compare", BROKEN, F32, *flags, "--json", status=3).stdout)
    model = cs.load(BROKEN)
    ops = model.operators
    found = model.compare(F32, SEVEN, per_channel=True, what_if=ops[2], matches={ops[4]: None})
    assert without_nulls(as_json(found)) == without_nulls(expected)
    assert set(as_json(found)) == set(expected)
    assert found.culprit == ops[expected["culprit"]]
    assert found.unmatched.model == [ops[4].output]


def test_a_comparison_takes_the_arrays_of_the_last_run(cli):
    np.savez("dump.npz", probabilities=EXPECTED["int8"][7])
    model = cs.load(INT8)
    model.run(SEVEN)
    assert model.compare("dump.npz").outcome == "rounding"
    model.run(np.load(SAMPLES[3]))
    assert model.compare().outcome == "differs"


def test_an_edited_model_as_the_reference_and_matches_that_stay():
    model, reference = cs.load(F32), cs.load(F32)
    assert model.compare(reference, SEVEN).culprit is None
    reference.set_options(reference.operator("block2/conv1"), fused_activation_function="NONE")
    assert model.compare(reference).culprit.name == "block2/conv1"
    model.compare(matches={model.tensor("stem/conv"): "block1/add"})
    first = model.compare().tensors[0]
    assert (first.reference, first.matched_by) == ("block1/add", "user")
    assert model.compare(matches={}).tensors[0].reference == "stem/conv"


def test_a_serial_log_as_the_reference():
    log = cs.SerialLog("probabilities: " + " ".join(map(str, EXPECTED["int8"][7][0])))
    assert cs.load(INT8).compare(log, SEVEN).outcome == "rounding"
    assert cs.load(INT8).compare(log, SAMPLES[3]).outputs[0].changed_answers == 1


def test_the_answers_of_a_comparison_are_typed():
    model = cs.load(BROKEN)
    comparison = model.compare(F32, SEVEN)
    culprit = model.operator("block2/conv1")
    assert (comparison.outcome, comparison.culprit_path[0].operator) == ("encoding", culprit)
    assert (comparison.encodings[0].operator, comparison.encodings[0].cause) == (
        culprit,
        "clipping",
    )
    assert cs.load(INT8).compare(F32, SEVEN, tolerance=150).outcome != "rounding"


def test_a_folder_of_pictures_is_compared_whole(cli):
    Path("set").mkdir()
    for sample in SAMPLES:
        shutil.copy(sample.with_suffix(".png"), "set")
    comparison = cs.load(INT8).compare(F32, "set")
    assert (comparison.records, comparison.culprit) == (10, None)


def test_the_report_and_the_culprit_are_written(cli):
    shutil.copy(F32, "float.tflite")
    comparison = cs.load(BROKEN).compare("float.tflite", SEVEN)
    comparison.save_report("report.json")
    assert json.loads(Path("report.json").read_text())["culprit"] == comparison.culprit.index
    model, inputs, expected = comparison.save_culprit("bug.tflite")
    assert cs.load(model).compare(expected, inputs).culprit.name == comparison.culprit.name
    with pytest.raises(cs.Error, match=r"float\.tflite"):
        comparison.save_culprit("float.tflite")
    assert Path("float.tflite").read_bytes() == F32.read_bytes()


def test_a_check_has_the_jsons_names_and_numbers(cli):
    huge = SEVEN * np.float32(3e38)
    np.save("huge.npy", huge)
    expected = json.loads(cli("check", F32, "--input", "huge.npy", "--json", status=3).stdout)
    model = cs.load(F32)
    check = model.check(huge)
    assert as_json(check) == expected
    assert {"inf", "nan"} & {finding.kind for finding in check.faults}
    assert model.check(run=False).findings == model.check(SEVEN).faults == []


def test_a_target_makes_faults():
    model = cs.load(INT8)
    model.set_quantization(model.operators[0].operands["filter"], 0.01, 3)
    faults = model.check(target="tflite", run=False).faults
    assert [each.operator for each in faults if each.kind == "target"] == [model.operators[0]]


def test_each_edit_gets_a_verdict():
    model = cs.load(MATMUL)
    model.apply("resolve_customop_matmul")
    assert model.verify(SEVEN).is_kept
    model.bypass(model.operator("block1/conv1"))
    model.rename(model.tensor("stem/conv"), "stem")
    verification = model.verify()
    assert [verdict.kind for verdict in verification.verdicts] == ["kept", "differs", "kept"]
    assert not verification.is_kept
    bypass = verification.verdicts[1]
    assert (bypass.edit, bypass.output) == ("Bypass block1/conv1", "probabilities")
    assert bypass.largest_difference > bypass.tolerance


def test_a_model_that_needs_a_python_kernel_is_diagnosed(no_kernel):
    model = cs.load(no_kernel)
    model.attach(cs.kernel("CUSTOM:Absent")(lambda op: op.inputs[0].real @ op.inputs[1].real))
    assert model.compare(MATMUL, SEVEN).culprit is None
    assert model.check().faults == []
    model.rename(model.tensor("stem/conv"), "stem")
    assert model.verify().is_kept


@pytest.mark.parametrize(
    ("statement", "kind", "cause"),
    [
        ("model.compare()", cs.Error, "no reference"),
        ("model.compare('absent.npz')", cs.Error, r"absent\.npz"),
        ("model.compare(F32, matches={model.operators[0]: 'absent'})", cs.Error, "absent"),
        ("model.compare(F32, matches={model.inputs[0]: None})", cs.Error, "no operator computes"),
        ("model.compare(F32, what_if=3)", TypeError, "expected Operator"),
        ("model.compare(F32, SEVEN).save_culprit('bug.tflite')", cs.Error, "no culprit"),
        ("model.check(target='absent')", cs.Error, "absent"),
        ("model.verify()", cs.Error, "no edits"),
    ],
)
def test_mistakes_name_their_cause(cli, statement, kind, cause):
    with pytest.raises(kind, match=cause):
        eval(statement, globals() | {"model": cs.load(INT8)})

"""`evaluate` and its Python form, held against NumPy on TFLite's own answers."""

from pathlib import Path

import numpy as np
import pytest
from examples import BROKEN, EXPECTED, F32, INT8, SAMPLES
from python_module import cs

X = np.concatenate([np.load(sample) for sample in SAMPLES])
FLOAT = EXPECTED["f32"].reshape(10, 10)
QUANTIZED = (EXPECTED["int8"].reshape(10, 10).astype(np.float32) + 128) / 256
LABELS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 8])


@pytest.fixture(autouse=True)
def labelled_set(cli):
    np.savez("set.npz", x=X, y=LABELS)


def test_accuracy_top_k_and_confusion(cli):
    result = cli.json("evaluate", F32, "--input", "set.npz", "--top-k", 3)
    assert result["accuracy"] == np.mean(FLOAT.argmax(1) == LABELS) == 0.9
    within = (np.argsort(-FLOAT)[:, :3] == LABELS[:, None]).any(1)
    assert result["measures"]["top_k_accuracy"] == within.mean()
    confusion = np.zeros((10, 10), int)
    np.add.at(confusion, (LABELS, FLOAT.argmax(1)), 1)
    assert result["confusion"] == confusion.tolist()
    assert result["classes"][0] == {
        "index": 8,
        "name": "8",
        "count": 2,
        "right": 1,
        "mistaken_for": 9,
    }
    assert [each["record"] for each in result["noted"]] == [9]


def test_the_records_whose_answer_changed_are_listed(cli):
    answers = cli.probabilities(BROKEN, "--input", "set.npz").reshape(10, 10).argmax(1)
    changed = np.flatnonzero(answers != FLOAT.argmax(1)).tolist()
    assert changed
    for threads in [1, 2]:
        result = cli.json("evaluate", BROKEN, F32, "--input", "set.npz", "--threads", threads)
        assert result["changed"] == changed
        assert result["agreement"] == pytest.approx(1 - len(changed) / 10)
        assert result["reference_accuracy"] == 0.9


def test_circle_eval_diffs_measures(cli):
    (output,) = cli.json("evaluate", F32, INT8, "--input", "set.npz")["outputs"]
    errors = np.abs(FLOAT - QUANTIZED)
    assert output["mae"] == pytest.approx(errors.mean(), rel=1e-3)
    assert output["mse"] == pytest.approx((errors**2).mean(), rel=1e-3)
    assert output["mape"] == pytest.approx((errors / FLOAT).mean(), rel=1e-3)
    assert output["mpeir"] == pytest.approx((errors.max(1) / np.ptp(FLOAT, 1)).mean(), rel=1e-3)
    assert output["top1_match"] == 1
    printed = cli("evaluate", F32, INT8, "--input", "set.npz", "--print_mae").stdout
    assert f"MAE for probabilities is {output['mae']:g}\n" in printed


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([F32, "--min-accuracy", "0.9"], 0),
        ([F32, "--min-accuracy", "91%"], 3),
        ([F32, "--min-accuracy", "91"], 3),
        ([INT8, F32, "--max-drop", "0"], 0),
        ([BROKEN, F32, "--max-drop", "1"], 3),
        ([F32, "--max-drop", "1%"], 1),
        ([F32, "--min-accuracy", "most"], 1),
    ],
)
def test_gates(cli, arguments, status):
    cli("evaluate", *arguments, "--input", "set.npz", status=status)


def test_a_gate_never_passes_for_want_of_labels(cli):
    np.save("x.npy", X)
    assert "needs labels" in cli.error(
        "evaluate", INT8, F32, "--input", "x.npy", "--min-accuracy", "0"
    )
    cli("evaluate", BROKEN, F32, "--input", "x.npy", "--max-drop", "1%", status=3)
    assert "random" in cli.error("evaluate", INT8, F32)


def test_answers_that_are_nan_are_neither_right_nor_agreed_on(cli):
    np.savez("set.npz", x=X * np.nan, y=LABELS * 0)
    result = cli.json("evaluate", F32, F32, "--input", "set.npz")
    assert (result["accuracy"], result["agreement"]) == (0, 0)


def test_a_preprocessing_mistake_is_named_with_the_options_that_mend_it(cli):
    np.savez("set.npz", x=np.tile(X * 2 - 1, (4, 1, 1, 1)), y=np.tile(np.arange(10), 4))
    result = cli.json("evaluate", F32, "--input", "set.npz")
    best = result["preprocessing"][0]
    assert result["accuracy"] < 0.7
    assert (best["name"], best["accuracy"]) == ("0..1", 1)
    assert "0..1" in result["advice"]
    assert cli.json("evaluate", F32, "--input", "set.npz", *best["flags"].split())["accuracy"] == 1


def test_wrong_labels_are_not_put_down_to_preprocessing(cli):
    np.savez("set.npz", x=X, y=np.roll(np.arange(10), 1))
    assert cli.json("evaluate", F32, "--input", "set.npz")["advice"] == ""


def test_dense_labels_give_the_usual_errors(cli):
    targets = np.random.default_rng(0).random((10, 10), np.float32)
    np.savez("set.npz", x=X, y=targets)
    result = cli.json("evaluate", F32, "--input", "set.npz", "--form", "values")
    errors = np.abs(FLOAT - targets)
    assert result["accuracy"] is None
    assert result["measures"]["mae"] == pytest.approx(errors.mean(), rel=1e-4)
    assert result["measures"]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()), rel=1e-4)
    assert result["noted"][0]["record"] == (errors**2).sum(1).argmax()


def test_a_script_gives_the_metric(cli):
    Path("mine.py").write_text(
        "def metric(outputs, label):\n    return outputs[0][0, int(label)]\n"
    )
    result = cli.json("evaluate", INT8, F32, "--input", "set.npz", "--metric", "mine.py")
    assert result["metric"] == pytest.approx(QUANTIZED[range(10), LABELS].mean())
    assert result["reference_metric"] == pytest.approx(FLOAT[range(10), LABELS].mean(), rel=1e-4)
    Path("mine.py").write_text("def metric(outputs, label):\n    return 1 / 0\n")
    assert "ZeroDivisionError" in cli.error(
        "evaluate", F32, "--input", "set.npz", "--metric", "mine.py"
    )


def test_run_prints_the_top_classes_by_name(cli):
    Path("labels.txt").write_text("zero\none\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n")
    arguments = ["run", F32, "--input", SAMPLES[7], "--labels", "labels.txt"]
    assert f"Top classes: seven ({100 * FLOAT[7, 7]:.1f}%), " in cli(*arguments).stdout
    assert cli.json(*arguments)["results"][0]["classes"][0]["name"] == "seven"


def test_python_evaluates_arrays_and_files_alike(cli):
    model = cs.load(BROKEN)
    expected = cli.json("evaluate", BROKEN, F32, "--input", "set.npz")
    for result in [model.evaluate("set.npz", reference=F32), model.evaluate(X, labels=LABELS)]:
        assert (result.accuracy, result.changed) == (expected["accuracy"], expected["changed"])
    scored = cs.load(F32).evaluate(X, metric=lambda outputs, _: outputs[0].max())
    assert scored.metric == pytest.approx(FLOAT.max(1).mean(), rel=1e-4)
    assert cs.load(F32).result(X[3]).classes[0].index == 3

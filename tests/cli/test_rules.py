"""Passes that are written in Python."""

import re
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, MATMUL, ROOT, SAMPLES, assert_close
from python_module import cs

MANUAL = (ROOT / "docs/rules.md").read_text()
FUSION = re.search(r"```python\n(# fusions\.py\n.*?)```", MANUAL, re.S)[1]


def write_rule(body, pattern="SOFTMAX(x)", options=""):
    """The body starts in line 5."""
    source = (
        f'import circlescope as cs\n\n@cs.rule("{pattern}"{options})\ndef mine(m):\n    {body}\n'
    )
    Path("rules.py").write_text(source)


def test_the_fusion_gives_tflites_results(cli):
    Path("fusions.py").write_text(FUSION)
    result = cli.json("optimize", "--rules", "fusions.py", MATMUL, "out.tflite")
    assert result["fired"] == {"fuse_matmul_with_bias": 1}
    assert "CUSTOM:MatMul" not in cli.json("info", "out.tflite")["operators"]
    assert_close(cli.probabilities("out.tflite", "--input", SAMPLES[3]), EXPECTED["f32"][3])


def test_a_loaded_rule_matches_explains_and_is_undone(cli):
    Path("fusions.py").write_text(FUSION)
    model = cs.load(MATMUL)
    (name,) = model.load_rules("fusions.py")
    assert [[op.opcode for op in ops] for ops in model.matches(name)] == [["CUSTOM:MatMul", "ADD"]]
    assert "fused activation in the way" in model.why_not(name, model.operator("block1/add"))
    assert model.apply(name, "simplify") >= 1
    assert model.fired[0][name] == 1
    assert f"--rules {cli.folder}/fusions.py --bare --rule {name}" in model.command_line
    model.undo()
    assert model.diff(MATMUL).identical


def test_a_reason_for_declining_is_given_back():
    @cs.rule("SOFTMAX(x)")
    def choosy(m):
        try:
            m.decline(f"{m['x'].shape[-1]} classes are too few")
        except Exception:
            return m["x"]

    model = cs.load(F32)
    assert model.apply(choosy) == 0
    assert model.why_not(choosy, model.operators[-1]) == "10 classes are too few"


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("return 1 / 0", 5, "ZeroDivisionError"),
        ("return m['y']", 5, "matched x, and no 'y'"),
        ("return m.add('CONV2D', m['x'])", 5, "'CONV2D' is no opcode"),
        ("return m.add('SOFTMAX', m['x'], bata=2)", 5, "SOFTMAX has no option bata"),
        ("m.replace(m.root, 'SUM', m['x'], [1])", 5, "would have shape [1], not [1,10]"),
        ("m.forward(m.result, m.add('NEG', m.result))", 5, "computed from itself"),
        ("m.remove(m.root)", 5, "still in use"),
        ("return m.add('CAST', m['x'], dtype='int32')", 3, "another element type"),
        ("return True", 3, "expected Tensor, not bool"),
        ("m.add('NEG', m['x'])", 3, "neither returns their result"),
        ("return m.add('SOFTMAX', m.add('NEG', m['x']))", 3, "keeps matching"),
        ("m.rewire(m['x'].producer, 1, m.result)", 5, "weights take rows of 10"),
    ],
)
def test_a_failing_rule_changes_nothing_and_names_its_line(cli, body, line, cause):
    write_rule(body)
    model = cs.load(F32)
    model.load_rules("rules.py")
    with pytest.raises(cs.Error) as failure:
        model.apply("mine")
    assert f'File "{cli.folder}/rules.py", line {line}' in str(failure.value)
    assert cause in str(failure.value)
    assert model.history == []
    assert cause in cli.error("optimize", "--rules", "rules.py", F32, "out.tflite")
    assert not Path("out.tflite").exists()


def test_a_cycle_through_other_operators_is_refused(cli):
    write_rule("m.forward(m['a'], m.result)", "ADD+(CONV_2D+(CONV_2D+(a)), a)", ", once=True")
    assert "would be invalid" in cli.error("optimize", "--rules", "rules.py", F32, "out.circle")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("SOFTMAX(x", "malformed"),
        ("SOFMAX(x)", "'SOFMAX' is no opcode"),
        ("x", "must be an operator"),
        ("ADD($a) $a: ADD($a)", "contains itself"),
    ],
)
def test_a_bad_pattern_is_refused_on_loading(cli, pattern, cause):
    write_rule("pass", pattern)
    message = cli.error("optimize", "--rules", "rules.py", F32, "out.tflite")
    assert cause in message
    assert "line 3" in message


def test_verify_names_a_rule_that_changes_values(cli):
    write_rule("m.set_options(m.root, beta=0.01)", options=", once=True")
    message = cli.error("optimize", "--rules", "rules.py", "--verify", F32, "out.tflite")
    assert "mine changes the values at 'probabilities'" in message


def test_a_rule_without_a_match_is_mentioned(cli):
    write_rule("return m['x']", "TANH(x)")
    assert (
        "mine rewrote nothing" in cli("optimize", "--rules", "rules.py", F32, "out.tflite").stderr
    )


def test_two_steps_on_one_operator_add_up():
    @cs.rule("SOFTMAX(x)", once=True)
    def twice(m):
        m.set_options(m.root, beta=2)
        m.rewire(m.root, 0, m.add("MUL", m["x"], 0.5))

    model = cs.load(F32)
    assert model.apply(twice) == 1
    assert model.operators[-1].options["beta"] == 2
    assert_close(model.run(np.load(SAMPLES[3]))[0], EXPECTED["f32"][3])


def test_a_match_that_is_kept_cannot_be_used_later():
    kept = []
    cs.load(F32).apply(cs.rule("SOFTMAX(x)")(lambda m: kept.append(m)))
    with pytest.raises(cs.Error, match="has ended"):
        kept[0]["x"]


@pytest.mark.parametrize("path", [F32, INT8, MATMUL])
def test_a_stub_matches_the_operators_that_it_was_written_for(cli, path):
    model = cs.load(path)
    for first, last in [(0, 3), (5, 8), (10, len(model.operators) - 1)]:
        chosen = model.operators[first : last + 1]
        Path("stub.py").write_text("import circlescope as cs\n" + model.rule_for(*chosen))
        (name,) = model.load_rules("stub.py")
        assert model.why_not(name, chosen[-1]) == "it is not written yet"
    with pytest.raises(cs.Error, match="has 2 ends"):
        model.rule_for(model.operators[1], model.operators[5])


def test_simplify_lists_the_passes_that_fired(cli):
    result = cli.json("optimize", "--simplify", MATMUL, "out.circle")
    assert result["fired"]["resolve_customop_matmul"] == 1
    assert sum(result["fired"].values()) == result["rewrites"]
    assert (
        "1 resolve_customop_matmul\n"
        in cli("optimize", "-V", "--simplify", MATMUL, "o.circle").stdout
    )

"""`diff` on models whose differences the test has made."""

import numpy as np
from examples import BROKEN, F32, INT8
from python_module import cs


def texts(change):
    return [detail.text for detail in change.details]


def layers(names, gains, inserted_at=None):
    """A chain of MUL and NEG, with a TANH in it if asked."""
    model = cs.new()
    with model.edit() as e:
        x = e.add_input("x", (1, 2))
        numbered = iter(names)
        for at, gain in enumerate(gains):
            if at == inserted_at:
                x = e.add("TANH", x, name=next(numbered))
            x = e.add("NEG", e.add("MUL", x, [gain, 1.0], name=next(numbered)), name=next(numbered))
        e.set_outputs(x)
    return model


def test_a_model_does_not_differ_from_its_copy(cli):
    cli("convert", INT8, "copy.tflite")
    assert cli.json("diff", INT8, "copy.tflite")["changes"] == []
    assert cli("diff", INT8, INT8).stdout.startswith("no difference")


def test_each_kind_of_change_is_listed_once(cli):
    model = cs.load(F32)
    conv = model.operator("block1/conv1")
    weights = conv.operands["filter"].raw.copy()
    shortcut = model.operator("block1/add").inputs.index(model.tensor("stem/conv"))
    weights[0, 0, 0, :3] += 0.5
    with model.edit() as e:
        e.set_weights(conv.operands["filter"], weights)
        e.set_options(model.operator("probabilities"), beta=2)
        e.insert(model.tensor("block1/pool"), "TANH")
        e.rewire(model.operator("block1/add"), shortcut, conv.output)
    model.save("edited.tflite")
    result = cli.json("diff", F32, "edited.tflite")
    found = {
        (each["kind"], each["name"]): [detail["text"] for detail in each["details"]]
        for each in result["changes"]
    }
    assert found.pop(("changed", "block1/conv1")) == [
        f"weights of filter: 3 of {weights.size} values differ, by up to 0.5"
    ]
    assert found.pop(("changed", "probabilities")) == ["beta: 1 → 2"]
    assert found.pop(("changed", "block1/add"))[0].endswith("→ block1/conv1")
    assert found.pop(("added", "block1/pool/tanh")) == []
    assert found == {}


def test_the_broken_example_differs_in_its_quantization():
    diff = cs.load(INT8).diff(BROKEN)
    assert (diff.added, diff.removed) == (0, 0)
    assert "quantization" in {detail.aspect for each in diff.changes for detail in each.details}


def test_names_that_have_shifted_do_not_mislead():
    names = [f"t{i}" for i in range(9)]
    diff = layers(names, [2.0, 3.0, 4.0, 5.0]).diff(layers(names, [2.0, 3.0, 4.0, 5.0], 1))
    assert [each.opcode for each in diff.changes if each.kind != "changed"] == ["TANH"]
    operators = [each for each in diff.changes if each.part == "operator"]
    assert {detail.aspect for each in operators for detail in each.details} == {"name"}


def test_operators_are_paired_without_names_or_equal_weights():
    diff = layers("abcdef", [2.0, 3.0, 4.0]).diff(layers("uvwqyz", [5.0, 6.0, 7.0]))
    assert (diff.added, diff.removed) == (0, 0)
    third = next(each for each in diff.changes if each.name == "w")
    assert (third.before.index, texts(third)[0]) == (2, "weights of y: [3, 1] → [6, 1]")


def test_ports_and_the_format_are_compared(cli):
    model = cs.load(F32)
    model.mark_as_output(model.tensor("head/pool"))
    model.save("more.circle")
    found = {(each.kind, each.part) for each in cs.load(F32).diff("more.circle").changes}
    assert found >= {("added", "output"), ("changed", "model")}
    assert not any(part == "operator" for _, part in found)


def test_a_list_of_operators_and_a_subgraph_are_extracted(cli):
    cli("extract", F32, "--operators", "1-2,block1/add", "-o", "list.tflite")
    cli("extract", F32, "--from", 1, "--to", 3, "-o", "path.tflite")
    assert cli.json("diff", "list.tflite", "path.tflite")["identical"]
    np.testing.assert_equal(cli.arrays("list.inputs.npz"), cli.arrays("path.inputs.npz"))
    cli("extract", F32, "--subgraph", 0, "-o", "whole.tflite")
    assert cli.json("diff", F32, "whole.tflite")["changed"] == 0
    assert "runs backwards" in cli.error("extract", F32, "--operators", "3-1", "-o", "o.tflite")
    assert "no subgraph 1" in cli.error("extract", F32, "--subgraph", 1, "-o", "o.tflite")
    cli("extract", F32, "--from", 1, "-o", "o.tflite", status=2)


def test_a_signature_is_cut_out_with_its_names(cli):
    layers("ab", [2.0]).cut_out("serving_default", "part.tflite")
    assert cs.load("part.tflite", signature="serving_default").run({"x": [[1, 1]]})[
        "b"
    ].tolist() == [[-2, -1]]

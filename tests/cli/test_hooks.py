import json
import pickle
import textwrap
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, LAYERS, MATMUL, ROOT, SAMPLES, assert_close


def hooks(body, prelude=""):
    """Writes the class Probe, and returns the flags that attach it."""
    methods = textwrap.indent(textwrap.dedent(body), "    ")
    Path("Probe.py").write_text(f"import pickle, sys\n{prelude}\nclass Probe:\n{methods}\n")
    return ["--hooks", "Probe.py"]


def calls_of(cli, model, *names):
    """Runs the model on a seven, and returns each call of these hooks as (hook, arguments)."""
    script = hooks(f"""
        calls = []
        def __getattr__(self, hook):
            if hook not in {names}:
                raise AttributeError(hook)
            return lambda *arguments: self.calls.append((hook, arguments))
        def EndAnalysis(self):
            with open("calls", "wb") as file:
                pickle.dump(self.calls, file)
    """)
    cli("run", model, "--input", SAMPLES[7], *script)
    return pickle.loads(Path("calls").read_bytes())


def test_order_of_calls(cli):
    starts, pair = ["StartAnalysis", "StartNetworkExecution"], ["DefaultOpPre", "DefaultOpPost"]
    calls = calls_of(cli, F32, *starts, *pair, "EndNetworkExecution")
    assert [hook for hook, _ in calls] == [*starts, *pair * len(LAYERS), "EndNetworkExecution"]
    assert calls[0][1] == ("",)
    np.testing.assert_array_equal(calls[1][1][0][0]["data"], np.load(SAMPLES[7]))
    assert_close(calls[-1][1][0][0]["data"], EXPECTED["f32"][7])


def test_default_hooks_get_names_opcodes_and_tensors(cli):
    calls = {call[0]: call[1:] for _, call in calls_of(cli, MATMUL, "DefaultOpPost")}
    assert calls["block1/pool"][0] == "MaxPool2D"
    opcode, (a, b), (product,) = calls["head/matmul"]
    assert opcode == "Custom"
    assert list(a) == ["name", "data", "quantparam", "is_const"]
    assert (a["name"], a["is_const"], b["is_const"]) == ("head/flatten", False, True)
    assert a["quantparam"] == {"scale": [], "zero_point": [], "quantized_dimension": 0}
    np.testing.assert_allclose(product["data"], a["data"] @ b["data"], atol=1e-4)


def test_conv2d_hook_gets_enough_to_redo_the_convolution(cli):
    name, image, weights, bias, *options, output, activation = calls_of(cli, F32, "Conv2DPost")[0][
        1
    ]
    assert (name, activation) == ("stem/conv", "relu")
    assert options == ["SAME", {"w": 1, "h": 1}, {"w": 1, "h": 1}]
    padded = np.pad(image["data"], [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    sums = np.einsum("nhwcyx,oyxc->nhwo", windows, weights["data"]) + bias["data"]
    np.testing.assert_allclose(output["data"], np.maximum(sums, 0), atol=1e-5)


def test_add_hook_replaces_only_the_default_of_its_kind(cli):
    calls = calls_of(cli, F32, "AddPost", "DefaultOpPre", "DefaultOpPost")
    (pre, _), (post, arguments) = [call for call in calls if call[1][0] == "block1/add"]
    assert (pre, post) == ("DefaultOpPre", "AddPost")
    _, x, y, output, activation = arguments
    assert activation == "relu"
    np.testing.assert_array_equal(output["data"], np.maximum(x["data"] + y["data"], 0))


def test_quantized_tensors_are_raw(cli):
    _, image, weights, bias, *_ = calls_of(cli, INT8, "Conv2DPre")[0][1]
    assert [tensor["data"].dtype for tensor in (image, weights, bias)] == ["int8", "int8", "int32"]
    assert image["quantparam"]["zero_point"] == [-128]
    assert len(weights["quantparam"]["scale"]) == 8


def test_writing_into_data_does_not_change_the_run(cli):
    script = hooks("""
        def DefaultOpPre(self, name, opcode, inputs, outputs=[]):
            for tensor in inputs + outputs:
                tensor["data"][...] = 0
            open("called", "w").close()
        DefaultOpPost = DefaultOpPre
    """)
    assert cli.probabilities(F32, *script).tobytes() == cli.probabilities(F32).tobytes()
    assert Path("called").exists()


def test_the_bundled_script_prints_every_range(cli):
    script = ROOT / "resources/hooks/PrintRanges.py"
    lines = cli("run", INT8, "--input", SAMPLES[7], "--hooks", script).stdout.splitlines()[:-1]
    assert sorted(line.partition(":")[0] for line in lines) == sorted(LAYERS)
    highest = (int(EXPECTED["int8"][7].max()) + 128) / 256
    assert lines[-1] == f"probabilities: 0 to {highest:.4g} (Softmax)"


def test_what_a_script_prints_stays_out_of_json(cli):
    done = cli("run", F32, "--json", *hooks("def EndAnalysis(self): print('größe')"))
    assert "run_ms" in json.loads(done.stdout)
    assert done.stderr == "größe\n"


def test_what_a_script_prints_outside_hooks_is_not_lost(cli):
    assert cli("run", F32, *hooks("pass", prelude="print('loaded')")).stdout.startswith("loaded\n")


def test_a_script_imports_its_neighbours_and_need_not_close_its_files(cli):
    Path("neighbour.py").write_text("WORD = 'hello'")
    prelude = "import neighbour\nlog = open('log', 'w')"
    cli("run", F32, *hooks("def EndAnalysis(self): log.write(neighbour.WORD)", prelude))
    assert Path("log").read_text() == "hello"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("raise ValueError('too wide')", "ValueError: too wide"), ("sys.exit(0)", "SystemExit: 0")],
)
def test_a_hook_that_raises_stops_the_run(cli, statement, cause):
    script = hooks(f"def AddPre(self, *_): {statement}\ndef EndAnalysis(self): open('end', 'w')")
    message = cli.error("run", F32, *script)
    for part in ["operator 3 (ADD)", 'Probe.py", line 4, in AddPre', cause]:
        assert part in message
    assert not Path("end").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "No such file"),
        ("class Probe(:", "SyntaxError"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("class Other: pass", "a class with the file's name, Probe"),
    ],
)
def test_a_script_that_cannot_load_is_named_with_its_cause(cli, source, cause):
    if source is not None:
        Path("Probe.py").write_text(source)
    message = cli.error("run", F32, "--hooks", "Probe.py")
    assert message.startswith("circlescope: Probe.py: ")
    assert cause in message

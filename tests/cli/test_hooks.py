import json
import pickle
import sys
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
    assert sorted(line.split("'")[1] for line in lines) == sorted(LAYERS)
    highest = (int(EXPECTED["int8"][7].max()) + 128) / 256
    assert lines[-1] == f"'probabilities': 0 to {highest:.4g} (Softmax)"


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


def test_atexit_handlers_run(cli):
    prelude = "import atexit\nWORD = 'bye'\natexit.register(lambda: print(WORD, file=sys.stderr))"
    assert cli("run", F32, *hooks("pass", prelude)).stderr == "bye\n"


@pytest.mark.parametrize(
    "plain",
    [
        "dict(t)",
        "{**t}",
        "t.copy()",
        "{} | t",
        "t | {}",
        "dict(t.items())",
        "dict(zip(t, t.values()))",
        "{key: t.get(key) for key in t}",
        "{key: t.pop(key) for key in list(t)}",
        "{key: t.setdefault(key) for key in t}",
        "(lambda **keys: keys)(**t)",
        "copy.copy(t)",
        "copy.deepcopy(t)",
        "eval(repr(t), {'array': numpy.array, 'int8': 'int8'})",
        "json.loads(json.dumps(t, default=numpy.ndarray.tolist))",
    ],
)
def test_a_tensor_gives_its_data_however_it_is_read(cli, plain):
    body = f"""
        def EndNetworkExecution(self, outputs):
            (t,) = outputs
            items = dict.items({plain})
            print(json.dumps(dict(items), default=numpy.ndarray.tolist))
    """
    done = cli("run", INT8, "--input", SAMPLES[7], *hooks(body, "import copy, json, numpy"))
    assert json.loads(done.stdout.splitlines()[0]) == {
        "name": "probabilities",
        "data": EXPECTED["int8"][7].tolist(),
        "quantparam": {"scale": [1 / 256], "zero_point": [-128], "quantized_dimension": 0},
        "is_const": False,
    }


def test_a_script_sees_its_own_writes_into_data(cli):
    script = hooks("""
        def EndNetworkExecution(self, outputs):
            outputs[0]["data"] += 10
            outputs[0]["data"][0, 0] = 0
            print(outputs[0]["data"].sum() // 10, file=sys.stderr)
    """)
    assert cli("run", F32, *script).stderr == "9.0\n"


def test_hooks_are_looked_up_at_each_call(cli):
    script = hooks("""
        def AddPre(self, name, *_):
            self.AddPre = lambda name, *_: print("later", name, file=sys.stderr)
    """)
    assert cli("run", F32, *script).stderr == "later block2/add\n"


def test_a_flood_of_output_arrives_whole(cli):
    script = hooks("def DefaultOpPre(self, *_): print(('x' * 99 + '\\n') * 10_000, end='')")
    assert cli("run", F32, *script).stdout.count("x" * 99 + "\n") == 10_000 * len(LAYERS)


def test_python_starts_only_for_a_script(cli, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", str(cli.folder))
    cli("run", F32)
    assert "Python cannot start" in cli.error("run", F32, *hooks("pass"))


def install_in_environment(monkeypatch, version):
    folder = Path(f"env/lib/python{version}/site-packages")
    folder.mkdir(parents=True)
    # The system has this package too.
    (folder / "pytest.py").write_text("PLACE = 'environment'")
    (folder / "only_there.py").touch()
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("env").resolve()))
    return hooks("pass", "import only_there, pytest\nprint(pytest.PLACE)")


def test_the_active_virtual_environment_comes_first(cli, monkeypatch):
    script = install_in_environment(monkeypatch, "{}.{}".format(*sys.version_info))
    assert cli("run", F32, *script).stdout.startswith("environment\n")


def test_an_environment_for_another_python_is_named_when_an_import_fails(cli, monkeypatch):
    message = cli.error("run", F32, *install_in_environment(monkeypatch, "3.4"))
    assert "No module named 'only_there'" in message
    assert "env is not used, since it is not for Python 3." in message


def test_a_decorated_kernel_runs_an_operator_that_has_none(cli, no_kernel):
    Path("kernels.py").write_text(
        "import circlescope\n"
        "@circlescope.kernel('CUSTOM:Absent')\n"
        "def product(op): return op.inputs[0].real @ op.inputs[1].real"
    )
    result = cli.probabilities(no_kernel, "--input", SAMPLES[7], "--hooks", "kernels.py")
    assert_close(result, EXPECTED["f32"][7])


def test_the_nan_guard_names_the_first_operator_only(cli, tmp_path):
    np.save("huge.npy", np.load(SAMPLES[7]) * np.float32(3e38))
    guard = ROOT / "resources/hooks/NanGuard.py"
    assert cli("run", F32, "--input", SAMPLES[7], "--hooks", guard).stderr == ""
    done = cli("run", F32, "--input", "huge.npy", "--hooks", guard, "--dump", "all.npz")
    counts = {name: np.isnan(array).sum() for name, array in cli.arrays("all.npz").items()}
    first = next(name for name in LAYERS if counts[name])
    assert done.stderr.startswith(f"note: operator {LAYERS.index(first)} (")
    assert done.stderr.splitlines()[0].endswith(f"): {first} has {counts[first]} NaN")


def test_the_sparsity_and_dump_templates_agree_with_a_dump(cli):
    run = ["run", F32, "--input", SAMPLES[7], "--dump", "all.npz", "--hooks"]
    lines = cli(*run, ROOT / "resources/hooks/Sparsity.py").stdout.splitlines()
    cli(*run, ROOT / "resources/hooks/DumpTensors.py")
    tensors = cli.arrays("all.npz")
    for name, line, file in zip(LAYERS, lines, sorted(Path("tensors/0").iterdir()), strict=False):
        assert line == f"'{name}': {100 * np.mean(tensors[name] == 0):.1f}% zeros"
        np.testing.assert_array_equal(np.load(file), tensors[name])
    assert file.name == "00012_probabilities.npy"

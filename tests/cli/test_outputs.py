"""An output replaces nothing that the command reads, and holds what its extension says."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import BINARY, BROKEN, EXPECTED, F32, INT8, MATMUL, SAMPLES
from python_module import cs

CUT = "extract m.tflite --from 1 --to 2"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def files(cli):
    shutil.copy(BROKEN, "m.tflite")
    shutil.copy(F32, "r.tflite")
    Path("set").mkdir()
    shutil.copy(SAMPLES[3], "set/3.npy")
    np.savez("x.inputs.npz", np.load(SAMPLES[3]))
    Path("hook.txt").write_text("class hook: pass")
    os.symlink("m.tflite", "soft.npz")
    os.link("m.tflite", "hard.png")
    with zipfile.ZipFile("bundle.zip", "w") as bundle:
        bundle.write(F32, "a.tflite")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run m.tflite --output m.tflite", "replace the model"),
        ("run m.tflite --dump soft.npz", "replace the model, m.tflite"),
        ("run bundle.zip#a.tflite --output bundle.zip", "replace the model"),
        ("run m.tflite --input image=x.inputs.npz --dump ./x.inputs.npz", "replace an input"),
        ("run m.tflite --input set --output set/3.npy", "replace an input"),
        ("run m.tflite --hooks hook.txt --output hook.txt", "replace the script"),
        ("run m.tflite --output o.npz --dump ./o.npz", "two outputs"),
        ("render m.tflite -o hard.png", "replace the model"),
        ("m.tflite --screenshot hard.png", "replace the model"),
        ("compare m.tflite r.tflite --html r.tflite", "replace the reference"),
        ("compare m.tflite r.tflite --culprit m.tflite", "replace the model"),
        ("compare m.tflite r.tflite --input x.inputs.npz --culprit x.tflite", "replace an input"),
        (f"{CUT} -o m.tflite", "replace the model"),
        (f"{CUT} --input x.inputs.npz -o x.circle", "replace an input"),
        ("run m.tflite --output r.tflite", "cannot be written as .tflite"),
        ("run m.tflite --dump all.npy", "must end in .npz, .zip, .h5 or .hdf5"),
        ("compare m.tflite r.tflite --csv a.json", "cannot be written as .json"),
        ("compare m.tflite r.tflite --html a.pdf", "cannot be written as .pdf"),
        ("m.tflite --screenshot a.svg", "cannot be written as .svg"),
    ],
)
def test_a_slip_is_refused_and_writes_nothing(cli, files, command, message):
    before = snapshot()
    assert message in cli.error(*command.split())
    assert snapshot() == before


def test_a_report_may_be_written_again_beside_the_data(cli, files):
    for _ in range(2):
        cli("compare", F32, F32, "--input", "set", "--csv", "set/report.csv")


def test_an_output_is_what_its_extension_says(cli):
    expected = EXPECTED["int8"][3]
    for name in ["o.npy", "o.csv", "o.bin", "o.h5", "o.results"]:
        cli("run", INT8, "--input", SAMPLES[3], "--output", name)
    np.testing.assert_array_equal(np.load("o.npy"), expected, strict=True)
    np.testing.assert_array_equal(np.loadtxt("o.csv", delimiter=",", ndmin=2), expected)
    assert Path("o.bin").read_bytes() == expected.tobytes()
    np.testing.assert_array_equal(cli.arrays("o.results")["probabilities"], expected)
    with h5py.File("o.h5") as file:
        np.testing.assert_array_equal(file["value/0/0"][()], expected, strict=True)
        assert file["value/0/0"].attrs["name"] == "probabilities"


def test_hdf5_holds_every_record_and_every_tensor(cli):
    Path("set").mkdir()
    for sample in SAMPLES[:2]:
        shutil.copy(sample, "set")
    cli("run", F32, "--input", "set", "--output", "o.npz", "--dump", "d.npz")
    cli("run", F32, "--input", "set", "--output", "o.h5", "--dump", "d.h5")
    with h5py.File("o.h5") as outputs, h5py.File("d.h5") as dump:
        records = [outputs[f"value/{record}/0"] for record in range(2)]
        np.testing.assert_array_equal(records, cli.arrays("o.npz")["probabilities"])
        tensors = {array.attrs["name"]: array[()] for array in dump["value/0"].values()}
        np.testing.assert_equal(tensors, cli.arrays("d.npz"))


def test_a_screenshot_named_jpg_is_one(cli):
    cli(F32, "--screenshot", "window.jpg")
    assert Path("window.jpg").read_bytes()[:3] == b"\xff\xd8\xff"


def test_an_original_with_unknown_bytes_is_replaced_only_on_request(cli, capsys):
    original = MATMUL.read_bytes() + b"trailer"
    Path("m.circle").write_bytes(original)
    assert "holds 7 bytes" in cli("convert", "m.circle", "copy.circle").stderr
    assert "--overwrite" in cli.error("convert", "m.circle", "m.circle")
    assert "--overwrite" in cli.error("optimize", "--simplify", "m.circle", "./m.circle")
    with pytest.raises(cs.Error, match="overwrite=True"):
        cs.load("m.circle").save("m.circle")
    assert Path("m.circle").read_bytes() == original

    cs.load("m.circle").save("m.circle", overwrite=True)
    assert "holds 7 bytes" in capsys.readouterr().err
    cli("optimize", "--resolve_customop_matmul", "--overwrite", "m.circle", "m.circle")
    assert b"ONE_op_table" in Path("m.circle").read_bytes()
    assert Path("m.circle").read_bytes().endswith(b"trailer")


def test_the_origin_tables_can_be_left_out(cli):
    cli("convert", F32, "plain.tflite")
    done = cli("optimize", "--generate_profile_data", "plain.tflite", "with.tflite")
    assert "--no-origins" in done.stderr
    assert b"ONE_source_table" in Path("with.tflite").read_bytes()
    cli("convert", "--no-origins", "with.tflite", "a.tflite")
    cs.load("with.tflite").save("b.tflite", origins=False)
    for name in ["a.tflite", "b.tflite"]:
        assert Path(name).read_bytes() == Path("plain.tflite").read_bytes()


def start(*arguments, **options):
    return subprocess.run([BINARY, *arguments], timeout=120, encoding="utf-8", **options)


@pytest.mark.parametrize(
    "body", ["import os; r, w = os.pipe(); os.close(r); os.write(w, b'x')", "print(1, flush=True)"]
)
def test_a_hook_that_writes_to_a_closed_pipe_is_an_error(cli, body):
    Path("Pipe.py").write_text(f"class Pipe:\n    def StartAnalysis(self, _):\n        {body}\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = start("run", F32, "--hooks", "Pipe.py", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1
    assert "BrokenPipeError" in done.stderr


def test_a_full_stderr_is_an_error(cli):
    Path("Loud.py").write_text("class Loud:\n    def StartAnalysis(self, _):\n        print(1)\n")
    with open("/dev/full", "w") as full:
        assert start("info", "absent.tflite", stderr=full).returncode == 1
        assert start("run", F32, "--hooks", "Loud.py", "--json", stderr=full).returncode == 1


def test_a_dead_display_is_an_error(cli):
    # No server can have this name, so nothing is connected to.
    done = start(F32, env={"DISPLAY": "dead"}, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.startswith("circlescope: the window cannot open on the display 'dead'")

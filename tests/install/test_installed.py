"""What a user gets from the two installations that `run` makes, with nothing of the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path("/usr")
MOVED = Path(os.environ["PREFIX"])


def output_of(*command, **variables):
    environment = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd(), **variables}
    return subprocess.check_output(command, env=environment, encoding="utf-8", timeout=120)


def files_of(prefix):
    listed = output_of("dpkg", "-L", "circlescope").splitlines()
    paths = map(Path, listed) if prefix == PACKAGE else prefix.rglob("*")
    return [path for path in paths if path.is_file()]


@pytest.fixture(params=[PACKAGE, MOVED], ids=["package", "moved prefix"])
def prefix(request, tmp_path, monkeypatch):
    """The test runs in a copy of its examples and hook templates."""
    shutil.copytree(request.param / "share/circlescope/examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(request.param / "share/circlescope/hooks", tmp_path / "hooks")
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.fixture
def cli(prefix):
    return lambda words: output_of(prefix / "bin/circlescope", *words.split())


def test_it_describes_optimizes_runs_and_compares(cli):
    assert "CUSTOM:MatMul" in json.loads(cli("info digits_matmul.circle --json"))["operators"]
    cli("optimize --simplify --verify digits_matmul.circle out.circle")
    assert "CUSTOM:MatMul" not in json.loads(cli("info out.circle --json"))["operators"]
    cli("run out.circle --input samples/digit_7.npy --output out.npz")
    expected = np.load("expected.npz")["f32"][7]
    np.testing.assert_allclose(np.load("out.npz")["probabilities"], expected, rtol=1e-4)
    comparison = json.loads(cli("compare digits_int8.tflite digits_f32.tflite --json"))
    assert (comparison["culprit"], len(comparison["tensors"])) == (None, 13)


def test_hooks_run(cli):
    assert "% zeros" in cli("run digits_f32.tflite --hooks hooks/Sparsity.py")
    dalgona = "analyze --input_model digits_f32.tflite --analysis hooks/PrintRanges.py"
    assert "Conv2D 3x3" in cli(dalgona)


def test_the_window_opens_its_example(cli):
    cli("--run-to head/matmul --screenshot window.png")
    assert Path("window.png").read_bytes().startswith(b"\x89PNG")


def test_python_imports_the_module(prefix):
    site = prefix / "lib/python{}.{}/site-packages".format(*sys.version_info)
    program = """import circlescope as cs
print(cs.__file__, cs.load("digits_int8.tflite").run("samples/digit_7.npy")[0].argmax())"""
    variables = {} if prefix == PACKAGE else {"PYTHONPATH": str(site)}
    printed = output_of("/usr/bin/python3", "-c", program, **variables)
    assert printed.startswith(f"{prefix}/lib/")
    assert printed.endswith(" 7\n")


def test_no_file_names_the_checkout(prefix):
    clone = os.fsencode(os.environ["CLONE"])
    files = files_of(prefix)
    assert prefix / "bin/circlescope" in files
    assert [path for path in files if path.is_symlink() or clone in path.read_bytes()] == []


def test_the_desktop_entry_is_valid_and_has_its_icon(prefix):
    assert (
        output_of("desktop-file-validate", prefix / "share/applications/circlescope.desktop") == ""
    )
    assert prefix / "share/icons/hicolor/scalable/apps/circlescope.svg" in files_of(prefix)


@pytest.mark.parametrize(
    ("content", "mime_type"),
    [
        (b"\x1c\0\0\0TFL3", "application/x-tflite"),
        (b"\x1c\0\0\0CIR0", "application/x-circle-model"),
        (b'{\n  "format": "circlescope-workspace"\n}', "application/x-circlescope-workspace"),
    ],
    ids=["tflite", "circle", "workspace"],
)
def test_the_desktop_knows_a_file_by_its_content_and_opens_it_with_us(tmp_path, content, mime_type):
    (tmp_path / "file").write_bytes(content)
    assert mime_type in output_of("gio", "info", "-a", "standard::content-type", tmp_path / "file")
    assert "circlescope.desktop" in output_of("gio", "mime", mime_type)


def test_the_package_depends_on_what_it_loads_while_running():
    depends = output_of("dpkg-query", "-Wf", "${Depends}", "circlescope")
    declared = {entry.split()[0] for entry in depends.split(",")}
    for file in ["numpy/__init__.py", "libqxcb.so", "libqoffscreen.so", "libqjpeg.so"]:
        assert output_of("dpkg", "-S", f"/usr/lib/*/{file}").split(":")[0] in declared, file

"""What all the subcommands that run a model have in common."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import BINARY, BROKEN, EXPECTED, F32, INT8, MATMUL, SAMPLES, assert_close

RUNNING = ["run", "analyze", "optimize", "extract", "compare", "check"]
KERNEL = """import circlescope
@circlescope.kernel("CUSTOM:Absent")
def product(op): return op.inputs[0].real @ op.inputs[1].real * {}
"""
MIB = 1 << 20


@pytest.fixture
def digits(cli):
    Path("digits").mkdir()
    for sample in SAMPLES:
        np.save(f"digits/{sample.name}", np.load(sample))
    return "digits"


def with_kernel(factor=1):
    Path("kernels.py").write_text(KERNEL.format(factor))
    return ["--input", SAMPLES[7], "--hooks", "kernels.py"]


@pytest.mark.parametrize("command", RUNNING)
def test_each_takes_the_run_options(cli, command):
    options = set(re.findall(r"^  (--[\w-]+)", cli(command, "--help").stdout, re.MULTILINE))
    assert options >= {
        *["--input", "--record", "--sequence", "--signature", "--hooks"],
        *["--conventions", "--rounding", "--order", "--threads", "--max-steps"],
    }


def test_a_model_with_a_python_kernel_is_compared(cli, no_kernel):
    assert cli.json("compare", no_kernel, MATMUL, *with_kernel())["culprit"] is None
    assert cli.json("compare", MATMUL, no_kernel, *with_kernel())["culprit"] is None
    assert "operator 11" in cli("compare", no_kernel, MATMUL, *with_kernel(2.5), status=3).stdout


def test_hooks_change_the_model_but_not_its_reference(cli):
    Path("halve.py").write_text(
        "import circlescope\n"
        "@circlescope.kernel('SOFTMAX')\n"
        "def halve(op): return op.inputs[0].real / 2"
    )
    done = cli("compare", F32, F32, "--input", SAMPLES[7], "--hooks", "halve.py", status=3)
    assert "The culprit is operator 12" in done.stdout


def test_a_model_with_a_python_kernel_is_checked(cli, no_kernel):
    kinds = {each["kind"] for each in cli.json("check", no_kernel)["findings"]}
    assert kinds == {"no_kernel", "run_failed"}
    assert cli.json("check", no_kernel, *with_kernel())["findings"] == []
    done = cli("check", no_kernel, *with_kernel("float('nan')"), status=3)
    assert "fault [nan] operator 11" in done.stdout


def test_a_model_with_a_python_kernel_is_verified_and_cut(cli, no_kernel):
    optimize = ["optimize", "--simplify", "--verify", no_kernel, "out.circle"]
    assert "cannot be compared" in cli(*optimize).stdout
    assert "on the given inputs" in cli(*optimize, *with_kernel()).stdout
    last = sum(cli.json("info", no_kernel)["operators"].values()) - 1
    cli("extract", no_kernel, "--from", last, "--to", last, "-o", "cut.circle", *with_kernel())
    assert_close(cli.probabilities("cut.circle", "--input", "cut.inputs.npz"), EXPECTED["f32"][7])


def test_verify_reads_every_record(cli, digits):
    optimize = ["optimize", "--simplify", "--verify", "--input", digits, MATMUL]
    assert "(10 records)" in cli(*optimize, "all.circle").stdout
    Path("digits/digit_9.npy").write_bytes(b"\x93NUMPY")
    assert "digit_9.npy" in cli.error(*optimize, "none.circle")
    assert not Path("none.circle").exists()
    assert "(digit_2.npy)" in cli(*optimize, "one.circle", "--record", 2).stdout


def test_threads_change_no_result(cli, digits):
    np.save("digits/huge.npy", np.load(SAMPLES[7]) * np.float32(3e38))

    def results(threads):
        shared = ["--input", digits, "--threads", threads]
        compared = cli("compare", BROKEN, F32, *shared, "--what-if", 5, "--json", status=3)
        checked = cli("check", F32, *shared, status=3)
        return compared.stdout, checked.stdout, cli.probabilities(INT8, *shared).tobytes()

    assert results(1) == results(4)


def peak_bytes(*arguments):
    """A small parent starts it, since a child begins with its parent's peak."""
    measure = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, BINARY, *map(str, arguments)]
    return 1024 * int(subprocess.run(words, check=True, capture_output=True).stdout)


@pytest.mark.parametrize(
    ("output", "copies"),
    [([], 0), (["--json"], 0), (["--output", "o.npz"], 1), (["--output", "o.h5"], 1)],
    ids=["printed", "json", "npz", "hdf5"],
)
def test_run_holds_outputs_only_to_write_them_and_only_once(cli, output, copies):
    records = 200
    cli("extract", F32, "--from", 3, "--to", 3, "-o", "add.tflite")
    small, large = (struct.pack("<5i", 4, 1, *sides, 8) for sides in [(8, 8), (128, 256)])
    Path("add.tflite").write_bytes(Path("add.tflite").read_bytes().replace(small, large))
    np.save("ones.npy", np.ones((1, 128, 256, 8), np.float32))
    Path("masks").mkdir()
    for record in range(records):
        Path(f"masks/{record}.npy").symlink_to("../ones.npy")
    run = ["run", "add.tflite", "--input", "masks", "--input", "const:2", "--threads", 2, *output]
    one = peak_bytes(*run, "--record", 0)
    assert peak_bytes(*run) - one < (copies + 0.4) * records * MIB
    if "o.npz" in output:
        (stacked,) = cli.arrays("o.npz").values()
        assert stacked.shape == (records, 1, 128, 256, 8)
        assert (stacked == 3).all()
    if "o.h5" in output:
        with h5py.File("o.h5") as file:
            assert len(file["value"]) == records
            assert (file[f"value/{records - 1}/0"][()] == 3).all()

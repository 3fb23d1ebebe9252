"""Commands that run out of memory or disk, and input past the limits."""

import resource
import signal
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import F32

GIB = 1 << 30


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))


def no_room_for_a_thread():
    little_memory()
    resource.setrlimit(resource.RLIMIT_STACK, (GIB, GIB))


def little_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def write_model_with_input(shape):
    own = struct.pack("<5i", 4, 1, 8, 8, 1)
    Path("m.tflite").write_bytes(F32.read_bytes().replace(own, struct.pack("<5i", 4, *shape)))


def write_hole(name, size, head=b""):
    """What follows the head takes no room on disk."""
    with open(name, "wb") as file:
        file.write(head)
        file.truncate(size)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((1024, 16384, 16384, 1), "above the limit of 4294967296 elements"),
        ((1, 32768, 32768, 1), "out of memory"),
    ],
    ids=["terabyte", "4 GiB"],
)
def test_a_huge_tensor_is_an_error(cli, shape, cause):
    write_model_with_input(shape)
    cli.before_start = little_memory
    cli("info", "m.tflite")
    message = cli.error("run", "m.tflite")
    assert cause in message
    assert "m.tflite: " in message


def test_a_run_makes_do_with_the_threads_that_it_can_start(cli):
    write_model_with_input((1, 128, 128, 1))
    expected = cli("run", "m.tflite").stdout
    cli.before_start = no_room_for_a_thread
    assert cli("run", "m.tflite", "--threads", 4).stdout == expected


@pytest.mark.parametrize(
    ("name", "size", "head", "cause"),
    [
        ("in.bin", 64 * GIB, b"", "limited to 2 GiB"),
        ("in.csv", 64 * GIB, b"1,2", "limited to 2 GiB"),
        ("in.bin", GIB, b"", "out of memory"),
        ("in.npy", 64 * GIB, b"\x93NUMPY", "header"),
    ],
    ids=str,
)
def test_a_huge_input_is_named(cli, name, size, head, cause):
    write_hole(name, size, head)
    cli.before_start = little_memory
    assert f"{name}: " in (message := cli.error("run", F32, "--input", name))
    assert cause in message


def test_huge_source_text_is_refused_unread(cli):
    write_hole("m.cc", 2 * GIB, b" " * 2000)
    cli.before_start = little_memory
    assert "m.cc: source text is limited to 1 GiB" in cli.error("info", "m.cc")


def test_hdf5_may_not_claim_what_it_does_not_hold(cli):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("value/0/0", (1 << 15, 1 << 15), np.float32, chunks=True)
    cli.before_start = little_memory
    assert "claims to be float32[32768,32768]" in cli.error("run", F32, "--input", "in.h5")


def test_only_the_arrays_of_an_archive_are_unpacked(cli):
    np.savez("in.npz", image=np.zeros((1, 8, 8, 1), np.float32))
    with zipfile.ZipFile("in.npz", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", "x")
        archive.getinfo("notes.txt").file_size = 2 * GIB - 1
    cli.before_start = little_memory
    cli("run", F32, "--input", "in.npz")


@pytest.mark.parametrize(
    "command",
    [
        "convert {} old.circle",
        "optimize --simplify {} old.tflite",
        "extract {} --from 1 --to 2 -o old.circle",
        "run {} --output old.npz",
        "run {} --dump old.npz",
        "compare {} {} --csv old.csv",
        "render {} -o old.png",
        "render {} -o old.svg",
        "render {} -o old.pdf",
    ],
    ids=lambda command: f"{command.split()[0]} {command.split()[-1]}",
)
def test_a_full_disk_leaves_the_old_file(cli, command):
    words = [F32 if word == "{}" else word for word in command.split()]
    Path(words[-1]).write_text("old")
    cli.before_start = little_disk
    assert f"{words[-1]}: cannot be written: File too large" in cli.error(*words)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {words[-1]: "old"}

"""Data as people hold it: stacks, labels, pictures of every format, and records that are bad."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, SAMPLES, assert_close
from PIL import Image
from test_inputs import fed

X = np.concatenate([np.load(sample) for sample in SAMPLES])
FLAT = X.reshape(10, 64)
DIGITS = np.arange(10)
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
PIXELS = np.random.default_rng(1).integers(0, 256, (8, 8), np.uint8)


def write_hdf5(**arrays):
    with h5py.File("set.h5", "w") as file:
        for name, array in arrays.items():
            file[f"test/{name}"] = array
    return "set.h5"


def write_table(rows, header=""):
    Path("set.csv").write_text(header + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return "set.csv"


def write_list(labels=("",) * 10):
    for digit, sample in enumerate(X):
        sample.tofile(f"{digit}.bin")
    Path("set.txt").write_text("".join(f"{i}.bin {label}\n" for i, label in enumerate(labels)))
    return "set.txt"


def write_folders(names):
    for name, sample in zip(names, SAMPLES, strict=True):
        Path("set/test", str(name)).mkdir(parents=True)
        shutil.copy(sample, f"set/test/{name}/a.npy")
    return "set"


def saved(name, *arrays, **named):
    (np.save if name.endswith(".npy") else np.savez_compressed)(name, *arrays, **named)
    return name


def lines(name, items):
    Path(name).write_text("".join(f"{item}\r\n" for item in items))
    return name


COUNTING = ",".join(map(str, range(64))) + "\n"
STACKS = {
    "npy": lambda: saved("set.npy", X),
    "flat": lambda: saved("set.npy", FLAT),
    "without channels": lambda: saved("set.npy", X[..., 0]),
    "npz": lambda: saved("set.npz", x=X),
    "hdf5": lambda: write_hdf5(images=X),
    "csv": lambda: write_table(FLAT),
    "pandas": lambda: write_table(FLAT, COUNTING),
    "pandas with index": lambda: write_table([[i, *r] for i, r in enumerate(FLAT)], "," + COUNTING),
    "list": write_list,
}


@pytest.mark.parametrize("kind", STACKS)
def test_a_stack_is_a_data_set(cli, kind):
    outputs = cli.probabilities(F32, "--input", STACKS[kind]())
    assert_close(outputs.reshape(10, 10), EXPECTED["f32"].reshape(10, 10))


def test_a_stack_too_large_to_hold_is_read_where_it_lies(cli):
    large = np.tile(X, (14_000, 1, 1, 1))
    for name in [saved("set.npy", large), saved("set.npz", x=large), write_hdf5(x=large)]:
        np.testing.assert_array_equal(fed(cli, "--input", name, "--record", 139_997)[0], X[7])


WRONG = np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 8])
LABELLED = {
    "x and y": lambda: [saved("set.npz", x=X, y=WRONG)],
    "by position": lambda: [saved("set.npz", X, WRONG)],
    "one-hot": lambda: [saved("set.npz", labels=np.eye(10)[WRONG], images=X)],
    "keras": lambda: [saved("set.npz", x_train=X[:4], y_train=DIGITS[:4], x_test=X, y_test=WRONG)],
    "hdf5": lambda: [write_hdf5(images=X, labels=WRONG)],
    "array file": lambda: [saved("set.npy", X), "--labels", saved("y.npy", WRONG)],
    "text file": lambda: [saved("set.npy", X), "--labels", lines("y.txt", WRONG)],
    "first column": lambda: [
        write_table([[y, *x + 0.001] for x, y in zip(FLAT, WRONG, strict=True)])
    ],
    "titled column": lambda: [
        write_table([[*x, y] for x, y in zip(FLAT, WRONG, strict=True)], "pixel," * 64 + "label\n")
    ],
    "named in a column": lambda: [
        write_table([[*x, NAMES[y]] for x, y in zip(FLAT, WRONG, strict=True)]),
        *["--classes", lines("names.txt", NAMES)],
    ],
    "list": lambda: [write_list(WRONG)],
    "numbered folders": lambda: [write_folders(WRONG)],
    "alphabetical folders": lambda: [write_folders(["abcdefghij"[y] for y in WRONG])],
    "named folders": lambda: [
        write_folders([NAMES[y] for y in WRONG]),
        *["--labels", lines("names.txt", [f"{i} {name}" for i, name in enumerate(NAMES)])],
    ],
    "keyed by file": lambda: [
        write_list(),
        *[
            "--labels",
            lines("y.csv", ["file,label", *(f"{i}.bin,{WRONG[i]}" for i in DIGITS[::-1])]),
        ],
    ],
}


@pytest.mark.parametrize("kind", LABELLED)
def test_labels_come_from_where_people_keep_them(cli, kind):
    result = cli.json("evaluate", F32, "--input", *LABELLED[kind]())
    assert (result["labelled"], result["accuracy"]) == (10, 0.8)
    assert [each["index"] for each in result["classes"][:2]] == [8, 9]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda: [saved("set.npz", x=X, y=DIGITS + 1)], "classes go from 0 to 9"),
        (lambda: [saved("set.npy", X), "--labels", saved("y.npy", DIGITS[:9])], "9 labels"),
        (
            lambda: [write_table([[y, *x[1:], y] for x, y in zip(FLAT, DIGITS, strict=True)])],
            "--label-column",
        ),
        (lambda: [write_folders([f"{i // 2}x/{i}" for i in DIGITS])], "--classes"),
        (lambda: [write_folders(NAMES), "--classes", lines("n.txt", NAMES[1:])], "no class 'zero'"),
        (lambda: [saved("set.npy", X)], "nothing to judge"),
    ],
)
def test_labels_that_do_not_fit_are_refused(cli, arguments, cause):
    assert cause in cli.error("evaluate", F32, "--input", *arguments())


@pytest.mark.parametrize("extension", ["png", "bmp", "pgm", "webp", "tiff", "gif"])
def test_a_picture_of_any_format_is_read_under_any_name(cli, extension):
    Image.fromarray(PIXELS).save(f"in.{extension}", lossless=True)
    shutil.copy(f"in.{extension}", "in.dat")
    for name in [f"in.{extension}", "in.dat"]:
        assert_close(fed(cli, "--input", name)[0, :, :, 0], PIXELS / np.float32(255))


@pytest.mark.parametrize("extension", ["png", "webp", "tiff"])
def test_exif_turns_a_picture_upright(cli, extension):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PIXELS).save(f"in.{extension}", lossless=True, exif=exif)
    upright = np.rot90(PIXELS, -1) / np.float32(255)
    assert_close(fed(cli, "--input", f"in.{extension}")[0, :, :, 0], upright)


def test_tensorflow_resizes_by_the_nearest_four_pixels(cli):
    large = np.random.default_rng(2).integers(0, 256, (32, 32), np.uint8)
    Image.fromarray(large).save("in.png")
    middles = large.reshape(8, 4, 8, 4)[:, 1:3, :, 1:3].mean((1, 3), dtype=np.float32)
    options = ["--input", "in.png", "--std", "1", "--resampling", "tensorflow"]
    assert_close(fed(cli, *options)[0, :, :, 0], middles)


def test_integers_fit_a_float_input_and_take_the_normalization(cli):
    np.save("in.npy", PIXELS)
    np.testing.assert_array_equal(fed(cli, "--input", "in.npy").ravel(), PIXELS.ravel())
    scaled = fed(cli, "--input", "in.npy", "--mean", "127.5", "--std", "127.5", "--normalize")
    assert_close(scaled.ravel(), (PIXELS.ravel() - np.float32(127.5)) / np.float32(127.5))


def test_a_transposed_shape_is_no_flattening(cli):
    np.save("in.npy", np.zeros((4, 16), np.float32))
    assert "[4,16]" in cli.error("run", F32, "--input", "in.npy")


def test_numbers_as_text_are_never_raw_bytes(cli):
    Path("in.dat").write_text("0.5 " * 64)
    np.testing.assert_array_equal(fed(cli, "--input", "in.dat"), np.full((1, 8, 8, 1), 0.5))


@pytest.mark.parametrize("bad", [0, 4])
def test_a_bad_record_is_named_and_the_rest_keep_their_results(cli, bad):
    Path("set").mkdir()
    for digit, sample in enumerate(SAMPLES):
        Path(f"set/{digit}.npy").write_bytes(sample.read_bytes()[: 99 if digit == bad else None])
    done = cli("run", F32, "--input", "set", "--output", "out.npz", status=1)
    assert f"skipped set: {bad}.npy" in done.stderr
    rest = np.delete(EXPECTED["f32"].reshape(10, 10), bad, 0)
    assert_close(cli.arrays("out.npz")["probabilities"].reshape(9, 10), rest)
    for command in [["compare", INT8, F32], ["evaluate", INT8, F32]]:
        assert "On 9 records" in cli(*command, "--input", "set", status=1).stdout
    assert f"{bad}.npy" in cli("check", F32, "--input", "set", status=1).stderr


def test_notes_are_summed_up(cli):
    np.save("set.npy", X * np.linspace(2, 3, 10, dtype=np.float32).reshape(10, 1, 1, 1))
    notes = cli("run", INT8, "--input", "set.npy").stderr
    assert notes.count("clipped") == 1
    assert "likewise in 9 other records" in notes

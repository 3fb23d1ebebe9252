"""Every kind of input file, held against what NumPy makes of the same data."""

import pickle
import shutil
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, SAMPLES, assert_close

IMAGE = np.load(SAMPLES[7])
STORED = (np.floor(IMAGE / np.float32(1 / 255) + 0.5) - 128).astype(np.int8)
ROWS = [[repr(float(x)) for x in row] for row in IMAGE.reshape(8, 8)]


def table(separator, end="\n"):
    return "".join(separator.join(row) + end for row in ROWS)


def fed(cli, *arguments, model=F32):
    """The value that the model's input was given."""
    cli("run", model, *arguments, "--dump", "dump.npz")
    return cli.arrays("dump.npz")["image"]


def write_png(path, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    height, width, channels = pixels.shape
    colour_type = {1: 0, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, colour_type, 0, 0, 0)
    lines = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_records(arrays, raw=False):
    with h5py.File("in.h5", "w") as file:
        group = file.create_group("value")
        if raw:
            group.attrs["rawData"] = "1"
        for index, array in enumerate(arrays):
            data = np.frombuffer(array.tobytes(), np.uint8) if raw else array
            group.create_dataset(f"{index}/0", data=data, compression="gzip")


TEXTS = {
    "commas": table(","),
    "one line": table(" ", end=" "),
    "one column": table("\n"),
    "Excel": "\ufeff" + "a,b,c,d,e,f,g,h\r\n" + table(",", end=",\r\n") + ",,,\r\n",
    "decimal commas": "Digit 7\n\n" + table(";").replace(".", ","),
    "tabs and decimal commas": table("\t").replace(".", ","),
    "quoted": '"' + table('","', end='"\n"').replace(".", ",")[:-1],
    "NumPy": "# seven\n" + str(IMAGE),
    "JSON": str(IMAGE.tolist()),
    "C": "const float image[] = {\n" + table("f, ", end="f,  // row\n") + "};\n",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS.keys())
def test_text_as_people_save_it(cli, text):
    Path("in.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(fed(cli, "--input", "in.csv"), IMAGE)


@pytest.mark.parametrize(
    ("data", "form"), [(STORED, "%d"), (STORED, "%.18e"), (IMAGE, "%.9f")], ids=str
)
def test_text_for_a_quantized_input_is_stored_or_real(cli, data, form):
    np.savetxt("in.txt", data.reshape(8, 8), form)
    np.testing.assert_array_equal(fed(cli, "--input", "in.txt", model=INT8), STORED)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", b"1,2\n3,x\n", "line 2: 'x' is not a number"),
        ("in.csv", b"NA,1,2\n3,4,5\n", "line 1: 'NA' is not a number"),
        ("in.csv", b"(1),2\n", "line 1: '(1)' is not a number"),
        ("in.csv", b"1,,2\n", "line 1: a cell is empty"),
        ("in.csv", b"1,2\n3,#N/A\n", "line 2: '#N/A' is not a number"),
        ("in.csv", b'"1,234",0.5\n', "mix points and commas"),
        ("in.csv", b"0,5;1.897,25\n", "mix points and commas"),
        ("in.csv", b'"1,234",5\n', "'1,234' may be decimal or separate thousands"),
        ("in.csv", b"1,2,3\n4,5,6\n", "float32[1,8,8,1], but the data is 2 rows of 3 numbers"),
        ("in.txt", "1 2".encode("utf-16"), "save it as UTF-8"),
        ("in.bin", bytes(255), "255 raw bytes, where 256 are needed"),
        ("in.pkl", pickle.dumps([1]), "pickled"),
        ("in.png", SAMPLES[0].with_suffix(".png").read_bytes()[:60], "truncated"),
        ("in.h5", b"\x89HDF\r\n\x1a\n" + bytes(20), "not a whole HDF5 file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_named_with_its_cause(cli, name, content, cause):
    Path(name).write_bytes(content)
    message = cli.error("run", F32, "--input", name)
    assert f"{name}: " in message
    assert cause in message


def test_an_array_of_objects_is_refused(cli):
    np.save("in.npy", np.array([{}], dtype=object))
    assert "pickled" in cli.error("run", F32, "--input", "in.npy")


def test_an_empty_archive_gives_no_input_any_data(cli):
    np.savez("in.npz")
    assert "input 'image' has no data" in cli.error("run", F32, "--input", "in.npz")


def test_raw_bytes_are_the_tensors_own(cli):
    STORED.tofile("image.input0")
    np.testing.assert_array_equal(fed(cli, "--input", "image.input0", model=INT8), STORED)


@pytest.mark.parametrize("form", ["<f4", ">f4", "<f8", "raw"])
def test_hdf5_records_run_in_order(cli, form):
    order = [*range(10), 3, 1]
    arrays = [np.load(SAMPLES[digit]).astype(form.replace("raw", "<f4")) for digit in order]
    write_records(arrays, raw=form == "raw")
    assert_close(cli.probabilities(F32, "--input", "in.h5"), EXPECTED["f32"][order])
    assert_close(cli.probabilities(F32, "--input", "in.h5", "--record", 10), EXPECTED["f32"][3])
    assert "no record 12" in cli.error("run", F32, "--input", "in.h5", "--record", 12)


def test_a_bad_record_is_named(cli):
    write_records([IMAGE, np.zeros((2, 3), np.float32)])
    message = cli.error("run", F32, "--input", "in.h5")
    assert "in.h5: record 1: input 'image' takes float32[1,8,8,1]" in message


def test_a_folder_is_a_data_set(cli):
    Path("lr=1/more").mkdir(parents=True)
    for digit, name in [(5, "2.npy"), (1, "10.npy"), (8, "more/1.npy"), (0, "._2.npy")]:
        shutil.copy(SAMPLES[digit], f"lr=1/{name}")
    Path("lr=1/labels.txt").write_text("5\n1\n8\n")
    for source in ["lr=1", "image=lr=1"]:
        outputs = cli.probabilities(INT8, "--input", source)
        np.testing.assert_array_equal(outputs, EXPECTED["int8"][[5, 1, 8]])
    result = cli.json("run", INT8, "--input", "lr=1")
    assert result["records"] == ["2.npy", "10.npy", "more/1.npy"]
    assert result["notices"] == [
        "lr=1: left out 1 file beside the data: labels.txt",
        "input 'image': quantized float32 to int8",
    ]


def test_a_linked_subfolder_counts_and_a_loop_of_links_is_refused(cli):
    for folder, digit in [("set", 5), ("elsewhere", 8)]:
        Path(folder).mkdir()
        shutil.copy(SAMPLES[digit], f"{folder}/1.npy")
    Path("set/more").symlink_to("../elsewhere")
    assert cli.json("run", INT8, "--input", "set")["records"] == ["1.npy", "more/1.npy"]
    for name in ["up", "again"]:
        Path("set", name).symlink_to(".")
    assert "symbolic links" in cli.error("run", INT8, "--input", "set")


def test_a_sequence_can_be_rows_of_text(cli):
    np.savetxt("in.csv", [np.load(sample).ravel() for sample in SAMPLES], delimiter=",")
    assert_close(cli.probabilities(F32, "--input", "in.csv", "--sequence"), EXPECTED["f32"])


def test_constants_and_seeds(cli):
    assert (fed(cli, "--input", "const:0.25") == 0.25).all()
    assert (fed(cli, "--input", "image=const:1", model=INT8) == 127).all()
    np.testing.assert_array_equal(fed(cli, "--input", "random"), fed(cli))
    assert (fed(cli, "--input", "random:7") != fed(cli)).all()
    assert "'x' is not a number" in cli.error("run", F32, "--input", "const:x")


def test_clipping_is_reported(cli):
    np.save("in.npy", np.linspace(0, 2, 64, dtype=np.float32).reshape(8, 8, 1))
    assert cli.json("run", INT8, "--input", "in.npy")["notices"] == [
        "input 'image': added a batch axis",
        "input 'image': quantized float32 to int8, which clipped 32 of 64 values",
    ]


def test_an_image_spans_the_inputs_range(cli):
    pixels = np.arange(64, dtype=np.uint8).reshape(8, 8, 1) * 4
    write_png("in.png", pixels)
    assert_close(fed(cli, "--input", "in.png")[0], pixels / np.float32(255))
    np.testing.assert_array_equal(fed(cli, "--input", "in.png", model=INT8)[0], pixels - 128.0)
    write_png("in.png", pixels.astype(np.uint16) * 259)
    assert_close(fed(cli, "--input", "in.png")[0], pixels * np.float32(259 / 65535))


def test_an_image_is_converted_and_normalized(cli):
    write_png("in.png", np.full((30, 50, 4), [200, 100, 50, 9], np.uint8))
    options = ["--input", "in.png", "--mean", "100", "--std", "2"]
    luma = 0.299 * 200 + 0.587 * 100 + 0.114 * 50
    np.testing.assert_allclose(fed(cli, *options), (luma - 100) / 2, rtol=1e-5)
    assert cli.json("run", F32, *options)["notices"] == [
        "input 'image': stretched the image to 8\u00d78",
        "input 'image': converted RGBA to grey",
        "input 'image': normalized as (pixel \u2212 100) / 2, from the options",
    ]


def test_an_image_is_stretched_cropped_or_padded(cli):
    write_png("in.png", np.tile(np.arange(16, dtype=np.uint8)[:, None] * 10, (8, 1, 1)))

    def resized(mode):
        return fed(cli, "--input", "in.png", "--std", "1", "--resize", mode)[0, :, :, 0]

    halved = np.arange(25, 135, 20)
    np.testing.assert_allclose(resized("stretch")[0, 1:7], halved)
    np.testing.assert_allclose(resized("crop")[0], np.arange(40, 120, 10))
    np.testing.assert_allclose(resized("pad")[:, 1], [0, 0, 25, 25, 25, 25, 0, 0])

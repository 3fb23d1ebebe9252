import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, LAYERS, MATMUL, SAMPLES, assert_close

IMAGE = np.load(SAMPLES[7])


@pytest.mark.parametrize("digit", range(10))
def test_equals_tflite(cli, digit):
    sample = ["--input", SAMPLES[digit]]
    assert_close(cli.probabilities(F32, *sample), EXPECTED["f32"][digit])
    assert_close(cli.probabilities(MATMUL, *sample), EXPECTED["f32"][digit])
    np.testing.assert_array_equal(cli.probabilities(INT8, *sample), EXPECTED["int8"][digit])


def test_prints_the_outputs_and_notes_a_conversion(cli):
    done = cli("run", INT8, "--input", SAMPLES[7])
    elements = " ".join(map(str, EXPECTED["int8"][7, 0]))
    assert done.stdout == f"probabilities int8[1,10]: {elements}\n"
    assert "quantized float32 to int8" in done.stderr


@pytest.mark.parametrize("key", ["image", "arr_0"])
def test_an_archive_goes_by_name_or_position(cli, key):
    np.savez_compressed("in.npz", **{key: IMAGE})
    assert_close(cli.probabilities(F32, "--input", "in.npz"), EXPECTED["f32"][7])


def test_an_input_can_be_named(cli):
    assert_close(cli.probabilities(F32, "--input", f"image={SAMPLES[7]}"), EXPECTED["f32"][7])


@pytest.mark.parametrize(
    "image",
    [IMAGE[0], IMAGE.astype(np.float64), IMAGE.astype(">f4"), np.asfortranarray(IMAGE)],
    ids=["no batch axis", "float64", "big-endian", "Fortran order"],
)
def test_an_input_is_made_to_fit(cli, image):
    np.save("in.npy", image)
    assert_close(cli.probabilities(F32, "--input", "in.npy"), EXPECTED["f32"][7])


def test_a_quantized_input_is_taken_as_it_is(cli):
    np.save("in.npy", (np.floor(IMAGE / np.float32(1 / 255) + 0.5) - 128).astype(np.int8))
    np.testing.assert_array_equal(cli.probabilities(INT8, "--input", "in.npy"), EXPECTED["int8"][7])


def test_random_inputs_are_seeded(cli):
    first = cli.probabilities(F32)
    assert first.sum() == pytest.approx(1)
    np.testing.assert_array_equal(cli.probabilities(F32), first)


def test_a_sequence_stacks_the_outputs(cli):
    np.save("all.npy", np.stack([np.load(sample) for sample in SAMPLES]))
    stacked = cli.probabilities(INT8, "--sequence", "--input", "all.npy")
    np.testing.assert_array_equal(stacked, EXPECTED["int8"])


def test_a_dump_holds_every_computed_tensor(cli):
    cli("run", F32, "--input", SAMPLES[7], "--dump", "dump.npz")
    dump = cli.arrays("dump.npz")
    assert set(dump) - {"image"} == set(LAYERS)
    assert_close(dump["probabilities"], EXPECTED["f32"][7])
    added = np.maximum(dump["stem/conv"] + dump["block1/conv2"], 0)
    np.testing.assert_array_equal(dump["block1/add"], added)
    pooled = added.reshape(1, 4, 2, 4, 2, 8).max(axis=(2, 4))
    np.testing.assert_array_equal(dump["block1/pool"], pooled)


@pytest.mark.parametrize("model", [F32, INT8], ids=["float", "int8"])
@pytest.mark.parametrize(
    "flags", ["--threads 3", "--repeat 2", "--repeat 2 --no-history", "--dump dump.npz"]
)
def test_watching_changes_no_bit(cli, model, flags):
    assert cli.probabilities(model, *flags.split()).tobytes() == cli.probabilities(model).tobytes()


def test_repeat_reports_times(cli):
    result = cli.json("run", F32, "--repeat", 5)
    assert 0 < result["run_ms"]["min"] <= result["run_ms"]["median"]
    assert result["outputs"] == [{"name": "probabilities", "type": "float32", "shape": [1, 10]}]
    assert "5 runs: min " in cli("run", F32, "--repeat", 5).stdout

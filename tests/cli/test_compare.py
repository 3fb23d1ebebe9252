import csv
import json

import numpy as np
from examples import F32, INT8, LAYERS, SAMPLES

DIGIT = ("--input", SAMPLES[3])


def test_the_quantized_example_is_healthy_over_a_data_set(cli):
    result = cli.json("compare", INT8, F32, "--input", SAMPLES[0].parent, "--csv", "table.csv")
    assert (result["culprit"], result["records"]) == (None, len(list(SAMPLES[0].parent.iterdir())))
    assert result["unmatched"]["reference"] == []
    with open("table.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["reference"] for row in rows] == [each["reference"] for each in result["tensors"]]
    assert all(float(row["accumulated_sqnr_db"]) > 15 for row in rows)


def test_a_folder_of_raw_and_npy_files_shows_the_wrong_layer(cli):
    cli("run", F32, *DIGIT, "--dump", "dump.npz")
    dump = cli.arrays("dump.npz")
    (cli.folder / "device").mkdir()
    dump[LAYERS[0]].tofile("device/stem_conv.bin")
    np.save("device/block1_conv1.npy", 2 * dump[LAYERS[1]])
    result = json.loads(cli("compare", F32, "device", *DIGIT, "--json", status=3).stdout)
    assert result["culprit"] == 1
    assert [each["matched_by"] for each in result["tensors"]] == ["name", "name"]
    assert abs(result["tensors"][1]["local"]["sqnr_db"] - 20 * np.log10(2)) < 1e-6


def test_references_and_inputs_that_do_not_fit_are_errors(cli):
    np.savez("other.npz", x=np.arange(7.0))
    assert "other.npz: it shares nothing" in cli.error("compare", F32, "other.npz", *DIGIT)
    assert "other.npz" in cli.error("compare", INT8, F32, "--input", "other.npz")
    assert "other.npz" in cli.error("check", F32, "--input", "other.npz")
    cli("run", F32, "--input", SAMPLES[0], "--dump", "zero.npz")
    assert "another input" in cli.error("compare", F32, "zero.npz", *DIGIT)


def test_check_exits_with_3_only_for_a_fault(cli, no_kernel):
    assert cli.json("check", INT8, *DIGIT) == {"findings": []}
    assert cli.json("check", no_kernel)["findings"][0]["kind"] == "no_kernel"
    np.save("huge.npy", np.load(SAMPLES[3]) * np.float32(1e7))
    done = cli("check", F32, "--input", "huge.npy", "--json", status=3)
    first = json.loads(done.stdout)["findings"][0]
    assert (first["kind"], first["operator"], first["severity"]) == ("fp16", 0, "fault")

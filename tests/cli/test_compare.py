import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from examples import BROKEN, F32, INT8, LAYERS, SAMPLES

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


def faulty(cli, *arguments):
    return json.loads(cli("compare", *arguments, "--json", status=3).stdout)


def test_the_broken_example_recovers_from_its_culprit_which_stands_alone(cli):
    result = faulty(cli, BROKEN, F32, *DIGIT, "--what-if", "block2/conv1", "--culprit", "c.tflite")
    assert (result["culprit"], result["what_if"]["recovers"]) == (5, True)
    assert not faulty(cli, BROKEN, F32, *DIGIT, "--what-if", "3")["what_if"]["recovers"]
    alone = faulty(cli, "c.tflite", "c.expected.npz", "--input", "c.inputs.npz")
    assert alone["culprit"] == 0
    assert alone["tensors"][0]["local"] == result["tensors"][5]["local"]


def test_each_channel_has_every_measure(cli):
    cli("run", F32, *DIGIT, "--dump", "dump.npz")
    own = cli.arrays("dump.npz")[LAYERS[0]]
    wanted = own * np.linspace(1, 2, 8, dtype=np.float32)
    np.savez("scaled.npz", **{LAYERS[0]: wanted})
    result = faulty(cli, F32, "scaled.npz", *DIGIT, "--per-channel", "--csv", "table.csv")
    errors = np.abs(own - wanted).reshape(-1, 8)
    local = result["tensors"][0]["local"]
    np.testing.assert_allclose(local["channel_max_error"], errors.max(axis=0), rtol=1e-5)
    with open("table.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["channel"]]
    means = [float(row["local_mean_error"]) for row in rows]
    np.testing.assert_allclose(means, errors.mean(axis=0), rtol=1e-5)


def rows_of(array, form, width=16):
    words = [form.format(number) for number in array.ravel()]
    return [words[at : at + width] for at in range(0, len(words), width)]


def as_arduino(name, array):
    lines = [f"{name}:"] + [", ".join(row) + "," for row in rows_of(array, "{:.2f}")]
    return "".join(f"12:34:56.789 -> {line}\r\n" for line in lines)


def as_esp(name, array):
    lines = [f"layer {name}"] + [" ".join(row) for row in rows_of(array.view(np.uint8), "{:02x}")]
    return "".join(f"\x1b[0;32mI (301) nn: {line}\x1b[0m\n" for line in lines)


def as_zephyr(name, array):
    numbers = " ".join(map(str, array.ravel()))
    return f"[00:00:01.250,122] <inf> main: {name} {list(array.shape)}: {numbers}\n"


def as_c_array(name, array):
    words = rows_of(array.view(np.uint32 if array.itemsize == 4 else np.uint8), "0x{:X}")
    return f"{name} = {{\n" + ",\n".join(", ".join(row) for row in words) + "\n};\n"


def as_elements(name, array):
    return "".join(f"[  3.50] {name}[{i}] = {x:g}\n" for i, x in enumerate(array.ravel()))


def as_numpy(_name, array):
    with np.printoptions(threshold=9999):
        return repr(array) + "\n"


def as_hex_dump(name, array):
    rows = rows_of(array.view(np.uint8), "{:02X}")
    lines = [f"{16 * i:08x}: {' '.join(row)}  |....|\n" for i, row in enumerate(rows)]
    return f"--- {name} ---\nshape: {array.shape}\n" + "".join(lines)


@pytest.mark.parametrize("model", [F32, INT8])
@pytest.mark.parametrize(
    "form", [as_arduino, as_esp, as_zephyr, as_c_array, as_elements, as_numpy, as_hex_dump]
)
def test_a_serial_log_of_some_layers_shows_the_wrong_one(cli, model, form):
    cli("run", model, *DIGIT, "--dump", "dump.npz")
    dump = cli.arrays("dump.npz")

    def write_log():
        tensors = "".join(form(name, dump[name]) for name in LAYERS[:5])
        log = f"\0ets Jun  8 2016\nArena used: 5120 bytes\n{tensors}Invoke took 12 ms\n"
        (cli.folder / "serial.log").write_bytes(log.encode())

    write_log()
    result = json.loads(cli("compare", model, "serial.log", *DIGIT, "--json", status=4).stdout)
    assert "does not cover" in result["verdict"]
    assert [each["name"] for each in result["tensors"]] == LAYERS[:5]
    dump[LAYERS[4]] = dump[LAYERS[4]][:, ::-1].copy()
    write_log()
    assert faulty(cli, model, "serial.log", *DIGIT)["culprit"] == 4


def test_a_log_that_does_not_fit_says_so_and_a_match_can_be_set(cli):
    (cli.folder / "long.txt").write_text("probabilities: " + "0.1 " * 11 + "\nout: " + "0.1 " * 10)
    done = cli(
        "compare", F32, "long.txt", *DIGIT, "--match", "probabilities=out", "--json", status=3
    )
    assert "'probabilities' holds 11 numbers" in done.stderr
    assert [each["matched_by"] for each in json.loads(done.stdout)["tensors"]] == ["user"]
    assert "cannot take" in cli.error(
        "compare", INT8, "long.txt", *DIGIT, "--match", "12=probabilities"
    )
    assert len(cli.json("compare", INT8, F32, "--unmatch", "3")["unmatched"]["model"]) == 1


def layers_of(cli, model, sample):
    cli("run", model, "--input", sample, "--dump", "dump.npz")
    dump = cli.arrays("dump.npz")
    return [dump[name].ravel() for name in LAYERS]


def lines_of(layers, label="node {}"):
    return "".join(f"{label.format(i)}: {' '.join(map(str, x))}\n" for i, x in enumerate(layers))


def test_a_log_of_the_first_values_is_read_under_any_name(cli):
    layers = [x[:32] for x in layers_of(cli, INT8, SAMPLES[3])]
    (cli.folder / "screenlog.0").write_text(lines_of(layers))
    assert "only in part" in cli.json("compare", INT8, "screenlog.0", *DIGIT)["verdict"]
    (cli.folder / "minicom").write_text(lines_of(layers[:2] + [x[::-1] for x in layers[2:]]))
    assert faulty(cli, INT8, "minicom", *DIGIT)["culprit"] == 2


def test_a_line_that_lost_a_number_is_no_fault(cli):
    layers = layers_of(cli, INT8, SAMPLES[3])
    layers[2] = np.delete(layers[2], 100)
    (cli.folder / "lossy.log").write_text(lines_of(layers))
    assert len(cli.json("compare", INT8, "lossy.log", *DIGIT)["tensors"]) == len(LAYERS)


def test_each_inference_on_this_input_counts_and_the_others_do_not(cli):
    other, own = layers_of(cli, INT8, SAMPLES[0]), layers_of(cli, INT8, SAMPLES[3])
    (cli.folder / "loop.log").write_text(lines_of(other) + lines_of(own) + lines_of(own[:3]))
    done = cli("compare", INT8, "loop.log", *DIGIT, "--json")
    assert json.loads(done.stdout)["records"] == 2
    assert "left out 1 of its 3 inferences" in done.stderr
    (cli.folder / "loop.log").write_text(lines_of(own) + lines_of(own[:6] + other[6:]))
    assert faulty(cli, INT8, "loop.log", *DIGIT)["culprit"] == 6


@pytest.mark.parametrize("prints_inputs", [False, True])
def test_a_capture_may_begin_in_the_middle_of_an_inference(cli, prints_inputs):
    lines = []
    for sample in (SAMPLES[0], SAMPLES[3], SAMPLES[5]):
        lines += [lines_of([np.load(sample).ravel()], "input")] * prints_inputs
        lines += lines_of(layers_of(cli, F32, sample)).splitlines(keepends=True)
    (cli.folder / "late.log").write_text("".join(lines[5:]))
    given = () if prints_inputs else DIGIT
    result = cli.json("compare", F32, "late.log", *given)
    assert (result["outcome"], result["records"]) == ("rounding", 2 if prints_inputs else 1)


def test_lines_that_nothing_parts_are_said_to_be_one_tensor(cli):
    lines = [" ".join(map(str, x)) + "\n" for x in layers_of(cli, INT8, SAMPLES[3])]
    (cli.folder / "bare.log").write_text("".join(lines))
    assert "read as one tensor" in cli("compare", INT8, "bare.log", *DIGIT, status=1).stderr
    (cli.folder / "bare.log").write_text("\n".join(lines))
    assert cli.json("compare", INT8, "bare.log", *DIGIT)["outcome"] == "rounding"


def test_an_output_alone_can_differ_but_names_nobody(cli):
    scores = layers_of(cli, INT8, SAMPLES[3])[-1]
    (cli.folder / "out.log").write_text(lines_of([scores], "output"))
    assert cli.json("compare", INT8, "out.log", *DIGIT)["outcome"] == "rounding"
    (cli.folder / "out.log").write_text(lines_of([np.roll(scores, 1)], "output"))
    result = faulty(cli, INT8, "out.log", *DIGIT)
    assert (result["outcome"], result["culprit"]) == ("differs", None)
    assert result["outputs"][0]["changed_answers"] == 1


def test_the_tolerance_is_for_the_outputs(cli):
    assert cli.json("compare", INT8, F32, *DIGIT, "--tolerance", "20")["tolerance_db"] == 20
    assert faulty(cli, INT8, F32, *DIGIT, "--tolerance", "150")["outcome"] != "rounding"
    cli("compare", INT8, F32, "--tolerance", "5", status=2)


def test_the_report_stands_alone_and_names_stay_text(cli):
    markup = "<script src="
    (cli.folder / "m.tflite").write_bytes(
        BROKEN.read_bytes().replace(b"block2/conv1", markup.encode())
    )
    cli("compare", "m.tflite", F32, *DIGIT, "--html", "report.html", status=3)
    page = HTMLParser()
    tags, texts = [], []
    page.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    page.handle_data = texts.append
    page.feed((cli.folder / "report.html").read_text())
    assert "svg" in tags
    assert not {"script", "src", "href"} & set(tags)
    assert markup in texts
    assert any(f"operator 5 (CONV_2D) '{markup}'" in text for text in texts)


def test_references_and_inputs_that_do_not_fit_are_errors(cli):
    np.savez("other.npz", x=np.arange(7.0))
    assert "other.npz: it shares nothing" in cli.error("compare", F32, "other.npz", *DIGIT)
    assert "other.npz" in cli.error("compare", INT8, F32, "--input", "other.npz")
    assert "other.npz" in cli.error("check", F32, "--input", "other.npz")
    cli("run", F32, "--input", SAMPLES[0], "--dump", "zero.npz")
    assert faulty(cli, F32, "zero.npz", *DIGIT)["outcome"] == "input"

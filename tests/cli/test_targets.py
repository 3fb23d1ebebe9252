"""What we say of TFLite, against what TFLite 2.19 did in tests/targets/record_answers.py."""

import json
import lzma

import pytest
from examples import F32, INT8, ROOT
from python_module import cs

ANSWERS = json.loads(lzma.decompress((ROOT / "tests/targets/answers.json.xz").read_bytes()))
KINDS = sorted({name.split("/")[0] for name in ANSWERS})


def experiment(folder, name, suffix=".tflite"):
    content = bytes.fromhex(ANSWERS[name][1])
    path = folder / f"model{suffix}"
    path.write_bytes(content if suffix == ".tflite" else content[:4] + b"CIR0" + content[8:])
    return path


def runs_here(model):
    try:
        model.run()
    except cs.Error:
        return False
    return True


def disagreement(path, answer):
    model = cs.load(path)
    obstacles = model.obstacles()
    named = {name for obstacle in obstacles for name in obstacle.kernels}
    reference, optimized, xnnpack = answer
    # An app cannot count on XNNPACK's taking over what the optimized kernels lack.
    xnnpack = xnnpack if optimized == "R" else optimized
    for name, letter in ("reference", reference), ("optimized", optimized), ("xnnpack", xnnpack):
        if letter == "R" and name in named:
            return f"{answer}, but {obstacles[0].message}"
        if letter in "FW" and name not in named and runs_here(model):
            return f"{answer}, and nothing is said of the {name} kernels"
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_obstacles_are_just_where_tflite_fails(tmp_path, kind):
    found = {
        name: disagreement(experiment(tmp_path, name), answer)
        for name, (answer, _) in ANSWERS.items()
        if name.startswith(kind + "/")
    }
    wrong = [f"{name}: {text}" for name, text in found.items() if text]
    assert not wrong, "\n".join(wrong)


def target_findings(cli, *arguments, status=0):
    findings = json.loads(cli("check", *arguments, "--json", status=status).stdout)["findings"]
    return [(f["severity"], f["operator"], f["message"]) for f in findings if f["kind"] == "target"]


def test_check_warns_and_with_a_target_finds_a_fault(cli, tmp_path):
    model = experiment(tmp_path, "ranks/POW broadcast f32 rank 5")
    text = (
        "TFLite cannot run operator 0 (POW): it broadcasts at rank 5, where the kernel stops at 4"
    )
    found = "operator 0 (POW): " + text.replace("operator 0 (POW)", "it")
    assert target_findings(cli, model) == [("warning", 0, found)]
    assert target_findings(cli, model, "--target", "tflite", status=3) == [("fault", 0, found)]
    assert text in cli("info", model, "--target", "tflite").stdout
    (obstacle,) = cli.json("info", model, "--target", "tflite")["obstacles"]
    assert obstacle["kernels"] == ["reference", "optimized", "xnnpack"]
    assert target_findings(cli, INT8, "--target", "tflite") == []


def test_what_only_the_reference_kernels_lack_is_no_fault(cli, tmp_path):
    model = experiment(tmp_path, "element_types/CEIL f32")
    assert target_findings(cli, model) == []
    ((severity, _, message),) = target_findings(cli, model, "--target", "tflite")
    assert (severity, "reference kernels" in message) == ("warning", True)


def test_a_circle_file_is_held_to_tflite_only_on_request(cli, tmp_path):
    model = experiment(tmp_path, "element_types/SQUARED_DIFFERENCE q16", ".circle")
    assert target_findings(cli, model) == []
    assert len(target_findings(cli, model, "--target", "tflite", status=3)) == 1


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        ("weights/CONV_2D f32 f32 bias f32", "float"),
        ("float16_weights/CONV_2D float16 operands [1, -1]", "float16"),
        ("weights/CONV_2D f32 q8 bias f32 per channel", "dynamic_range"),
        ("weights/CONV_2D q8 q8 bias i32 per channel", "int8"),
        ("weights/CONV_2D qu8 qu8 bias i32", "uint8"),
        ("weights/CONV_2D q16 q8 bias i64 per channel", "16x8"),
        ("element_types/ADD i32", "none"),
    ],
)
def test_info_names_the_quantization(cli, tmp_path, name, scheme):
    model = experiment(tmp_path, name)
    assert cli.json("info", model)["quantization"] == scheme
    assert cs.load(model).quantization == scheme


def test_info_gives_versions(cli, tmp_path):
    model = experiment(tmp_path, "versions/ADD version 4")
    described = cli.json("info", model, "--nodes")
    assert described["operator_versions"] == {"ADD": [4]}
    assert described["nodes"][0]["version"] == cs.load(model).operators[0].version == 4
    assert "ADD: 1 (version 4)" in cli("info", model).stdout
    assert "quantization: float\n" in cli("info", F32).stdout


@pytest.mark.parametrize(
    ("name", "mended", "notice"),
    [
        ("weights/CONV_2D q8 q8 bias None per channel", "i32 per channel", "a bias of zeros"),
        ("weights/DEPTHWISE_CONV_2D f32 f32 bias None", "f32", "a bias of zeros"),
        ("weights/CONV_2D q16 q8 bias i32", "i32 stated INT32", "one that TFLite reads"),
    ],
)
def test_convert_mends_a_bias_into_a_form_that_tflite_ran(cli, tmp_path, name, mended, notice):
    twin = f"{name.split(' bias ')[0].replace('q16 q8', 'q16')} bias {mended}"
    assert ANSWERS[name][0] != ANSWERS[twin][0] == "RRR"
    source = experiment(tmp_path, name, ".circle")
    said = cli("convert", source, "out.tflite").stderr
    assert notice in said
    assert "cannot run" not in said
    result, wanted = cs.load("out.tflite"), cs.load(experiment(tmp_path, twin))
    forms = [[(t.dtype, t.shape) for t in m.operators[0].inputs] for m in (result, wanted)]
    assert forms[0] == forms[1]
    assert result.operators[0].options == wanted.operators[0].options
    before = cs.load(experiment(tmp_path, name))
    assert result.run()[0].tolist() == before.run()[0].tolist()


@pytest.mark.parametrize(
    "name",
    [
        "index_types/TRANSPOSE by i64",
        "index_types/RESHAPE by i64",
        "option_values/CONCATENATION with an empty vector",
        "option_values/SHAPE f32 without options",
    ],
)
def test_convert_mends_other_operands_and_options(cli, tmp_path, name):
    assert ANSWERS[name][0] != "RRR"
    source = experiment(tmp_path, name, ".circle")
    assert "cannot run" not in cli("convert", source, "out.tflite").stderr
    assert cs.load("out.tflite").obstacles() == []
    assert cs.load("out.tflite").run()[0].tolist() == cs.load(source).run()[0].tolist()


def test_convert_works_out_versions(cli, tmp_path):
    assert ANSWERS["versions/BROADCAST_TO version 1"][0] == "FFF"
    cli("convert", experiment(tmp_path, "versions/BROADCAST_TO version 1", ".circle"), "a.tflite")
    assert cs.load("a.tflite").operators[0].version == 2
    # TensorFlow's converter wrote the example.
    cli("convert", INT8, "b.circle")
    cli("convert", "b.circle", "b.tflite")
    written, original = (cli.json("info", path)["operator_versions"] for path in ("b.tflite", INT8))
    assert written == original


def test_convert_says_what_it_cannot_mend(cli, tmp_path):
    source = experiment(tmp_path, "weights/CONV_2D qu8 qu8 bias i32 per channel", ".circle")
    text = "TFLite cannot run operator 0 (CONV_2D): its uint8 weights have a scale for each channel"
    assert text in cli("convert", source, "out.tflite").stderr
    assert "cannot run" not in cli("convert", source, "out.circle").stderr


def test_convert_leaves_float16_weights_as_they_are(cli, tmp_path):
    source = experiment(
        tmp_path, "float16_weights/DEPTHWISE_CONV_2D float16 operands [1]", ".circle"
    )
    assert "stored as float16" in cli("convert", source, "out.tflite").stderr
    assert cs.load("out.tflite").operators[1].inputs[1].producer.index == 0
    cli("optimize", "--fold_dequantize", source, "folded.tflite")
    assert cs.load("folded.tflite").obstacles() == []


def test_info_pairs_signature_names_with_tensors(cli, tmp_path):
    path = experiment(tmp_path, "option_values/TOPK_V2 with a signature")
    (signature,) = cli.json("info", path)["signature_defs"]
    pairs = {port["name"]: port["tensor_name"] for port in signature["outputs"]}
    assert pairs == {"scores": "t2", "classes": "t3"}
    assert "output classes: t3 int32[1]" in cli("info", path).stdout
    model = cs.load(path)
    assert model.signatures["serve"].outputs["classes"] == model.outputs[1]


def test_convert_writes_the_schema_version_that_tflite_loads(cli, tmp_path):
    def version_at(content):
        root = int.from_bytes(content[:4], "little")
        table = root - int.from_bytes(content[root : root + 4], "little", signed=True)
        return root + int.from_bytes(content[table + 4 : table + 6], "little")

    source = experiment(tmp_path, "element_types/ABS f32", ".circle")
    content = bytearray(source.read_bytes())
    content[version_at(content)] = 0
    source.write_bytes(content)
    cli("convert", source, "out.tflite")
    written = (tmp_path / "out.tflite").read_bytes()
    assert written[version_at(written)] == 3

import re

import pytest
from examples import F32, INT8, LAYERS, MATMUL


def test_counts_operators_and_finds_no_problem(cli):
    info = cli.json("info", F32)
    assert info["format"] == "tflite"
    assert info["operators"] == {
        "ADD": 2,
        "AVERAGE_POOL_2D": 1,
        "CONV_2D": 6,
        "FULLY_CONNECTED": 1,
        "MAX_POOL_2D": 1,
        "RESHAPE": 1,
        "SOFTMAX": 1,
    }
    assert info["problems"] == info["warnings"] == []
    assert [(port["name"], port["shape"]) for port in info["inputs"] + info["outputs"]] == [
        ("image", [1, 8, 8, 1]),
        ("probabilities", [1, 10]),
    ]
    assert "nodes" not in info


def test_counts_multiplications(cli):
    first_block = 8 * 8 * 8 * (9 * 1 + 9 * 8 + 9 * 8)
    second_block = 4 * 4 * 16 * (9 * 8 + 9 * 16 + 8)
    assert cli.json("info", F32)["macs"] == first_block + second_block + 64 * 10


def test_nodes_as_json(cli):
    nodes = cli.json("info", INT8, "--nodes")["nodes"]
    assert [node["outputs"][0]["name"] for node in nodes] == LAYERS
    assert {node["state"] for node in nodes} == {"complete"}
    image, weights, bias = nodes[0]["inputs"]
    assert [image["role"], weights["role"], bias["role"]] == ["input", "filter", "bias"]
    assert image["quantization"]["scales"] == [pytest.approx(1 / 255)]
    assert image["quantization"]["zero_points"] == [-128]
    assert len(weights["quantization"]["scales"]) == 8


def test_nodes_as_text(cli):
    assert "#0" not in cli("info", MATMUL).stdout
    text = cli("info", MATMUL, "--nodes").stdout
    for line in [
        "#1 circle.CONV_2D (complete)",
        "input: stem/conv float32[1,8,8,8] <- operator 0 (CONV_2D)",
        "filter: block1/conv1/filter float32[8,3,3,8] <- constant",
        "padding = SAME",
        "#11 circle.CUSTOM:MatMul (complete)",
        "transpose_b = false",
    ]:
        assert line in text


def test_an_operator_without_a_kernel_is_only_a_warning(cli, no_kernel):
    info = cli.json("info", no_kernel)
    assert info["operators"]["CUSTOM:Absent"] == 1
    assert info["problems"] == []
    assert [warning["operator"] for warning in info["warnings"]] == [11]


@pytest.mark.parametrize(("model", "element_size"), [(F32, 4), (INT8, 1)])
def test_memory_peaks_where_the_first_block_holds_three_feature_maps(cli, model, element_size):
    memory = cli.json("info", model, "--memory")["memory"]
    feature_map = 8 * 8 * 8 * element_size
    assert memory["peak_bytes"] == memory["arena_bytes"] == 3 * feature_map
    assert memory["peak_operator"] == LAYERS.index("block1/conv2")
    assert memory["steps"][0] == {"operator": 0, "live_bytes": 8 * 8 * element_size + feature_map}
    (stem,) = [block for block in memory["blocks"] if block["name"] == "stem/conv"]
    assert (stem["first_step"], stem["last_step"]) == (0, LAYERS.index("block1/add"))
    assert (memory["stored_arena_bytes"], memory["is_estimate"]) == (None, False)


def test_memory_as_text(cli):
    text = cli("info", F32, "--memory").stdout.partition("\nMemory\n")[2]
    assert re.match(r"  Peak: 6(\.0+)? KiB at operator 2 \(CONV_2D\)\n    stem/conv: 2", text)
    assert "Greedy arena: 6" in text

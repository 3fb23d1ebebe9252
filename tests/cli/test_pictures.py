import struct
import xml.etree.ElementTree as ET

import pytest
from examples import MATMUL
from python_module import cs


def png_size(path):
    content = path.read_bytes()
    assert content[:8] == b"\x89PNG\r\n\x1a\n"
    return struct.unpack(">II", content[16:24])


def test_render_draws_in_either_direction(cli):
    assert cli("render", MATMUL, "-o", "down.png").stderr == ""
    cli("render", MATMUL, "-o", "right.png", "--direction", "right", "--theme", "dark")
    width, height = png_size(cli.folder / "down.png")
    assert height > 2 * width
    width, height = png_size(cli.folder / "right.png")
    assert width > 2 * height


def test_names_stay_text_in_svg(cli):
    model = cli.folder / "odd.circle"
    model.write_bytes(MATMUL.read_bytes().replace(b"probabilities", b"<b>&\x01\xff</text>"))
    cli("render", model, "-o", "graph.svg")
    tree = ET.parse(cli.folder / "graph.svg")
    texts = {each.text for each in tree.iter("{http://www.w3.org/2000/svg}text")}
    assert {"CONV_2D", "MatMul", "<b>&\\x01\ufffd</text>"} <= texts


def test_a_long_svg_is_made_of_tiles_that_leave_no_card_out(cli):
    model = cs.new()
    with model.edit() as e:
        last = e.add_input("x", (1,))
        for _ in range(4000):
            last = e.add("NEG", last)
        e.set_outputs(last)
    model.save(cli.folder / "long.tflite")
    cli("render", "long.tflite", "-o", "graph.svg", "--groups", "unfolded")
    root = ET.parse(cli.folder / "graph.svg").getroot()
    tiles = [(float(tile.get("y")), float(tile.get("height"))) for tile in root]
    assert [y for y, _ in tiles[1:]] == [y + height for y, height in tiles[:-1]] != []
    assert sum(tiles[-1]) == float(root.get("height"))
    texts = {each.text for each in root.iter("{http://www.w3.org/2000/svg}text")}
    assert {f"#{index}" for index in range(4000)} <= texts


def test_render_writes_pdf(cli):
    cli("render", MATMUL, "-o", "graph.pdf")
    content = (cli.folder / "graph.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert b"/Count 1" in content


def test_a_screenshot_follows_the_run(cli):
    cli("--screenshot", "start.png")
    cli("--run-to", "3", "--screenshot", "paused.png")
    assert png_size(cli.folder / "start.png") == (1366, 768)
    assert (cli.folder / "start.png").read_bytes() != (cli.folder / "paused.png").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["render", MATMUL, "-o", "graph.gif"], "must end in .png, .svg or .pdf"),
        (["render", MATMUL, "-o", "absent/graph.png"], "absent/graph.png"),
        (["absent.circle", "--screenshot", "graph.png"], "absent.circle"),
        ([MATMUL, "--run-to", "99", "--screenshot", "graph.png"], "99"),
        ([MATMUL], "needs a display"),
    ],
)
def test_failures_name_their_cause_and_write_nothing(cli, arguments, cause):
    assert cause in cli.error(*arguments)
    assert not list(cli.folder.iterdir())

"""Names from a model stay text in all that the command line writes, and any path works."""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import unicodedata
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path, PurePosixPath

import pytest
from examples import EXAMPLES, F32, LAYERS, ROOT, SAMPLES
from python_module import SITE

MARKUP = ["<b>&amp</svg>", "]]><a href='x'>", "=1+1", '@a,"b",c', "-2+3", "../../up", "{0}%1%s"]
CONTROLS = ["\x1b]0;t\x07\x1b[2J", "a\r\nb\x08", "\x9b31m"]


def renamed(name, operator=b"MatMul"):
    """Writes a model whose output, a result and a filter are called `name`, as far as it fits."""
    content = (EXAMPLES / "digits_matmul.circle").read_bytes().replace(b"MatMul", operator)
    for old in [b"probabilities", b"block1/conv1", b"stem/conv/filter"]:
        content = content.replace(old + b"\0", name.encode()[: len(old)].ljust(len(old)) + b"\0")
    Path("odd.circle").write_bytes(content)
    return name.encode()[:13].ljust(13).decode()


@pytest.mark.parametrize("name", MARKUP + CONTROLS)
def test_json_has_the_name_itself(cli, name):
    stored = renamed(name)
    assert cli.json("info", "odd.circle")["outputs"][0]["name"] == stored
    assert cli.json("run", "odd.circle")["outputs"][0]["name"] == stored
    assert cli.json("compare", "odd.circle", "odd.circle")["tensors"][-1]["name"] == stored


@pytest.mark.parametrize("name", MARKUP + CONTROLS)
def test_exports_hold_no_formula_path_or_element(cli, name):
    stored = renamed(name)
    cli("run", "odd.circle", "--dump", "dump.npz")
    entries = zipfile.ZipFile("dump.npz").namelist()
    assert len(set(entries)) >= len(LAYERS)
    assert not any(".." in PurePosixPath(entry).parts for entry in entries)

    cli("compare", "odd.circle", "odd.circle", "--csv", "table.csv")
    with open("table.csv", newline="", encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    assert not any(last[column].startswith(tuple("=+-@")) for column in ["name", "reference"])

    cli("render", "odd.circle", "--names", "-o", "graph.svg")
    elements = list(ET.parse("graph.svg").iter())
    assert not {"a", "b"} & {each.tag.split("}")[1] for each in elements}
    cli("render", "odd.circle", "--names", "-o", "graph.pdf")
    assert b"/URI" not in Path("graph.pdf").read_bytes()
    if name in MARKUP:
        assert last["name"].removeprefix("'") == stored
        assert stored in {each.text for each in elements}


@pytest.mark.parametrize("name", CONTROLS)
@pytest.mark.parametrize(
    "command",
    [
        "info odd.circle --nodes",
        "run odd.circle",
        "run odd.circle --hooks {hooks}/PrintRanges.py",
        "run odd.circle --hooks {hooks}/Sparsity.py",
        "compare odd.circle odd.circle",
    ],
)
def test_the_terminal_gets_no_control_character(cli, name, command):
    renamed(name)
    words = [word.format(hooks=ROOT / "resources/hooks") for word in command.split()]
    assert_is_spelled_out(cli(*words))


@pytest.mark.parametrize(("command", "status"), [("info", 0), ("run", 1), ("check", 0)])
def test_nor_does_it_from_the_name_of_an_operator(cli, command, status):
    renamed("output", operator=b"\x1b[2J\r\x07")
    assert_is_spelled_out(cli(command, "odd.circle", status=status))


def assert_is_spelled_out(done):
    text = done.stdout + done.stderr
    assert {each for each in text if unicodedata.category(each) == "Cc"} == {"\n"}
    assert "\\x" in text


HOOK = """import circlescope, pathlib
class 훅:
    def StartAnalysis(self, arguments):
        pathlib.Path(__file__).with_name("쓴 것").write_text("값" + arguments)
        print("안녕")
"""


@pytest.fixture(params=["C.UTF-8", "C"])
def korean(request, cli, monkeypatch):
    """A folder with a space and Korean letters in every name, under a locale."""
    for name in ["LANG", "LC_ALL"]:
        monkeypatch.setenv(name, request.param)
    Path("내 폴더/자료 모음").mkdir(parents=True)
    shutil.copy(F32, "내 폴더/숫자 모델.tflite")
    shutil.copy(SAMPLES[3], "내 폴더/자료 모음/입력 3.npy")
    shutil.copy(SAMPLES[3].with_suffix(".png"), "내 폴더/사진 3.png")
    Path("내 폴더/훅.py").write_text(HOOK)
    return Path("내 폴더")


@pytest.mark.parametrize(
    ("command", "written", "printed"),
    [
        ("info M", None, "probabilities"),
        ("run M --input '@사진 3.png' --output '@결 과.npz'", "결 과.npz", "probabilities"),
        ("run M --input '@자료 모음' --hooks @훅.py", "쓴 것", "입력 3"),
        ("analyze --input_model M --analysis @훅.py --analysis_args '가 나'", "쓴 것", "안녕"),
        ("optimize --simplify --verify M '@결 과.circle'", "결 과.circle", "rewrite"),
        ("convert M '@결 과.circle'", "결 과.circle", ""),
        ("extract M --from 1 --to 3 -o '@결 과.tflite'", "결 과.tflite", "내 폴더/결 과"),
        ("compare M M --input '@자료 모음' --csv '@결 과.csv'", "결 과.csv", "probabilities"),
        ("check M --input '@자료 모음/입력 3.npy'", None, "No fault"),
        ("render M -o '@결 과.png'", "결 과.png", ""),
        ("render M -o '@결 과.svg'", "결 과.svg", ""),
        ("render M -o '@결 과.pdf'", "결 과.pdf", ""),
        ("M --hooks @훅.py --run-to 3 --screenshot '@결 과.png'", "결 과.png", ""),
    ],
    ids=range(13),
)
def test_paths_in_each_command(cli, korean, command, written, printed):
    words = ["@숫자 모델.tflite" if word == "M" else word for word in shlex.split(command)]
    done = cli(*(word.replace("@", f"{korean}/") for word in words))
    assert printed in done.stdout
    assert written is None or (korean / written).stat().st_size > 0


def test_paths_in_messages(cli, korean):
    assert "내 폴더/없는 파일: " in cli.error("info", korean / "없는 파일")


def test_paths_in_the_module(korean):
    Path("program.py").write_text("""import circlescope
model = circlescope.load("내 폴더/숫자 모델.tflite")
model.attach("내 폴더/훅.py")
print(model.run("내 폴더/자료 모음/입력 3.npy")[0].argmax())
model.save("내 폴더/결 과.circle")
print(circlescope.load(model.path).path)
""")
    environment = os.environ | {"PYTHONPATH": str(SITE)}
    printed = subprocess.check_output([sys.executable, "-B", "program.py"], env=environment)
    assert printed.decode().startswith("안녕\n3\n")
    assert printed.decode().endswith("내 폴더/결 과.circle\n")

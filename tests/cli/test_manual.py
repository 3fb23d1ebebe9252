"""Keeps the README and the manual true: their commands run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import EXAMPLES, EXPECTED, F32, INT8, MATMUL, ROOT, SAMPLES, micro_log
from python_module import cs

README = ROOT / "README.md"
PAGES = [README, EXAMPLES / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# An indented line is a command. test_python_docs.py runs the fenced ones, which show their output.
COMMANDS = [
    line for page in PAGES for line in re.findall(r"^    circlescope (.*)", page.read_text(), re.M)
]
# Commands for a model of another kind, with what they would be for the examples.
REWORDED = {"--input tokens=ids.csv --input mask=const:1": "--input image=const:1"}
STAND_INS = {
    F32: ["model.tflite", "model_f32.tflite", "float.tflite", "in.tflite"],
    INT8: ["int8.tflite", "model_int8.tflite"],
    MATMUL: ["model.circle", "in.circle", "bug.circle"],
    SAMPLES[3]: ["cat.npy", "in.npy", "pictures/3.npy"],
    SAMPLES[3].with_suffix(".png"): ["cat.jpg", "cat.png", "photo.jpg"],
    ROOT / "resources/hooks/PrintRanges.py": ["PrintRanges.py"],
    ROOT / "resources/hooks/Sparsity.py": ["peaks.py"],
}


@pytest.fixture
def users_files(cli):
    """The examples, and the files that the pages suppose a reader to have."""
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    Path("pictures").mkdir()
    for source, names in STAND_INS.items():
        for name in names:
            shutil.copy(source, name)
    for name in ["pytorch_layers.npz", "tensors.npz", "bug.expected.npz"]:
        np.savez(name, probabilities=EXPECTED["f32"][3])
    np.savez("test.npz", x=np.concatenate([np.load(each) for each in SAMPLES]), y=np.arange(10))
    for digit, sample in enumerate(SAMPLES):
        Path(f"digits/{digit}").mkdir(parents=True)
        shutil.copy(sample.with_suffix(".png"), f"digits/{digit}")
    Path("ticks.log").write_text(micro_log(range(13)))
    np.savez("bug.inputs.npz", image=np.load(SAMPLES[3]))
    with h5py.File("calibration.h5", "w") as file:
        for index, sample in enumerate(SAMPLES):
            file[f"value/{index}/0"] = np.load(sample)


def run(cli, command):
    for old, new in REWORDED.items():
        command = command.replace(old, new)
    words = shlex.split(command, comments=True)
    opens_window = words[0].endswith((".tflite", ".circle", ".litertlm"))
    if opens_window and "--screenshot" not in words:
        words += ["--screenshot", "window.png"]
    cli(*words, status=3 if "broken" in command and words[0] == "compare" else 0)


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_a_command_of_the_manual(cli, users_files, command):
    run(cli, command)


def test_the_examples_of_the_help(cli, users_files):
    front = cli("--help").stdout
    names = re.findall(r"^  (\w+)", front.split("Subcommands:")[1].split("\n\n")[0], re.M)
    for page in [front, *(cli(name, "--help").stdout for name in names)]:
        for line in page.split("Examples:\n")[1].split("\n\n")[0].splitlines():
            run(cli, line.removeprefix("  circlescope "))


def test_the_python_of_the_readme(users_files):
    (program,) = re.findall(r"```python\n(.*?)```", README.read_text(), re.S)
    names = {}
    exec(program, names)
    assert isinstance(names["model"], cs.Model)
    assert names["scores"].argmax() == 3


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_benchmarks_exist(page):
    for file, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"
    benchmarks = "".join(path.read_text() for path in ROOT.glob("tests/benchmarks/*.cpp"))
    for names in re.findall(r"--benchmark_filter='?([\w|]+)", page.read_text()):
        assert all(name in benchmarks for name in names.split("|")), names


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", README.read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}

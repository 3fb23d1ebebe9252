"""Runs every example of the pages that have Python, in a folder with the bundled models."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from examples import EXAMPLES, F32, ROOT
from python_module import cs

NAMES = ["python", "rules", "language-models"]
PAGE = "".join((ROOT / f"docs/{name}.md").read_text() for name in NAMES)
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
# A block that starts with a file's name is that file, and a command runs it.
FILES = {match[1]: text for _, text in BLOCKS if (match := re.match(r"# (\w+\.py)\n", text))}
EXAMPLE_BLOCKS = [(language, text) for language, text in BLOCKS if text not in FILES.values()]


def run_command(cli, text):
    command, _, expected = text.partition("\n")
    prompt, program, *arguments = shlex.split(command)
    assert (prompt, program) == ("$", "circlescope")
    printed = cli(*arguments).stdout
    assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def run_in_console(cli, text):
    names = {"model": cs.load(F32), "cs": cs, "np": np}
    example = doctest.DocTestParser().get_doctest(text, names, "console", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, text.count(">>> "))


def run_program(cli, text):
    exec(text, {})


@pytest.mark.parametrize(("language", "text"), EXAMPLE_BLOCKS, ids=range(len(EXAMPLE_BLOCKS)))
def test_example(cli, language, text):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    for name, source in FILES.items():
        Path(name).write_text(source)
    {"console": run_command, "pycon": run_in_console, "python": run_program}[language](cli, text)


def test_every_file_is_run_by_a_command():
    assert FILES
    for name in FILES:
        assert any(language == "console" and name in text for language, text in BLOCKS), name


def test_every_public_name_is_on_the_page():
    classes = [cs.Model, cs.Operator, cs.RunningOperator, cs.Subgraph, cs.Tensor, cs.Match, cs.Edit]
    for name in [name for owner in classes for name in [*dir(owner), *owner.__annotations__]]:
        assert name.startswith("_") or re.search(rf"[`.]{name}[`(]", PAGE), name

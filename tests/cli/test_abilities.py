"""Holds tests/abilities.json against the command line and Python.

Each ability names its place in all three fronts, or says why it has none. Whatever a front offers
belongs to an ability. tests/window/abilities_test.cpp does the same for the window.
"""

import inspect
import json
import re

import pytest
from examples import ROOT
from python_module import cs

TABLE = json.loads((ROOT / "tests/abilities.json").read_text())
FRONTS = ["window", "command_line", "python"]


def listed(front):
    places = [ability[front] for ability in TABLE.values()]
    return {entry for place in places if isinstance(place, list) for entry in place}


@pytest.mark.parametrize("name", TABLE)
def test_an_ability_is_in_every_front_or_says_why_not(name):
    assert list(TABLE[name]) == FRONTS
    for front, place in TABLE[name].items():
        assert place if isinstance(place, list) else place["absent"], front


def test_python_lacks_only_what_arranges_the_screen():
    absent = [name for name, ability in TABLE.items() if isinstance(ability["python"], dict)]
    assert absent == ["Arrange what the window shows"]


def offered_by_the_command_line(cli):
    """Such as "run" and "run --input". The passes' flags come from the table of passes."""
    section = cli("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    offered = set(re.findall(r"^  (\w+)", section, re.M))
    for name in sorted(offered):
        sections = cli(name, "--help").stdout.split("\n\n")
        page = "\n".join(section for section in sections if not section.startswith("Passes ("))
        offered |= {
            f"{name} {flag}" for flag in re.findall(r"^  (?:-\w, ?)?(--[\w-]+)", page, re.M)
        }
    return offered


def test_the_command_line_and_the_table_agree(cli):
    offered, table = offered_by_the_command_line(cli), listed("command_line")
    assert table - offered == set()
    # A flag means the same in each subcommand that takes it, so the table names it once.
    words = {entry.split()[-1] for entry in table}
    assert {entry for entry in offered if entry.split()[-1] not in words} == set()


@pytest.mark.parametrize("entry", sorted(listed("python")))
def test_python_has_what_the_table_names(entry):
    path, _, parameter = entry.removesuffix(")").partition("(")
    item = cs
    for name in path.split("."):
        item = getattr(item, name)
    assert not parameter or parameter in inspect.signature(item).parameters


def test_the_table_names_what_python_has():
    functions = {name for name in cs.__all__ if inspect.isfunction(getattr(cs, name))}
    members = {f"Model.{name}" for name in dir(cs.Model) if not name.startswith("_")}
    assert (functions | members) - {entry.partition("(")[0] for entry in listed("python")} == set()

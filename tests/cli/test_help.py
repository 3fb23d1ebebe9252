import re

import pytest
from examples import ROOT

SUBCOMMANDS = [
    *["info", "run", "generate", "analyze", "optimize", "convert"],
    *[
        "extract",
        "diff",
        "compare",
        "check",
        "evaluate",
        "quantize",
        "export",
        "profile",
        "render",
    ],
]


def test_help_lists_the_subcommands(cli):
    section = cli("--help").stdout.split("Subcommands:\n")[1].split("\n\n")[0]
    assert re.findall(r"^  (\w+)", section, re.MULTILINE) == SUBCOMMANDS


@pytest.mark.parametrize("command", [[], *([name] for name in SUBCOMMANDS)], ids=str)
def test_help_fits_a_terminal_and_has_an_example(cli, command):
    page = cli(*command, "--help").stdout
    assert max(map(len, page.splitlines())) <= 80
    for heading in ["Usage", "Examples"]:
        assert " ".join([f"{heading}:\n  circlescope", *command]) in page


def test_the_usage_line_has_what_is_required(cli):
    usage = "circlescope extract MODEL -o OUT [OPTIONS]\n"
    assert usage in cli("extract", "-h").stdout


def test_the_version_is_the_projects(cli):
    version = re.search(r"Circlescope VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert cli("--version").stdout == f"circlescope {version}\n"


@pytest.mark.parametrize(
    ("arguments", "cause", "advice"),
    [
        ("info", "MODEL is required", "circlescope info --help"),
        ("info m --no-such-flag", "--no-such-flag", "circlescope info --help"),
        ("run m --threads 0", "--threads", "circlescope run --help"),
        ("run m --repeat many", "--repeat", "circlescope run --help"),
        ("convert m", "OUT is required", "circlescope convert --help"),
        ("optimize --no_such_pass m out.circle", "--no_such_pass", "circlescope optimize --help"),
        ("inof m", "'inof' is not a subcommand", "circlescope --help"),
        ("--no-such-flag", "--no-such-flag", "circlescope --help"),
    ],
)
def test_wrong_usage_has_status_2_and_points_to_the_help(cli, arguments, cause, advice):
    done = cli(*arguments.split(), status=2)
    message, hint = done.stderr.splitlines()
    assert cause in message
    assert advice in hint
    assert not done.stdout

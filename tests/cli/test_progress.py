"""Each command either waits in a hook, or is long and is ended once it shows progress."""

import contextlib
import os
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from examples import BINARY, F32, SAMPLES

SLOW_HOOK = """import time, circlescope
@circlescope.on_run_end
def wait():
    time.sleep(0.3)
"""


@contextlib.contextmanager
def on_terminal(*arguments):
    """The process, whose stderr is a terminal, and a function that reads that up to a pattern."""
    screen, terminal = os.openpty()
    process = subprocess.Popen([BINARY, *arguments], stdout=subprocess.DEVNULL, stderr=terminal)

    def read_until(pattern):
        text = ""
        while not re.search(pattern, text):
            assert select.select([screen], [], [], 60)[0], text
            text += os.read(screen, 4096).decode()
        return text

    try:
        yield process, read_until
    finally:
        process.kill()
        process.wait()
        os.close(screen)
        os.close(terminal)


def copy_to_records(samples):
    Path("records").mkdir()
    return [shutil.copy(sample, "records") for sample in samples]


def test_repeats_are_counted_on_one_line(cli):
    with on_terminal("run", F32, "--repeat", "1000000") as (_, read_until):
        assert "\n" not in read_until(r"(\rRunning: \d+ of 1000001 \(\d+%\), \d+ s *){2}")


def test_the_line_is_erased_before_a_message(cli):
    files = copy_to_records(SAMPLES)
    with on_terminal("run", F32, "--input", "records", "--repeat", "1000000") as (_, read_until):
        read_until("Running")
        os.remove(files[0])
        read_until(r"\r +\rcirclescope: .*digit_0.npy")


@pytest.mark.parametrize(
    ("command", "activity"),
    [
        ("run {} --hooks slow.py --input", "Running"),
        ("analyze --input_model {} --analysis slow.py --input_data", "Analyzing"),
    ],
    ids=["run", "analyze"],
)
def test_beside_a_script_it_takes_whole_lines_and_only_on_a_terminal(cli, command, activity):
    Path("slow.py").write_text(SLOW_HOOK)
    copy_to_records(SAMPLES[:3])
    arguments = [*(word.format(F32) for word in command.split()), "records"]
    with on_terminal(*arguments) as (_, read_until):
        read_until(rf"^{activity}: [12] of 3 \(\d+%\), \d+ s\r\n")
    assert cli(*arguments).stderr == ""

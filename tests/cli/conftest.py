import json
import os
import subprocess

import numpy as np
import pytest
from examples import BINARY, MATMUL


class Program:
    """The real binary, started in an empty folder and without a display."""

    def __init__(self, folder):
        self.folder = folder
        self.before_start = None

    def __call__(self, *arguments, status=0):
        hidden = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "PYTHONUNBUFFERED"}
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            cwd=self.folder,
            env={name: value for name, value in os.environ.items() if name not in hidden},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            preexec_fn=self.before_start,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def error(self, *arguments):
        """The message of a command that fails."""
        done = self(*arguments, status=1)
        assert done.stderr.count("circlescope: ") == 1
        return done.stderr

    def probabilities(self, model, *arguments):
        self("run", model, *arguments, "--output", "output.npz")
        outputs = self.arrays("output.npz")
        assert list(outputs) == ["probabilities"]
        return outputs["probabilities"]

    def arrays(self, name):
        with np.load(self.folder / name) as archive:
            return dict(archive)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Program(tmp_path)


@pytest.fixture
def no_kernel(tmp_path):
    """A model whose operator 11 is the custom operator Absent."""
    path = tmp_path / "absent.circle"
    path.write_bytes(MATMUL.read_bytes().replace(b"MatMul", b"Absent"))
    return path

"""The `circlescope` module that was built beside the program."""

import importlib
import sys

from examples import BINARY

SITE = BINARY.parents[1] / "python"
sys.path.insert(0, str(SITE))
cs = importlib.import_module("circlescope")

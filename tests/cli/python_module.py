"""The `circlescope` module that was built beside the program."""

import importlib
import os
import sys
from pathlib import Path

from examples import ROOT

SITE = Path(os.environ.get("CIRCLESCOPE", ROOT / "build/circlescope")).resolve().parent / "python"
sys.path.insert(0, str(SITE))
cs = importlib.import_module("circlescope")

"""The `circlescope` module that was built beside the program."""

import dataclasses
import importlib
import sys

from examples import BINARY

SITE = BINARY.parents[1] / "python"
sys.path.insert(0, str(SITE))
cs = importlib.import_module("circlescope")


def as_json(result):
    """A typed result in the form of the command line's JSON."""
    if isinstance(result, cs.Operator | cs.Tensor):
        return result.index
    if isinstance(result, list):
        return [as_json(item) for item in result]
    if not dataclasses.is_dataclass(result):
        return result
    names = [field.name for field in dataclasses.fields(result) if field.name[0] != "_"]
    return {name: as_json(getattr(result, name)) for name in names}

"""Between the core's values and NumPy's arrays."""

import io
from collections.abc import Sequence
from typing import Any

import _circlescope
import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Numbers = float | Sequence[float] | Array


def array_of(value: _circlescope.Value) -> Array:
    """Read-only. It shares the value's memory, and keeps it alive."""
    elements, descriptor, shape = value.elements()
    flat: Array = np.frombuffer(elements, descriptor)
    return flat.reshape(shape)


def value_of(data: object) -> _circlescope.Value:
    """A copy, by way of the .npy format, whose reader knows every layout and byte order."""
    array = np.asarray(data)
    if array.dtype.hasobject:
        raise TypeError(f"expected an array of numbers or strings, not {type(data).__name__}")
    file = io.BytesIO()
    np.save(file, array)
    return _circlescope.Value(file.getvalue())


def text_of(numbers: Numbers) -> str:
    """As a user types them in the window or on the command line: "1,224,224,3"."""
    return ",".join(map(str, np.ravel(numbers).tolist()))


def option_text(value: str | Numbers) -> str:
    """As the schema spells it, which has true where Python has True."""
    return value if isinstance(value, str) else text_of(value).lower()

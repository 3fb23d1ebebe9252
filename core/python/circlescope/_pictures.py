"""How the module decodes pictures. The program has a reader of its own."""

import io

import numpy as np
from _circlescope import Error, Value

from ._arrays import value_of


def decode(file: bytes) -> Value:
    """Upright, as [height, width, channels] of grey, RGB or RGBA."""
    try:
        from PIL import Image, ImageOps, UnidentifiedImageError
    except ImportError:
        raise Error("reading a picture needs the Python package Pillow") from None
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(file), formats=["PNG", "JPEG"]))
    except UnidentifiedImageError:
        raise Error("it is not a PNG or JPEG image") from None
    if image.mode.startswith("I"):
        return value_of(np.atleast_3d(np.asarray(image).astype(np.uint16)))
    has_alpha = "A" in image.mode or "transparency" in image.info
    mode = "RGBA" if has_alpha else "L" if image.mode in ("1", "L") else "RGB"
    return value_of(np.atleast_3d(np.asarray(image.convert(mode))))

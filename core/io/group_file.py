"""TerrSet's raster group file (.rgf): a count, then one image name a line."""

from __future__ import annotations

import re
from collections import Counter

from ..errors import TeleconnectError

_PADDING = ' \t"\x1a'  # the last is DOS's mark for the end of a file


def listed_names(text: str, file: str) -> list[str]:
    """Read the images' names from a group file's `text`, in order and without folder or .rst.

    file: what messages call it.
    """
    stripped = [line.strip(_PADDING) for line in text.splitlines()]
    lines = [line for line in stripped if line]
    if not lines or not re.fullmatch(r"\d{1,9}", lines[0], re.ASCII):
        raise TeleconnectError(
            f"'{file}' does not begin with its number of images. Choose a TerrSet .rgf file."
        )
    announced = int(lines[0])
    names = [_image_name(line) for line in lines[1:]]
    if announced != len(names) or not names:
        raise TeleconnectError(
            f"'{file}' announces {announced} images but lists {len(names)}. Correct the file."
        )
    commonest, times = Counter(name.lower() for name in names).most_common(1)[0]
    if times > 1:
        raise TeleconnectError(f"'{file}' lists '{commonest}' twice. Remove the duplicate.")
    return names


def _image_name(path: str) -> str:
    file_name = re.split(r"[\\/]", path)[-1]
    return re.sub(r"(?i)\.rst$", "", file_name)

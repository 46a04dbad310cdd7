"""TerrSet's raster group file (.rgf): a count, then one image name a line."""

from __future__ import annotations

import re
from collections import Counter

from ..errors import TeleconnectError


def listed_names(text: str, file: str) -> list[str]:
    """The names in order, without folder or .rst."""
    lines = [line.strip(' \t"\x1a') for line in text.splitlines()]
    count, *listed = [line for line in lines if line] or [""]
    if not re.fullmatch(r"\d{1,9}", count, re.ASCII):
        raise TeleconnectError(
            f"'{file}' does not begin with its number of images. Choose a TerrSet .rgf file."
        )
    if int(count) != len(listed) or not listed:
        raise TeleconnectError(
            f"'{file}' announces {int(count)} images but lists {len(listed)}. Correct the file."
        )
    names = [re.sub(r"(?i)\.rst$", "", re.split(r"[\\/]", line)[-1]) for line in listed]
    name, times = Counter(name.lower() for name in names).most_common(1)[0]
    if times > 1:
        raise TeleconnectError(f"'{file}' lists '{name}' twice. Remove the duplicate.")
    return names

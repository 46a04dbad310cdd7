"""Which of a raster's bands go on a map sheet."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import Progress
from ...gis.read.stack import Stack
from ...results.description import Description
from ...results.looks import Look

MOST_PANELS = 24
_USUAL_PANELS = 6
_MONTH_LENGTH = len("1997-12")


def can_share_sheet(description: Description, band_looks: Sequence[Look]) -> bool:
    """Whether bands with these looks can be drawn together.

    Looks that differ need a colour bar each, and so measures to tell those apart.
    """
    return bool(description.measures) or all(look == band_looks[0] for look in band_looks)


def fit_on_one_sheet(description: Description, band_count: int) -> bool:
    """Whether all of a raster's bands are few and alike enough to be drawn without being asked."""
    return band_count <= _USUAL_PANELS and can_share_sheet(description, description.looks)


def component_of(band_name: str) -> str:
    """The component that a band maps, at whichever lag.

    >>> component_of("SC2, lag -3"), component_of("SC2")
    ('SC2', 'SC2')
    """
    return re.sub(r", lag -?\d+$", "", band_name)


def usual_rows(stack: Stack, description: Description, progress: Progress) -> list[int]:
    """All rows of the timeline if they fit on one sheet, and else the first."""
    band_count = len(stack.bands)
    if fit_on_one_sheet(description, band_count):
        return list(range(band_count))
    progress.log(f"The first of {band_count:,} bands is drawn. `bands` chooses others.")
    return [0]


def chosen_rows(stack: Stack, names: Sequence[str], text: str, option: str = "bands") -> list[int]:
    """The rows of the timeline that a `text` lists by number, range or name, between commas.

    option: the name of the text, for messages.
    """
    row_by_word = _row_by_word(stack, names)
    rows = []
    for entry in _entries(text.lower(), row_by_word):
        words = _expanded(entry, row_by_word)
        if not words or not all(word in row_by_word for word in words):
            or_names = f", or names: {listing(filter(None, names))}" if any(names) else ""
            raise TeleconnectError(
                f"`{option}` has '{entry}', which '{stack.name}' lacks. Give numbers from 1 to "
                f"{stack.bands.max() + 1}{or_names}."
            )
        rows += [row_by_word[word] for word in words]
    if not 0 < len(rows) <= MOST_PANELS:
        raise TeleconnectError(f"`{option}` names {len(rows):,} bands. Give 1 to {MOST_PANELS}.")
    return rows


def _row_by_word(stack: Stack, names: Sequence[str]) -> dict[str, int]:
    """Every way to name a band. Its number goes before a name that is a number too."""
    row_by_word = {str(band + 1): row for row, band in enumerate(stack.bands.tolist())}
    labels = stack.timeline.labels
    for words in (names, labels):
        for row, word in enumerate(words):
            row_by_word.setdefault(word.strip().lower(), row)
    row_by_month = {label[:_MONTH_LENGTH]: row for row, label in enumerate(labels)}
    if stack.timeline.dated and len(row_by_month) == len(names):
        row_by_word.update(row_by_month)
    return row_by_word


def _entries(text: str, row_by_word: Mapping[str, int]) -> list[str]:
    """What lies between the commas. A name may hold commas, so the longest that fits is taken."""
    entries = []
    parts = text.split(",")
    while parts:
        candidates = (",".join(parts[:count]).strip() for count in range(len(parts), 0, -1))
        names = (candidate for candidate in candidates if candidate and candidate in row_by_word)
        entry = next(names, parts[0].strip())
        parts = parts[entry.count(",") + 1 :]
        if entry:
            entries.append(entry)
    return entries


def _expanded(entry: str, row_by_word: Mapping[str, int]) -> list[str]:
    """The numbers of a range such as '1-4', or else the entry itself."""
    span = re.fullmatch(r"(\d{1,6}) *[-–] *(\d{1,6})", entry)
    if entry in row_by_word or not span:
        return [entry]
    return [str(number) for number in range(int(span[1]), int(span[2]) + 1)]

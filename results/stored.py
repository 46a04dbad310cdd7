"""A description in a raster's metadata: one item of JSON, which has a version."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, replace

from ..core.errors import TeleconnectError
from . import keys, looks
from .decoding import decode, parse_json
from .description import Description
from .migration import RasterFacts, migrated

# A field can be added without a new version. A field that changes its meaning needs one.
VERSION = 1
DAMAGED = (
    "The description that is stored in this raster is damaged, so any warnings of its run are "
    "lost. Run the analysis again."
)
_WORDING_FIELDS = ("captions", "measures", "period", "note", "blank")


def as_json(description: Description) -> str:
    """The text to store. It is ASCII, so that any name survives in any file format."""
    return json.dumps({"version": VERSION, **asdict(description)})


def from_json(text: str, name: str = "The result") -> Description:
    """What `as_json` wrote. Anything else is a ValueError, and a newer version is refused.

    >>> from_json(as_json(Description(title="Trend of rain"))).title
    'Trend of rain'
    """
    fields = parse_json(text)
    if not isinstance(fields, dict):
        raise ValueError("it is not an object")
    version = decode(int, fields.get("version"))
    if version > VERSION:
        raise TeleconnectError(f"'{name}' was written by a newer Teleconnect. Update the plugin.")
    description: Description = decode(Description, fields)
    if description.meaning not in looks.MEANINGS:
        return replace(description, meaning="")
    return description


def as_metadata(description: Description) -> dict[str, str]:
    """The items to store: the description, and those parts of it that also have their own."""
    wording = {name: getattr(description, name) for name in _WORDING_FIELDS}
    wording = {name: value for name, value in wording.items() if value}
    items = {
        keys.DESCRIPTION_KEY: as_json(description),
        keys.TITLE_KEY: description.title,
        keys.MEANING_KEY: description.meaning,
        keys.LOOK_KEY: looks.as_text(description.looks),
        keys.SIGNIFICANCE_KEY: description.test.significance_map,
        keys.WORDING_KEY: json.dumps(wording, ensure_ascii=False) if wording else "",
    }
    return {key: text for key, text in items.items() if text}


def read_description(metadata: Mapping[str, str], facts: RasterFacts | None = None) -> Description:
    """The description of any raster, from its metadata.

    A raster that stores none, as it is foreign or from an earlier release, gets what its other
    metadata and the `facts` tell. So does one whose description is damaged, with a warning.
    """
    facts = facts or RasterFacts()
    if keys.DESCRIPTION_KEY not in metadata:
        return migrated(metadata, facts)
    try:
        return from_json(metadata[keys.DESCRIPTION_KEY], facts.name or "The result")
    except ValueError:
        return replace(migrated(metadata, facts), warnings=[DAMAGED])

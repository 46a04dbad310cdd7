"""The way back from a result to what went in. It is stored in the result's sidecar."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..core.indices.catalogue import KNOWN_INDICES, Identity, Window
from ..core.indices.table import IndexTable
from ..core.io.archive import Archive
from ..core.prepare import Preparation
from ..core.runtime import limits
from ..core.time.calendars import Date
from ..core.time.intervals import Interval
from ..core.time.steps import Step
from ..core.timeline import Timeline

_HDF5_SIGNATURE = b"\x89HDF"
_HDF5_FLAG_BYTES = 48  # HDF5 marks there that a file is open for update, as QGIS may open a layer's
_SAMPLED_BYTES = 2**16  # at each end of a file
_Header = dict[str, Any]
_Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class StackLink:
    """How a run read a stack.

    path, fingerprint: its file, relative to the sidecar, and the `fingerprint` that this had.
    source: plain data for its reader.
    bands: the file's band, from 0, for each date of `timeline`.
    season, years: the months of which it took one mean a year, if it did, and those means' ticks.
    preparation: None if the run did not say.
    resampling: how the run brought it onto the grid of its rasters, if it did.
    """

    path: str
    fingerprint: str
    source: Mapping[str, Any]
    timeline: Timeline
    bands: np.ndarray
    season: str = ""
    years: Sequence[int] = ()
    preparation: Preparation | None = None
    resampling: str = ""


@dataclass(frozen=True, eq=False)
class Provenance:
    """What went into a run, so that the series behind any cell can be read again.

    rasters: for each output, its file, relative to the sidecar, and which of `stacks` it maps.
    index: as the run used it.
    events: +1, 0 or -1 for each date of `index`. Empty if the run classed none.
    """

    stacks: Sequence[StackLink] = ()
    rasters: Mapping[str, tuple[str, int]] | None = None
    index: IndexTable | None = None
    events: Sequence[int] = ()


def fingerprint(path: str) -> str:
    """A file's size and a checksum of both its ends, which a copy keeps. Empty for a non-file."""
    if not os.path.isfile(path):
        return ""
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        is_hdf5 = file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
        start = _HDF5_FLAG_BYTES if is_hdf5 else 0
        file.seek(start)
        head = file.read(_SAMPLED_BYTES)
        file.seek(max(size - _SAMPLED_BYTES, start))
        tail = file.read()
    return f"{size} {hashlib.sha256(head + tail).hexdigest()[:16]}"


def encode_provenance(provenance: Provenance) -> tuple[_Header, _Arrays]:
    """The header and the arrays that an archive stores."""
    arrays: _Arrays = {}
    stacks = [
        _encode_link(link, f"stack{number}", arrays)
        for number, link in enumerate(provenance.stacks)
    ]
    header: _Header = {"stacks": stacks, "rasters": provenance.rasters}
    if provenance.index:
        header["index"] = _encode_index(provenance.index, provenance.events, arrays)
    return header, arrays


def _encode_link(link: StackLink, prefix: str, arrays: _Arrays) -> _Header:
    """A link's part of the header. Its arrays are added to `arrays`, under the `prefix`."""
    arrays[f"{prefix}_bands"] = link.bands
    return {
        "path": link.path,
        "fingerprint": link.fingerprint,
        "source": link.source,
        "season": link.season,
        "years": link.years,
        "preparation": asdict(link.preparation) if link.preparation else None,
        "resampling": link.resampling,
        "dates": _encode_timeline(link.timeline, prefix, arrays),
    }


def _encode_index(index: IndexTable, events: Sequence[int], arrays: _Arrays) -> _Header:
    arrays["index"] = index.values
    identities = [
        [identity.index.name if identity.index else "", *identity.window]
        for identity in index.identities.values()
    ]
    return {
        "title": index.title,
        "names": list(index.names),
        "events": events,
        "identities": identities,
        "dates": _encode_timeline(index.timeline, "index", arrays),
    }


def _encode_timeline(timeline: Timeline, prefix: str, arrays: _Arrays) -> _Header:
    """A date is a row of year, month, day and second, and an interval a row of two dates."""
    arrays[f"{prefix}_ticks"] = timeline.ticks
    arrays[f"{prefix}_dates"] = np.array(timeline.dates, np.int32).reshape(-1, 4)
    arrays[f"{prefix}_intervals"] = np.array(timeline.stated_intervals, np.int32).reshape(-1, 8)
    return {"step": asdict(timeline.step), "calendar": timeline.calendar, "length": timeline.length}


def decode_provenance(archive: Archive) -> Provenance:
    """What `encode_provenance` gave. Parts that do not fit together are a ValueError."""
    header = archive.header
    links = [
        _decode_link(archive, f"stack{number}", fields)
        for number, fields in enumerate(header["stacks"])
    ]
    rasters = {name: (str(path), int(stack)) for name, (path, stack) in header["rasters"].items()}
    if not all(0 <= stack < max(len(links), 1) for _, stack in rasters.values()):
        raise ValueError("its rasters do not fit its stacks")
    index_fields = header.get("index")
    if not index_fields:
        return Provenance(links, rasters)
    return Provenance(links, rasters, _decode_index(archive, index_fields), index_fields["events"])


def _decode_link(archive: Archive, prefix: str, fields: _Header) -> StackLink:
    bands = archive.array(f"{prefix}_bands")
    return StackLink(
        path=str(fields["path"]),
        fingerprint=fields["fingerprint"],
        source=dict(fields["source"]),
        timeline=_decode_timeline(archive, prefix, fields["dates"], len(bands)),
        bands=bands,
        season=fields["season"],
        years=fields["years"],
        preparation=Preparation(**fields["preparation"]) if fields["preparation"] else None,
        resampling=fields.get("resampling", ""),
    )


def _decode_index(archive: Archive, fields: _Header) -> IndexTable:
    names = fields["names"]
    values = archive.array("index").reshape(-1, len(names))
    timeline = _decode_timeline(archive, "index", fields["dates"], len(values))
    if len(fields["events"]) not in (0, len(values)):
        raise ValueError("its events do not fit its index")
    # In a file of 2.0.0, nothing was taken as a known index or a running mean.
    stored_identities = fields.get("identities") or [["", 0, 0]] * len(names)
    identities = {}
    for name, (known_name, months_before, months_after) in zip(names, stored_identities):
        window = Window(int(months_before), int(months_after))
        identities[name] = Identity(KNOWN_INDICES.get(known_name), window)
    return IndexTable(fields["title"], timeline, names, values, None, identities)


def _decode_timeline(archive: Archive, prefix: str, fields: _Header, count: int) -> Timeline:
    ticks = archive.array(f"{prefix}_ticks").reshape(count)
    dates = tuple(Date(*row) for row in archive.array(f"{prefix}_dates").tolist())
    interval_rows = archive.array(f"{prefix}_intervals").tolist()
    intervals = tuple(Interval(Date(*row[:4]), Date(*row[4:])) for row in interval_rows)
    counts_fit = len(dates) in (0, count) and len(intervals) in (0, count)
    if not counts_fit or fields["length"] > limits.TABLE_ROWS:
        raise ValueError("its dates do not fit together")
    step = Step(**fields["step"])
    return Timeline(ticks, step, dates, fields["calendar"], fields["length"], intervals)

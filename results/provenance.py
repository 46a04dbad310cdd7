"""The way back from a result to what went in: an explorer's file, or a part of one."""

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

_FLAG_BYTES = 48  # HDF5 marks there that a file is open for update, as QGIS may open a layer's
_SAMPLED_BYTES = 2**16


@dataclass(frozen=True, eq=False)
class StackLink:
    """How a run read a stack. `source` is plain data for its reader, with `path` its file.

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
    """`rasters` gives each output's file, and which of `stacks` it maps. Paths are relative.

    `events` is +1, 0 or -1 for each date of `index`, or is empty.
    """

    stacks: Sequence[StackLink] = ()
    rasters: Mapping[str, tuple[str, int]] | None = None
    index: IndexTable | None = None
    events: Sequence[int] = ()

    def stack_of(self, output: str, file: str) -> int:
        """Which stack a raster maps. Where an output has several files, only their names tell.

        >>> trail = Provenance(rasters={"R": ("r.tif", 0), "R (b)": ("r_b.tif", 1)})
        >>> trail.stack_of("R", "r_b.tif"), trail.stack_of("R", "renamed.tif")
        (1, -1)
        """
        own = [one for name, one in (self.rasters or {}).items() if name.split()[0] == output]
        if len({number for _, number in own}) > 1:
            return next((number for path, number in own if os.path.basename(path) == file), -1)
        return own[0][1] if own else 0


def fingerprint(path: str) -> str:
    """Of a file's size and both its ends, which a copy keeps. Empty for anything but a file."""
    if not os.path.isfile(path):
        return ""
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        file.seek(first := _FLAG_BYTES * (file.read(4) == b"\x89HDF"))
        head = file.read(_SAMPLED_BYTES)
        file.seek(max(size - _SAMPLED_BYTES, first))
        return f"{size} {hashlib.sha256(head + file.read()).hexdigest()[:16]}"


def packed(trail: Provenance) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """As a header and arrays."""
    arrays: dict[str, np.ndarray] = {}

    def dates(timeline: Timeline, key: str) -> dict[str, Any]:
        arrays[f"{key}_ticks"] = timeline.ticks
        arrays[f"{key}_dates"] = np.array(timeline.dates, np.int32).reshape(-1, 4)
        arrays[f"{key}_intervals"] = np.array(timeline.stated_intervals, np.int32).reshape(-1, 8)
        step = asdict(timeline.step)
        return {"step": step, "calendar": timeline.calendar, "length": timeline.length}

    header: dict[str, Any] = {"stacks": [], "rasters": trail.rasters}
    for number, link in enumerate(trail.stacks):
        arrays[f"stack{number}_bands"] = link.bands
        own = {name: getattr(link, name) for name in ("path", "fingerprint", "source", "season")}
        own.update(years=link.years, preparation=link.preparation and asdict(link.preparation))
        own.update(resampling=link.resampling)
        header["stacks"].append({**own, "dates": dates(link.timeline, f"stack{number}")})
    if index := trail.index:
        arrays["index"] = index.values
        own = {"title": index.title, "names": list(index.names), "events": trail.events}
        own["identities"] = [
            [identity.index.name if identity.index else "", *identity.window]
            for identity in index.identities.values()
        ]
        header["index"] = {**own, "dates": dates(index.timeline, "index")}
    return header, arrays


def unpacked(archive: Archive) -> Provenance:
    """What `packed` gave."""
    header, links = archive.header, []
    for number, own in enumerate(header["stacks"]):
        bands = archive.array(f"stack{number}_bands")
        timeline = _timeline(archive, f"stack{number}", own["dates"], len(bands))
        steps = own["preparation"] and Preparation(**own["preparation"])
        place = str(own["path"]), own["fingerprint"], dict(own["source"])
        season, years, resampling = own["season"], own["years"], own.get("resampling", "")
        links.append(StackLink(*place, timeline, bands, season, years, steps, resampling))
    rasters = {name: (str(path), int(n)) for name, (path, n) in header["rasters"].items()}
    if not all(0 <= number < max(len(links), 1) for _, number in rasters.values()):
        raise ValueError("its rasters do not fit its stacks")
    if not (own := header.get("index")):
        return Provenance(links, rasters)
    values = archive.array("index").reshape(-1, len(own["names"]))
    timeline = _timeline(archive, "index", own["dates"], len(values))
    if len(own["events"]) not in (0, len(values)):
        raise ValueError("its events do not fit its index")
    # In a file of 2.0.0, nothing was taken as a known index or a running mean.
    stored = own.get("identities") or [["", 0, 0]] * len(own["names"])
    identities = {
        name: Identity(KNOWN_INDICES.get(known), Window(int(before), int(after)))
        for name, (known, before, after) in zip(own["names"], stored)
    }
    index = IndexTable(own["title"], timeline, own["names"], values, None, identities)
    return Provenance(links, rasters, index, own["events"])


def _timeline(archive: Archive, key: str, own: Mapping[str, Any], count: int) -> Timeline:
    ticks = archive.array(f"{key}_ticks").reshape(count)
    dates = tuple(Date(*row) for row in archive.array(f"{key}_dates").tolist())
    ends = archive.array(f"{key}_intervals").tolist()
    stated = tuple(Interval(Date(*row[:4]), Date(*row[4:])) for row in ends)
    if {len(dates), len(stated)} - {0, count} or own["length"] > limits.TABLE_ROWS:
        raise ValueError("its dates do not fit together")
    return Timeline(ticks, Step(**own["step"]), dates, own["calendar"], own["length"], stated)

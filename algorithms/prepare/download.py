from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils

from ...core.errors import Cancelled, TeleconnectError
from ...core.indices.catalogue import KNOWN_INDICES
from ...core.indices.table import IndexTable
from ...core.io.tables import by_year
from ...core.io.tables.reading import read_index
from ...core.runtime.progress import Progress
from ...core.timeline import Timeline
from ...gis.read.area import Area
from ...gis.read.reader import open_raster
from ...gis.read.stack import RasterSource
from ..framework import inputs, rasters, settings
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.destinations import RASTER_SUFFIXES
from ..framework.features import Features
from ..framework.job import Job
from ..framework.shared import Bounds
from .transfer import CUT_OFF, failed, fetch

Entry = dict[str, str]
DEFAULT = "ersst"


def catalogue() -> dict[str, Entry]:
    """Scripts may give a dataset by its number, so a new one goes at the end."""
    entries = dict(json.loads((settings.RESOURCES / "catalogue.json").read_text("utf-8")))
    for entry in entries.values():
        if "index" in entry:
            index = KNOWN_INDICES[entry["index"]]
            entry["title"] = index.name
            entry["about"] = ", ".join(filter(None, [index.full_name, entry.get("about")]))
    return entries


def _described(key: str, entry: Entry) -> str:
    frozen = f" Frozen: {entry['frozen']}." if "frozen" in entry else ""
    return f"{key}: {entry['title']} ({entry['about']}).{frozen}"


class Download(Algorithm):
    TITLE = "Download climate data"
    PURPOSE = (
        "Downloads a public field as a ready stack, or a climate index as an index table. Please "
        "credit the producer, whom the log names."
    )
    EXPLANATION = "\n".join(
        _described(*item) for item in sorted(catalogue().items(), key=lambda i: i[0] != DEFAULT)
    )

    DATASET = p.choice(
        "Dataset", "One of those that the description lists.", list(catalogue()), DEFAULT
    )
    BOUNDS = Bounds
    OUTPUT = p.file_output(
        "Downloaded data",
        "A stack (.tif) for a field; a table (.csv or .gpkg) for an index. It is added to the "
        "project, except in a model.",
        "Stack or table (*.tif *.csv *.gpkg)",
    )

    def layer_files(self, values: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        field = "variable" in catalogue()[values["DATASET"]]
        return {"OUTPUT": RASTER_SUFFIXES if field else (".csv", ".gpkg")}

    def perform(self, job: Job) -> None:
        entry = catalogue()[job[self.DATASET]]
        if "frozen" in entry:
            job.progress.warn(f"{entry['title']} is no longer updated: {entry['frozen']}.")
        folder = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()))
        try:
            (_field if "variable" in entry else _index)(job, entry, folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        job.progress.log(f"Credit: {entry['credit']}.")


def _index(job: Job, entry: Entry, folder: Path) -> None:
    path = folder / "index.txt"
    end_marked = fetch(entry["url"], path, job.progress.part(0, 0.8))
    text = path.read_text("utf-8-sig", "replace")
    # A last line with no line end is suspect only if the server marked no end.
    if not by_year.is_complete_download(text + "\n" if end_marked else text):
        raise failed(entry["url"], CUT_OFF)
    table = _table(text, entry, job.progress)
    _warn_if_stale(entry, table.timeline, job.progress)
    table = inputs.within_period(job, table)
    job.progress.log(f"{entry['title']}: {table.timeline.describe()}.")
    job.outputs.table(Download.OUTPUT, Features.of_index(table), entry["title"])


def _table(text: str, entry: Entry, progress: Progress) -> IndexTable:
    """The index alone, where its file also holds forecasts or other series."""
    try:
        columns = [entry["column"]] if "column" in entry else []
        table = read_index(text, entry["title"], progress=progress, columns=columns)
        if columns:
            table = table.renamed([entry["title"]])
    except Cancelled:
        raise
    except TeleconnectError as error:  # its remedy is for a file that the user can edit
        raise failed(entry["url"], "it is incomplete, or its layout has changed") from error
    return table.trimmed()


def _field(job: Job, entry: Entry, folder: Path) -> None:
    job.outputs.metadata.update(CREDIT=entry["credit"], SOURCE=entry["url"])
    sources = {}
    for key, span in (("url", (0, 0.8)), ("mask_url", (0.8, 0.85))):
        if key in entry:
            fetch(entry[key], folder / f"{key}.nc", job.progress.part(*span))
            sources[key] = RasterSource(str(folder / f"{key}.nc"), entry["title"])
    stack = open_raster(replace(sources["url"], variable=entry["variable"]))
    _warn_if_stale(entry, stack.timeline, job.progress)
    stack = inputs.stack(job, stack)
    keep = Area(sources.get("mask_url")).flags(stack.grid, stack.name)
    rasters.stack(
        job, Download.OUTPUT, stack, stack.blocks(job.workspace, keep, job.progress.part(0.85, 1))
    )


def _warn_if_stale(entry: Entry, timeline: Timeline, progress: Progress) -> None:
    """A producer may stop at any time, and the catalogue would not know."""
    last = timeline.labels[-1][:7]
    if "frozen" not in entry and timeline.dated and int(last[:4]) < date.today().year - 1:
        progress.warn(f"{entry['title']} ends in {last}, so it may no longer be updated.")

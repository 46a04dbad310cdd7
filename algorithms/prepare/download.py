"""The algorithm *Download climate data*."""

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
from ...core.runtime.progress import Progress, SideNote
from ...core.timeline import Timeline
from ...gis.read.area import Area
from ...gis.read.reader import open_raster
from ...gis.read.stack import RasterSource
from ...results.keys import CREDIT_KEY
from ..framework import inputs, rasters, settings
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.destinations import RASTER_SUFFIXES
from ..framework.features import Features
from ..framework.job import Job
from ..framework.shared import Bounds
from .transfer import CUT_OFF, download_error, fetch

Entry = dict[str, str]  # one dataset of resources/catalogue.json
DEFAULT = "ersst"

# How far the progress bar stands after each stage.
_DATA_FETCHED = 0.8
_MASK_FETCHED = 0.85


def catalogue() -> dict[str, Entry]:
    """Return the datasets that can be downloaded, by their key.

    Scripts may give a dataset by its number, so a new one goes at the end of the file.
    """
    text = (settings.RESOURCES / "catalogue.json").read_text("utf-8")
    entries = dict(json.loads(text))
    for entry in entries.values():
        if "index" in entry:
            index = KNOWN_INDICES[entry["index"]]
            entry["title"] = index.name
            phrases = [index.full_name, entry.get("about")]
            entry["about"] = ", ".join(filter(None, phrases))
    return entries


def _is_field(entry: Entry) -> bool:
    """Return whether a dataset is a gridded field, and not an index."""
    return "variable" in entry


def _catalogue_listing() -> str:
    """Return a line on each dataset for the dialog's help, with the default first."""
    entries = catalogue()
    lines = []
    for key in sorted(entries, key=lambda key: key != DEFAULT):
        entry = entries[key]
        line = f"{key}: {entry['title']} ({entry['about']})."
        if "frozen" in entry:
            line += f" Frozen: {entry['frozen']}."
        lines.append(line)
    return "\n".join(lines)


class Download(Algorithm):
    """Fetches one dataset of the catalogue, as a stack or as an index table."""

    TITLE = "Download climate data"
    PURPOSE = (
        "Downloads a public field as a ready stack, or a climate index as an index table. Please "
        "credit the producer, whom the log names."
    )
    EXPLANATION = _catalogue_listing()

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
        """Make OUTPUT a raster for a field, and a table for an index."""
        entry = catalogue()[values["DATASET"]]
        if _is_field(entry):
            return {"OUTPUT": RASTER_SUFFIXES}
        return {"OUTPUT": (".csv", ".gpkg")}

    def perform(self, job: Job) -> None:
        """Download the dataset to a temporary folder, write the output, and log the credit."""
        entry = catalogue()[job[self.DATASET]]
        if "frozen" in entry:
            job.progress.warn(
                SideNote(f"{entry['title']} is no longer updated: {entry['frozen']}.")
            )
        folder = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()))
        try:
            if _is_field(entry):
                _download_field(job, entry, folder)
            else:
                _download_index(job, entry, folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        job.progress.log(f"Credit: {entry['credit']}.")


def _download_index(job: Job, entry: Entry, folder: Path) -> None:
    path = folder / "index.txt"
    end_is_marked = fetch(entry["url"], path, job.progress.part(0, _DATA_FETCHED))
    text = path.read_text("utf-8-sig", "replace")
    # A last line with no line end is suspect only if the server marked no end.
    text_to_check = text + "\n" if end_is_marked else text
    if not by_year.is_complete_download(text_to_check):
        raise download_error(entry["url"], CUT_OFF)

    table = _parse_index(text, entry, job.progress)
    _warn_if_stale(entry, table.timeline, job.progress)
    table = inputs.within_period(job, table)
    job.progress.log(f"{entry['title']}: {table.timeline.describe()}.")
    job.outputs.table(Download.OUTPUT, Features.of_index(table), entry["title"])


def _parse_index(text: str, entry: Entry, progress: Progress) -> IndexTable:
    """Return the index alone, though its file may also hold forecasts or other series."""
    columns = [entry["column"]] if "column" in entry else []
    try:
        table = read_index(text, entry["title"], progress=progress, columns=columns)
        if columns:
            table = table.renamed([entry["title"]])
    except Cancelled:
        raise
    except TeleconnectError as error:  # its remedy is for a file that the user can edit
        reason = "it is incomplete, or its layout has changed"
        raise download_error(entry["url"], reason) from error
    return table.trimmed()


def _download_field(job: Job, entry: Entry, folder: Path) -> None:
    """Write a field as a stack, within the producer's mask if the catalogue names one."""
    job.outputs.metadata.update({CREDIT_KEY: entry["credit"], "SOURCE": entry["url"]})
    source = _fetch_netcdf(entry, "url", folder, job.progress.part(0, _DATA_FETCHED))
    mask = None
    if "mask_url" in entry:
        progress = job.progress.part(_DATA_FETCHED, _MASK_FETCHED)
        mask = _fetch_netcdf(entry, "mask_url", folder, progress)

    stack = open_raster(replace(source, variable=entry["variable"]))
    _warn_if_stale(entry, stack.timeline, job.progress)
    stack = inputs.stack(job, stack)
    is_in_mask = Area(mask).flags(stack.grid, stack.name)
    blocks = stack.blocks(job.workspace, is_in_mask, job.progress.part(_MASK_FETCHED, 1))
    rasters.stack(job, Download.OUTPUT, stack, blocks)


def _fetch_netcdf(entry: Entry, url_key: str, folder: Path, progress: Progress) -> RasterSource:
    path = folder / f"{url_key}.nc"
    fetch(entry[url_key], path, progress)
    return RasterSource(str(path), entry["title"])


def _warn_if_stale(entry: Entry, timeline: Timeline, progress: Progress) -> None:
    """Warn of data that end before last year: a producer may stop, unknown to the catalogue."""
    if "frozen" in entry or not timeline.dated:
        return
    last_month = timeline.labels[-1][:7]  # as 2024-12
    final_year = int(last_month[:4])
    if final_year < date.today().year - 1:
        progress.warn(
            SideNote(f"{entry['title']} ends in {last_month}, so it may no longer be updated.")
        )

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils

from ..core.tables import by_year
from ..core.tables.reading import read_index
from ..gis.field import Area
from ..gis.stack import RasterSource
from . import common, settings
from . import parameters as p
from .base import Algorithm
from .destinations import RASTER_SUFFIXES
from .features import Features
from .job import Job
from .transfer import failed, fetch

Entry = dict[str, str]


def catalogue() -> dict[str, Entry]:
    return dict(json.loads((settings.RESOURCES / "catalogue.json").read_text("utf-8")))


class Download(Algorithm):
    ID, TITLE, GROUP = "download", "Download climate data", "prepare"
    SUMMARY = (
        "Downloads a public field as a ready stack, or a climate index as an index table. Please "
        "credit the producer, whom the log names."
    )

    METHOD = "\n".join(
        f"{key}: {one['title']} ({one['about']})." for key, one in catalogue().items()
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.choice(
                "DATASET", "Dataset", "One of those that the description lists.", list(catalogue())
            ),
            *p.advanced(*common.bounds()),
            p.file_output(
                "OUTPUT",
                "Downloaded data",
                "A stack (.tif) for a field; a table (.csv or .gpkg) for an index. It is added to "
                "the project, except in a model.",
                "Stack or table (*.tif *.csv *.gpkg)",
            ),
        ]

    def layer_files(self, values: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        field = "variable" in catalogue()[values["DATASET"]]
        return {"OUTPUT": RASTER_SUFFIXES if field else (".csv", ".gpkg")}

    def perform(self, job: Job) -> None:
        entry = catalogue()[job["DATASET"]]
        (self._field if "variable" in entry else self._index)(job, entry)
        job.progress.log(f"Credit: {entry['credit']}.")

    def _index(self, job: Job, entry: Entry) -> None:
        text = fetch(entry["url"], job.feedback, job.progress).decode("utf-8-sig", "replace")
        if not by_year.is_whole(text):
            raise failed(entry["url"], "the transfer was cut off")
        table = read_index(text, entry["title"], progress=job.progress).trimmed()
        table = table.take(table.timeline.select(job["START"], job["END"]))
        job.progress.log(f"{entry['title']}: {table.timeline.describe()}.")
        job.outputs.table("OUTPUT", Features.of_index(table), entry["title"])

    def _field(self, job: Job, entry: Entry) -> None:
        job.outputs.metadata.update(CREDIT=entry["credit"], SOURCE=entry["url"])
        folder, sources = tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()), {}
        try:
            for key, span in (("url", (0, 0.8)), ("mask_url", (0.8, 0.85))):
                if key in entry:
                    path = os.path.join(folder, f"{key}.nc")
                    Path(path).write_bytes(
                        fetch(entry[key], job.feedback, job.progress.part(*span))
                    )
                    sources[key] = RasterSource(path, entry["title"])
            _convert(
                job, replace(sources["url"], variable=entry["variable"]), sources.get("mask_url")
            )
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _convert(job: Job, source: RasterSource, mask: RasterSource | None) -> None:
    stack = job.stack(source)
    common.write_stack(
        job, stack, job.progress.part(0.85, 1), Area(mask).keep(stack.grid, stack.name)
    )

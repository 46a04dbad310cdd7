"""Inputs that are long or wide, not large: each must fit a small budget, or be refused at once.

A refusal names a budget that would do, and the run is then measured with that.
"""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from headless import start_qgis
from measuring import megabytes, process, row, run_in_subprocess, seconds, section, write_stack
from osgeo import gdal, osr

BUDGET = 128  # MB


class Case(NamedTuple):
    """A run to measure. The algorithm "explorer" stands for opening an explorer's file."""

    algorithm_id: str
    description: str
    parameters: dict[str, object]


class Measurement(NamedTuple):
    """A run's time, its peak megabytes above idle QGIS, and the text of a refusal, if any."""

    seconds: float
    peak: float
    refusal: str


def _measure(algorithm_id: str, parameters: dict[str, object]) -> None:
    """Run an algorithm in this process, and print its `Measurement` as JSON."""
    from qgis.core import QgsProcessingException

    registry = start_qgis().processingRegistry()
    from teleconnect.core.errors import TeleconnectError
    from teleconnect.results import sidecar

    idle = megabytes("VmRSS")
    start = time.perf_counter()
    refusal = ""
    try:
        if algorithm_id == "explorer":
            sidecar.load(str(parameters["FILE"]), "run")
        else:
            algorithm = registry.algorithmById(f"teleconnect:{algorithm_id}")
            outputs = algorithm.destinationParameterDefinitions()
            defaults = [output.name() for output in outputs if output.createByDefault()]
            temporary = dict.fromkeys(defaults, "TEMPORARY_OUTPUT")
            process(algorithm_id, **(temporary | parameters))
    except (QgsProcessingException, TeleconnectError) as error:
        refusal = str(error)
    elapsed = time.perf_counter() - start
    peak = megabytes("VmHWM") - idle
    print(json.dumps([elapsed, peak, refusal]), flush=True)


def measured(algorithm_id: str, parameters: dict[str, object], budget: int) -> Measurement:
    """Measure a run in a fresh process, with a memory budget in MB."""
    return Measurement(*run_in_subprocess(__file__, algorithm_id, parameters, budget))


def within_budget(work: str, algorithm_id: str, parameters: dict[str, object], budget: int) -> None:
    """Measure a run, and print a row whose target is to finish within `budget` MB."""
    result = measured(algorithm_id, parameters, budget)
    ours = f"{seconds(result.seconds)}, {result.peak:.0f} MB"
    met = result.peak <= budget and not result.refusal
    row(work, ours, "", "", f"≤ {budget} MB", met)


def _stack(folder: Path, dates: int, rows: int, columns: int, *options: str) -> dict[str, object]:
    """Write a synthetic stack, and return the parameters that read it."""
    path = write_stack(folder / f"{dates}x{rows}x{columns}.tif", dates, rows, columns, *options)
    return {"INPUT": path, "FIRST_DATE": "1700"}


def _table(folder: Path, dates: int, series: int, step: str = "M") -> str:
    """Write a table of random series. `step` is "M" for months or "D" for days."""
    values = np.random.default_rng(series).standard_normal((dates, series))
    first_date = np.datetime64("1700-01-01", step)
    days = first_date + np.arange(dates) * np.timedelta64(1, step)
    names = [f"s{number}" for number in range(series)]
    lines = [",".join(["date", *names])]
    for day, numbers in zip(days, values.tolist()):
        lines.append(",".join(map(str, [day, *numbers])))
    path = folder / f"{dates}x{series}.csv"
    path.write_text("\n".join(lines))
    return str(path)


def _sites(folder: Path, rows: int, columns: int) -> str:
    """Write a global raster of 2,000 classes."""
    path = str(folder / "sites.tif")
    file = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 1, gdal.GDT_Int32)
    file.SetGeoTransform((-180, 360 / columns, 0, 90, 0, -180 / rows))
    file.SetProjection(osr.SRS_WKT_WGS84_LAT_LONG)
    classes = np.arange(rows * columns, dtype=np.int32) % 2000 + 1
    file.WriteRaster(0, 0, columns, rows, classes.tobytes())
    return path


def _explorer_file(folder: Path) -> str:
    """Write a small explorer's file that claims a huge count, and so must be refused."""
    from teleconnect.results import sidecar

    path = str(folder / "rules.explorer.npz")
    arrays = {"cells": np.arange(3), "counts": np.array([9 * 10**8]), "measures": np.ones((3, 3))}
    sidecar.FORMAT.write(path, {"run": "run", "kind": "rules", "patterns": [["a", "b"]]}, arrays)
    return path


def cases(folder: Path) -> Iterator[Case]:
    """Yield each case, once its files are written. Later cases may overwrite those."""
    usual = _stack(folder, 432, 90, 180)
    short = _stack(folder, 36, 180, 360)
    long = _stack(folder, 2000, 45, 90)
    longer = _stack(folder, 3600, 45, 90)
    wide_table = _table(folder, 432, 2000)
    largest_som = {"ROWS": 50, "COLUMNS": 50, "EPOCHS": 3}
    residuals = {"RESIDUALS": "TEMPORARY_OUTPUT"}

    for name in ("sata", "eof", "eot", "correlationsom", "anomalies"):
        yield Case(name, "432 dates × 16,200 cells", usual)
    for name in ("sata", "eof", "eot"):
        yield Case(name, "2,000 dates × 4,050 cells", long)
    yield Case("sata", "3,600 dates × 4,050 cells, with residuals", longer | residuals)
    yield Case("correlationsom", "3,600 dates × 4,050 cells", longer)
    yield Case("correlationsom", "2,500 units, 36 dates × 64,800 cells", short | largest_som)
    yield Case("correlationsom", "2,500 units, 2,000 dates × 4,050 cells", long | largest_som)

    daily = {
        "SERIES": _table(folder, 15_000, 1, "D"),
        "INDICES": [_table(folder, 15_000, 5, "D")],
        "MAX_LAG": 1000,
    }
    yield Case("compareindices", "15,000 days, 5 indices, 2,001 lags", daily)
    many_indices = {"SERIES": _table(folder, 432, 1), "INDICES": [wide_table], "MAX_LAG": 100}
    yield Case("compareindices", "2,000 indices, 201 lags", many_indices)

    series_2000 = {"INDEX": wide_table}
    yield Case("correlate", "2,000 series", usual | series_2000)
    maps = dict.fromkeys(("R2", "SLOPE", "INTERCEPT", "P_VALUE", "SIGNIFICANT"), "TEMPORARY_OUTPUT")
    coarse = _stack(folder, 432, 45, 90)
    yield Case("correlate", "2,000 series, six outputs", coarse | series_2000 | maps)
    series_400 = {"INDEX": _table(folder, 432, 400)}
    yield Case("correlate", "400 series, with residuals", usual | series_400 | residuals)
    yield Case("partialr", "400 series", usual | series_400)
    dates_1000 = _stack(folder, 1000, 45, 90)
    series_700 = {"INDEX": _table(folder, 1000, 700)}
    yield Case("partialr", "700 series", dates_1000 | series_700)

    sites = {"SITES": _sites(folder, 90, 180)}
    yield Case("profile", "2,000 sites, 432 dates", usual | sites)
    sites = {"SITES": _sites(folder, 45, 90)}
    yield Case("profile", "2,000 sites, 3,600 dates", longer | sites)
    by_band = _stack(folder, 8000, 2, 3600, "INTERLEAVE=BAND")
    yield Case("anomalies", "8,000 dates × 3,600 columns", by_band)
    explorer = {"FILE": _explorer_file(folder)}
    yield Case("explorer", "a small file with a count of 900,000,000", explorer)


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section(f"Long and wide inputs with a budget of {BUDGET} MB")
    for name, description, parameters in cases(folder):
        budget = BUDGET
        result = measured(name, parameters, budget)
        first_attempt = ""
        if result.refusal:
            first_attempt = f"refused in {seconds(result.seconds)}, {result.peak:,.0f} MB"
        advice = re.search(r"memory budget to ([\d,]+) MB", result.refusal)
        if advice:
            budget = int(advice[1].replace(",", ""))
            result = measured(name, parameters, budget)
        must_refuse = name == "explorer"
        met = result.peak < budget and bool(result.refusal) == must_refuse
        ours = f"{seconds(result.seconds)}, {result.peak:,.0f} MB"
        row(f"`{name}`, {description}", ours, first_attempt, "", f"< {budget:,} MB", met)


if __name__ == "__main__":
    _measure(sys.argv[1], json.loads(sys.argv[2]))

"""Inputs that are long or wide, not large: each must fit a small budget, or be refused at once.

A refusal names a budget that would do, and the run is then measured with that.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from headless import start_qgis
from measuring import process, row, seconds, section, write_stack
from osgeo import gdal, osr
from scale import megabytes

BUDGET = 128
Case = tuple[str, str, dict[str, object]]


def _measure(algorithm_id: str, parameters: dict[str, object]) -> None:
    from qgis.core import QgsProcessingException

    registry = start_qgis().processingRegistry()
    from teleconnect.core.errors import TeleconnectError
    from teleconnect.results import sidecar

    idle, start, refusal = megabytes("VmRSS"), time.perf_counter(), ""
    try:
        if algorithm_id == "explorer":
            sidecar.load(str(parameters["FILE"]), "run")
        else:
            algorithm = registry.algorithmById(f"teleconnect:{algorithm_id}")
            outputs = algorithm.destinationParameterDefinitions()
            usual = {one.name(): "TEMPORARY_OUTPUT" for one in outputs if one.createByDefault()}
            process(algorithm_id, **{**usual, **parameters})
    except (QgsProcessingException, TeleconnectError) as error:
        refusal = str(error)
    print(json.dumps([time.perf_counter() - start, megabytes("VmHWM") - idle, refusal]), flush=True)


def measured(
    algorithm_id: str, parameters: dict[str, object], budget: int
) -> tuple[float, float, str]:
    """Seconds, peak megabytes above idle QGIS, and the text of a refusal."""
    more = {"TELECONNECT_MEMORY_MB": str(budget), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, __file__, algorithm_id, json.dumps(parameters)],
        env={**os.environ, **more},
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        raise SystemExit(done.stderr)
    took, peak, refusal = json.loads(done.stdout)
    return took, peak, refusal


def _stack(folder: Path, dates: int, rows: int, columns: int, *options: str) -> dict[str, object]:
    path = write_stack(folder / f"{dates}x{rows}x{columns}.tif", dates, rows, columns, *options)
    return {"INPUT": path, "FIRST_DATE": "1700"}


def _table(folder: Path, dates: int, series: int, step: str = "M") -> str:
    path, first = folder / f"{dates}x{series}.csv", np.datetime64("1700-01-01", step)
    values = np.random.default_rng(series).standard_normal((dates, series))
    lines = [["date", *(f"s{n}" for n in range(series))]]
    days = first + np.arange(dates) * np.timedelta64(1, step)
    lines += [[str(day), *map(str, own)] for day, own in zip(days, values.tolist())]
    path.write_text("\n".join(map(",".join, lines)))
    return str(path)


def _sites(folder: Path, rows: int, columns: int) -> str:
    path = str(folder / "sites.tif")
    file = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 1, gdal.GDT_Int32)
    file.SetGeoTransform((-180, 360 / columns, 0, 90, 0, -180 / rows))
    file.SetProjection(osr.SRS_WKT_WGS84_LAT_LONG)
    classes = np.arange(rows * columns, dtype=np.int32) % 2000 + 1
    file.WriteRaster(0, 0, columns, rows, classes.tobytes())
    return path


def _explorer_file(folder: Path) -> str:
    from teleconnect.results import sidecar

    path = str(folder / "rules.explorer.npz")
    arrays = {"cells": np.arange(3), "counts": np.array([9 * 10**8]), "measures": np.ones((3, 3))}
    sidecar.FORMAT.write(path, {"run": "run", "kind": "rules", "patterns": [["a", "b"]]}, arrays)
    return path


def cases(folder: Path) -> Iterator[Case]:
    usual, short = _stack(folder, 432, 90, 180), _stack(folder, 36, 180, 360)
    long, longer = _stack(folder, 2000, 45, 90), _stack(folder, 3600, 45, 90)
    wide, largest = {"INDEX": _table(folder, 432, 2000)}, {"ROWS": 50, "COLUMNS": 50, "EPOCHS": 3}
    maps = ("R2", "SLOPE", "INTERCEPT", "P_VALUE", "SIGNIFICANT")
    every, residuals = dict.fromkeys(maps, "TEMPORARY_OUTPUT"), {"RESIDUALS": "TEMPORARY_OUTPUT"}
    for name in ("sata", "eof", "eot", "correlationsom", "anomalies"):
        yield name, "432 dates × 16,200 cells", usual
    for name in ("sata", "eof", "eot"):
        yield name, "2,000 dates × 4,050 cells", long
    yield "sata", "3,600 dates × 4,050 cells, with residuals", {**longer, **residuals}
    yield "correlationsom", "3,600 dates × 4,050 cells", longer
    yield "correlationsom", "2,500 units, 36 dates × 64,800 cells", {**short, **largest}
    yield "correlationsom", "2,500 units, 2,000 dates × 4,050 cells", {**long, **largest}
    days = {"SERIES": _table(folder, 15_000, 1, "D"), "INDICES": [_table(folder, 15_000, 5, "D")]}
    yield "compareindices", "15,000 days, 5 indices, 2,001 lags", {**days, "MAX_LAG": 1000}
    many = {"SERIES": _table(folder, 432, 1), "INDICES": [wide["INDEX"]]}
    yield "compareindices", "2,000 indices, 201 lags", {**many, "MAX_LAG": 100}
    yield "correlate", "2,000 series", {**usual, **wide}
    yield "correlate", "2,000 series, six outputs", {**_stack(folder, 432, 45, 90), **wide, **every}
    some = {"INDEX": _table(folder, 432, 400)}
    yield "correlate", "400 series, with residuals", {**usual, **some, **residuals}
    yield "partialr", "400 series", {**usual, **some}
    yield (
        "partialr",
        "700 series",
        {**_stack(folder, 1000, 45, 90), "INDEX": _table(folder, 1000, 700)},
    )
    yield "profile", "2,000 sites, 432 dates", {**usual, "SITES": _sites(folder, 90, 180)}
    yield "profile", "2,000 sites, 3,600 dates", {**longer, "SITES": _sites(folder, 45, 90)}
    by_band = _stack(folder, 8000, 2, 3600, "INTERLEAVE=BAND")
    yield "anomalies", "8,000 dates × 3,600 columns", by_band
    yield "explorer", "a small file with a count of 900,000,000", {"FILE": _explorer_file(folder)}


def run(folder: Path) -> None:
    section(f"Long and wide inputs with a budget of {BUDGET} MB")
    for name, words, parameters in cases(folder):
        budget, beside = BUDGET, ""
        took, peak, refusal = measured(name, parameters, budget)
        if refusal:
            beside = f"refused in {seconds(took)}, {peak:,.0f} MB"
        if named := re.search(r"memory budget to ([\d,]+) MB", refusal):
            budget = int(named[1].replace(",", ""))
            took, peak, refusal = measured(name, parameters, budget)
        met = peak < budget and bool(refusal) == (name == "explorer")
        ours = f"{seconds(took)}, {peak:,.0f} MB"
        row(f"`{name}`, {words}", ours, beside, "", f"< {budget:,} MB", met)


if __name__ == "__main__":
    _measure(sys.argv[1], json.loads(sys.argv[2]))

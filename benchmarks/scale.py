"""Large stacks within a memory budget. Each run is a process of its own, with its usual layers."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from headless import start_qgis
from measuring import (
    against_limit,
    agree,
    best_time,
    field,
    megabytes,
    process,
    row,
    run_in_subprocess,
    seconds,
    section,
    write_index,
    write_stack,
)
from osgeo import gdal

MAIN_OUTPUTS = {
    "sata": "LOADINGS", "eof": "LOADINGS", "eot": "LOADINGS", "correlate": "R",
    "correlationsom": "REGIONS", "eomsap": "POSITIVE_MAP", "teleconnectivity": "OUTPUT",
}  # fmt: skip


class Measurement(NamedTuple):
    """A run's time, its peak megabytes above idle QGIS, and its main raster."""

    seconds: float
    peak: float
    raster: np.ndarray


def _measure(algorithm_id: str, parameters: dict[str, object]) -> None:
    """Run an algorithm with those `parameters` that it has, and print its time and peak as JSON."""
    registry = start_qgis().processingRegistry()
    algorithm = registry.algorithmById(f"teleconnect:{algorithm_id}")
    idle = megabytes("VmRSS")
    arguments = {}
    for output in algorithm.destinationParameterDefinitions():
        if output.createByDefault() and output.type() != "fileDestination":
            arguments[output.name()] = "TEMPORARY_OUTPUT"
    for name, value in parameters.items():
        if algorithm.parameterDefinition(name):
            arguments[name] = value
    start = time.perf_counter()
    process(algorithm_id, **arguments)
    elapsed = time.perf_counter() - start
    peak = megabytes("VmHWM") - idle
    print(json.dumps([elapsed, peak]), flush=True)


def measured(algorithm_id: str, stack: str, budget: int, **options: str) -> Measurement:
    """Measure a run on a stack in a fresh process, with a memory budget in MB."""
    folder = Path(stack).parent
    output = str(folder / "out.tif")
    parameters = {
        "INPUT": stack,
        "INPUTS": [stack],
        "INDEX": str(folder / "index.csv"),
        "FIRST_DATE": "1982",
        "RESAMPLES": 0,
        MAIN_OUTPUTS[algorithm_id]: output,
        **options,
    }
    scratch = folder / "scratch"
    scratch.mkdir()
    elapsed, peak = run_in_subprocess(
        __file__, algorithm_id, parameters, budget, TMPDIR=str(scratch)
    )
    shutil.rmtree(scratch)
    return Measurement(elapsed, peak, gdal.Open(output).ReadAsArray())


# Each algorithm, its options, and the most plain reads that it may take; 0 sets no such target.
QUARTER_DEGREE = (
    ("sata", {}, 6),
    ("eof", {}, 6),
    ("eot", {"CRITERION": "variance"}, 15),
    ("eot", {"CRITERION": "correlation"}, 40),
    ("correlationsom", {}, 25),
    ("correlate", {}, 0),
    ("eomsap", {}, 0),
)


def against_reads(work: str, result: Measurement, read: float, most: float) -> None:
    """Print a row whose targets are the budget and, unless 0, the `most` times a plain read."""
    target = "< 1,024 MB"
    met = result.peak < 1024
    if most:
        target = f"≤ {most:g}, {target}"
        met = met and result.seconds <= most * read
    ours = f"{seconds(result.seconds)}, {result.peak:,.0f} MB"
    row(work, ours, f"plain read: {seconds(read)}", f"{result.seconds / read:.1f} ×", target, met)


def plain_read(path: str) -> float:
    """Return the seconds that GDAL takes to read a file. Only the shape stays in memory."""
    return best_time(lambda: gdal.Open(path).ReadAsArray().shape, 3)


def bench_quarter_degree(folder: Path) -> None:
    """Measure the algorithms on a stack that is larger than their budget."""
    section("A 0.25° stack (432 × 1,036,800; 1.8 GB) with a budget of 1,024 MB")
    stack = write_stack(folder / "quarter.tif", 432, 720, 1440)
    read = plain_read(stack)
    for name, options, most in QUARTER_DEGREE:
        result = measured(name, stack, 1024, **options)
        if name == "sata":
            in_memory = measured(name, stack, 30_000)
            agree("SATA in memory", result.raster, in_memory.raster, 0)
        work = ", ".join([f"`{name}`", *options.values()])
        against_reads(work, result, read, most)
    os.remove(stack)


def bench_shortcuts() -> None:
    """Check that EOT's bounds and the SOM's sample change nothing that matters."""
    from teleconnect.core.decomposition import base_points
    from teleconnect.core.eot import CRITERIA, eot
    from teleconnect.core.methods.som.organise import SomSettings, correlation_som
    from teleconnect.core.prepare import Preparation
    from teleconnect.core.series import Series
    from teleconnect.core.timeline import Timeline

    timeline = Timeline.starting("1982", "month", 432)
    series = Series.from_array(field(432, 180, 360), timeline, Preparation())

    def base_columns(criterion: str) -> list[np.ndarray]:
        return [centre.columns for centre in eot(series, 10, criterion).centres]

    for criterion in CRITERIA:
        with_bounds = base_columns(criterion)
        with mock.patch.object(base_points, "_MARGIN", 10):  # every cell is then scored
            agree("EOT's base points", with_bounds, base_columns(criterion), 0)

    sampled_error = correlation_som(series.field, SomSettings()).quantisation_error
    full_error = correlation_som(series.field, SomSettings(sample=0)).quantisation_error
    excess = 100 * (sampled_error / full_error - 1)
    row(
        "The SOM's quantisation error, 1°",
        ours=f"{sampled_error:.4g}",
        other=f"trained on every base point: {full_error:.4g}",
        ratio=f"{excess:+.2f}%",
        target="< 1%",
        met=excess < 1,
    )


def run(folder: Path) -> None:
    """Print this part's tables. `folder` is for its files."""
    write_index(folder / "index.csv", 432)
    bench_quarter_degree(folder)

    section("Other sizes, with the same budget")
    globe = write_stack(folder / "globe.tif", 432, 180, 360)
    result = measured("teleconnectivity", globe, 1024)
    against_reads("`teleconnectivity`, 1°", result, plain_read(globe), 75)
    bench_shortcuts()

    short_stack = write_stack(folder / "120.tif", 120, 180, 360)
    long_stack = write_stack(folder / "1200.tif", 1200, 180, 360)
    for name in ("eot", "correlationsom"):
        short = measured(name, short_stack, 1024).seconds
        long = measured(name, long_stack, 1024).seconds
        against_limit(f"`{name}`, 1°, 1,200 dates", long, "120 dates", short, 12)

    daily = write_stack(folder / "daily.tif", 10_000, 100, 100)
    for name in ("sata", "eof"):
        result = measured(name, daily, 1024, STEP="day")
        against_reads(f"`{name}`, 10,000 days × 10,000 cells", result, plain_read(daily), 0)


if __name__ == "__main__":
    _measure(sys.argv[1], json.loads(sys.argv[2]))

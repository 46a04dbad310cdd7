"""Large stacks within a memory budget. Each run is a process of its own, with its usual layers."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from headless import start_qgis
from measuring import (
    against_limit,
    agree,
    field,
    process,
    row,
    seconds,
    section,
    timed,
    write_index,
    write_stack,
)
from osgeo import gdal

MAIN_OUTPUTS = {
    "sata": "LOADINGS", "eof": "LOADINGS", "eot": "LOADINGS", "correlate": "R",
    "correlationsom": "REGIONS", "eomsap": "POSITIVE_MAP", "teleconnectivity": "OUTPUT",
}  # fmt: skip


def megabytes(measure: str) -> float:
    return int(re.search(rf"{measure}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _measure(algorithm_id: str, parameters: dict[str, object]) -> None:
    registry = start_qgis().processingRegistry()
    algorithm, idle = registry.algorithmById(f"teleconnect:{algorithm_id}"), megabytes("VmRSS")
    outputs = algorithm.destinationParameterDefinitions()
    usual = [
        one.name() for one in outputs if one.createByDefault() and one.type() != "fileDestination"
    ]
    given = {
        name: value for name, value in parameters.items() if algorithm.parameterDefinition(name)
    }
    start = time.perf_counter()
    process(algorithm_id, **{**dict.fromkeys(usual, "TEMPORARY_OUTPUT"), **given})
    print(json.dumps([time.perf_counter() - start, megabytes("VmHWM") - idle]), flush=True)


def measured(
    algorithm_id: str, stack: str, budget: int, **more: str
) -> tuple[float, float, np.ndarray]:
    """Seconds, peak megabytes above idle QGIS, and the main raster."""
    folder = Path(stack).parent
    output, index = str(folder / "out.tif"), str(folder / "index.csv")
    given = {
        "INPUT": stack,
        "INPUTS": [stack],
        "INDEX": index,
        "FIRST_DATE": "1982",
        "RESAMPLES": 0,
        MAIN_OUTPUTS[algorithm_id]: output,
        **more,
    }
    (scratch := folder / "scratch").mkdir()
    environment = {
        **os.environ,
        "TELECONNECT_MEMORY_MB": str(budget),
        "TMPDIR": str(scratch),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run(
        [sys.executable, __file__, algorithm_id, json.dumps(given)],
        env=environment,
        capture_output=True,
        text=True,
    )
    shutil.rmtree(scratch)
    if not done.stdout:
        raise SystemExit(done.stderr)
    return (*json.loads(done.stdout), gdal.Open(output).ReadAsArray())


QUARTER_DEGREE = (
    ("sata", {}, 6),
    ("eof", {}, 6),
    ("eot", {"CRITERION": "variance"}, 15),
    ("eot", {"CRITERION": "correlation"}, 40),
    ("correlationsom", {}, 25),
    ("correlate", {}, 0),
    ("eomsap", {}, 0),
)


def against_reads(work: str, took: float, peak: float, read: float, most: float) -> None:
    ours, target = f"{seconds(took)}, {peak:,.0f} MB", f"≤ {most:g}, " * bool(most) + "< 1,024 MB"
    met = peak < 1024 and (not most or took <= most * read)
    row(work, ours, f"plain read: {seconds(read)}", f"{took / read:.1f} ×", target, met)


def plain_read(path: str) -> float:
    return timed(lambda: gdal.Open(path).ReadAsArray().shape, 3)[0]


def bench_quarter_degree(folder: Path) -> None:
    section("A 0.25° stack (432 × 1,036,800; 1.8 GB) with a budget of 1,024 MB")
    stack = write_stack(folder / "quarter.tif", 432, 720, 1440)
    read = plain_read(stack)
    for name, more, most in QUARTER_DEGREE:
        took, peak, result = measured(name, stack, 1024, **more)
        if name == "sata":
            agree("SATA in memory", result, measured(name, stack, 30_000)[2], 0)
        against_reads(", ".join([f"`{name}`", *more.values()]), took, peak, read, most)
    os.remove(stack)


def bench_shortcuts() -> None:
    """That EOT's bounds and the SOM's sample change nothing that matters."""
    from teleconnect.core.decomposition import base_points
    from teleconnect.core.eot import CRITERIA, eot
    from teleconnect.core.methods.som.organise import SomSettings, correlation_som
    from teleconnect.core.prepare import Preparation
    from teleconnect.core.series import Series
    from teleconnect.core.timeline import Timeline

    series = Series.from_array(
        field(432, 180, 360), Timeline.starting("1982", "month", 432), Preparation()
    )
    for criterion in CRITERIA:
        found = [one.columns for one in eot(series, 10, criterion).centres]
        with mock.patch.object(base_points, "_MARGIN", 10):  # every cell is then scored
            agree(
                "EOT's base points",
                found,
                [c.columns for c in eot(series, 10, criterion).centres],
                0,
            )
    sampled, whole = (
        correlation_som(series.field, settings).quantisation_error
        for settings in (SomSettings(), SomSettings(sample=0))
    )
    beside, excess = f"trained on every base point: {whole:.4g}", 100 * (sampled / whole - 1)
    row(
        "The SOM's quantisation error, 1°",
        f"{sampled:.4g}",
        beside,
        f"{excess:+.2f}%",
        "< 1%",
        excess < 1,
    )


def run(folder: Path) -> None:
    write_index(folder / "index.csv", 432)
    bench_quarter_degree(folder)
    section("Other sizes, with the same budget")
    globe = write_stack(folder / "globe.tif", 432, 180, 360)
    took, peak, _ = measured("teleconnectivity", globe, 1024)
    against_reads("`teleconnectivity`, 1°", took, peak, plain_read(globe), 75)
    bench_shortcuts()
    stacks = [write_stack(folder / f"{dates}.tif", dates, 180, 360) for dates in (120, 1200)]
    for name in ("eot", "correlationsom"):
        short, long = (measured(name, stack, 1024)[0] for stack in stacks)
        against_limit(f"`{name}`, 1°, 1,200 dates", long, "120 dates", short, 12)
    daily = write_stack(folder / "daily.tif", 10_000, 100, 100)
    for name in ("sata", "eof"):
        took, peak, _ = measured(name, daily, 1024, STEP="day")
        against_reads(f"`{name}`, 10,000 days × 10,000 cells", took, peak, plain_read(daily), 0)


if __name__ == "__main__":
    _measure(sys.argv[1], json.loads(sys.argv[2]))

"""Timing, synthetic data, and the table that the benchmark prints."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from headless import ROOT
from osgeo import gdal, osr

DATA = Path(os.environ.get("TELECONNECT_DATA", ROOT.parent / "shared" / "data"))
MODE_COUNT = 12
_VALUES_IN_A_STRIP = 30_000_000
missed: list[str] = []  # the work of the rows that missed their targets


def timed(work: Callable[[], Any], repeats: int = 9) -> tuple[float, Any]:
    """Return the best time of several runs, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        time.sleep(0.15)  # lets the threads of another BLAS go to sleep
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_time(work: Callable[[], Any], repeats: int = 9) -> float:
    """Return the best time of several runs, in seconds."""
    return timed(work, repeats)[0]


def section(title: str) -> None:
    """Print a heading, and the header of its table."""
    print(
        f"\n## {title}\n\n| Work | Ours | Compared with | Ratio | Target |\n|---|---|---|---|---|"
    )


def row(work: str, ours: str, other: str, ratio: str, target: str = "", met: bool = True) -> None:
    """Print a row of the table, and note whether it missed its target."""
    if not met:
        missed.append(work)
        target += " (missed)"
    print(f"| {work} | {ours} | {other} | {ratio} | {target} |", flush=True)


def seconds(value: float) -> str:
    """Format a time, with its unit."""
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


def against_limit(work: str, ours: float, name: str, limit: float, most: float) -> None:
    """Print a row whose target is to take at `most` so many times the time `limit`."""
    row(
        work,
        ours=seconds(ours),
        other=f"{name}: {seconds(limit)}",
        ratio=f"{ours / limit:.1f} ×",
        target=f"≤ {most:g}",
        met=ours <= most * limit,
    )


def against_peer(work: str, ours: float, name: str, peer: float, least: float = 0) -> None:
    """Print a row whose target, if any, is to be at `least` so many times as fast as a peer."""
    factor = max(peer / ours, ours / peer)
    direction = "faster" if peer > ours else "slower"
    decimals = 0 if factor > 20 else 1
    row(
        work,
        ours=seconds(ours),
        other=f"{name}: {seconds(peer)}",
        ratio=f"{factor:,.{decimals}f} × {direction}",
        target=f"≥ {least:,}" if least else "",
        met=peer >= least * ours,
    )


def agree(what: str, actual: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    """Stop the benchmark unless two answers agree. NaN never does."""
    differences = np.abs(np.subtract(actual, expected))
    largest = np.max(differences)
    if not largest <= tolerance:
        raise SystemExit(f"{what}: the answers differ by {largest:g}")


def red_series(dates: int) -> np.ndarray:
    """Return twelve synthetic autocorrelated series of falling strength, (dates, 12)."""
    series = np.random.default_rng(0).standard_normal((dates, MODE_COUNT))
    for step in range(1, dates):
        series[step] = 0.7 * series[step - 1] + 0.7 * series[step]
    strengths = 0.85 ** np.arange(MODE_COUNT)
    return (series * strengths).astype(np.float32)


def strips(dates: int, rows: int, columns: int, seed: int = 0) -> Iterator[np.ndarray]:
    """Yield a synthetic field of waves, a season and noise, in strips of (dates, rows, columns)."""
    random = np.random.default_rng(seed)
    series = red_series(dates)
    shape = (2, MODE_COUNT, 1, 1)
    zonal_waves, meridional_waves = random.integers(1, 5, shape)
    zonal_phases, meridional_phases = random.uniform(0, 6, shape)
    season = 280 + 5 * np.sin(np.arange(dates) * np.pi / 6)
    season = season[:, None, None].astype(np.float32)

    longitudes = np.linspace(0, 2 * np.pi, columns)
    colatitudes = np.linspace(0, np.pi, rows)
    zonal = np.sin(zonal_waves * longitudes + zonal_phases)
    strip_count = dates * rows * columns // _VALUES_IN_A_STRIP + 1
    for strip in np.array_split(colatitudes, strip_count):
        meridional = np.sin(meridional_waves * strip[:, None] + meridional_phases)
        patterns = (zonal * meridional).astype(np.float32)
        noise = random.standard_normal((dates, len(strip), columns), np.float32)
        yield 2 * np.tensordot(series, patterns, 1) + season + noise


def field(dates: int, rows: int, columns: int, seed: int = 0) -> np.ndarray:
    """Return the synthetic field of `strips` in one array."""
    return np.concatenate(list(strips(dates, rows, columns, seed)), axis=1)


def write_stack(path: Path, dates: int, rows: int, columns: int, *options: str) -> str:
    """Write the synthetic field as a global, undated GeoTIFF, by default pixel-interleaved."""
    driver = gdal.GetDriverByName("GTiff")
    file = driver.Create(str(path), columns, rows, dates, gdal.GDT_Float32, options)
    file.SetGeoTransform((-180, 360 / columns, 0, 90, 0, -180 / rows))
    file.SetProjection(osr.SRS_WKT_WGS84_LAT_LONG)
    top = 0
    for strip in strips(dates, rows, columns):
        height = strip.shape[1]
        file.WriteRaster(0, top, columns, height, strip.tobytes())
        file.FlushCache()
        top += height
    return str(path)


def write_index(path: Path, dates: int) -> str:
    """Write the field's strongest series as a monthly table that starts in 1982."""
    lines = ["date,index\n"]
    for number, value in enumerate(red_series(dates)[:, 0]):
        years, months = divmod(number, 12)
        lines.append(f"{1982 + years}-{months + 1:02d}-01,{value}\n")
    path.write_text("".join(lines))
    return str(path)


def process(algorithm_id: str, **parameters: object) -> dict[str, Any]:
    """Run one of the plugin's algorithms, and return its results."""
    from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

    registry = QgsApplication.processingRegistry()
    algorithm = registry.createAlgorithmById(f"teleconnect:{algorithm_id}")
    context = QgsProcessingContext()
    feedback = QgsProcessingFeedback(False)
    results, _ = algorithm.run(parameters, context, feedback, {}, False)
    return dict(results)


def megabytes(measure: str) -> float:
    """Return this process's memory: "VmRSS" is what it holds, and "VmHWM" its peak."""
    status = Path("/proc/self/status").read_text()
    kilobytes = re.search(rf"{measure}:\s*(\d+)", status)[1]
    return int(kilobytes) / 1024


def run_in_subprocess(
    script: str, algorithm_id: str, parameters: dict[str, object], budget: int, **variables: str
) -> list[Any]:
    """Have `script` run an algorithm within `budget` MB, and return the JSON that it prints.

    A fresh process is needed, since a peak of memory is that of the whole process.
    """
    environment = {
        **os.environ,
        "TELECONNECT_MEMORY_MB": str(budget),
        "PYTHONPATH": os.pathsep.join(sys.path),
        **variables,
    }
    command = [sys.executable, script, algorithm_id, json.dumps(parameters)]
    completed = subprocess.run(command, env=environment, capture_output=True, text=True)
    if not completed.stdout:
        raise SystemExit(completed.stderr)
    return json.loads(completed.stdout)

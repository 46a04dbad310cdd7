"""Timing, synthetic data, and the table that the benchmark prints."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from headless import ROOT
from osgeo import gdal, osr

DATA = Path(os.environ.get("TELECONNECT_DATA", ROOT.parent / "shared" / "data"))
missed: list[str] = []


def timed(work: Callable[[], Any], repeats: int = 9) -> tuple[float, Any]:
    """The best time of several, and the result."""
    times = []
    for _ in range(repeats):
        time.sleep(0.15)  # lets the threads of another BLAS go to sleep
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def section(title: str) -> None:
    print(
        f"\n## {title}\n\n| Work | Ours | Compared with | Ratio | Target |\n|---|---|---|---|---|"
    )


def row(work: str, ours: str, other: str, ratio: str, target: str = "", met: bool = True) -> None:
    if not met:
        missed.append(work)
    print(
        f"| {work} | {ours} | {other} | {ratio} | {target}{'' if met else ' (missed)'} |",
        flush=True,
    )


def seconds(value: float) -> str:
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


def against_limit(work: str, ours: float, name: str, limit: float, most: float) -> None:
    row(
        work,
        seconds(ours),
        f"{name}: {seconds(limit)}",
        f"{ours / limit:.1f} ×",
        f"≤ {most:g}",
        ours <= most * limit,
    )


def against_peer(work: str, ours: float, name: str, peer: float, least: float = 0) -> None:
    times, word = max(peer / ours, ours / peer), "faster" if peer > ours else "slower"
    ratio = f"{times:,.{0 if times > 20 else 1}f} × {word}"
    row(
        work,
        seconds(ours),
        f"{name}: {seconds(peer)}",
        ratio,
        f"≥ {least:,}" if least else "",
        peer >= least * ours,
    )


def agree(what: str, found: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    if not (difference := np.max(np.abs(np.subtract(found, expected)))) <= tolerance:
        raise SystemExit(f"{what}: the answers differ by {difference:g}")


def modes(dates: int) -> np.ndarray:
    """Twelve red series of falling strength."""
    series = np.random.default_rng(0).standard_normal((dates, 12))
    for step in range(1, dates):
        series[step] = 0.7 * series[step - 1] + 0.7 * series[step]
    return (series * 0.85 ** np.arange(12)).astype(np.float32)


def strips(dates: int, rows: int, columns: int, seed: int = 0) -> Iterator[np.ndarray]:
    """A synthetic field, (dates, some rows, columns) at a time: waves, a season and noise."""
    random, series = np.random.default_rng(seed), modes(dates)
    waves, phases = random.integers(1, 5, (2, 12, 1, 1)), random.uniform(0, 6, (2, 12, 1, 1))
    season = (280 + 5 * np.sin(np.arange(dates) * np.pi / 6))[:, None, None].astype(np.float32)
    east = np.sin(waves[0] * np.linspace(0, 2 * np.pi, columns) + phases[0])
    for run in np.array_split(
        np.linspace(0, np.pi, rows), dates * rows * columns // 30_000_000 + 1
    ):
        patterns = (east * np.sin(waves[1] * run[:, None] + phases[1])).astype(np.float32)
        noise = random.standard_normal((dates, len(run), columns), np.float32)
        yield 2 * np.tensordot(series, patterns, 1) + season + noise


def field(dates: int, rows: int, columns: int, seed: int = 0) -> np.ndarray:
    return np.concatenate(list(strips(dates, rows, columns, seed)), axis=1)


def write_stack(path: Path, dates: int, rows: int, columns: int, *options: str) -> str:
    """A global, undated GeoTIFF; by default pixel-interleaved, as GDAL writes it."""
    file = gdal.GetDriverByName("GTiff").Create(
        str(path), columns, rows, dates, gdal.GDT_Float32, options
    )
    file.SetGeoTransform((-180, 360 / columns, 0, 90, 0, -180 / rows))
    file.SetProjection(osr.SRS_WKT_WGS84_LAT_LONG)
    top = 0
    for strip in strips(dates, rows, columns):
        file.WriteRaster(0, top, columns, strip.shape[1], strip.tobytes())
        file.FlushCache()
        top += strip.shape[1]
    return str(path)


def write_index(path: Path, dates: int) -> str:
    lines = (
        f"{1982 + n // 12}-{n % 12 + 1:02d}-01,{v}\n" for n, v in enumerate(modes(dates)[:, 0])
    )
    path.write_text("date,index\n" + "".join(lines))
    return str(path)


def process(algorithm_id: str, **parameters: object) -> dict[str, Any]:
    from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

    algorithm = QgsApplication.processingRegistry().createAlgorithmById(
        f"teleconnect:{algorithm_id}"
    )
    return dict(
        algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback(False), {}, False)[
            0
        ]
    )

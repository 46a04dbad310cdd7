"""From file to layers, inside QGIS, beside GDAL's plain read of the same file."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pymannkendall
from measuring import (
    against_limit,
    against_peer,
    agree,
    best_time,
    field,
    process,
    red_series,
    row,
    seconds,
    section,
    timed,
    write_index,
    write_stack,
)
from osgeo import gdal

from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline
from teleconnect.gis.geometry import remapping
from teleconnect.gis.geometry.irregular import unrotate_pole
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

SHAPE = (432, 150, 240)


def plain_read(path: str) -> float:
    """Return the seconds that GDAL takes to read a whole file."""
    return best_time(lambda: gdal.Open(path).ReadAsArray())


def write_netcdf(path: Path, values: np.ndarray, **options: object) -> str:
    """Write a global monthly field as NetCDF, with a chunk for each date."""
    axes = {
        "time": (np.arange(SHAPE[0]), "months since 1982-01-01"),
        "lat": (np.linspace(89.4, -89.4, SHAPE[1]), "degrees_north"),
        "lon": (np.linspace(-179.25, 179.25, SHAPE[2]), "degrees_east"),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, (axis, units) in axes.items():
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8", (name,))[:] = axis
            file[name].units = units
        chunks = (1, *SHAPE[1:])
        variable = file.createVariable("v", "f4", tuple(axes), chunksizes=chunks, **options)
        variable[:] = values
    return str(path)


def bench_sata(folder: Path) -> None:
    """Time SATA on several layouts of file, beside reading them and computing in memory."""
    outputs = dict.fromkeys(("COMPONENTS", "SUMMARY", "CENTRES"), "TEMPORARY_OUTPUT")
    outputs["LOADINGS"] = str(folder / "l.tif")

    def time_sata(path: str, **options: str) -> float:
        parameters = {"INPUT": path, "FIRST_DATE": "1982", "RESAMPLES": 0, **outputs, **options}
        return best_time(lambda: process("sata", **parameters))

    values = field(*SHAPE)
    timeline = Timeline.starting("1982", "month", SHAPE[0])
    latitudes = np.linspace(89.4, -89.4, SHAPE[1])
    weights = np.cos(np.radians(latitudes))[:, None]
    computation, expected = timed(
        lambda: sata(Series.from_array(values, timeline, Preparation("standardized"), weights))
    )
    layouts = {
        "pixel-interleaved GeoTIFF": write_stack(folder / "pixel.tif", *SHAPE),
        "tiled GeoTIFF": write_stack(folder / "tiled.tif", *SHAPE, "TILED=YES"),
        "compressed GeoTIFF": write_stack(folder / "deflate.tif", *SHAPE, "COMPRESS=DEFLATE"),
        "time-chunked NetCDF": write_netcdf(folder / "chunked.nc", values, zlib=True),
    }
    for number, (name, path) in enumerate(layouts.items()):
        ours = time_sata(path)
        read = plain_read(path)
        loadings = gdal.Open(outputs["LOADINGS"]).ReadAsArray()
        agree(name, loadings.reshape(10, -1), expected.loadings, 1e-4)
        if number == 0:
            against_limit(f"SATA, {name}, no report", ours, "plain read", read, 8)
            with_report = time_sata(path, REPORT=str(folder / "report.html"))
            against_limit("What its report adds", with_report - ours, "plain read", read, 20)
        limit = 2 * read + computation
        row(
            f"SATA, {name}",
            ours=seconds(ours),
            other=f"read {seconds(read)}, computation {seconds(computation)}",
            ratio=f"{ours / limit:.2f} × (2 reads + computation)",
            target="≤ 1",
            met=ours <= limit,
        )


def bench_correlate(folder: Path) -> None:
    """Time the correlation with an index, on the stack that `bench_sata` wrote."""
    options = {
        "INDEX": write_index(folder / "index.csv", SHAPE[0]),
        "FIRST_DATE": "1982",
        "R": str(folder / "r.tif"),
    }
    path = str(folder / "pixel.tif")
    ours = best_time(lambda: process("correlate", INPUT=path, **options))
    against_limit("Correlate, with its test", ours, "plain read", plain_read(path), 8)

    maps = {**options, "BEST": str(folder / "best.tif"), "SUMMARY": str(folder / "leads.csv")}
    leads = best_time(lambda: process("leadlag", INPUT=path, **maps))
    against_limit("Seasons and leads, 84 maps", leads, "Correlate", ours, 5)
    _correlate_beside_cdo(folder, options)


def _correlate_beside_cdo(folder: Path, options: dict[str, str]) -> None:
    cdo = shutil.which("cdo")
    if not cdo:
        row("Correlate, NetCDF", "not measured", "needs cdo", "")
        return
    stack = write_netcdf(folder / "plain.nc", field(*SHAPE))
    index_in_every_cell = np.broadcast_to(red_series(SHAPE[0])[:, :1, None], SHAPE)
    index = write_netcdf(folder / "index.nc", index_in_every_cell)
    ours = best_time(lambda: process("correlate", INPUT=stack, PREPROCESS="none", **options))
    command = [cdo, "-s", "timcor", stack, index, folder / "cdo.nc"]
    peer = best_time(lambda: subprocess.run(command, check=True, env={}, capture_output=True))
    with netCDF4.Dataset(folder / "cdo.nc") as file:
        agree("CDO", gdal.Open(options["R"]).ReadAsArray(), file["v"][0], 1e-4)
    against_peer("Correlate, NetCDF, no preparation", ours, "cdo timcor, with no test", peer, 1)


def bench_stability(folder: Path) -> None:
    """Time SATA's resampling, whose cost should hardly grow with the number of cells."""
    outputs = {"LOADINGS": str(folder / "l.tif"), "SUMMARY": str(folder / "s.csv")}

    def time_sata(path: str, resamples: int) -> float:
        parameters = {"INPUT": path, "FIRST_DATE": "1982", "RESAMPLES": resamples, **outputs}
        return best_time(lambda: process("sata", **parameters), 5)

    coarse = write_stack(folder / "globe1.tif", 432, 180, 360)
    fine = write_stack(folder / "globe2.tif", 432, 360, 720)
    ours = time_sata(coarse, 50)
    against_limit("SATA with 50 resamples, 1° globe", ours, "plain read", plain_read(coarse), 40)
    fine_cost = time_sata(fine, 50) - time_sata(fine, 0)
    coarse_cost = ours - time_sata(coarse, 0)
    against_limit("Its resampling alone, at 0.5°", fine_cost, "at 1°", coarse_cost, 1.2)


def bench_trend(folder: Path) -> None:
    """Time the trend, beside pymannkendall on every hundredth cell."""
    outputs = {name: str(folder / f"{name}.tif") for name in ("SLOPE", "TAU", "SIGNIFICANT")}
    path = str(folder / "pixel.tif")
    ours = best_time(lambda: process("trend", INPUT=path, FIRST_DATE="1982", **outputs), 5)

    cells = gdal.Open(path).ReadAsArray().reshape(SHAPE[0], -1)
    cells = cells[:, ::100].T.astype(float)
    yearly = cells.reshape(len(cells), -1, 12).mean(axis=2)
    peer, tests = timed(lambda: list(map(pymannkendall.original_test, yearly)), 3)
    expected = {
        "SLOPE": [10 * test.slope for test in tests],  # per decade
        "TAU": [test.Tau for test in tests],
    }
    for name, values in expected.items():
        actual = gdal.Open(outputs[name]).ReadAsArray().ravel()
        agree(name, actual[::100], np.array(values), 1e-5)
    against_peer(
        "Trend, with tau and p", ours, "pymannkendall, 360 cells times 100", 100 * peer, 30
    )


def bench_buildstack(folder: Path) -> None:
    """Check that the time to build a stack grows in proportion to the number of files."""
    template = write_stack(folder / "one.tif", 1, 36, 72)
    output = str(folder / "built.tif")

    def time_build(count: int) -> float:
        files = folder / f"files{count}"
        files.mkdir()
        for number in range(count):
            shutil.copy(template, files / f"t{number}.tif")
        return best_time(lambda: process("buildstack", SOURCE=str(files), OUTPUT=output), 3)

    few = time_build(200)
    many = time_build(2000)
    against_limit("Build stack, 2,000 files", many, "200 files", few, 12)


def bench_remap(folder: Path) -> None:
    """Time the reading of an ocean grid with its pole in Greenland, and a third of it land."""
    lon, lat = unrotate_pole(np.arange(0.5, 360), np.linspace(-80, 88, 300), -40, 75)
    land = np.sin(np.radians(2 * lon)) * np.cos(np.radians(3 * lat)) > 0.25
    sea = np.where(land, 1e20, lat)  # each value is its cell's latitude, to check the remapping
    path = str(folder / "ocean.nc")
    with netCDF4.Dataset(path, "w") as file:
        for name, size in (("time", None), ("j", 300), ("i", 360)):
            file.createDimension(name, size)
        file.createVariable("time", "f8", ("time",))[:] = np.arange(1200)
        file["time"].units = "months since 1900-01-01"
        for name, values in (("longitude", lon), ("latitude", lat)):
            file.createVariable(name, "f8", ("j", "i"))[:] = values
        tos = file.createVariable("tos", "f4", ("time", "j", "i"), fill_value=1e20)
        tos.coordinates = "latitude longitude"
        for month in range(1200):
            tos[month] = sea

    def remap() -> np.ndarray:
        remapping.clear_cache()
        stack = open_raster(RasterSource(path, "ocean"))
        return stack.maps(np.arange(1200))[-1] - stack.grid.y[:, None]

    ours, errors = timed(remap, 5)
    agree("Remapped latitudes", errors[~np.isnan(errors)], 0, 0.6)
    read = best_time(lambda: gdal.Open(f'NETCDF:"{path}":tos').ReadAsArray(), 5)
    against_limit(
        "Reading and remapping 1,200 × 360 × 300, curvilinear", ours, "plain read", read, 5
    )


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section("From file to layers, 432 × 36,000")
    for bench in (
        bench_sata,
        bench_correlate,
        bench_trend,
        bench_stability,
        bench_buildstack,
        bench_remap,
    ):
        bench(folder)

"""The memory budget, the file's layout, threads and other runs must not change a result."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import QgsSettings

from support import jobs
from support.fields import climate
from support.files import read, write_nc, write_tif
from support.running import Runner
from teleconnect.algorithms.framework import settings
from teleconnect.core.methods.eomsap import fields
from teleconnect.core.runtime import blocks
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.gis.write import writer


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 60 * 50)
    monkeypatch.setattr(fields, "CHUNK_CELLS", 128)
    monkeypatch.setattr(writer, "_BUFFER_BYTES", 20_000)


def contents(result):
    paths = [path for path in result.values() if isinstance(path, str)]
    rasters = [read(path).values for path in paths if path.endswith(".tif")]
    return rasters, [Path(path).read_text("utf-8") for path in paths if path.endswith(".csv")]


@pytest.mark.parametrize("algorithm", jobs.IDS)
def test_blocks_and_the_scratch_file_change_nothing(run, request, monkeypatch, algorithm):
    outputs, parameters = jobs.job(run, algorithm, reports=False)
    in_one_block = contents(run(algorithm, outputs, **parameters))
    request.getfixturevalue("small_blocks")
    in_memory = contents(run(algorithm, outputs, **parameters))
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "0.002")
    streamed = contents(run(algorithm, outputs, **parameters))
    assert streamed[1] == in_memory[1]
    for whole, held, spilled in zip(in_one_block[0], in_memory[0], streamed[0]):
        assert_array_equal(spilled, held)
        assert_allclose(held, whole, atol=1e-4)


LAYOUTS = {
    "pixel": lambda path, v: write_tif(
        path / "a.tif", v, interleave="pixel", transform=(0, 7.5, 0, 60, 0, -3)
    ),
    "band, south-up": lambda path, v: write_tif(
        path / "a.tif", v[:, ::-1], (0, 7.5, 0, -60, 0, 3), interleave="band", blockysize=3
    ),
    "tiled": lambda path, v: write_tif(
        path / "a.tif",
        v,
        (0, 7.5, 0, 60, 0, -3),
        tiled=True,
        blockxsize=16,
        blockysize=16,
        compress="deflate",
    ),
    "time-chunked": lambda path, v: write_nc(
        path / "a.nc", v, np.arange(3.75, 360, 7.5), chunksizes=(1, 40, 48), zlib=True
    ),
    "in cubes": lambda path, v: write_nc(
        path / "a.nc", v, np.arange(3.75, 360, 7.5), chunksizes=(7, 9, 10)
    ),
}


@pytest.mark.parametrize("budget", [0.02, 0.5, 500])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_chosen_cells_and_dates(tmp_path, small_blocks, layout, budget):
    random, values = np.random.default_rng(0), climate(0, 60, 40, 48)
    keep, dates = random.random(1920) < 0.7, random.random(60) < 0.8
    keep[300:900] = False
    stack = open_raster(RasterSource(str(LAYOUTS[layout](tmp_path, values)), "a")).take(dates)
    with Workspace(budget) as workspace:
        cells, parts = zip(
            *((cells, block.copy()) for cells, block in stack.blocks(workspace, keep))
        )
    assert_array_equal(np.concatenate(cells), np.flatnonzero(keep))
    assert_array_equal(
        np.hstack(parts), np.roll(values, 24, axis=2).reshape(60, -1)[dates][:, keep]
    )
    assert (
        workspace.spilled_bytes > 0 if budget < 0.1 else budget < 1 or not workspace.spilled_bytes
    )


def test_the_variable_overrides_the_setting(run, tmp_path, monkeypatch):
    assert settings.memory_budget() == 2048
    settings.store(settings.MEMORY, "512")
    try:
        assert settings.memory_budget() == 512
        monkeypatch.setenv("TELECONNECT_MEMORY_MB", "64")
        assert settings.memory_budget() == 64
    finally:
        QgsSettings().remove("Processing/Configuration")
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "lots")
    assert "megabytes" in run.refusal("sampledata", "SST")


def test_two_runs_at_once_do_not_disturb_each_other(run, tmp_path, small_blocks, monkeypatch):
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "0.05")
    stacks = [write_nc(tmp_path / f"{seed}.nc", climate(seed, 60, 18, 36)) for seed in (1, 2)]
    alone = [
        read(run("sata", "LOADINGS", INPUT=stack, COUNT=3)["LOADINGS"]).values for stack in stacks
    ]
    together = threading.Barrier(2)

    def analyse(stack):
        together.wait()
        files = {"LOADINGS": stack.with_suffix(".tif"), "REPORT": stack.with_suffix(".html")}
        return Runner(tmp_path)("sata", INPUT=stack, COUNT=3, **files)["LOADINGS"]

    with ThreadPoolExecutor(2) as pool:
        assert_array_equal([read(path).values for path in list(pool.map(analyse, stacks))], alone)


SCRIPT = """
import sys, headless, numpy
headless.register()
from support.fields import climate
from teleconnect.core import eof, eot, sata, series
from teleconnect.core.methods.som import organise as som
x = series.Series.from_array(climate(0, 200, 60, 100))
found = [method(x, 4).loadings for method in (sata.sata, eof.eof, eot.eot)]
units = som.organise(som.CorrelationMaps.of(x), som.SomSettings(epochs=10)).assignment.units
numpy.save(sys.argv[1], numpy.vstack([*found, units]))
"""


def test_one_thread_and_two_give_the_same_results(tmp_path):
    for threads in "12":
        limits = dict.fromkeys(
            ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), threads
        )
        environment = {**os.environ, **limits, "PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run(
            [sys.executable, "-c", SCRIPT, tmp_path / threads], env=environment, check=True
        )
    assert_allclose(np.load(tmp_path / "1.npy"), np.load(tmp_path / "2.npy"), atol=1e-4)

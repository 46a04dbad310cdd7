"""Each algorithm of the provider as users run it. test_desktop.py runs each from its dialog."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from build_models import Example, Step, build
from numpy.testing import assert_allclose
from osgeo import gdal
from qgis.core import QgsProcessingContext, QgsProcessingException

from support import jobs
from support.files import box, read, write_shapes
from support.running import Feedback, suffix
from teleconnect.algorithms.prepare import download

_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"


@pytest.fixture(autouse=True)
def offline(monkeypatch, local_catalogue):
    monkeypatch.setattr(download, "catalogue", lambda: json.loads(local_catalogue))


def assert_same(found, expected):
    assert Path(found).stat().st_size
    if str(found).endswith(".tif"):
        assert_allclose(read(found).values, read(expected).values, atol=1e-6)
    elif str(found).endswith(".csv"):
        own, other = (re.split(_NUMBER, Path(one).read_text("utf-8")) for one in (found, expected))
        assert own[::2] == other[::2]
        assert_allclose(*(np.array(parts[1::2], float) for parts in (own, other)), 1e-6, 1e-9)


def direct(run, algorithm_id):
    """Its inputs, its results in this process, and other files for the same outputs."""
    outputs, parameters = jobs.job(run, algorithm_id, netcdf=True)
    results = run(algorithm_id, outputs, **parameters)
    names = [name for name in outputs.split() if name in results]
    algorithm = jobs.definition(algorithm_id)
    return parameters, results, {n: str(run.folder / f"{n}{suffix(algorithm, n)}") for n in names}


@pytest.mark.parametrize("algorithm_id", jobs.ALL_IDS)
def test_through_qgis_process_from_the_zip(run, installed, algorithm_id):
    parameters, expected, files = direct(run, algorithm_id)
    found = installed.run(algorithm_id, **parameters, **files)
    for name, file in files.items():
        assert found[name] == file
        assert_same(file, expected[name])


@pytest.mark.parametrize("algorithm_id", jobs.ALL_IDS)
def test_in_a_model(run, project, algorithm_id):
    parameters, expected, files = direct(run, algorithm_id)
    values = json.loads(json.dumps(parameters, default=str))
    step = Step("step", algorithm_id, "Step", values, {name: name for name in files})
    model, context = build(Example("", "m", "", {}, [step])), QgsProcessingContext()
    context.setProject(project)
    given = {f"step:{name}": file for name, file in files.items()}
    assert model.run(given, context, Feedback())[1]
    for name, file in files.items():
        assert_same(file, expected[name])


def indirect(parameters, algorithm, folder):
    """The same inputs behind VRTs, in files with sidecars and as tables of a GeoPackage."""

    def raster(path, name):
        gdal.Translate(str(folder / f"{name}_source.tif"), str(path)).FlushCache()
        gdal.Info(str(folder / f"{name}_source.tif"), stats=True)
        gdal.Translate(
            str(folder / f"{name}_inner.vrt"), str(folder / f"{name}_source.tif")
        ).FlushCache()
        gdal.BuildVRT(str(folder / f"{name}.vrt"), [str(folder / f"{name}_inner.vrt")]).FlushCache()
        return folder / f"{name}.vrt"

    def table(path, name):
        if name == "INDICES":
            (folder / f"{name}.csvt").write_text("String,Real")
            return shutil.copy(path, folder / f"{name}.csv")
        gdal.VectorTranslate(str(folder / f"{name}.gpkg"), str(path), layerName="t").FlushCache()
        return f"{folder / name}.gpkg|layername=t"

    def one(value, name):
        kind = Path(str(value)).suffix
        if kind in (".som", ".modes"):
            return shutil.copy(value, folder)
        return (
            raster(value, name)
            if kind == ".tif"
            else table(value, name)
            if kind == ".csv"
            else value
        )

    found = {
        name: [one(item, name) for item in value] if isinstance(value, list) else one(value, name)
        for name, value in parameters.items()
    }
    for parameter in algorithm.parameterDefinitions():
        name = parameter.name()
        if name == "MASK":
            found[name] = write_shapes(folder / "MASK.shp", {"a": box(-170, 170, -80, 80)})
        elif parameter.type() == "raster" and name not in found and name != "CORE":
            found[name] = raster(folder.parent / "in.tif", name)
    return found


@pytest.mark.parametrize("algorithm_id", sorted({*jobs.ALL_IDS} - {"sampledata", "download"}))
def test_no_output_can_touch_a_file_behind_an_input(run, algorithm_id):
    outputs, parameters = jobs.job(run, algorithm_id)
    (folder := run.folder / "inputs").mkdir()
    parameters = indirect(parameters, jobs.definition(algorithm_id), folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert before
    for output, path in ((output, path) for output in outputs.split() for path in before):
        with pytest.raises(QgsProcessingException, match="overwrite the input|End its name in"):
            run(algorithm_id, **parameters, **{output: path})
    assert {path: path.read_bytes() for path in folder.iterdir()} == before

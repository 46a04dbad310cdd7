"""Index files that QGIS cannot open, mesh layers, and results that are given as stacks."""

import ast

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from qgis.core import (
    QgsApplication,
    QgsMeshLayer,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from support.files import read, write_nc, write_tif
from teleconnect.ui.dialog_inputs import likeliest_stack

YEARS = 12
INDEX = np.random.default_rng(0).standard_normal((YEARS, 12)).round(2)
FIELD = INDEX.reshape(-1, 1, 1) + np.random.default_rng(1).standard_normal((12 * YEARS, 3, 4))


@pytest.fixture
def index(tmp_path):
    """A table in the layout of NOAA's Physical Sciences Laboratory."""
    rows = [" ".join(map(str, [1990 + number, *year])) for number, year in enumerate(INDEX)]
    path = tmp_path / "it's oni.data"
    path.write_text("\n".join([f" 1990 {1989 + YEARS}", *rows, " -99.9", " A title"]))
    return str(path)


@pytest.fixture
def stack(tmp_path):
    return write_tif(tmp_path / "field.tif", FIELD)


def recorded(algorithm_id, **values):
    """The parameters that the history would repeat."""
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(algorithm_id)
    command = algorithm.asPythonCommand(values, QgsProcessingContext())
    return ast.literal_eval(ast.parse(command).body[0].value.args[1])


def test_the_history_repeats_a_run_with_an_index_file_that_qgis_cannot_open(run, index, stack):
    other = run.folder / "other.csv"
    other.write_text(
        "date,x\n" + "".join(f"{1990 + n // 12}-{n % 12 + 1},{n % 7}\n" for n in range(99))
    )
    values = recorded("teleconnect:eof", INPUT=str(stack), INDICES=[index, str(other)])
    assert len(values["INDICES"]) == 2
    result = run("eof", "SUMMARY", COUNT=1, RESAMPLES=0, **values)
    assert result.column("SUMMARY", "match_r")[0] > 0.9
    assert recorded("teleconnect:correlate", INDEX=index) == {"INDEX": index}


def test_a_dialog_accepts_such_a_file(qgis, index):
    registry = QgsApplication.processingRegistry()
    single = registry.algorithmById("teleconnect:correlate").parameterDefinition("INDEX")
    several = registry.algorithmById("teleconnect:sata").parameterDefinition("INDICES")
    context = QgsProcessingContext()
    assert single.checkValueIsAcceptable(index, context)
    assert several.checkValueIsAcceptable([index], context)
    assert not single.checkValueIsAcceptable(index + ".absent.data", context)


def test_such_a_file_is_read_afresh_though_qgis_has_misread_it(run, index, stack):
    plain = run("correlate", "R", INPUT=stack, INDEX=index)
    misread = run("correlate", "R", INPUT=stack, INDEX=QgsVectorLayer(f"CSV:{index}", "oni"))
    assert_array_equal(read(misread["R"]).values, read(plain["R"]).values)


def test_a_mesh_layer_is_taken_as_its_stack(run, index, tmp_path):
    path = tmp_path / "field.nc"
    write_nc(path, FIELD, time=30 * np.arange(len(FIELD)), units="days since 1990-01-15")
    mesh = QgsMeshLayer(str(path), "field", "mdal")
    assert mesh.isValid()
    options = {"COUNT": 1, "RESAMPLES": 0, "PREPROCESS": "none"}
    from_mesh = run("eof", "LOADINGS", INPUT=mesh, **options)
    from_file = run("eof", "LOADINGS", INPUT=path, **options)
    assert_array_equal(read(from_mesh["LOADINGS"]).values, read(from_file["LOADINGS"]).values)


def test_a_result_that_is_given_as_a_stack_is_named_as_one(run, stack):
    loadings = run("eof", "LOADINGS", INPUT=stack, RESAMPLES=0)["LOADINGS"]
    for algorithm_id, output in (("trend", "SLOPE"), ("sata", "LOADINGS")):
        message = run.refusal(algorithm_id, output, INPUT=loadings)
        assert "is a result of Teleconnect" in message and "'field.tif'" in message


def test_a_dialog_starts_with_the_variable_that_the_selected_result_is_of(run, tmp_path):
    path = tmp_path / "two.nc"
    write_nc(path, FIELD)
    with netCDF4.Dataset(path, "a") as file:
        (first,) = [name for name in file.variables if file[name].ndim == 3]
        file.createVariable("rain", "f4", file[first].dimensions)[:] = -FIELD
    sst, rain = (QgsRasterLayer(f'NETCDF:"{path}":{name}', name) for name in (first, "rain"))
    result = QgsRasterLayer(run("eof", "LOADINGS", INPUT=rain, RESAMPLES=0)["LOADINGS"], "result")
    project = QgsProject.instance()
    try:
        project.addMapLayers([sst, result])
        assert likeliest_stack(result) == rain.source()
        project.addMapLayer(rain)
        assert likeliest_stack(result) == rain.id()
    finally:
        project.clear()

"""Files that earlier releases wrote must keep opening. Never regenerate those in stored/.

They are synthetic: `climate(dates=36)` on the 30° grid, and results from it. Those in v1_seasons
and v2 are seasons of two by two cells, which hold one level from each July to the next June.
The SOM in v2 is of `climate(dates=60)`. Its correlation is of the stack in v1.
"""

import shutil
from pathlib import Path

import pytest
import rasterio
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingModelAlgorithm

from support.fields import climate
from support.files import months, read, write_tif
from teleconnect.results import sidecar

pytestmark = pytest.mark.usefixtures("either_gdal")

STORED = Path(__file__).parent / "stored" / "v1"


def test_a_stack_and_its_table(run):
    result = run(
        "correlate", "R RESIDUALS", INPUT=STORED / "stack.tif", INDEX=STORED / "components.csv"
    )
    assert read(result["RESIDUALS"]).names == months(36)
    assert_allclose(read(result["R"]).values, read(STORED / "loadings.tif").values, atol=1e-5)


def test_a_som_file_of_version_2(run, tmp_path):
    stacks = [write_tif(tmp_path / f"{seed}.tif", climate(seed, 60)) for seed in (0, 1)]
    som = STORED.with_name("v2") / "reference.som"
    result = run("somcompare", "SUMMARY", SOM=som, INPUTS=stacks, RESAMPLES=49)
    assert result.column("SUMMARY", "agreement")[:2].tolist() == [1, 1]
    p = result.column("SUMMARY", "p")
    assert p[:2].tolist() == [1, 1] and p[2:].min() < 0.05


def test_a_som_file_of_version_1(run):
    result = run(
        "somcompare", "SUMMARY REPORT", SOM=STORED / "reference.som", INPUTS=[STORED / "stack.tif"]
    )
    assert result.texts("SUMMARY", "p") == result.texts("SUMMARY", "chance_low") == ["", ""]
    words = "be tested against chance: the SOM file is of version 1"
    assert words in result.warnings and words in Path(result["REPORT"]).read_text("utf-8")
    assert result.column("SUMMARY", "agreement").tolist() == [1, 1]
    assert_allclose(result.column("SUMMARY", "rmse"), 0, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("loadings", "ModesView"), ("regions", "SomView"), ("patterns", "RulesView")],
)
def test_the_explorers_files(name, kind):
    tags = read(STORED / f"{name}.tif").tags
    content = sidecar.load(str(STORED / tags["TELECONNECT_EXPLORER"]), tags["TELECONNECT_RUN"])
    assert type(content).__name__ == kind


def test_a_model(qgis, tmp_path):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(STORED / "step.model3"))
    given = {"INPUT": str(STORED / "stack.tif"), "regress:Residuals": str(tmp_path / "out.tif")}
    assert model.run(given, QgsProcessingContext(), QgsProcessingFeedback())[1]
    assert read(tmp_path / "out.tif").names == months(36)


@pytest.mark.parametrize("name", ["boxed", "rain_outlook"])
def test_a_model_of_version_2_is_still_valid(qgis, name):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(STORED.with_name("v2") / f"{name}.model3"))
    assert model.validate() == (True, [])


@pytest.mark.parametrize("version", ["v1_seasons", "v2"])
@pytest.mark.parametrize(("stack", "index"), [("djf", "son"), ("ndj", "ndj"), ("four", "four")])
def test_seasons_keep_their_months(run, version, stack, index):
    folder = STORED.with_name(version)
    given = {"INPUT": folder / f"{stack}.tif", "INDEX": folder / f"{index}.csv"}
    result = run("correlate", "R RESIDUALS", PREPROCESS="none", **given)
    assert read(result["R"]).values.min() > 0.99
    assert read(result["RESIDUALS"]).names == read(given["INPUT"]).names
    assert {"djf": "Dec 1990-Feb 1991", "ndj": "Nov 1990-Jan 1991", "four": "Mar-May 1990"}[
        stack
    ] in result.log


def test_winters_of_version_1_that_have_lost_their_months_are_not_guessed(run):
    given = {
        "INPUT": STORED.with_name("v2") / "son.tif",
        "INDEX": STORED.with_name("v1_seasons") / "ndj.csv",
    }
    assert "whole year or for the winter" in run.refusal("correlate", "R", **given)


def test_a_stack_from_a_newer_release_is_refused(run, tmp_path):
    with rasterio.open(shutil.copyfile(STORED / "stack.tif", tmp_path / "new.tif"), "r+") as file:
        file.update_tags(TELECONNECT_FORMAT="3")
    assert "Update the plugin" in run.refusal("anomalies", "OUTPUT", INPUT=tmp_path / "new.tif")

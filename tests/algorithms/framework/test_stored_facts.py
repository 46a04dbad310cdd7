"""What is stored with a result, whichever outputs were named. All data here are synthetic."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)

from support.fields import climate
from support.files import box, months, read, write_index, write_shapes, write_tif
from support.jobs import GRID, job
from teleconnect.gis.read.cell_status import cell_status
from teleconnect.gis.read.reader import plugin_metadata
from teleconnect.gis.write.relinking import linked_files, linked_stacks, relink
from teleconnect.results.facts import facts_of
from teleconnect.results.stored import read_description

DATES = 360
ICE, SPARSE, LAND = (0, 0), (0, 1), (5, 11)  # rows and columns


def described(path):
    return read_description(plugin_metadata(str(path)))


def loaded(path):
    return QgsProcessingOutputLayerDefinition(str(path), QgsProject.instance())


def features_of(run, suffix):
    (path,) = [path for path in run.context.layersToLoadOnCompletion() if path.endswith(suffix)]
    return list(QgsVectorLayer(path, "overlay", "ogr").getFeatures())


@pytest.fixture
def given(tmp_path):
    """Half the rows follow the index and rise. One cell is constant, one sparse and one empty."""
    random = np.random.default_rng(0)
    index = random.standard_normal(DATES)
    values = random.standard_normal((DATES, 6, 12))
    values[:, :3] += 2 * index[:, None, None] + np.linspace(0, 3, DATES)[:, None, None]
    values[(slice(None), *ICE)] = -1.8
    values[(slice(10, None), *SPARSE)] = np.nan
    values[(slice(None), *LAND)] = np.nan
    return {
        "INPUT": write_tif(tmp_path / "stack.tif", values.astype(np.float32)),
        "INDEX": write_index(tmp_path / "index.csv", {"a": index}),
    }


def settings_for(algorithm, given):
    return {
        "pointcorrelation": {"INPUT": given["INPUT"], "POINT": "15,45"},
        "trend": {"INPUT": given["INPUT"]},
        "composite": {**given, "SEASON": "JJA"},
    }.get(algorithm, given)


@pytest.mark.parametrize(
    ("algorithm", "output"),
    [
        ("correlate", "R"),
        ("correlate", "SLOPE"),
        ("partialr", "OUTPUT"),
        ("pointcorrelation", "R"),
        ("trend", "TAU"),
        ("composite", "ANOMALY"),
    ],
)
def test_a_lone_map_has_the_test_that_named_outputs_give(run, given, algorithm, output):
    settings = settings_for(algorithm, given)
    named = run(algorithm, "P_VALUE SIGNIFICANT", **settings)
    path = run.folder / "lone.tif"
    run(algorithm, **settings, **{output: loaded(path)})
    significant = read(named["SIGNIFICANT"]).values
    assert (significant == 1).any()
    for band, p_values in enumerate(read(named["P_VALUE"]).values):
        status = cell_status(str(path), band)
        assert_allclose(status.p, p_values.ravel(), rtol=1e-6)
        assert_array_equal(status.passed, significant[band].ravel() == 1)
    dots = features_of(run, ".stipple.gpkg")
    assert [dot.geometry().area() / 30**2 for dot in dots] == list((significant == 1).sum((1, 2)))
    assert not [file for file in run.folder.glob("lone*.tif") if file != path]


def test_seasons_and_leads_stores_both_of_its_tests(run, given):
    result = run("leadlag", "BEST R SUMMARY", MAX_LAG=1, AREA_WEIGHT=False, **given)
    best = cell_status(result["BEST"], 1)
    assert_array_equal(best.verdicts == 1, ~np.isnan(read(result["BEST"]).values[0].ravel()))
    assert best.passed is None
    for band, percent in enumerate(result.column("SUMMARY", "significant_percent")):
        verdicts = cell_status(result["R"], band).verdicts
        assert 100 * np.nanmean(verdicts) == pytest.approx(percent, abs=1e-3)


def test_a_kept_map_does_not_leave_its_test_with_a_temporary_one(run, given):
    result = run("correlate", "SLOPE", R=QgsProcessing.TEMPORARY_OUTPUT, **given)
    assert cell_status(result["R"], 0).passed.any()
    shutil.rmtree(Path(result["R"]).parent)
    assert cell_status(result["SLOPE"], 0).passed.any()


def test_a_later_run_leaves_no_stale_test(run, given):
    path = run.folder / "map.tif"
    other = run("correlate", "SLOPE", R=loaded(path), **given)["SLOPE"]
    assert (run.folder / "map.stipple.gpkg").exists()
    run("composite", ANOMALY=path, SEASON="JJA", RESAMPLES=0, **given)
    assert not list(run.folder.glob("*.gpkg"))
    assert cell_status(str(path), 0).p is None
    orphan = cell_status(other, 0)
    assert orphan.p is None
    assert "map.explorer.npz" in orphan.problem


def test_the_named_maps_of_a_test_stand_in_for_a_lost_sidecar(run, given):
    result = run("correlate", "R P_VALUE SIGNIFICANT", **given)
    stored = cell_status(result["R"], 0)
    Path(result["R"]).with_suffix(".explorer.npz").write_text("damaged")
    fallback = cell_status(result["R"], 0)
    assert_array_equal(fallback.passed, stored.passed)
    assert_allclose(fallback.p, stored.p)
    assert not fallback.problem


def test_a_composite_without_resamples_writes_its_named_maps_empty(run, given):
    result = run("composite", "ANOMALY P_VALUE SIGNIFICANT", SEASON="JJA", RESAMPLES=0, **given)
    assert np.isnan(read(result["P_VALUE"]).values).all()
    assert not np.isin(read(result["SIGNIFICANT"]).values, (0, 1)).any()
    assert "RESAMPLES is 0, so P_VALUE is empty" in result.warnings
    assert not [text for text in described(result["ANOMALY"]).warnings if "P_VALUE" in text]


@pytest.mark.parametrize(
    ("algorithm", "output"),
    [
        ("composite", "ANOMALY"),
        ("sata", "LOADINGS"),
        ("coupled", "LOADINGS"),
        ("correlationsom", "REGIONS"),
        ("somcompare", "REGIONS"),
        ("eomsap", "POSITIVE_MAP"),
    ],
)
def test_a_map_says_that_it_had_no_resamples(run, algorithm, output):
    _, settings = job(run, algorithm)
    test = described(run(algorithm, output, **settings, RESAMPLES=0)[output]).test
    assert (test.name, test.omitted) == (
        "",
        "Not tested against chance, as the number of resamples is 0.",
    )


def test_a_map_says_that_its_record_was_too_short(run, given):
    test = described(run("trend", "SLOPE", INPUT=given["INPUT"], END="1993")["SLOPE"]).test
    assert not test.name
    assert "too short" in test.omitted


@pytest.mark.parametrize(("algorithm", "output"), [("correlate", "R"), ("sata", "LOADINGS")])
def test_cells_with_data_and_no_result_lie_under_the_map(run, given, algorithm, output):
    path = run.folder / "map.tif"
    settings = given if algorithm == "correlate" else {"INPUT": given["INPUT"], "RESAMPLES": 0}
    run(algorithm, **settings, **{output: loaded(path)}, REGION="180W,180E,60S,90N")
    expected = np.ones((6, 12), bool)
    expected[5] = False
    assert_array_equal(cell_status(str(path), 0).analysed, expected.ravel())
    (blank,) = features_of(run, ".no_result.gpkg")
    assert blank.geometry().boundingBox().toString(0) == "-180,60 : -120,90"


def test_an_empty_cell_is_outside_the_analysis(run, given):
    analysed = cell_status(run("correlate", "R", **given)["R"], 0).analysed.reshape(6, 12)
    assert np.argwhere(~analysed).tolist() == [list(LAND)]


@pytest.mark.parametrize(
    ("algorithm", "output"),
    [
        ("correlate", "R"),
        ("partialr", "OUTPUT"),
        ("pointcorrelation", "R"),
        ("composite", "ANOMALY"),
        ("leadlag", "BEST"),
    ],
)
def test_a_shared_trend_is_the_first_warning(run, tmp_path, algorithm, output):
    random = np.random.default_rng(1)
    rise = np.linspace(0, 12, DATES)
    values = rise[:, None, None] + random.standard_normal((DATES, 6, 12))
    values[20:, :2] = np.nan  # whose warning is given earlier
    given = {
        "INPUT": write_tif(tmp_path / "stack.tif", values.astype(np.float32)),
        "INDEX": write_index(tmp_path / "index.csv", {"a": rise + random.standard_normal(DATES)}),
    }
    settings = settings_for(algorithm, given)
    if algorithm == "pointcorrelation":
        settings["POINT"] = "15,-45"
    warnings = described(run(algorithm, output, **settings)[output]).warnings
    assert "is a shared trend" in warnings[0]
    assert "are left out" in warnings[-1]


@pytest.mark.parametrize(
    ("algorithm", "output", "words"),
    [
        ("eof", "LOADINGS", "No component is robust"),
        ("coupled", "LOADINGS", "may be chance"),
        ("correlationsom", "PATTERNS", "may be chance"),
    ],
)
def test_patterns_of_noise_carry_their_doubt(run, tmp_path, algorithm, output, words):
    noises = np.random.default_rng(2).standard_normal((2, 120, 18, 36)).astype(np.float32)
    _, settings = job(run, algorithm, write_tif(tmp_path / "noise.tif", noises[0], GRID))
    settings.pop("INDICES", None)
    if algorithm == "coupled":
        settings["RESPONSE"] = write_tif(tmp_path / "other.tif", noises[1], GRID)
    assert words in described(run(algorithm, output, **settings)[output]).warnings[0]


def test_a_warning_about_one_output_stays_off_the_others(run, given, tmp_path):
    values = np.abs(climate(dates=DATES)) + 1
    values[:, 0] -= values[:, 0].mean(axis=0)
    given["INPUT"] = write_tif(tmp_path / "amounts.tif", values)
    result = run("composite", "ANOMALY PERCENT_OF_NORMAL", SEASON="JJA", RESAMPLES=0, **given)
    (warning,) = described(result["PERCENT_OF_NORMAL"]).warnings
    assert "'Percent of normal' is nodata" in warning
    assert not described(result["ANOMALY"]).warnings


def test_warnings_pass_to_what_is_made_from_a_result(run, given, tmp_path):
    values = climate(dates=120)
    values[5:, :3] = np.nan
    anomalies = run("anomalies", "OUTPUT", INPUT=write_tif(tmp_path / "gappy.tif", values))
    (warning,) = described(anomalies["OUTPUT"]).warnings
    r = run("correlate", "R", INPUT=anomalies["OUTPUT"], INDEX=given["INDEX"])["R"]
    assert any(text.endswith(warning) for text in described(r).warnings)
    top = described(run("toprank", "OUTPUT", INPUT=r)["OUTPUT"])
    assert (top.warnings, top.dates) == (described(r).warnings, described(r).dates)


@pytest.mark.parametrize(
    ("algorithm", "output"),
    [
        ("correlate", "R"),
        ("partialr", "R2"),
        ("composite", "TERCILES"),
        ("leadlag", "BEST"),
        ("eomsap", "POSITIVE_MAP"),
    ],
)
def test_a_short_index_shortens_the_dates(run, given, tmp_path, algorithm, output):
    series = {"a": np.random.default_rng(3).standard_normal(180)}
    given["INDEX"] = write_index(tmp_path / "short.csv", series, months(180, 1995))
    settings = {
        "eomsap": {"INPUTS": [given["INPUT"]], "INDEX": given["INDEX"], "RESAMPLES": 0},
        "leadlag": {**given, "MAX_LAG": 0},
    }.get(algorithm, settings_for(algorithm, given))
    assert facts_of(described(run(algorithm, output, **settings)[output])).dates == "1995–2009"


def test_a_trend_states_the_years_that_it_fitted(run, given):
    result = run("trend", "SLOPE", INPUT=given["INPUT"], START="1992-07", END="2013-03")
    (dates,) = described(result["SLOPE"]).dates
    assert (dates.first, dates.last) == ("1992-07-01", "2012-12-31")


@pytest.mark.parametrize(("algorithm", "first"), [("coupled", "JJA"), ("eot", "SON")])
def test_two_stacks_state_which_season_leads(run, given, algorithm, first):
    stacks = {"INPUT": given["INPUT"], "RESPONSE": given["INPUT"]}
    outputs = "LOADINGS RESPONSE_LOADINGS"
    result = run(algorithm, outputs, **stacks, SEASON="SON", LAG=3, COUNT=1, RESAMPLES=0)
    leading, following = {
        "JJA": ("June-August", "September-November"),
        "SON": ("September-November", "December-February"),
    }[first]
    pairings = [facts_of(described(result[name])).pairing for name in outputs.split()]
    assert pairings == [
        f"{leading}, with stack of {following} (3 months later)",
        f"{following}, with stack of {leading} (3 months earlier)",
    ]


def test_base_points_are_marked(run, given):
    path = run.folder / "r.tif"
    run("pointcorrelation", INPUT=given["INPUT"], POINT="10,40", R=loaded(path))
    (mark,) = described(path).marks
    assert (mark.label, mark.longitude, mark.latitude) == ("Base point", 15, 45)
    (point,) = features_of(run, ".marks.gpkg")
    assert point.geometry().asWkt(3) == "Point (15 45)"

    result = run("eot", "LOADINGS SUMMARY", INPUT=given["INPUT"], COUNT=2, RESAMPLES=0)
    places = zip(*(result.column("SUMMARY", name) for name in "xy"))
    for name, place in zip(result.texts("SUMMARY", "component"), places):
        (mark,) = described(result["LOADINGS"]).marks_of(name)
        assert (mark.longitude, mark.latitude) == pytest.approx(place)


def test_each_compared_region_has_its_number_inside_it(run):
    _, settings = job(run, "somcompare")
    path = run.folder / "regions.tif"
    run("somcompare", **settings, RESAMPLES=0, REGIONS=loaded(path))
    (regions,) = read(path).values
    marks = described(path).marks
    assert [mark.label for mark in marks] == ["1", "2", "3"]
    for mark in marks:
        row = int((90 - mark.latitude) // 10)
        column = int((mark.longitude + 180) // 10)
        assert regions[row, column] == int(mark.label)
    assert [feature["label"] for feature in features_of(run, ".marks.gpkg")] == ["1", "2", "3"]


@pytest.mark.parametrize("algorithm", ["correlate", "eof"])
@pytest.mark.parametrize("stack_is_at_home", [True, False])
def test_a_relinked_run_survives_a_move(run, given, tmp_path, algorithm, stack_is_at_home):
    home = tmp_path / "home"
    (home / "kept").mkdir(parents=True)
    if stack_is_at_home:
        given["INPUT"] = shutil.move(str(given["INPUT"]), home)
    main, second = ("R", "SIGNIFICANT") if algorithm == "correlate" else ("LOADINGS", "RESIDUALS")
    settings = given if algorithm == "correlate" else {"INPUT": given["INPUT"], "RESAMPLES": 0}
    paths = {main: tmp_path / "a" / "main.tif", second: tmp_path / "b" / "second.tif"}
    run(algorithm, **settings, **{name: loaded(path) for name, path in paths.items()})

    files = [str(paths[main]), *linked_files(str(paths[main]))]
    moves = {file: str(home / "kept" / Path(file).name) for file in files}
    for old, new in moves.items():
        shutil.copy(old, new)
    relink(moves, moves, str(home))
    shutil.rmtree(tmp_path / "a")
    shutil.rmtree(tmp_path / "b")
    moved = tmp_path / "deeper" / "moved"
    shutil.move(str(home), moved)

    raster = str(moved / "kept" / "main.tif")
    stack = moved / "stack.tif" if stack_is_at_home else given["INPUT"]
    assert linked_stacks(raster) == [str(stack)]
    assert cell_status(raster, 0).analysed.sum() == 71
    assert str(tmp_path) not in str(plugin_metadata(raster))
    if algorithm == "correlate":
        assert described(raster).test.significance_map == "second.tif"
        assert "second.stipple.gpkg" in [Path(file).name for file in files]


def test_a_map_with_no_significant_cell_says_so(run, given, tmp_path):
    noise = np.random.default_rng(5).standard_normal(DATES)
    index = np.loadtxt(given["INDEX"], delimiter=",", skiprows=1, usecols=1)
    both = write_index(tmp_path / "both.csv", {"a": index, "b": noise})
    warnings = described(run("correlate", "R", INPUT=given["INPUT"], INDEX=both)["R"]).warnings
    assert warnings == ("No cell is significant for b: such a map may be chance.",)


def test_a_users_file_with_an_overlays_name_is_left_alone(run, given):
    users_file = run.folder / "r.marks.gpkg"
    write_shapes(users_file, {"farm": box(0, 1, 0, 1)})
    before = users_file.read_bytes()
    run("pointcorrelation", INPUT=given["INPUT"], POINT="10,40", R=loaded(run.folder / "r.tif"))
    assert users_file.read_bytes() == before
    assert [mark["label"] for mark in features_of(run, ".marks.gpkg")] == ["Base point"]


def test_a_kept_map_names_no_temporary_folder(run, given):
    result = run("correlate", "R", SIGNIFICANT=QgsProcessing.TEMPORARY_OUTPUT, **given)
    assert Path(result["SIGNIFICANT"]).parent.name not in str(plugin_metadata(result["R"]))


@pytest.mark.parametrize(("is_yearly", "step"), [(False, "month"), (True, "year")])
def test_the_lag_of_events_has_its_unit(run, given, tmp_path, is_yearly, step):
    if is_yearly:
        series = {"a": np.random.default_rng(6).standard_normal(30)}
        given["INDEX"] = write_index(
            tmp_path / "years.csv", series, list(map(str, range(1990, 2020)))
        )
    settings = {"INPUTS": [given["INPUT"]], "INDEX": given["INDEX"], "SEASON": "SON", "LAG": 1}
    result = run("eomsap", "POSITIVE_MAP", **settings, RESAMPLES=0)
    assert f"1 {step} earlier" in facts_of(described(result["POSITIVE_MAP"])).pairing

"""Each function gives the numbers of its algorithm, and has its defaults."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.files import read, write_index, write_nc
from support.labelled import index_of, labelled, xr
from teleconnect.results.declaration import declared_statistics

api = pytest.importorskip("teleconnect.api")
DATA, OTHER = labelled(dates=240, gaps=0.02), labelled(seed=1, dates=240, name="w")
INDEX = index_of(labelled(dates=240))


@pytest.fixture
def files(tmp_path):
    stacks = [write_nc(tmp_path / f"{one.name}.nc", one.values) for one in (DATA, OTHER)]
    return *stacks, write_index(tmp_path / "oni.csv", {"ONI": INDEX.values})


def upper(options):
    return {name.upper(): value for name, value in options.items()}


def same_maps(found, result, **outputs):
    for name, output in outputs.items():
        expected = read(result[output]).values
        assert np.isfinite(expected).any()
        assert_allclose(
            found[name].values.reshape(expected.shape), expected, 1e-4, 1e-4, err_msg=name
        )


def same_columns(found, result, output, names):
    for name in names.split():
        assert_allclose(found[name], result.column(output, name), 1e-4, 1e-4, err_msg=name)


def saved(found, folder):
    found.to_netcdf(folder / "found.nc")
    xr.testing.assert_equal(xr.load_dataset(folder / "found.nc"), found)
    return found


@pytest.mark.parametrize("name", [name for name in api.__all__ if name.islower()])
def test_the_defaults_are_the_dialogs(qgis, name):
    algorithm_id = name if name in declared_statistics() else name.replace("_", "")
    algorithm = qgis.processingRegistry().createAlgorithmById(f"teleconnect:{algorithm_id}")
    own = dict(inspect.signature(getattr(api, name)).parameters)
    for one in algorithm.parameterDefinitions():
        parameter, default = own.pop(one.name().lower(), None), one.defaultValue()
        if parameter is None or one.isDestination() or parameter.default is parameter.empty:
            continue
        if one.type() == "enum" and isinstance(default, int):
            default = one.options()[default]
        ours = "0" if parameter.default == (0,) else parameter.default
        assert (ours or None) == (default or None), one.name()
    assert set(own) <= {"data", "variable", "memory_mb"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sata", {}),
        ("sata", {"orientation": "T", "top_percent": 5}),
        (
            "eof",
            {"rotation": "varimax", "detrend": True, "start": "1992", "extent": "100,-50,-60,90"},
        ),
        ("eof", {"lag": "0,2", "months": "DJF", "area_weight": False}),
        ("eot", {}),
    ],
)
def test_decompositions(run, files, tmp_path, name, options):
    outputs = "LOADINGS CORRELATIONS COMPONENTS SUMMARY"
    result = run(name, outputs, INPUT=files[0], COUNT=5, INDICES=[files[2]], **upper(options))
    found = saved(getattr(api, name)(DATA, 5, indices=INDEX, **options), tmp_path)
    same_maps(found, result, loadings="LOADINGS", correlations="CORRELATIONS")
    assert_allclose(found.components, result.series("COMPONENTS"), atol=1e-4)
    assert found.time.dt.strftime("%Y-%m-%d").values.tolist() == result.texts("COMPONENTS", "date")
    columns = "variance_percent area_km2 stability_percent robust match_r match_lag match_p"
    same_columns(found, result, "SUMMARY", columns)


def test_eot_with_a_later_response(run, files, tmp_path):
    options = {"count": 2, "lag": 3, "months": "JJA"}
    result = run(
        "eot", "RESPONSE_LOADINGS SUMMARY", INPUT=files[0], RESPONSE=files[1], **upper(options)
    )
    found = saved(api.eot(DATA, response=OTHER, **options), tmp_path)
    same_maps(found, result, response_loadings="RESPONSE_LOADINGS")
    same_columns(
        found.rename(base_lon="x", base_lat="y"), result, "SUMMARY", "x y variance_percent"
    )


def same_outputs(run, name, outputs, found, **parameters):
    result = run(name, outputs.upper(), **parameters)
    same_maps(found, result, **{one: one.upper() for one in outputs.split()})


@pytest.mark.parametrize("options", [{}, {"lag": 2, "method": "spearman"}])
def test_correlate(run, files, tmp_path, options):
    found = saved(api.correlate(DATA, INDEX, **options), tmp_path)
    outputs = "r r2 slope intercept p_value significant"
    same_outputs(run, "correlate", outputs, found, INPUT=files[0], INDEX=files[2], **upper(options))


@pytest.mark.parametrize("options", [{}, {"season": "DJF", "method": "least squares"}])
def test_trend(run, files, tmp_path, options):
    found = saved(api.trend(DATA, tau=True, **options), tmp_path)
    same_outputs(
        run, "trend", "slope tau p_value significant", found, INPUT=files[0], **upper(options)
    )
    assert found.slope.units == "K per decade" and found.slope.dims == ("lat", "lon")


def test_composite(run, files, tmp_path):
    found = saved(api.composite(DATA, INDEX, season="SON", lag=1), tmp_path)
    given = {"INPUT": files[0], "INDEX": files[2], "SEASON": "SON", "LAG": 1}
    same_outputs(run, "composite", "anomaly p_value significant", found, **given)
    same_outputs(run, "composite", "percent_of_normal terciles", found.isel(phase=[0, 1]), **given)
    years = found.event_year[found.event_phase == "positive"].values
    listed = api.composite(DATA, season=[9, 10, 11], positive_years=years, resamples=0)
    assert_allclose(listed.anomaly[0], found.anomaly[0])


@pytest.mark.parametrize("joined", [False, True])
def test_correlation_som(run, files, tmp_path, joined):
    options = {
        "clusters": 4,
        "rows": 3,
        "columns": 4,
        "resamples": 3,
        "lag": "0,1" if joined else "0",
    }
    outputs = "REGIONS UNITS PATTERNS STABILITY SUMMARY"
    result = run(
        "correlationsom", outputs, INPUT=files[0], TARGETS=[files[1]] * joined, **upper(options)
    )
    found = saved(
        api.correlation_som(DATA, targets=[OTHER] * joined, stability=True, **options), tmp_path
    )
    first = found.isel(lag=0, missing_dims="ignore")
    same_maps(first, result, **{one.lower(): one for one in outputs.split()[:4]})
    same_columns(
        found, result, "SUMMARY", "hits frequency_percent stability_percent remote_r remote_p"
    )
    if joined:
        assert_allclose(
            found.w_patterns.sel(lag=1), read(result["ALL_PATTERNS"][3]).values, atol=1e-4
        )


@pytest.mark.parametrize("by_cell", [False, True])
def test_eomsap(run, files, tmp_path, by_cell):
    if by_cell:
        options = {"confidence": 15, "support": 1, "resamples": 0}
        found, given = (
            api.eomsap(DATA, core=OTHER, **options),
            {"INPUTS": [files[0]], "CORE": files[1]},
        )
    else:
        options, given = {"confidence": 50}, {"INPUTS": list(files[:2]), "INDEX": files[2]}
        found = api.eomsap(xr.merge([DATA, OTHER]), INDEX, **options)
    outputs = "POSITIVE_MAP NEGATIVE_MAP CONFIDENCE_MAPS LIFT_MAPS PATTERNS"
    result = run("eomsap", outputs, **given, **upper(options))
    same_maps(saved(found, tmp_path), result, **{one.lower(): one for one in outputs.split()[:4]})
    same_columns(found, result, "PATTERNS", "event cells area_km2 confidence p chance_cells")
    assert found.pattern.values.tolist() == result.texts("PATTERNS", "pattern")

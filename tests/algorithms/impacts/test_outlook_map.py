"""What an outlook's maps carry, whichever of them were named. The data are synthetic."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from support.files import read, write_tif
from support.outlooks import linked
from teleconnect.gis.read.cell_status import cell_status
from teleconnect.gis.read.reader import plugin_metadata
from teleconnect.results import sidecar
from teleconnect.results.facts import facts_of
from teleconnect.results.keys import RUN_KEY, SIDECAR_KEY
from teleconnect.results.stored import read_description

MAPS = "LIKELIEST PROBABILITIES FORECAST SKILL TREND_SKILL P_VALUE"


def outlook(run, outputs, x, y, predictor_years=slice(None), **more):
    """From 1990, June-August predicts September-November."""
    x = x[predictor_years]
    stacks = {
        name: write_tif(run.folder / f"{name.lower()}.tif", years.repeat(12, 0).reshape(-1, 6, 12))
        for name, years in (("PREDICTOR", x), ("TARGET", y))
    }
    seasons = {"PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON"}
    return run("outlook", outputs, **stacks, **seasons, MISSING="none", **more)


def described(path):
    return read_description(plugin_metadata(path))


def test_each_map_has_the_gravest_warnings_first(run):
    x, _ = linked(years=31, cells=72, targets=72)
    x[-1] = x[:-1].mean(axis=0) + 2.5 * (x[np.argmax(x[:-1].std(axis=1))] - x[:-1].mean(axis=0))
    noise = np.random.default_rng(3).normal(5, 1, (30, 72))
    result = outlook(run, MAPS, x, noise, ONLY_SKILFUL=False)
    for name in MAPS.split():
        first, second, third, *_ = described(result[name]).warnings
        assert "don't act on it" in first and "extrapolation" in second and "no skill" in third


def test_one_map_alone_has_each_cells_skill_and_the_years_used(run):
    x, y = linked(years=31, cells=72, targets=72, r=0.85)
    y[:, 36:] = np.random.default_rng(1).normal(5, 1, (31, 36))
    y[:, -1] = np.nan
    first_years = slice(26)
    path = outlook(run, "LIKELIEST", x, y, first_years)["LIKELIEST"]
    rpss = read(outlook(run, "SKILL", x, y, first_years)["SKILL"]).flat[2]
    assert_allclose(cell_status(path, 0).skill, rpss, atol=1e-6)

    classes = read(path).flat[0]
    assert (classes[:36] > 0).all() and (classes[36:-1] == 0).mean() > 0.8 and np.isnan(classes[-1])
    facts = facts_of(described(path))
    assert facts.dates == "1990–2015"
    assert facts.pairing == "September-November, with predictor of June-August"
    sidecar_path = str(Path(path).with_name(plugin_metadata(path)[SIDECAR_KEY]))
    provenance = sidecar.load(sidecar_path, plugin_metadata(path)[RUN_KEY])
    target = provenance.stacks[described(path).stack(0)]
    assert "target" in target.path and len(target.years) == 26

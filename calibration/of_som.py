"""The tests of the correlation-map SOM, on a belt of 6 × 24 cells round the equator."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.methods.som.chance import ComparisonTest
from teleconnect.core.methods.som.comparison import Comparison, compare
from teleconnect.core.methods.som.distant_links import remote_links
from teleconnect.core.methods.som.file import Recipe, load_som, save_som
from teleconnect.core.methods.som.groups import Groups
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import Som, SomSettings, organise
from teleconnect.core.methods.som.permutation_test import against_chance
from teleconnect.core.methods.som.stability import reduced_maps
from teleconnect.core.methods.som.thinned import Thinned, UnitSeries
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.series import Series
from teleconnect.core.stats.multiple_testing import LEVEL

ROWS = 6
COLUMNS = 24
DEGREES = 15
SETTINGS = SomSettings(Lattice(4, 6), clusters=8, epochs=6)
_RESAMPLES = 59
_DIPOLE_SIZE = 1.5  # in standard deviations of the noise
_SPARE_ROWS = 3  # the noise wraps round, and these keep its northern edge from its southern
_REAL_CELLS = 150  # the most that are taken from a real field
_ROUNDING_PERCENT = 1e-6


def _belt() -> tuple[np.ndarray, np.ndarray]:
    """The cells' places in km, (cells, 3), and a dipole whose poles lie half the world apart."""
    longitudes = DEGREES * np.arange(COLUMNS)
    latitudes = DEGREES * (np.arange(ROWS) - (ROWS - 1) / 2)
    lon, lat = np.radians(np.meshgrid(longitudes, latitudes)).reshape(2, -1)
    x = np.cos(lat) * np.cos(lon)
    y = np.cos(lat) * np.sin(lon)
    z = np.sin(lat)
    places = 6371 * np.column_stack([x, y, z])
    squares_from_pole = np.sin(lon) ** 2 + lat**2
    dipole = np.sign(np.cos(lon)) * np.exp(-squares_from_pole / 0.3)
    return places, dipole


_PLACES, _DIPOLE = _belt()


def _synthetic_maps(case: Case, random: Random, dipole_size: float) -> CorrelationMaps:
    """The maps of smooth noise, with a dipole of so many standard deviations added."""
    noise = case.smooth(random, ROWS + _SPARE_ROWS, COLUMNS, reach=0.6)
    values = noise[:, : ROWS * COLUMNS]
    index = case.draw(case.index, random, 1)
    values += dipole_size * index * _DIPOLE
    observed = case.as_observed(values, random)
    series = Series.from_array(observed, case.timeline, Preparation(min_valid=50))
    return CorrelationMaps.of(series)


def _quick_som(maps: CorrelationMaps) -> Som:
    """The SOM of `organise`, but sooner: the cells span no more dimensions than their number."""
    every_cell = Thinned.at(maps, np.arange(maps.base.size), maps.weights)
    series = every_cell.unit_series(np.arange(maps.base.date_count)).base
    orthonormal, _ = np.linalg.qr(series)
    axes = orthonormal.T
    reduced = reduced_maps(maps.base, every_cell, axes, UnitSeries(series, series))
    som = organise(reduced, SETTINGS)
    return replace(
        som,
        maps=maps,
        prototypes=som.prototypes @ axes,
        unit_means=som.unit_means @ axes,
        cluster_means=som.cluster_means @ axes,
    )


def _recipe(som: Som) -> Recipe:
    """A recipe that lets the SOM be saved, on a grid of one row that holds its cells."""
    grid = {
        "west": 0,
        "north": 45,
        "width": DEGREES,
        "height": DEGREES,
        "crs": "",
        "rows": 1,
        "columns": int(som.maps.base.cells[-1]) + 1,
    }
    return Recipe(
        name="",
        period="",
        step="",
        months="",
        preprocess="anomalies",
        detrend=False,
        min_valid=50,
        method="pearson",
        lag=0,
        grid=grid,
    )


def _compare_and_test(
    som: Som, other: CorrelationMaps, random: Random, group_text: str = ""
) -> tuple[Comparison, ComparisonTest | str]:
    """Compare a record with a SOM as `somcompare` does, through a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "reference.som")
        patterns = som.maps.draw(som.cluster_means)
        save_som(path, som, patterns, _recipe(som), SILENT)
        saved = load_som(path)
        result = compare(saved, other, "")
        seed = int(random.integers(2**31))
        groups = Groups.parse(group_text, SETTINGS.clusters)
        test = against_chance(saved, other, _RESAMPLES, seed, groups=groups, empty=result.empty)
        return result, test


def _comparison(case: Case, random: Random, linked: bool, group_text: str = "") -> np.ndarray:
    """The overall p between two records with a dipole. If `linked`, it is halved in the second."""
    som = _quick_som(_synthetic_maps(case, random, _DIPOLE_SIZE))
    other_size = _DIPOLE_SIZE / 2 if linked else _DIPOLE_SIZE
    other = _synthetic_maps(case, random, other_size)
    _, test = _compare_and_test(som, other, random, group_text)
    if isinstance(test, str):
        return np.array([np.nan])
    if test.groups:
        return np.array([test.groups.overall_p])
    return np.array([test.overall_p])


def _real_comparison(null: Null, random: Random, overlapping: bool) -> Outcome:
    """Test the later half of a window against its earlier half, or if `overlapping` the whole.

    A cell of the table is here a change in frequency outside its range, and a map a verdict of
    'differs'. An observed climate may truly change, so only the control run is a strict null.
    """
    dates = len(null.timeline)
    earlier_years = dates // 12 // 2
    later = np.arange(dates) >= 12 * earlier_years
    reference = np.ones(dates, bool) if overlapping else ~later
    stride = null.cells.shape[1] // _REAL_CELLS + 1

    def maps_of(rows: np.ndarray) -> CorrelationMaps:
        values = null.cells[rows, ::stride]
        weights = null.field.weights[::stride]
        series = Series.from_array(values, null.timeline.take(rows), Preparation(), weights)
        return CorrelationMaps.of(series)

    som = _quick_som(maps_of(reference))
    result, test = _compare_and_test(som, maps_of(later), random)
    assert not isinstance(test, str)
    change = result.frequency_change_percent
    below = change < test.low - _ROUNDING_PERCENT
    above = change > test.high + _ROUNDING_PERCENT
    p = np.where(below | above, 0.0, 1.0)
    return Outcome(p, test.overall_p < LEVEL)


def _remote_link(case: Case, random: Random, linked: bool) -> np.ndarray:
    """The least p of any region's remote link, in a record that has a dipole if `linked`."""
    dipole_size = _DIPOLE_SIZE if linked else 0.0
    som = _quick_som(_synthetic_maps(case, random, dipole_size))
    patterns = som.maps.draw(som.cluster_means)
    links = remote_links(som, patterns, _PLACES, tested=True)
    return np.array([np.fmin.reduce(links.p)])


TRIALS = [
    Trial("`somcompare`", _comparison, 160, whole_map=True),
    Trial(
        "`somcompare`, groups",
        partial(_comparison, group_text="A=1,2; B=3,5,8; C=4"),
        80,
        whole_map=True,
    ),
    Trial("a SOM's remote links", _remote_link, 160, whole_map=True),
]
REAL_TRIALS = [
    RealTrial("`somcompare`, halves", partial(_real_comparison, overlapping=False), runs=15),
    RealTrial("`somcompare`, half and whole", partial(_real_comparison, overlapping=True), runs=15),
]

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

from teleconnect.core.methods.som.comparison import Comparison, compare
from teleconnect.core.methods.som.distant_links import remote_links
from teleconnect.core.methods.som.file import Recipe, load_som, save_som
from teleconnect.core.methods.som.groups import Groups
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import Som, SomSettings, organise
from teleconnect.core.methods.som.permutation_test import Chance, against_chance
from teleconnect.core.methods.som.stability import reduced
from teleconnect.core.methods.som.thinned import Thinned
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.series import Series
from teleconnect.core.stats.multiple_testing import LEVEL

ROWS, COLUMNS, DEGREES = 6, 24, 15
SETTINGS = SomSettings(Lattice(4, 6), 8, epochs=6)
_GRID = {"west": 0, "north": 45, "width": DEGREES, "height": DEGREES, "crs": ""}
_RECIPE = Recipe(
    "",
    "",
    "",
    "",
    "anomalies",
    False,
    50,
    "pearson",
    0,
    {**_GRID, "rows": ROWS, "columns": COLUMNS},
)
_LON, _LAT = np.radians(
    np.meshgrid(DEGREES * np.arange(COLUMNS), DEGREES * (np.arange(ROWS) - (ROWS - 1) / 2))
).reshape(2, -1)
_PLACES = 6371 * np.column_stack(
    [np.cos(_LAT) * np.cos(_LON), np.cos(_LAT) * np.sin(_LON), np.sin(_LAT)]
)
_DIPOLE = np.sign(np.cos(_LON)) * np.exp(-(np.sin(_LON) ** 2 + _LAT**2) / 0.3)


def _maps(case: Case, random: Random, dipole: float) -> CorrelationMaps:
    """Smooth noise, and a `dipole` of so many standard deviations across half the world."""
    # The noise wraps round, so spare rows keep the northern edge from the southern.
    values = case.smooth(random, ROWS + 3, COLUMNS, 0.6)[:, : ROWS * COLUMNS]
    values += dipole * case.draw(case.index, random, 1) * _DIPOLE
    prepared = Preparation(min_valid=50)
    return CorrelationMaps.of(
        Series.from_array(case.as_observed(values, random), case.timeline, prepared)
    )


def _som(maps: CorrelationMaps) -> Som:
    """As `organise` gives it, but sooner: the cells span no more dimensions than their number."""
    whole = Thinned.at(maps, np.arange(maps.base.size), maps.weights)
    unit, _ = whole.on(np.arange(maps.base.date_count))
    axes = np.linalg.qr(unit)[0].T
    som = organise(reduced(maps.base, whole, axes, unit, unit), SETTINGS)
    vectors = ("prototypes", "unit_means", "cluster_means")
    return replace(som, maps=maps, **{name: getattr(som, name) @ axes for name in vectors})


def _compared(
    som: Som, other: CorrelationMaps, random: Random, named: str = ""
) -> tuple[Comparison, Chance | str]:
    """As `somcompare` does it, through a file."""
    size = {"rows": 1, "columns": int(som.maps.base.cells[-1]) + 1}
    recipe = replace(_RECIPE, grid={**_GRID, **size})
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "reference.som")
        save_som(path, som, som.maps.draw(som.cluster_means), recipe, SILENT)
        saved = load_som(path)
        result = compare(saved, other, "")
        seed = int(random.integers(2**31))
        groups = Groups.parse(named, SETTINGS.clusters)
        return result, against_chance(saved, other, 59, seed, groups=groups, empty=result.empty)


def _comparison(case: Case, random: Random, linked: bool, named: str = "") -> np.ndarray:
    """Two records with a dipole. If `linked`, it is halved in the second."""
    som = _som(_maps(case, random, 1.5))
    other = _maps(case, random, 0.75 if linked else 1.5)
    _, found = _compared(som, other, random, named)
    return np.array([np.nan if isinstance(found, str) else (found.groups or found).overall_p])


def _real_comparison(null: Null, random: Random, overlapping: bool) -> Outcome:
    """Half of a window against its other half, or against the whole.

    A cell of the table is here a change in frequency outside its range, and a map a verdict of
    'differs'. An observed climate may truly change, so only the control run is a strict null.
    """
    dates = len(null.timeline)
    half = dates // 24 * 12
    later = np.arange(dates) >= half
    reference = np.ones(dates, bool) if overlapping else ~later
    stride = null.cells.shape[1] // 150 + 1

    def maps(rows: np.ndarray) -> CorrelationMaps:
        values = null.cells[rows, ::stride]
        weights = null.field.weights[::stride]
        return CorrelationMaps.of(
            Series.from_array(values, null.timeline.take(rows), Preparation(), weights)
        )

    result, test = _compared(_som(maps(reference)), maps(later), random)
    assert not isinstance(test, str)
    change = result.frequency_change_percent
    outside = (change < test.low - 1e-6) | (change > test.high + 1e-6)
    return Outcome(np.where(outside, 0.0, 1.0), test.overall_p < LEVEL)


def _remote_link(case: Case, random: Random, linked: bool) -> np.ndarray:
    """Whether any region has a remote link."""
    som = _som(_maps(case, random, 1.5 * linked))
    links = remote_links(som, som.maps.draw(som.cluster_means), _PLACES, tested=True)
    return np.array([np.fmin.reduce(links.p)])


TRIALS = [
    Trial("`somcompare`", _comparison, 160, whole_map=True),
    Trial(
        "`somcompare`, groups",
        partial(_comparison, named="A=1,2; B=3,5,8; C=4"),
        80,
        whole_map=True,
    ),
    Trial("a SOM's remote links", _remote_link, 160, whole_map=True),
]
REAL_TRIALS = [
    RealTrial("`somcompare`, halves", partial(_real_comparison, overlapping=False), runs=15),
    RealTrial("`somcompare`, half and whole", partial(_real_comparison, overlapping=True), runs=15),
]

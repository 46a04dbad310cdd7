"""An outlook, with the record of the same method in past years."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import TeleconnectError
from ...field import Field
from ...runtime.blocks import CHUNK_VALUES, Block, in_threads
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored_maps import StoredMaps
from ...stats.multiple_testing import FALSE_DISCOVERY_RATE, benjamini_hochberg
from ...timeline import Timeline
from .folds import Fold
from .model import TREND_ALONE, WITH_PREDICTOR, Hindcasts, Model, Settings, reserve_folds
from .pairing import Pairing
from .retroactive import Retroactive, retroactive
from .skill import BINS, ranked_errors, roc_area, skill_score, tally
from .verdicts import PValues, Verdicts, too_few_hindcasts
from .yearly import Yearly, correlation

CLASSES = ("below", "near", "above")
SCORES = ("r", "msss", "rpss", "roc_below", "roc_above")
TREND_SCORES = SCORES[:3]
_MEASURES = (
    "probabilities", "forecast", "trend_forecast", "skill", "trend_skill", "p_value", "trend_p",
    "skilful", "trend_only", "last_year",
)  # fmt: skip
_IMPOSSIBLE = 5  # times the most extreme training year, in some component
_LEAST_COVERAGE = 0.5
_PAST = (
    "observed", "hindcast", "given_below", "given_above", "was_below", "was_above", "error", "usual"
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Outlook:
    """`held` has these maps of the target's cells:

    probabilities: of `CLASSES`, in percent.
    forecast: the anomaly, of which `trend_forecast` is the trend's part.
    skill: `SCORES` of the trend and the predictor. trend_skill: `TREND_SCORES` of the trend alone.
    p_value, trend_p: see `PValues`. skilful, trend_only: 1 or 0; see `Verdicts`.
    last_year: the latest of the pairing's years in which the cell has a value.
    hindcasts: if they were asked for.

    Its other fields are:

    tallies: (2, 3, bins), `skill.tally` of below and above normal, over all years and cells.
    past: for each of the pairing's years, means over the target: the `observed` and the `hindcast`
        anomaly, the probabilities given and the shares that were below and above normal, and the
        ranked probability score (`error`) beside climatology's (`usual`).
    last_observed: the year of the target's last whole season, with a predictor or without.
    """

    predictor: Yearly
    target: Yearly
    pairing: Pairing
    settings: Settings
    model: Model
    held: StoredMaps
    tallies: np.ndarray
    past: dict[str, np.ndarray]
    retroactive: Retroactive
    last_observed: int

    def maps(self, measure: str) -> np.ndarray:
        """(bands, cells)."""
        return np.array(list(self.held.maps(measure)))

    @property
    def timeline(self) -> Timeline:
        """That of the hindcasts."""
        return self.pairing.target.take(self.pairing.target_rows)

    @property
    def season(self) -> str:
        """That of the outlook, in words."""
        return self.pairing.words(self.pairing.year)[1]

    def mean(self, values: np.ndarray) -> float:
        """Of a map, by area, over the cells that have a value."""
        weights = self.target.weights * ~np.isnan(values)
        return float(safe_divide((np.nan_to_num(values) * weights).sum(), weights.sum()))

    def flags(self, measure: str) -> np.ndarray:
        """Where 'skilful' or 'trend_only' holds."""
        return self.maps(measure)[0] == 1

    def retroactive_by_cell(self) -> np.ndarray:
        """Each cell's own retroactive rpss; NaN if it never had a forecast, or was not sampled."""
        rpss = np.full(len(self.target.cells), np.nan)
        rpss[np.isin(self.target.cells, self.retroactive.cells)] = self.retroactive.cell_rpss
        return rpss

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the predictor has skill in some cell, with the number of cells allowed for."""
        return self._discovered("p_value", self.flags("skilful"))

    @cached_property
    def trend_beats_chance(self) -> bool:
        """The same for the trend, among the cells that have a forecast."""
        has_forecast = self.flags("skilful") | self.flags("trend_only")
        return self._discovered("trend_p", has_forecast & (self.maps("trend_skill")[2] > 0))

    def _discovered(self, p_values: str, among: np.ndarray) -> bool:
        passed = benjamini_hochberg(self.maps(p_values)[0], FALSE_DISCOVERY_RATE) == 1
        return bool((passed & among).any())

    @cached_property
    def summary(self) -> dict[str, float]:
        """Area means of the scores, percents of the area with skill, and the retroactive skill."""
        names = [*SCORES, *(f"trend_{name}" for name in TREND_SCORES)]
        maps = [*self.held.maps("skill"), *self.held.maps("trend_skill")]
        return {
            **dict(zip(names, map(self.mean, maps))),
            "skilful_percent": 100 * self.mean(self.maps("skilful")[0]),
            "trend_only_percent": 100 * self.mean(self.maps("trend_only")[0]),
            "retroactive_rpss": self.retroactive.rpss,
            "retroactive_trend_rpss": self.retroactive.trend_rpss,
        }


def outlook(
    predictor: Field,
    target: Field,
    settings: Settings,
    year: int | None = None,
    joint: bool = False,
    hindcasts: bool = True,
    progress: Progress = SILENT,
    retroactively: bool = True,
) -> Outlook:
    """Predict a target's season from an earlier one of a predictor, in `year` and in past years.

    predictor, target: one season a year, as from `seasonal`, with the preparation 'none'.
    year, joint: see `Pairing`.
    hindcasts: whether to keep them.
    retroactively: whether to find the `Retroactive` skill.
    """
    names, fewest = (predictor.name, target.name), settings.fewest_years
    pairing = Pairing.of(predictor.source.timeline, target.source.timeline, year, joint)
    pairing.check(names, fewest)
    reserve_folds(target.workspace, len(pairing.years))
    last_observed = int(pairing.observed[-1])
    # A cell is judged by the years that count. The latest predictor may yet turn out empty.
    wanted = np.isin(pairing.offered, pairing.predicted)
    if year is None:
        wanted |= pairing.offered > pairing.years[-1]
    predictor = _cut(predictor, np.flatnonzero(wanted), progress.part(0, 0.15))
    target = _cut(target, pairing.target_rows, progress.part(0.15, 0.3))
    pairing = replace(pairing, predictor=predictor.timeline, target=target.timeline)
    pairing.check(names, fewest)
    known = Yearly(predictor, pairing.predictor_rows, pairing.predicted)
    sought = Yearly(target, pairing.target_rows, pairing.years)
    _check_coverage(known, pairing, progress.still())
    model = Model.of(known, sought, settings, progress.part(0.3, 0.45))
    _refuse_impossible(model.folds[pairing.row], predictor.name, pairing)
    held = StoredMaps(target.workspace, [*_MEASURES, *["hindcasts"] * hindcasts])
    tallies, sums = np.zeros((2, 3, BINS)), np.zeros((2, len(_PAST), len(pairing.years)))
    most = min(max(target.workspace.window_bytes // 256, 2**15), CHUNK_VALUES)  # copied many times

    def judged(block: Block) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray, np.ndarray]:
        found, weights = model.hindcasts(block), target.weights[block.cells]
        counts = np.array([tally(*pair, weights) for pair in zip(found.given[0], found.outcomes)])
        maps = _maps(block, found, model, pairing, settings)
        return block.cells, maps, counts, _yearly_sums(block, found, weights)

    blocks = sought.blocks(progress.part(0.45, 0.75), most)
    # Between the folds' many small products BLAS's threads spin, and two cores have none to spare.
    threads = min(target.workspace.threads, (os.cpu_count() or 1) - 2)
    for cells, maps, counts, yearly in in_threads(judged, blocks, threads):
        held.add(cells, maps)
        tallies += counts
        sums += yearly
    past = dict(zip(_PAST, safe_divide(*sums)))
    record = Retroactive.untried()
    if retroactively:
        record = retroactive(known, sought, settings, most, progress.part(0.75, 1))
    result = Outlook(
        known, sought, pairing, settings, model, held, tallies, past, record, last_observed
    )
    if np.isnan(result.summary["msss"]):
        raise TeleconnectError(
            f"Too few years: no cell or station of '{target.name}' has values in {fewest} of the "
            f"{len(pairing.years)} years. Use a fuller record, or lower `window` and `count`."
        )
    return result


def _cut(field: Field, rows: np.ndarray, progress: Progress) -> Field:
    return replace(field, source=field.source.take(rows), progress=progress)


def _check_coverage(predictor: Yearly, pairing: Pairing, progress: Progress) -> None:
    coverage = predictor.coverage(progress)
    share = coverage[pairing.row] / np.median(coverage)
    has = (
        f"In {pairing.words(pairing.year)[0]}, '{predictor.field.name}' covers only "
        f"{100 * share:.0f}% of its usual area"
    )
    if share < _LEAST_COVERAGE:
        raise TeleconnectError(
            f"{has}, so it is not yet whole. Choose an earlier `predictor_season` or another "
            "`year`."
        )
    if share < 0.9:
        progress.warn(f"{has}. The rest counts as normal, which weakens the outlook.")


def _refuse_impossible(fold: Fold, name: str, pairing: Pairing) -> None:
    if (times := fold.reach) > _IMPOSSIBLE:
        raise TeleconnectError(
            f"'{name}' in {pairing.words(pairing.year)[0]} lies {times:,.0f} times as far from "
            "normal as in any other year. Check that those months have the same units and nodata "
            "value as the rest."
        )


def _maps(
    block: Block, hindcasts: Hindcasts, model: Model, pairing: Pairing, settings: Settings
) -> dict[str, np.ndarray]:
    """The maps of `Outlook` for one block."""
    row = pairing.row
    p = PValues.of(model.scores, model.years, block.values)
    verdicts = Verdicts.of(model, hindcasts, block.values, p, row)
    below, above = verdicts.issued(hindcasts.given[:, :, row], settings.only_skilful)
    anomalies = hindcasts.values[:, row] - hindcasts.normals[row]
    forecast = verdicts.issued(anomalies, settings.only_skilful)
    trend_parts = np.array([hindcasts.trend_parts[WITH_PREDICTOR, row], anomalies[TREND_ALONE]])
    trend_forecast = verdicts.issued(trend_parts, settings.only_skilful)
    trend_forecast[np.isnan(forecast)] = np.nan
    skill, trend_skill = _skill(hindcasts, block.values, verdicts.rpss)
    years_with_values = np.where(np.isnan(block.values), 0, model.years[:, None])
    unitless = {
        "last_year": [years_with_values.max(axis=0)],
        "probabilities": 100 * np.array([below, np.maximum(1 - below - above, 0), above]),
        "skill": skill,
        "trend_skill": trend_skill,
        "p_value": [p.link],
        "trend_p": [p.trend],
        "skilful": [verdicts.skilful],
        "trend_only": [verdicts.trend_only],
    }
    return {
        **{name: np.array(bands, np.float32) for name, bands in unitless.items()},
        "forecast": forecast[None],
        "trend_forecast": trend_forecast[None],
        "hindcasts": hindcasts.values[WITH_PREDICTOR, : len(block.values)],
    }


def _skill(hindcasts: Hindcasts, observed: np.ndarray, rpss: np.ndarray) -> list[np.ndarray]:
    """`SCORES` of the forecast with the predictor, and `TREND_SCORES` of the trend alone."""
    past = slice(len(observed))
    usual_errors = (hindcasts.normals[past] - observed) ** 2
    scores = []
    for values, ranked_skill in zip(hindcasts.values[:, past], rpss):
        msss = skill_score((values - observed) ** 2, usual_errors)
        scores.append([correlation(values, observed), msss, ranked_skill])
    unscored = np.isnan(rpss[WITH_PREDICTOR])
    for given, outcomes in zip(hindcasts.given[WITH_PREDICTOR], hindcasts.outcomes):
        area = roc_area(given[past], outcomes[past])
        scores[WITH_PREDICTOR].append(np.where(unscored, np.nan, area))
    too_few = too_few_hindcasts(hindcasts, observed)
    return [np.where(too_few, np.nan, bands) for bands in scores]


def _yearly_sums(block: Block, found: Hindcasts, weights: np.ndarray) -> np.ndarray:
    """(2, `_PAST`, years): the weighted sums, and their weights."""
    past = slice(len(block.values))
    given, outcomes, normals = found.given[0][:, past], found.outcomes[:, past], found.normals[past]
    errors = [ranked_errors(one, outcomes) for one in (given, found.chances[:, past])]
    observed = block.values - normals
    groups = [observed, found.values[0, past] - normals], [*given, *outcomes, *errors]
    sums = []
    for group, known in zip(groups, (~np.isnan(observed), ~np.isnan(errors[0]))):
        own = known * weights
        for one in group if known.all() else map(np.nan_to_num, group):
            sums.append([np.einsum("ij,ij->i", one, own), own.sum(axis=1)])
    return np.array(sums).swapaxes(0, 1)

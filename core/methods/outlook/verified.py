"""An outlook, with the record of the same method in past years. `folds` gives the formulas."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...field import Field
from ...runtime.blocks import CHUNK_VALUES, Block, in_threads
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored_maps import StoredMaps
from ...runtime.workspace import Workspace
from ...stats.multiple_testing import FALSE_DISCOVERY_RATE, benjamini_hochberg
from ...timeline import Timeline
from .block_results import YEARLY_MEASURES, BlockResult, forecast_block
from .folds import Fold
from .model import Model, Settings, reserve_folds
from .pairing import Pairing
from .retroactive import Retroactive, retroactive_skill
from .skill import PROBABILITY_BINS
from .yearly import Yearly

CLASSES = ("below", "near", "above")
SCORES = ("r", "msss", "rpss", "roc_below", "roc_above")
TREND_SCORES = SCORES[:3]
RPSS_BAND = SCORES.index("rpss")
_MEASURES = (
    "probabilities",
    "forecast",
    "trend_forecast",
    "skill",
    "trend_skill",
    "p_value",
    "trend_p",
    "skilful",
    "trend_only",
    "last_year",
)
_IMPOSSIBLE_EXTRAPOLATION = 5  # times the most extreme training year, in some component
# The shares of its usual area under which the outlook's predictor is refused, and is warned of.
_LEAST_COVERAGE = 0.5
_FULL_COVERAGE = 0.9
_WORKING_BYTES_PER_VALUE = 256  # a block of the target is copied many times
_FEWEST_BLOCK_VALUES = 2**15
# Between the folds' many small products BLAS's threads spin, and two cores have none to spare.
_RESERVED_CORES = 2


@dataclass(frozen=True, eq=False)
class Outlook:
    """The outlook for one season, and how the same method did in past years.

    `maps` gives these measures of the target's cells:

    probabilities: of `CLASSES`, in percent.
    forecast: the anomaly, of which `trend_forecast` is the trend's part.
    skill: `SCORES` of the trend and the predictor. trend_skill: `TREND_SCORES` of the trend alone.
    p_value, trend_p: see `PValues`. skilful, trend_only: 1 or 0; see `Verdicts`.
    last_year: the latest of the pairing's years in which the cell has a value.
    hindcasts: a band for each of those years, if they were asked for.

    Among the fields are:

    reliability: (2, 3, bins), the `reliability_sums` of below and above normal, over all years and
        cells.
    yearly_means: over the target, for each of the pairing's years. They are the 'observed' and the
        'hindcast' anomaly, the probabilities ('given_below', 'given_above'), the shares of the area
        in which that happened ('was_below', 'was_above'), and the ranked probability scores of the
        hindcasts ('error') and of climatology ('usual').
    last_observed: the year of the target's last whole season, with a predictor or without.
    """

    predictor: Yearly
    target: Yearly
    pairing: Pairing
    settings: Settings
    model: Model
    stored_maps: StoredMaps
    reliability: np.ndarray
    yearly_means: dict[str, np.ndarray]
    retroactive: Retroactive
    last_observed: int

    def maps(self, measure: str) -> np.ndarray:
        """All the bands of a measure, (bands, cells)."""
        return np.array(list(self.stored_maps.maps(measure)))

    def flags(self, measure: str) -> np.ndarray:
        """Flag the cells where 'skilful' or 'trend_only' holds."""
        return self.maps(measure)[0] == 1

    @property
    def has_skill(self) -> np.ndarray:
        """Flags the cells where either the predictor or the trend has skill."""
        return self.flags("skilful") | self.flags("trend_only")

    @property
    def timeline(self) -> Timeline:
        """The target's seasons that have hindcasts."""
        return self.pairing.target.take(self.pairing.target_rows)

    @property
    def season(self) -> str:
        """The season of the outlook, in words."""
        _, target_season = self.pairing.words(self.pairing.year)
        return target_season

    def area_mean(self, values: np.ndarray) -> float:
        """The mean of a map by area, over the cells that have a value."""
        weights = self.target.weights * ~np.isnan(values)
        weighted_sum = (np.nan_to_num(values) * weights).sum()
        return float(safe_divide(weighted_sum, weights.sum()))

    def retroactive_by_cell(self) -> np.ndarray:
        """Each cell's retroactive rpss; NaN if it never had a forecast, or was not sampled."""
        is_sampled = np.isin(self.target.cells, self.retroactive.cells)
        rpss = np.full(len(is_sampled), np.nan)
        rpss[is_sampled] = self.retroactive.cell_rpss
        return rpss

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the predictor has skill in some cell, with the number of cells allowed for."""
        return self._any_discovery("p_value", self.flags("skilful"))

    @cached_property
    def trend_beats_chance(self) -> bool:
        """The same for the trend, among the cells with skill whose trend has an rpss above 0."""
        trend_rpss = self.maps("trend_skill")[RPSS_BAND]
        return self._any_discovery("trend_p", self.has_skill & (trend_rpss > 0))

    def _any_discovery(self, measure: str, candidates: np.ndarray) -> bool:
        """Whether any of the `candidates` passes Benjamini and Hochberg's test of a map of p."""
        p = self.maps(measure)[0]
        passed = benjamini_hochberg(p, FALSE_DISCOVERY_RATE) == 1
        return bool((passed & candidates).any())

    @cached_property
    def summary(self) -> dict[str, float]:
        """Area means of the scores, percents of the area with skill, and the retroactive skill."""
        summary = {}
        for name, values in zip(SCORES, self.stored_maps.maps("skill")):
            summary[name] = self.area_mean(values)
        for name, values in zip(TREND_SCORES, self.stored_maps.maps("trend_skill")):
            summary[f"trend_{name}"] = self.area_mean(values)
        summary["skilful_percent"] = 100 * self.area_mean(self.maps("skilful")[0])
        summary["trend_only_percent"] = 100 * self.area_mean(self.maps("trend_only")[0])
        summary["retroactive_rpss"] = self.retroactive.rpss
        summary["retroactive_trend_rpss"] = self.retroactive.trend_rpss
        return summary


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
    year: that of the target's season; by default the latest that has a predictor.
    joint: whether a predictor of the target's own season joins it year by year; see `Pairing.of`.
    hindcasts: whether to keep their maps.
    retroactively: whether to find the `Retroactive` skill.
    """
    pairing = Pairing.of(predictor.source.timeline, target.source.timeline, year, joint)
    pairing.check(predictor.name, target.name, settings.fewest_years)
    reserve_folds(target.workspace, len(pairing.years))
    last_observed = int(pairing.target_years[-1])

    # A cell is judged by the years that count, so both fields are cut to those. Reading them drops
    # any date that is empty, and so the seasons are paired again.
    predictor = _select_dates(predictor, _useful_predictor_rows(pairing), progress.part(0, 0.15))
    target = _select_dates(target, pairing.target_rows, progress.part(0.15, 0.3))
    pairing = replace(pairing, predictor=predictor.timeline, target=target.timeline)
    pairing.check(predictor.name, target.name, settings.fewest_years)
    x = Yearly(predictor, pairing.predictor_rows, pairing.predicted_years)
    y = Yearly(target, pairing.target_rows, pairing.years)
    _check_coverage(x, pairing, progress.still())

    model = Model.of(x, y, settings, progress.part(0.3, 0.45))
    _refuse_impossible(model.folds[pairing.row], predictor.name, pairing)
    totals = _forecast_target(y, model, pairing.row, settings, hindcasts, progress.part(0.45, 0.75))
    retroactive = Retroactive.untried()
    if retroactively:
        max_values = _block_values(target.workspace)
        retroactive = retroactive_skill(x, y, settings, max_values, progress.part(0.75, 1))
    result = Outlook(
        predictor=x,
        target=y,
        pairing=pairing,
        settings=settings,
        model=model,
        stored_maps=totals.maps,
        reliability=totals.reliability,
        yearly_means=totals.yearly_means,
        retroactive=retroactive,
        last_observed=last_observed,
    )
    if np.isnan(result.summary["msss"]):
        raise TeleconnectError(
            f"Too few years: no cell or station of '{target.name}' has values in "
            f"{settings.fewest_years} of the {len(pairing.years)} years. Use a fuller record, or "
            "lower `window` and `count`."
        )
    return result


class _Totals(NamedTuple):
    """The `BlockResult`s of the whole target, put together."""

    maps: StoredMaps
    reliability: np.ndarray
    yearly_means: dict[str, np.ndarray]


def _forecast_target(
    target: Yearly,
    model: Model,
    row: int,
    settings: Settings,
    keep_hindcasts: bool,
    progress: Progress,
) -> _Totals:
    """Run `forecast_block` on all of the target, for the outlook in this `row` of the model."""
    workspace = target.field.workspace
    measures = list(_MEASURES)
    if keep_hindcasts:
        measures.append("hindcasts")
    maps = StoredMaps(workspace, measures)
    reliability = np.zeros((2, 3, PROBABILITY_BINS))
    yearly_sums = np.zeros((2, len(YEARLY_MEASURES), len(target.years)))

    def forecast(block: Block) -> BlockResult:
        weights = target.field.weights[block.cells]
        return forecast_block(block, weights, model, row, settings.only_skilful)

    blocks = target.blocks(progress, _block_values(workspace))
    cores = os.cpu_count() or 1
    threads = min(workspace.threads, cores - _RESERVED_CORES)
    for result in in_threads(forecast, blocks, threads):
        maps.add(result.cells, result.maps)
        reliability += result.reliability
        yearly_sums += result.yearly_sums
    weighted_sums, weight_sums = yearly_sums
    yearly_means = safe_divide(weighted_sums, weight_sums)
    return _Totals(maps, reliability, dict(zip(YEARLY_MEASURES, yearly_means)))


def _block_values(workspace: Workspace) -> int:
    """How many values of the target to work on at once."""
    affordable = workspace.window_bytes // _WORKING_BYTES_PER_VALUE
    return min(max(affordable, _FEWEST_BLOCK_VALUES), CHUNK_VALUES)


def _useful_predictor_rows(pairing: Pairing) -> np.ndarray:
    """The predictor's dates that the outlook may need.

    With no year requested, they include all after the record, as the latest may turn out empty.
    """
    is_useful = np.isin(pairing.predictor_years, pairing.predicted_years)
    if pairing.requested_year is None:
        is_useful |= pairing.predictor_years > pairing.years[-1]
    return np.flatnonzero(is_useful)


def _select_dates(field: Field, rows: np.ndarray, progress: Progress) -> Field:
    return replace(field, source=field.source.take(rows), progress=progress)


def _check_coverage(predictor: Yearly, pairing: Pairing, progress: Progress) -> None:
    """Refuse, or warn of, a predictor that covers less than its median area in the outlook."""
    coverage = predictor.coverage(progress)
    share = coverage[pairing.row] / np.median(coverage)
    season, _ = pairing.words(pairing.year)
    shortfall = (
        f"In {season}, '{predictor.field.name}' covers only {100 * share:.0f}% of its usual area"
    )
    if share < _LEAST_COVERAGE:
        raise TeleconnectError(
            f"{shortfall}, so it is not yet whole. Choose an earlier `predictor_season` or another "
            "`year`."
        )
    if share < _FULL_COVERAGE:
        progress.warn(f"{shortfall}. The rest counts as normal, which weakens the outlook.")


def _refuse_impossible(fold: Fold, predictor_name: str, pairing: Pairing) -> None:
    """Refuse a predictor so far beyond the training years that its units are likely to differ."""
    if fold.extrapolation > _IMPOSSIBLE_EXTRAPOLATION:
        season, _ = pairing.words(pairing.year)
        raise TeleconnectError(
            f"'{predictor_name}' in {season} lies {fold.extrapolation:,.0f} times as far from "
            "normal as in any other year. Check that those months have the same units and nodata "
            "value as the rest."
        )

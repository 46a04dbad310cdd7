"""An outlook, with the record of the same method in past years."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import TeleconnectError
from ..field import Field
from ..runtime.blocks import RUN_VALUES, Block, in_threads
from ..runtime.held import HeldMaps
from ..runtime.linalg import ratio
from ..runtime.progress import SILENT, Progress
from ..stats.significance import FALSE_DISCOVERY_RATE, discoveries
from ..timeline import Timeline
from .folds import FEWEST_TRAINING
from .model import Hindcasts, Model, Settings, reserve_folds
from .pairing import Pairing
from .skill import BINS, link_p, ranked_errors, roc_area, skill_score, tally
from .terciles import Ranks
from .yearly import Yearly, correlation

CLASSES = ("below", "near", "above")
SCORES = ("r", "msss", "rpss", "roc_below", "roc_above")
TREND_SCORES = SCORES[:3]
LEVEL = 0.05
_MEASURES = ("probabilities", "forecast", "skill", "trend_skill", "p_value", "skilful")
_LEAST_COVERAGE = 0.5
_PAST = (
    "observed", "hindcast", "given_below", "given_above", "was_below", "was_above", "error", "usual"
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Outlook:
    """`held` has these maps of the target's cells:

    probabilities: of `CLASSES`, in percent; forecast: the anomaly; skill: `SCORES`; trend_skill:
    `TREND_SCORES` of a linear trend; p_value: see `link_p`; skilful: 1 where rpss > 0 and p <
    `LEVEL`; and if they were asked for, hindcasts.

    tallies: (2, 3, bins), `skill.tally` of below and above normal, over all years and cells.
    past: for each of the pairing's years, means over the target: the `observed` and the `hindcast`
        anomaly, the probabilities given and the shares that were below and above normal, and the
        ranked probability score (`error`) beside climatology's (`usual`).
    """

    predictor: Yearly
    target: Yearly
    pairing: Pairing
    settings: Settings
    model: Model
    held: HeldMaps
    tallies: np.ndarray
    past: dict[str, np.ndarray]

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
        return float(ratio((np.nan_to_num(values) * weights).sum(), weights.sum()))

    @cached_property
    def beats_chance(self) -> bool:
        """Whether some cell has skill even when the number of cells is allowed for."""
        passed = discoveries(self.maps("p_value")[0], FALSE_DISCOVERY_RATE) == 1
        return bool((passed & (self.maps("skilful")[0] == 1)).any())

    @cached_property
    def summary(self) -> dict[str, float]:
        """Area means of the scores, and the percent of the area that has skill."""
        names = [*SCORES, *(f"trend_{name}" for name in TREND_SCORES)]
        maps = (one for measure in ("skill", "trend_skill") for one in self.held.maps(measure))
        skilful = 100 * self.mean(self.maps("skilful")[0])
        return {**dict(zip(names, map(self.mean, maps))), "skilful_percent": skilful}


def outlook(
    predictor: Field,
    target: Field,
    settings: Settings,
    year: int | None = None,
    joint: bool = False,
    hindcasts: bool = True,
    progress: Progress = SILENT,
) -> Outlook:
    """Predict a target's season from an earlier one of a predictor, in `year` and in past years.

    predictor, target: one season a year, as from `seasonal`, with the preparation 'none'.
    year, joint: see `Pairing`.
    hindcasts: whether to keep them.
    """
    names, fewest = (predictor.name, target.name), settings.fewest_years
    pairing = Pairing.of(predictor.source.timeline, target.source.timeline, year, joint)
    pairing.check(names, fewest)
    reserve_folds(target.workspace, len(pairing.years))
    # A cell is judged by the years that count. The latest predictor may yet turn out empty.
    wanted = np.isin(pairing.offered, pairing.predicted)
    if year is None:
        wanted |= pairing.offered > pairing.years[-1]
    predictor = _cut(predictor, np.flatnonzero(wanted), progress.part(0, 0.15))
    target = _cut(target, pairing.target_rows, progress.part(0.15, 0.3))
    pairing = replace(pairing, predictor=predictor.timeline, target=target.timeline)
    pairing.check(names, fewest)
    known, sought = Yearly(predictor, pairing.predictor_rows), Yearly(target, pairing.target_rows)
    _check_coverage(known, pairing, progress.still())
    model = Model(known, sought, pairing, settings, progress.part(0.3, 0.5))
    held = HeldMaps(target.workspace, [*_MEASURES, *["hindcasts"] * hindcasts])
    tallies, sums = np.zeros((2, 3, BINS)), np.zeros((2, len(_PAST), len(pairing.years)))
    most = min(max(target.workspace.window_bytes // 256, 2**15), RUN_VALUES)  # copied many times

    def judged(block: Block) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray, np.ndarray]:
        found, weights = model.hindcasts(block), target.weights[block.cells]
        counts = np.array([tally(*pair, weights) for pair in zip(found.given[0], found.outcomes)])
        maps = _maps(block, found, model, pairing, settings)
        return block.cells, maps, counts, _yearly_sums(block, found, weights)

    blocks = sought.blocks(progress.part(0.5, 1), most)
    # Between the folds' many small products BLAS's threads spin, and two cores have none to spare.
    threads = min(target.workspace.threads, (os.cpu_count() or 1) - 2)
    for cells, maps, counts, yearly in in_threads(judged, blocks, threads):
        held.add(cells, maps)
        tallies += counts
        sums += yearly
    past = dict(zip(_PAST, ratio(*sums)))
    result = Outlook(known, sought, pairing, settings, model, held, tallies, past)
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


def _maps(
    block: Block, found: Hindcasts, model: Model, pairing: Pairing, settings: Settings
) -> dict[str, np.ndarray]:
    observed, past, row = block.values, slice(len(block.values)), pairing.row
    outcomes, usual = found.outcomes[:, past], (found.normals[past] - observed) ** 2
    climate = ranked_errors(found.chances[:, past], outcomes)
    # Terciles that exist in few of the years, as in a desert, give no record to judge by.
    judged = 2 * (~np.isnan(climate)).sum(axis=0) > (~np.isnan(observed)).sum(axis=0)
    skill, trend = (
        [
            correlation(values[past], observed),
            skill_score((values[past] - observed) ** 2, usual),
            np.where(judged, skill_score(ranked_errors(given[:, past], outcomes), climate), np.nan),
        ]
        for values, given in zip(found.values, found.given)
    )
    for pair in zip(found.given[0][:, past], outcomes):
        skill.append(np.where(judged, roc_area(*pair), np.nan))
    few = (~np.isnan(usual)).sum(axis=0) < FEWEST_TRAINING  # two hindcasts always have r = ±1
    skill, trend = ([np.where(few, np.nan, one) for one in own] for own in (skill, trend))
    ranked = Ranks(observed).within(np.ones(len(observed), bool), len(observed))
    p = link_p(model.scores, pairing.years, ranked.scores, ranked.valid)
    skilful = (skill[2] > 0) & (p < LEVEL)
    shown = np.where(skilful | (not settings.only_skilful), 1, np.nan)
    below, above = found.given[0][:, row]
    maps = {
        "probabilities": 100 * shown * [below, np.maximum(1 - below - above, 0), above],
        "skill": skill,
        "trend_skill": trend,
        "p_value": [p],
        "skilful": [skilful],
    }
    return {
        **{name: np.array(one, np.float32) for name, one in maps.items()},
        "forecast": shown * (found.values[0, row] - found.normals[row])[None],
        "hindcasts": found.values[0, past],
    }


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

"""What one block of the target contributes to an outlook: its maps, and its share of some sums."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Block
from ...stats.correlation import column_correlations
from .model import Hindcasts, Model
from .significance import PValues
from .skill import ranked_probability_score, reliability_sums, roc_area, skill_score
from .terciles import TREND_ALONE, WITH_PREDICTOR
from .verdicts import Verdicts, too_few_hindcasts

# What is averaged over the target in each past year; see `Outlook.yearly_means`.
YEARLY_MEASURES = (
    "observed",
    "hindcast",
    "given_below",
    "given_above",
    "was_below",
    "was_above",
    "error",
    "usual",
)


class BlockResult(NamedTuple):
    """The results of some `cells` of the target.

    maps: those that `Outlook` lists, each (bands, cells).
    reliability: (2, 3, bins), the `reliability_sums` of below and of above normal.
    yearly_sums: (2, `YEARLY_MEASURES`, years), the weighted sums, and the sums of their weights.
    """

    cells: np.ndarray
    maps: dict[str, np.ndarray]
    reliability: np.ndarray
    yearly_sums: np.ndarray


def forecast_block(
    block: Block, weights: np.ndarray, model: Model, row: int, only_skilful: bool
) -> BlockResult:
    """Hindcast a block of the target, score it, and give its outlook.

    weights: the areas of its cells. row: that of the outlook among the model's predicted years.
    only_skilful: whether the outlook is withheld where it has no skill.
    """
    hindcasts = model.hindcasts(block)
    by_tercile = zip(hindcasts.probabilities[WITH_PREDICTOR], hindcasts.outcomes)
    reliability = [
        reliability_sums(probabilities, outcomes, weights) for probabilities, outcomes in by_tercile
    ]
    p = PValues.of(model.scores, model.years, block.values)
    verdicts = Verdicts.of(hindcasts, block.values, p, row)
    maps = {
        **_forecast_maps(hindcasts, verdicts, row, only_skilful),
        **_skill_maps(hindcasts, block.values, verdicts.rpss),
        "hindcasts": hindcasts.values[WITH_PREDICTOR, : len(model.years)],
        "p_value": _float32_bands(p.link),
        "trend_p": _float32_bands(p.trend),
        "skilful": _float32_bands(verdicts.skilful),
        "trend_only": _float32_bands(verdicts.trend_only),
        "last_year": _float32_bands(_last_years(block.values, model.years)),
    }
    yearly_sums = _yearly_sums(hindcasts, block.values, weights)
    return BlockResult(block.cells, maps, np.array(reliability), yearly_sums)


def _float32_bands(*bands: np.ndarray) -> np.ndarray:
    """Stack maps that have no units. Those in the target's units stay in float64."""
    return np.array(bands, np.float32)


def _last_years(observed: np.ndarray, years: np.ndarray) -> np.ndarray:
    """The latest year in which each cell has a value."""
    years_with_values = np.where(np.isnan(observed), 0, years[:, None])
    return years_with_values.max(axis=0)


def _forecast_maps(
    hindcasts: Hindcasts, verdicts: Verdicts, row: int, only_skilful: bool
) -> dict[str, np.ndarray]:
    """The probabilities, the anomaly and the trend's part of it, as they are issued."""
    below, above = verdicts.issued(hindcasts.probabilities[:, :, row], only_skilful)
    near = np.maximum(1 - below - above, 0)
    anomalies = hindcasts.values[:, row] - hindcasts.normals[row]
    forecast = verdicts.issued(anomalies, only_skilful)
    # Where the trend is alone, all of the anomaly is its part, also if that was clipped at zero.
    trend_parts = np.array([hindcasts.trend_parts[WITH_PREDICTOR, row], anomalies[TREND_ALONE]])
    trend_forecast = verdicts.issued(trend_parts, only_skilful)
    trend_forecast[np.isnan(forecast)] = np.nan
    return {
        "probabilities": _float32_bands(100 * below, 100 * near, 100 * above),
        "forecast": forecast[None],
        "trend_forecast": trend_forecast[None],
    }


def _skill_maps(
    hindcasts: Hindcasts, observed: np.ndarray, rpss: np.ndarray
) -> dict[str, np.ndarray]:
    """r, msss and rpss of both forecasts, and the two ROC areas of that with the predictor."""
    past = slice(len(observed))
    climatology_errors = (hindcasts.normals[past] - observed) ** 2

    def scores_of(forecast: int) -> list[np.ndarray]:
        predicted = hindcasts.values[forecast, past]
        r = column_correlations(predicted, observed)
        msss = skill_score((predicted - observed) ** 2, climatology_errors)
        return [r, msss, rpss[forecast]]

    roc_areas = []
    has_no_rpss = np.isnan(rpss[WITH_PREDICTOR])
    for probabilities, outcomes in zip(hindcasts.probabilities[WITH_PREDICTOR], hindcasts.outcomes):
        area = roc_area(probabilities[past], outcomes[past])
        roc_areas.append(np.where(has_no_rpss, np.nan, area))

    skill = _float32_bands(*scores_of(WITH_PREDICTOR), *roc_areas)
    trend_skill = _float32_bands(*scores_of(TREND_ALONE))
    too_few = too_few_hindcasts(hindcasts, observed)
    skill[:, too_few] = np.nan
    trend_skill[:, too_few] = np.nan
    return {"skill": skill, "trend_skill": trend_skill}


def _yearly_sums(hindcasts: Hindcasts, observed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`BlockResult.yearly_sums`, for the forecast with the predictor."""
    past = slice(len(observed))
    normals = hindcasts.normals[past]
    observed_anomalies = observed - normals
    hindcast_anomalies = hindcasts.values[WITH_PREDICTOR, past] - normals
    has_anomaly = ~np.isnan(observed_anomalies)
    sums = _weighted_sums([observed_anomalies, hindcast_anomalies], has_anomaly, weights)

    probabilities = hindcasts.probabilities[WITH_PREDICTOR, :, past]
    outcomes = hindcasts.outcomes[:, past]
    errors = ranked_probability_score(probabilities, outcomes)
    climatology_errors = ranked_probability_score(hindcasts.climatology[:, past], outcomes)
    has_score = ~np.isnan(errors)
    measures = [*probabilities, *outcomes, errors, climatology_errors]
    sums += _weighted_sums(measures, has_score, weights)
    return np.array(sums).swapaxes(0, 1)


def _weighted_sums(
    measures: list[np.ndarray], valid: np.ndarray, weights: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Σ w x and Σ w over each year's `valid` cells, for each measure x of (years, cells)."""
    valid_weights = valid * weights
    weight_sums = valid_weights.sum(axis=1)
    has_gaps = not valid.all()
    sums = []
    for measure in measures:
        values = np.nan_to_num(measure) if has_gaps else measure
        sums.append((np.einsum("ij,ij->i", values, valid_weights), weight_sums))
    return sums

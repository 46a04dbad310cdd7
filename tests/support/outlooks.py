"""Outlooks on arrays, and a literal refit of every fold to hold them against."""

from functools import partial

import numpy as np
from scipy.stats import norm, rankdata

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.outlook.model import Settings
from teleconnect.core.methods.outlook.verified import outlook
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline


def linked(seed=0, years=30, cells=40, targets=12, r=0.7):
    """A predictor with three modes, and a target that follows the first at r."""
    random = np.random.default_rng(seed)
    modes = random.standard_normal((years, 3))
    x = modes * [3, 2, 1.5] @ random.standard_normal((3, cells))
    y = r * modes[:, :1] + np.sqrt(1 - r**2) * random.standard_normal((years, targets))
    return 20 + x + random.standard_normal(x.shape), 5 + y


def predicted(
    x,
    y,
    year=None,
    weights=None,
    width=None,
    budget=2048,
    retro=False,
    target_weights=None,
    **settings,
):
    """JJA to SON, from 1981. `weights` are the predictor's."""
    space, fields = Workspace(budget), []
    for values, season, areas in ((x, "JJA", weights), (y, "SON", target_weights)):
        years = Timeline.starting(f"{season} 1981", "year", len(values))
        weigh = None if areas is None else partial(np.asarray, areas)
        source = ArraySource(values, years, width=width)
        fields.append(Field(source, Preparation("none"), None, weigh, space))
    return outlook(*fields, Settings(**settings), year, retroactively=retro)


def every_year(found):
    return found.model.hindcasts(found.target.sample(len(found.target.cells), SILENT))


def line(values, train, years=None):
    """A series' line through those training rows that it has, at all rows or at some `years`."""
    rows = train[~np.isnan(values[train])]
    return np.polyval(
        np.polyfit(rows, values[rows], 1), np.arange(len(values)) if years is None else years
    )


def standardised(values, train):
    residuals = values - np.column_stack([line(column, train) for column in values.T])
    return np.nan_to_num(residuals / np.nanstd(residuals[train], 0))


def eofs(values, train, count, weights=1):
    z = standardised(values, train) * np.sqrt(weights)
    return z @ np.linalg.svd(z[train], full_matrices=False)[2][:count].T


def regress(scores, y, at):
    has = ~np.isnan(y)
    design = np.column_stack([np.ones(has.sum()), scores[has]])
    return np.append(1, at) @ np.linalg.lstsq(design, y[has], rcond=None)[0]


def fold(x, y, row, method, weights, count=3, window=5, eofs_of=(3, 3), top_percent=0.5):
    """The training rows, the regressors in those, and the regressors expected at `row`."""
    train = np.flatnonzero(np.abs(np.arange(len(y)) - row) > window // 2)
    if row == len(y):
        train = np.arange(len(y))
    if method == "sata":
        z = standardised(x, train)
        modes = sata(Series.from_array(z[train], weights=weights), count, top_percent)
        return train, modes.components, z[row] @ modes.filters
    a = eofs(x, train, count if method == "pcr" else eofs_of[0], weights)
    if method == "pcr":
        return train, a[train], a[row]
    b = eofs(y, train, eofs_of[1])[train]
    a, b = a / np.linalg.norm(a[train], axis=0), b / np.linalg.norm(b, axis=0)
    left, rho, right = np.linalg.svd(a[train].T @ b)
    return train, b @ right[:count].T, a[row] @ left[:, :count] * rho[:count]


def normal_score_forecast(scores, y, at, train, row):
    """The mean and deviation of one cell's normal score in `row`, and the weight of its trend.

    scores, y: in the `train` rows. With scores of None it is the trend alone.
    """
    has = ~np.isnan(y)
    years = train[has]
    count = len(years)
    z = norm.ppf(rankdata(y[has]) / (count + 1))
    z = (z - z.mean()) / z.std()
    coefficients = np.polyfit(years, z, 1)
    trend = np.polyval(coefficients, years)
    errors = residuals = z - trend
    from_predictor = 0
    if scores is not None:
        scores = scores[has]
        inner = np.array(
            [
                regress(np.delete(scores, j, 0), np.delete(residuals, j), scores[j])
                for j in range(count)
            ]
        )
        damping = np.clip(residuals @ inner / (inner @ inner), 0, 1)
        from_predictor = damping * regress(scores, residuals, at)
        errors = residuals - damping * inner
    variance = errors @ errors / (count - 2)
    ahead = row - years.mean()
    distance = max(abs(ahead) / (np.sqrt(3) * years.std() + 0.5), 1)
    weight = np.interp(trend @ trend / variance / distance**2, [3, 6], [0, 1])
    leverage = (1 + ahead**2 / years.var()) / count
    unused = (1 - weight) * trend
    spread = np.sqrt(np.mean(errors**2 + unused**2) + weight * leverage * variance)
    return weight * np.polyval(coefficients, row) + from_predictor, spread, weight


def hindcast(scores, cell, at, train, row, weight):
    """One cell's value in `row`: its normal, so much of its trend, and the predictor's part."""
    normal = np.nanmean(cell[train])
    residuals = (cell - line(cell, train))[train]
    return normal + weight * (line(cell, train, row) - normal) + regress(scores, residuals, at)


def probabilities(scores, y, at, train, row):
    """Of below and above normal, for one cell's training years; their chances; and the terciles."""
    mean, spread, _ = normal_score_forecast(scores, y, at, train, row)
    y = y[~np.isnan(y)]
    third = round((len(y) + 1) / 3)
    low, high = np.sort(y)[[third - 1, -third]]
    chances = (np.array([(y < low).sum(), (y > high).sum()]) + 1) / (len(y) + 1)
    return norm.cdf((norm.ppf(chances) + [-mean, mean]) / spread), chances, (low, high)

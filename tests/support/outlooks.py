"""Outlooks on arrays, and a literal refit of every fold to hold them against."""

import numpy as np
from scipy.stats import norm, rankdata

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.outlook.model import Settings
from teleconnect.core.outlook.verified import outlook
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


def predicted(x, y, year=None, weights=None, width=None, budget=2048, **settings):
    """JJA to SON, from 1981."""
    space, fields = Workspace(budget), []
    for values, season in ((x, "JJA"), (y, "SON")):
        years = Timeline.starting(f"{season} 1981", "year", len(values))
        weigh = (lambda: weights) if weights is not None and values is x else None
        source = ArraySource(values, years, width=width)
        fields.append(Field(source, Preparation("none"), None, weigh, space))
    return outlook(*fields, Settings(**settings), year)


def every_year(found):
    (block,) = found.target.blocks(SILENT)
    return found.model.hindcasts(block)


def standardised(values, train):
    return np.nan_to_num((values - np.nanmean(values[train], 0)) / np.nanstd(values[train], 0))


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


def probabilities(scores, y, at):
    """Of below and above normal, for one cell's training years; and the two terciles."""
    scores, y = scores[~np.isnan(y)], y[~np.isnan(y)]
    count = len(y)
    z = norm.ppf(rankdata(y) / (count + 1))
    z = (z - z.mean()) / z.std()
    inner = np.array(
        [regress(np.delete(scores, j, 0), np.delete(z, j), scores[j]) for j in range(count)]
    )
    slope = np.clip(z @ inner / (inner @ inner), 0, 1)
    mean, spread = slope * regress(scores, z, at), np.sqrt(np.mean((z - slope * inner) ** 2))
    third = round((count + 1) / 3)
    low, high = np.sort(y)[[third - 1, -third]]
    chances = (np.array([(y < low).sum(), (y > high).sum()]) + 1) / (count + 1)
    return norm.cdf((norm.ppf(chances) + [-mean, mean]) / spread), chances, (low, high)

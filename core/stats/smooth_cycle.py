"""A seasonal cycle of harmonics, for dates that are not whole months, and when to use it.

A date's *phase* is the share of the year gone by, from 0 to 1. Values, `valid` flags and tables
are as in `cycle`.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..time.calendars import DAY, HOUR, day_of_year
from ..time.steps import LONG_STRIDES, ON_CALENDAR, PARTS_OF_MONTH
from ..timeline import Timeline
from .cycle import Cycle, Rows, as_slice, is_uneven, unknown_time_error, valid_counts

FEWEST_HARMONICS = 3
_MONTH = 1 / 12  # in phase; how far from its data a smooth cycle is trusted
_MONTHLY_STEP_DAYS = 27  # steps this long or longer have plain means, but for `LONG_STRIDES`
_NORMAL_QUANTILE = 3.1  # exceeded by 0.1% of a normal distribution
_MIN_MISFIT_RATIO = 2  # of misfit to scatter, for more harmonics to be tried
_VARIANCE_FACTOR = 3  # how far the smooth variance may stray from that of the month around it
_RIDGE = 1e-9  # keeps the normal equations solvable for a cell with very few days
_RANK_TOLERANCE = 1e-3  # of the largest singular value


class SmoothCycle(Cycle):
    """For steps under a month, where a few years' mean of one day would be mostly weather.

    The means of each time of year are fitted with K harmonics,

        m(φ) = a₀ + Σₖ aₖ cos 2πkφ + bₖ sin 2πkφ,    k = 1 … K,

    where φ is the phase, and K the number of years in the base, at least 3. So they never hold
    more of the weather than monthly means do. A cell gets 2K, 4K and so on, up to the plain means,
    while what the fit leaves of them is far more than their own scatter (an F test at 0.1%). On
    `uneven` dates K stops at half the dates in a year, as faster harmonics are aliases of slow
    change. The variance has half as many harmonics, again at least 3. Each hour of the day has its
    own cycle.

    Inside, a *day* is one of the timeline's different phases, and a *base day* one that the base
    has. Sums, counts and means are (base days, hours × cells).

    A spike on one day of two years stays almost whole in that day's anomaly:

    >>> days = Timeline.starting("2001-01-01", "day", 730)
    >>> day = np.arange(730)[:, None]
    >>> values = np.cos(2 * np.pi * day / 365) + (day == 9)
    >>> _ = SmoothCycle(days, np.ones(730, bool)).remove_means(values, None)
    >>> values[[9, 374], 0].round(2).tolist()
    [0.99, -0.01]
    """

    def __init__(self, timeline: Timeline, base: np.ndarray) -> None:
        self._timeline = timeline
        self._base = base
        phases, hours = _phases_and_hours(timeline)
        self._phases, day_index = np.unique(phases, return_inverse=True)
        self._hours, hour_index = np.unique(hours, return_inverse=True)
        self.index = day_index * len(self._hours) + hour_index
        self.times = len(self._phases) * len(self._hours)
        self.uneven = is_uneven(timeline, base, self.index)
        self._base_batches = _batches_without_repeats(self.index, np.flatnonzero(base))

        self._base_days = np.unique(day_index[base])
        base_phases = self._phases[self._base_days]
        # These two are (days, base days).
        self._within_month = _phase_distances(self._phases, base_phases) <= _MONTH
        self._to_all_days = _interpolation_weights(self._phases, base_phases)
        is_near_base = self._within_month.any(axis=1)
        self.covered = bool(is_near_base.all())
        # (base days, base days): 1 for the days of the month that is centred on each.
        within_half_month = _phase_distances(base_phases, base_phases) <= _MONTH / 2
        self._month_window = within_half_month.astype(float)

        harmonics, max_harmonics = self._harmonic_counts()
        variance_harmonics = max(harmonics // 2, FEWEST_HARMONICS)
        self._variance_basis = _harmonic_basis(base_phases, variance_harmonics)
        self._mean_bases = self._bases_to_try(base_phases, harmonics, max_harmonics)
        terms_per_hour = self._mean_bases[0].shape[1]
        self.parameter_count = terms_per_hour * len(self._hours)

    def _harmonic_counts(self) -> tuple[int, int]:
        """K, the number of harmonics that every cell gets, and the most that the dates allow."""
        years_by_month = self._timeline.take(self._base).years_by_month()
        month_count = sum(years_by_month.values())
        years = month_count / len(years_by_month)
        # A harmonic has two terms, so a year's dates can fix half as many: those of six months.
        days_in_six_months = 6 * self._base.sum() / month_count / len(self._hours)
        max_harmonics = int(days_in_six_months) + 1
        harmonics = min(round(years), max_harmonics)
        harmonics = max(harmonics, FEWEST_HARMONICS)
        if _has_long_stride(self._timeline):  # its few dates a year allow only the slowest ones
            dates_per_year = 365 // self._timeline.step.stride
            max_harmonics = (dates_per_year - 1) // 2
            harmonics = min(harmonics, max_harmonics)
        return harmonics, max_harmonics

    def _bases_to_try(
        self, phases: np.ndarray, harmonics: int, max_harmonics: int
    ) -> list[np.ndarray]:
        """The bases of K, 2K, 4K … harmonics, ending with the most flexible that is allowed."""
        day_count = len(phases)
        basis = _harmonic_basis(phases, harmonics)
        bases = [basis]
        while 2 * harmonics < max_harmonics and basis.shape[1] < day_count:
            harmonics *= 2
            basis = _harmonic_basis(phases, harmonics)
            bases.append(basis)
        if basis.shape[1] >= day_count:  # it already fits any means exactly
            return bases
        if self.uneven:
            bases.append(_harmonic_basis(phases, max(harmonics, max_harmonics)))
        else:
            bases.append(np.eye(day_count))  # the plain means
        return bases

    def at(self, table: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Interpolate a table to any dates of the same step. The result is (dates, cells)."""
        phases, hours = _phases_and_hours(timeline)
        new_phases, day_index = np.unique(phases, return_inverse=True)
        to_nearest_day = _phase_distances(new_phases, self._phases).min(axis=1)
        if to_nearest_day.max() > _MONTH or not np.isin(hours, self._hours).all():
            raise unknown_time_error()
        by_day = table.reshape(len(self._phases), -1)
        weights = _interpolation_weights(new_phases, self._phases)
        touches_nan = product(weights, np.isnan(by_day) * 1.0) > 0
        interpolated = np.where(touches_nan, np.nan, product(weights, np.nan_to_num(by_day)))
        by_day_and_hour = interpolated.reshape(len(new_phases), len(self._hours), -1)
        hour_index = np.searchsorted(self._hours, hours)
        return by_day_and_hour[day_index, hour_index]

    def deviations(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """The table of standard deviations, from harmonics fitted to each day's variance.

        Harmonics overshoot in a dry or frozen season, so the variance is kept within a factor of 3
        of that in the month around each day.
        """
        if not anomalies.size:
            return np.empty((self.times, 0))
        squares = self._daily_sums(anomalies**2)
        counts = self._daily_counts(anomalies, valid)
        window = self._month_window
        monthly = safe_divide(product(window, squares), product(window, counts), 0.0)
        daily = np.where(counts > 0, safe_divide(squares, counts), monthly)
        smooth = _project(self._variance_basis, daily)
        np.clip(smooth, monthly / _VARIANCE_FACTOR, monthly * _VARIANCE_FACTOR, out=smooth)
        variances = self._as_table(smooth, counts, anomalies.shape[1])
        return np.sqrt(np.nan_to_num(variances))

    def _remove_plain_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Fit the harmonics and subtract them in place, with no allowance for uneven dates."""
        if not values.size:
            return np.empty((self.times, 0))
        # Removing the overall mean first keeps the sums of squares exact.
        level = safe_divide(values.sum(axis=0), valid_counts(values, valid), 0.0)
        values -= level if valid is None else level * valid
        counts = self._daily_counts(values, valid)
        normals = self._smooth_means(values, counts)
        normals = self._as_table(normals, counts, values.shape[1])
        values -= normals[self.index]
        if valid is not None:
            valid &= ~np.isnan(values)
            values[~valid] = 0.0
        return normals + level

    def _smooth_means(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Fit each cell's daily means with the first basis whose misfit chance can explain.

        This is a lack-of-fit test. With nᵢ values on day i, their mean x̄ᵢ, and the fit mᵢ,

            misfit = Σ nᵢ (x̄ᵢ - mᵢ)² / ν₁,      ν₁ = days with a value - terms of the basis,
            scatter = Σ (x - x̄ᵢ)² / ν₂,         ν₂ = values - days with a value.

        The critical ratio takes ln F to be normal, with a variance of 2 / ν₁ + 2 / ν₂.
        """
        sums = self._daily_sums(values)
        means = self._daily_means(sums, counts)
        days_with_values = (counts > 0).sum(axis=0)
        scatter_freedom = counts.sum(axis=0) - days_with_values
        # On each day, Σ (x - x̄)² = Σ x² - x̄ Σ x.
        scatter_squares = (self._daily_sums(values**2) - sums * means).sum(axis=0)
        scatter = safe_divide(scatter_squares, scatter_freedom, np.inf)
        scatter_freedom = np.maximum(scatter_freedom, 1)

        smooth_means = np.empty_like(means)
        pending = np.arange(means.shape[1])  # the columns that no basis has fitted well yet
        for basis in self._mean_bases:
            pending_means = means[:, pending]
            fit = _project(basis, pending_means)
            smooth_means[:, pending] = fit

            terms = basis.shape[1]
            misfit_freedom = np.maximum(days_with_values[pending] - terms, 1)
            misfit_squares = (counts[:, pending] * (pending_means - fit) ** 2).sum(axis=0)
            misfit = misfit_squares / misfit_freedom

            log_f_deviation = np.sqrt(2 / misfit_freedom + 2 / scatter_freedom[pending])
            critical_f = np.exp(_NORMAL_QUANTILE * log_f_deviation)
            critical_ratio = np.maximum(critical_f, _MIN_MISFIT_RATIO)
            fits_badly = misfit > critical_ratio * scatter[pending]
            pending = pending[fits_badly]
            if len(pending) == 0:
                break
        return smooth_means

    def _daily_sums(self, values: np.ndarray) -> np.ndarray:
        """Sum the base's values by day and hour."""
        sums = np.zeros((self.times, values.shape[1]))
        for rows, table_rows in self._base_batches:
            sums[table_rows] += values[rows]
        return sums.reshape(len(self._phases), -1)[self._base_days]

    def _daily_counts(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Count the base's observed values by day and hour."""
        if valid is not None:
            return self._daily_sums(valid)
        counts_of_one_cell = self._daily_sums(np.ones((len(values), 1)))
        return np.repeat(counts_of_one_cell, values.shape[1], axis=1)

    def _daily_means(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The mean of each day. On a day when a cell has no value, its three harmonics stand in.

        Those are fitted by least squares, with each day weighted by its count.
        """
        means = safe_divide(sums, counts, 0.0)
        incomplete = (counts == 0).any(axis=0)
        if not incomplete.any():
            return means
        basis = _harmonic_basis(self._phases[self._base_days], FEWEST_HARMONICS)
        terms = basis.shape[1]
        # The normal equations are (Dᵀ N D) b = Dᵀ N x̄, with the counts in N, so N x̄ is the sums.
        # With each day's products Dᵢ Dⱼ in a row, one product gives Dᵀ N D for all the cells.
        term_products = basis[:, :, None] * basis[:, None, :]
        term_products = term_products.reshape(len(basis), -1)
        normal_matrices = product(counts[:, incomplete].T, term_products)
        normal_matrices = normal_matrices.reshape(-1, terms, terms)
        normal_matrices = normal_matrices + _RIDGE * np.eye(terms)
        right_sides = product(sums[:, incomplete].T, basis)
        solutions = np.linalg.solve(normal_matrices, right_sides[..., None])  # (cells, terms, 1)
        coefficients = solutions[..., 0]

        has_values = counts[:, incomplete] > 0
        fit = product(basis, coefficients.T)
        means[:, incomplete] = np.where(has_values, means[:, incomplete], fit)
        return means

    def _as_table(self, by_base_day: np.ndarray, counts: np.ndarray, cells: int) -> np.ndarray:
        """Extend a result from the base days to all days, as a table.

        It is NaN on days that are over a month from every value of their cell.
        """
        by_day = by_base_day
        if len(by_base_day) != len(self._phases):
            by_day = product(self._to_all_days, by_base_day)
        if not counts.all():
            unsupported = product(self._within_month * 1.0, counts) == 0
            by_day[unsupported] = np.nan
        return by_day.reshape(-1, cells)


def cycle_of(timeline: Timeline, base: np.ndarray | None = None, seasonal: bool = True) -> Cycle:
    """Choose the kind of cycle that suits the timeline's step.

    base: flags the dates to learn from; None means all.
    seasonal: if false, the whole year is one time of year.
    """
    if base is None:
        base = np.ones(len(timeline), bool)
    # With a long stride the dates drift far through the year, so they would share a plain mean
    # with quite other times of it.
    if seasonal and (_is_under_a_month(timeline) or _has_long_stride(timeline)):
        return SmoothCycle(timeline, base)
    return Cycle(timeline, base, seasonal)


def _is_under_a_month(timeline: Timeline) -> bool:
    """Whether the step, or the median one of irregular dates, is shorter than a month."""
    step = timeline.step
    if step.name == "irregular" and len(timeline) > 1:
        median_days = np.median(np.diff(timeline.ticks))
        return bool(median_days < _MONTHLY_STEP_DAYS)
    if step.name in ("days", "irregular"):
        return step.stride < _MONTHLY_STEP_DAYS
    return step.name in ("day", "seconds", *ON_CALENDAR)


def _has_long_stride(timeline: Timeline) -> bool:
    return timeline.step.name == "days" and timeline.step.stride in LONG_STRIDES


def _batches_without_repeats(index: np.ndarray, rows: np.ndarray) -> list[tuple[Rows, np.ndarray]]:
    """Split `rows` into batches, about one a year, in which no two share a value of `index`.

    A batch can then be added to a table in one step. Each comes with its values of `index`.
    """
    ordered_rows = rows[np.argsort(index[rows], kind="stable")]
    ordered_index = index[ordered_rows]
    # Searching a sorted array for its own values finds where each run of equal ones starts.
    run_starts = np.searchsorted(ordered_index, ordered_index)
    earlier_repeats = np.arange(len(rows)) - run_starts
    batches = []
    for repeat in range(earlier_repeats.max() + 1):
        batch = np.sort(ordered_rows[earlier_repeats == repeat])
        batches.append((as_slice(batch), index[batch]))
    return batches


@lru_cache(maxsize=4)
def _phases_and_hours(timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """Each date's phase, and its hour. The hours are all 0 unless a day has several dates."""
    seconds = np.array([date.second for date in timeline.dates])
    period = HOUR if timeline.step.name == "seconds" else DAY
    hours = seconds // period
    return _phases(timeline), hours


def _phases(timeline: Timeline) -> np.ndarray:
    """The share of the year gone by at each date. 29 February counts with the 28th."""
    step_name = timeline.step.name
    if step_name in PARTS_OF_MONTH:
        parts_per_month = PARTS_OF_MONTH[step_name][1]
        return timeline.season_keys() / (12 * parts_per_month)
    if step_name in ON_CALENDAR:
        days_per_step = int(step_name.split("-")[0])
        return timeline.season_keys() * days_per_step / 365
    if timeline.calendar == "360_day":
        return np.array([day_of_year(date, "360_day") for date in timeline.dates]) / 360
    days = []
    for date in timeline.dates:
        is_leap_day = (date.month, date.day) == (2, 29)
        common_date = date._replace(day=28) if is_leap_day else date
        days.append(day_of_year(common_date, "noleap"))
    return np.array(days) / 365


def _phase_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(first, second): the distance between phases the shorter way round the year, up to 0.5."""
    # Adding a half before the remainder, and taking it off after, wraps a difference into ±0.5.
    return np.abs((first[:, None] - second + 0.5) % 1 - 0.5)


def _interpolation_weights(phases: np.ndarray, known_phases: np.ndarray) -> np.ndarray:
    """(phases, known phases): the weights of linear interpolation round the year."""
    count = len(known_phases)
    last_a_year_earlier = known_phases[-1:] - 1
    first_a_year_later = known_phases[:1] + 1
    wrapped = np.concatenate([last_a_year_earlier, known_phases, first_a_year_later])
    # A position of 2.25 is a quarter of the way from known phase 2 to known phase 3.
    known_positions = np.arange(-1, count + 1)
    positions = np.interp(phases % 1, wrapped, known_positions)
    whole_part, fraction = np.divmod(positions, 1)
    previous = whole_part.astype(int) % count
    following = (previous + 1) % count

    rows = np.arange(len(phases))
    weights = np.zeros((len(phases), count))
    weights[rows, previous] = 1 - fraction
    weights[rows, following] += fraction  # the same column, if only one phase is known
    return weights


def _harmonic_basis(phases: np.ndarray, harmonics: int) -> np.ndarray:
    """Orthonormal columns that span a constant and so many `harmonics` at these `phases`.

    Over only part of a year some harmonics are nearly alike, and fewer columns come out.
    """
    cycles_per_year = np.arange(harmonics + 1)  # the cosine of 0 is the constant
    angles = 2 * np.pi * np.outer(phases, cycles_per_year)
    waves = np.hstack([np.cos(angles), np.sin(angles)])
    vectors, singular_values, _ = np.linalg.svd(waves, full_matrices=False)
    independent = singular_values > _RANK_TOLERANCE * singular_values[0]
    return np.ascontiguousarray(vectors[:, independent])


def _project(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The least-squares fit of each column of `values` by an orthonormal `basis`."""
    coefficients = product(basis.T, values)
    return product(basis, coefficients)

"""The words by which a title tells one run from another: its season, lag, region and period.

`values` are a run's parameters by name. A layer's name has little room, so months are short here,
and in full in `facts`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import TeleconnectError
from ..core.time.intervals import month_word
from ..core.time.parsing import parse_lags
from ..core.time.seasons import Season, describe_single_months
from ..core.time.wording import lag_words, season_or_none, steps_word

_LONGEST_REGION = 40  # characters, in a layer's name
_ANY_LAG = 10**9  # steps
_PERIOD_CHOICE = re.compile(r"(from|to|\d{4}[-\d]* to) \d{4}[-\d]*")
_PREDICTOR_CHOICE = re.compile(r"from [A-Z][a-z]{2}(-[A-Z][a-z]{2})?")
_Values = Mapping[str, Any]


def with_choices(title: str, choices: Sequence[str]) -> str:
    """A title with those of the `choices` that it does not hold already, in brackets at its end.

    >>> with_choices("Trend of rain (detrended)", ["Sep-Nov", "detrended"])
    'Trend of rain (detrended, Sep-Nov)'
    """
    parts = re.split(r", | \(|\)", title)
    new_choices = ", ".join(choice for choice in choices if choice not in parts)
    if not new_choices:
        return title
    if title.endswith(")"):
        return f"{title.removesuffix(')')}, {new_choices})"
    return f"{title} ({new_choices})"


def without_dates(title: str, and_predictor_months: bool = False) -> str:
    """A title without the period among its choices, for a page that gives the dates under it.

    >>> without_dates("SATA of SST (from 1982, detrended)")
    'SATA of SST (detrended)'
    >>> without_dates("Outlook of rain (from Jun-Aug, to 2015-08)", and_predictor_months=True)
    'Outlook of rain'
    """
    start, bracket, choices = title.removesuffix(")").rpartition(" (")
    if not (bracket and title.endswith(")")):
        return title
    others = [choice for choice in choices.split(", ") if not _PERIOD_CHOICE.fullmatch(choice)]
    if and_predictor_months:
        others = [choice for choice in others if not _PREDICTOR_CHOICE.fullmatch(choice)]
    return f"{start} ({', '.join(others)})" if others else start


def pairing(subject: str, partner: str, values: _Values, step: str, own_months: str = "") -> str:
    """Say which months of a `subject` went with which of a `partner`; see `_partner_time`.

    >>> pairing("rain", "with ONI", {"SEASON": "SON", "LAG": 3}, "month")
    'rain in Sep-Nov with ONI in Jun-Aug'
    >>> pairing("rain", "by ONI", {"SEASON": "SON"}, "month")
    'rain by ONI, Sep-Nov'
    """
    months = _in_months(values)
    when = _partner_time(values, step, own_months)
    if months == f" {when}":
        return f"{subject} {partner}, {when.removeprefix('in ')}"
    return f"{subject}{months} {partner} {when}".rstrip()


def _in_months(values: _Values) -> str:
    """The run's season or months as they follow a variable, as ' in Sep-Nov'."""
    if values.get("SEASON"):
        return f" in {_season_name(values['SEASON'])}"
    if values.get("MONTHS"):
        return f" in {describe_single_months(values['MONTHS'])}"
    return ""


def _partner_time(values: _Values, step: str, own_months: str = "") -> str:
    """When a series is taken that leads the run's stack by LAG.

    step: the name of the stack's time step. With SEASON, the lag counts months.
    own_months: the season of a series that has only one in each year.
    """
    season = season_or_none(values.get("SEASON") or "")
    if season:
        step = "month"
    lags = _lags(values)
    if own_months:
        when = f"in {_season_name(own_months)}"
        return f"{when} at a {_lag_list(lags, step)}" if len(lags) == 1 and any(lags) else when
    if len(lags) > 1:
        return f"at {_lag_list(lags, step)}"
    lag = lags[0] if lags else 0
    if season and abs(lag) < 12:  # a longer lag needs its years
        months = _short_months(season.earlier(lag))
        return f"in the following {months}" if lag < 0 else f"in {months}"
    return lag_words(lag, step)


def time_choices(values: _Values, step: str, yearly_index: bool = False) -> list[str]:
    """The run's season or months, and its lags, where they are set.

    yearly_index: whether the run has an index with one value a year, whose lag counts years.

    >>> time_choices({"SEASON": "DJF", "LAG": "0, 2"}, "month")
    ['Dec-Feb', 'lags of 0,2 years']
    """
    choices = []
    if values.get("SEASON"):
        choices.append(_season_name(values["SEASON"]))
        # One lag moves a season by months. A list of lags makes copies of its yearly values.
        is_list = isinstance(values.get("LAG"), str)
        step = "year" if is_list or yearly_index or values.get("CORE") else "month"
    months = values.get("MONTHS")
    if months:
        are_averaged = values.get("PERIOD") in ("season", "year")
        choices.append(_season_name(months) if are_averaged else describe_single_months(months))
    if values.get("PREDICTOR_SEASON"):
        choices.append(f"from {_season_name(values['PREDICTOR_SEASON'])}")
    if any(_lags(values)):
        choices.append(_lag_list(_lags(values), step))
    return choices


def other_choices(values: _Values, names_period: bool = False) -> list[str]:
    """The run's level, region, period and detrending, where they are set.

    names_period: whether the title gives its years already.
    """
    choices = [values.get("SELECT") or ""]
    for name in ("REGION", "TARGET_REGION"):
        region = values.get(name) or ""
        if len(region) > _LONGEST_REGION:
            region = f"{region[: _LONGEST_REGION - 1]}…"
        choices.append(region)
    if not names_period:
        choices.append(_period_choice(values.get("START", ""), values.get("END", "")))
    if values.get("DETREND"):
        choices.append("detrended")
    return [choice for choice in choices if choice]


def _lags(values: _Values) -> list[int]:
    """The numbers that LAG holds. A faulty one has none here, and is refused by its algorithm."""
    try:
        return parse_lags(str(values.get("LAG") or ""), _ANY_LAG)
    except TeleconnectError:
        return []


def _lag_list(lags: Sequence[int], step: str) -> str:
    """As 'lag of 1 month', or 'lags of 0,3,6 months'."""
    if len(lags) == 1:
        return f"lag of {lags[0]} {steps_word(step, abs(lags[0]))}"
    return f"lags of {','.join(map(str, lags))} {steps_word(step, len(lags))}"


def _period_choice(start: str, end: str) -> str:
    if start and end:
        return f"{start} to {end}"
    if start:
        return f"from {start}"
    return f"to {end}" if end else ""


def _short_months(season: Season) -> str:
    if season.months == 1:
        return month_word(season.first)
    return f"{month_word(season.first)}-{month_word(season.last)}"


def _season_name(text: str) -> str:
    season = season_or_none(text)
    return _short_months(season) if season else f"months {text}"

"""Indices that would predict a target only because they already hold it."""

from __future__ import annotations

from ...errors import TeleconnectError, listing
from ...indices.season_values import months_covered
from ...indices.table import IndexTable
from ...time.intervals import Interval
from ...time.seasons import season_of
from .pairing import Pairing


def refuse_fitted(table: IndexTable) -> None:
    """Refuse series that were fitted to a response, as no fold can undo what that fit has seen.

    They are refused for any target: one that is related to that response gets false skill too.
    """
    fitted = [f"'{name}'" for name in table.names if table.identities[name].fitted]
    if fitted:
        raise TeleconnectError(
            f"In '{table.title}', {listing(fitted)} came from Coupled modes, or from EOT with a "
            "response or a lag. Such series were fitted to the target in every year, so they seem "
            "to have skill even for pure noise. Give their first stack as the `predictor`, with "
            "`method` 'cca', which fits the patterns anew without each year."
        )


def refuse_overlap(table: IndexTable, pairing: Pairing) -> None:
    """Refuse a running mean whose row for the predictor's season holds months of the target's.

    Seasons that join year by year, with no lead, overlap on purpose.
    """
    predictor_season, target_season = pairing.seasons(pairing.year)
    for name in table.names:
        months = months_covered(table.pick([name]), predictor_season)
        if pairing.lead and months.end > target_season.start:
            raise TeleconnectError(_overlap_words(table, name, months, pairing))


def _overlap_words(table: IndexTable, name: str, months: Interval, pairing: Pairing) -> str:
    """Say that a series' value holds these `months`, and name the latest season that would do."""
    predictor_words, target_words = pairing.words(pairing.year)
    _, target_season = pairing.seasons(pairing.year)
    overlap_months = months.end.month_count - target_season.start.month_count
    latest_season = season_of(pairing.predictor).earlier(overlap_months)
    return (
        f"The predictor overlaps the target. '{name}' is a running mean of "
        f"{table.window(name).months} months, so its value for {predictor_words} holds "
        f"{months.words(table.timeline.calendar)}, and the target is {target_words}. Set "
        f"`predictor_season` to {latest_season.name} or earlier."
    )

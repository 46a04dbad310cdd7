"""Parameters that the association algorithms share."""

from __future__ import annotations

from ...core.eomsap.miner import SEARCHES, Thresholds
from ...core.errors import TeleconnectError, listing
from ...core.indices.table import IndexTable
from ..framework import parameters as p
from ..framework.job import Job

EVENT_NAMES = {1: "El Niño", -1: "La Niña"}
LEVELS_KEY = "TELECONNECT_LEVELS"
_INDEX_SIGMA = (
    "Standard deviations from the index's mean over the period. 1 is the paper's equation 1, and "
    "marks about 14% of months each way; the 30% in its discussion needs 0.5."
)


def sigma() -> p.Parameter:
    words = "A value this many standard deviations or more from its mean rises or drops."
    return p.real("SIGMA", "Threshold for the variables", words, 1, 0, 100)


def index_sigma(name: str = "INDEX_SIGMA") -> p.Parameter:
    return p.real(name, "Threshold for events", _INDEX_SIGMA, 1, 0, 100)


def event_names() -> list[p.Parameter]:
    return p.advanced(
        p.text(
            "POSITIVE_NAME", "Name of high events", "For legends and the report.", EVENT_NAMES[1]
        ),
        p.text(
            "NEGATIVE_NAME",
            "Name of low events",
            "For an index such as the SOI, which is low in El Niño, swap the two.",
            EVENT_NAMES[-1],
        ),
    )


def named_events(job: Job) -> dict[int, str]:
    return {1: job["POSITIVE_NAME"], -1: job["NEGATIVE_NAME"]}


def thresholds() -> list[p.Parameter]:
    return [
        p.real(
            "CONFIDENCE",
            "Least confidence (%)",
            "The share of the event's dates on which the pattern occurs.",
            75,
            0,
            100,
        ),
        *p.advanced(
            p.real(
                "SUPPORT",
                "Least support (%)",
                "The share of all dates with both the event and the pattern.",
                5,
                0,
                100,
            ),
            p.real(
                "LIFT",
                "Least lift",
                "How many times likelier the pattern is during the event. Patterns under 1 are "
                "never kept.",
                1,
                0,
                100,
            ),
            sigma(),
            index_sigma(),
            p.choice(
                "SEARCH",
                "Search",
                "paper tests a pattern only where all its parts passed. exhaustive also finds the "
                "patterns that this skips.",
                SEARCHES,
            ),
        ),
    ]


def chosen_thresholds(job: Job) -> Thresholds:
    return Thresholds(job["SUPPORT"], job["CONFIDENCE"], job["LIFT"], job["SEARCH"])


def one_series(table: IndexTable, parameter: str) -> IndexTable:
    if len(table.names) > 1:
        raise TeleconnectError(
            f"Events come from one series, but '{table.title}' has {listing(table.names)}. Choose "
            f"one with {parameter}."
        )
    return table

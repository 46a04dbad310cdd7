"""Parameters that the association algorithms share."""

from __future__ import annotations

from ...core.errors import TeleconnectError, listing
from ...core.indices.phase_names import phase_names
from ...core.indices.table import IndexTable
from ...core.methods.eomsap.miner import SEARCHES, Thresholds
from ...core.methods.eomsap.search import shifts_for
from ...core.methods.eomsap.shifts import EventShifts
from ...core.timeline import Timeline
from ..framework import parameters as p
from ..framework import shared
from ..framework.job import Job

LEVELS_KEY = "TELECONNECT_LEVELS"


class Mining:
    CONFIDENCE = p.real(
        "Least confidence (%)",
        "The share of the event's dates on which the pattern occurs.",
        75,
        100,
    )
    SUPPORT = p.real(
        "Least support (%)", "The share of all dates with both the event and the pattern.", 5, 100
    ).advanced()
    LIFT = p.real(
        "Least lift",
        "How many times likelier the pattern is during the event. Patterns under 1 are never kept.",
        1,
        100,
    ).advanced()
    SIGMA = p.real(
        "Threshold for the variables",
        "A value this many standard deviations or more from its mean rises or drops.",
        1,
        100,
    ).advanced()
    INDEX_SIGMA = p.real(
        "Threshold for events",
        "Standard deviations from the index's mean over the period. 1 is the paper's equation 1, "
        "and marks about 14% of months each way; the 30% in its discussion needs 0.5.",
        1,
        100,
    ).advanced()
    SEARCH = p.choice(
        "Search",
        "paper tests a pattern only where all its parts passed. exhaustive also finds the patterns "
        "that this skips.",
        SEARCHES,
    ).advanced()
    RESAMPLES = shared.resamples(
        "How many times the events are shifted in time, to see what chance would give.", 499, 9_999
    )
    SEED = shared.Common.SEED.but("For the choice of those shifts.")


class EventNames:
    POSITIVE_NAME = p.text(
        "Name of high events",
        "If it is empty, a known index names its own phase: El Niño for ONI, and La Niña for SOI. "
        "Any other series X gets 'high X'.",
    ).advanced()
    NEGATIVE_NAME = p.text("Name of low events", "Likewise; otherwise 'low X'.").advanced()


def typed_names(job: Job) -> tuple[str, str]:
    return job[EventNames.POSITIVE_NAME], job[EventNames.NEGATIVE_NAME]


def named_events(job: Job, table: IndexTable, name: str) -> dict[int, str]:
    """The words for the events +1 and -1 of one series of a table."""
    names = phase_names(name, table.identities[name], typed_names(job), job.progress)
    job.progress.log(f"High events of '{name}' (+1) are {names[1]}, and low (-1) {names[-1]}.")
    return names


def chosen_thresholds(job: Job) -> Thresholds:
    return Thresholds(
        job[Mining.SUPPORT], job[Mining.CONFIDENCE], job[Mining.LIFT], job[Mining.SEARCH]
    )


def chosen_shifts(job: Job, timeline: Timeline, quantized: bool) -> EventShifts | None:
    """None if no test is wanted. `quantized` says that some variables came as levels."""
    return shifts_for(timeline, job[Mining.RESAMPLES], job[Mining.SEED], quantized, job.progress)


def one_series(table: IndexTable, parameter: str) -> IndexTable:
    if len(table.names) > 1:
        raise TeleconnectError(
            f"Events come from one series, but '{table.title}' has {listing(table.names)}. Choose "
            f"one with {parameter}."
        )
    return table

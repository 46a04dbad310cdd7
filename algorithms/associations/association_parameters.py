"""Parameters that the association algorithms share."""

from __future__ import annotations

from ...core.errors import TeleconnectError, listing
from ...core.indices.phase_names import phase_names
from ...core.indices.table import IndexTable
from ...core.methods.eomsap.miner import Thresholds
from ...core.methods.eomsap.search import shifts_for
from ...core.methods.eomsap.shifts import EventShifts
from ...core.timeline import Timeline
from ...results.declared.options import EomsapOptions
from ..framework import parameters as p
from ..framework.job import Job

LEVELS_KEY = "TELECONNECT_LEVELS"  # in the metadata of a stack that is already -1, 0 and +1


class Mining:
    """The thresholds of a strong pattern, and the test against chance."""

    CONFIDENCE = p.from_option(EomsapOptions.CONFIDENCE)
    SUPPORT = p.from_option(EomsapOptions.SUPPORT).advanced()
    LIFT = p.from_option(EomsapOptions.LIFT).advanced()
    SIGMA = p.from_option(EomsapOptions.SIGMA).advanced()
    INDEX_SIGMA = p.from_option(EomsapOptions.INDEX_SIGMA).advanced()
    SEARCH = p.from_option(EomsapOptions.SEARCH).advanced()
    RESAMPLES = p.from_option(EomsapOptions.RESAMPLES).advanced()
    SEED = p.from_option(EomsapOptions.SEED).advanced()


class EventNames:
    """The user's own names for an index's two phases."""

    POSITIVE_NAME = p.text(
        "Name of high events",
        "If it is empty, a known index names its own phase: El Niño for ONI, and La Niña for SOI. "
        "Any other series X gets 'high X'.",
    ).advanced()
    NEGATIVE_NAME = p.text("Name of low events", "Likewise; otherwise 'low X'.").advanced()


def typed_names(job: Job) -> tuple[str, str]:
    """Return the names that the user gave to high and to low events. Either may be empty."""
    return job[EventNames.POSITIVE_NAME], job[EventNames.NEGATIVE_NAME]


def named_events(job: Job, table: IndexTable, name: str) -> dict[int, str]:
    """Name the events +1 and -1 of one series of a table, and log which is which."""
    names = phase_names(name, table.identities[name], typed_names(job), job.progress)
    job.progress.log(f"High events of '{name}' (+1) are {names[1]}, and low (-1) {names[-1]}.")
    return names


def chosen_thresholds(job: Job) -> Thresholds:
    """Return the least support, confidence and lift of a strong pattern, and the kind of search."""
    return Thresholds(
        support=job[Mining.SUPPORT],
        confidence=job[Mining.CONFIDENCE],
        lift=job[Mining.LIFT],
        search=job[Mining.SEARCH],
    )


def chosen_shifts(job: Job, timeline: Timeline, quantized: bool) -> EventShifts | None:
    """Return the shifts in time for the test against chance, or None if RESAMPLES is 0.

    quantized: whether some of the variables came as levels.
    """
    return shifts_for(timeline, job[Mining.RESAMPLES], job[Mining.SEED], quantized, job.progress)


def one_series(table: IndexTable, parameter: str) -> IndexTable:
    """Refuse a table of several series. `parameter` is the one with which to choose among them."""
    if len(table.names) > 1:
        raise TeleconnectError(
            f"Events come from one series, but '{table.title}' has {listing(table.names)}. Choose "
            f"one with {parameter}."
        )
    return table

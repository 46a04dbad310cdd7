"""A stack under the explorer's two switches: anomalies or values, and all months or one season."""

from __future__ import annotations

from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from ..core.prepare import Preparation
from ..core.runtime.progress import SILENT, Progress
from ..core.runtime.workspace import Workspace
from ..core.seasonal import seasonal
from .description import Description, Pairing
from .exploring import ReadyStack, series_name
from .live_maps import LiveMaps


class Switches(NamedTuple):
    """`season` is as 'SON', for one value a year. It is empty for all dates."""

    anomalies: bool = True
    season: str = ""


class StackViews:
    """Gives a stack's series and maps under any switches, and keeps the latest preparation.

    usual: the stack on all its dates, without its seasonal cycle if that could be removed.
    workspace: holds any other preparation.
    about: what the stack is of, and whose it is.

    reading: is held while the stack's file is read, which two threads must not do at once.
    """

    def __init__(self, usual: ReadyStack, workspace: Workspace, about: Description) -> None:
        self.reading = Lock()
        self._usual = usual
        self._source = usual.series.field.source
        self._workspace = workspace
        self._about = about
        self._others: dict[str, ReadyStack] = {}  # by season; '' is all dates with their cycle

    def keeps_cycle(self, switches: Switches) -> bool:
        """Whether correlations have a seasonal cycle in them that could have been removed.

        One season a year has none, so its values correlate just as its anomalies do.
        """
        return self._usual.seasonal and not switches.anomalies and not switches.season

    def is_ready(self, switches: Switches) -> bool:
        """Whether `view` needs no pass over the file."""
        return self._is_usual(switches) or switches.season in self._others

    def view(self, switches: Switches, progress: Progress = SILENT) -> LiveMaps:
        """The stack under these switches. A season is the total of amounts, and else a mean."""
        season = switches.season
        if self._is_usual(switches):
            ready = self._usual
        else:
            ready = self._others.get(season) or self._prepare(season, progress)
        quantity = ready.series.field.source.summary.word if season else "value"  # type: ignore[attr-defined]
        method = "anomalies" if switches.anomalies else "none"
        name = series_name(season, quantity, Preparation(method))
        about = replace(self._about, pairing=Pairing(months=season))
        return LiveMaps(ready, switches.anomalies, name, about)

    def _is_usual(self, switches: Switches) -> bool:
        return not switches.season and not self.keeps_cycle(switches)

    def _prepare(self, season: str, progress: Progress) -> ReadyStack:
        with self.reading:
            if season:
                source = seasonal(self._source, season, progress=progress)
                ready = ReadyStack(source, self._workspace, progress)
            else:
                ready = ReadyStack(self._source, self._workspace, progress, Preparation("none"))
        self._others = {season: ready}
        return ready

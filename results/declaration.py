"""How a per-cell statistic and its maps are declared, once for the plugin and for `api`.

A module in `results/declared` that sets `STATISTIC` to a `CellStatistic` is all that a new
statistic needs besides its function. The provider makes an algorithm of it, and `api` a function.
Both take the module's name. docs/development.md has an example.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import TeleconnectError, listing
from ..core.indices.table import IndexTable
from ..core.prepare import Preparation
from ..core.runtime.blocks import Block
from ..core.runtime.progress import Progress
from ..core.timeline import Timeline
from . import declared
from .description import Description
from .looks import Style
from .option import Option
from .sentences import fill

BlockStatistic = Callable[[Block], Mapping[str, np.ndarray]]


@dataclass(frozen=True)
class CellMap:
    """One map that a statistic gives.

    name: its key among the function's maps, and its variable in `api`. In capitals, its output.
    label, help: those of the output in the dialog.
    title: the layer's name, with {subject} for what was analysed. The description's `heading`
        may have that too.
    style: how its values become colours, as `looks.diverging()`.
    description: what is always true of it, such as its measure and its sentence.
    units: with {units} for those of the prepared stack. Empty for a pure number.
    by_default: whether a run writes it when the user names no outputs.
    """

    name: str
    label: str
    help: str
    title: str
    style: Style
    description: Description = Description()
    units: str = ""
    by_default: bool = True

    @property
    def output_name(self) -> str:
        """The name of its output in an algorithm."""
        return self.name.upper()

    def describe(self, subject: str, units: str = "") -> Description:
        """Its description in a run on a `subject`, such as 'rain with ONI'."""
        words = {"subject": subject, "units": units}
        return replace(
            self.description,
            title=fill(self.title, words),
            heading=fill(self.description.heading, words),
            units=fill(self.units, words).strip(),
        )


@dataclass(frozen=True)
class CellStatistic:
    """A statistic of each cell's prepared series.

    title, purpose, explanation, citation: for the toolbox, the dialog's help and the report.
    function: from a `Block` to named maps, each (bands, cells). It is called with each of the
        `options` as a keyword. It must be a module's own function, so that Dask can pickle it.
    takes_index: whether the function also takes `index`, (dates, series). That is lagged, put on
        the block's dates and prepared like the stack, and is NaN in gaps. Each map then has a band
        for each series. Without an index, each has one band.
    takes_timeline: whether it also takes `timeline`, the block's dates.
    test: the name of its test against chance, if the function also gives the map `p_value`. That
        adds the maps of p and of the cells that pass at a false discovery rate.
    preprocess: the default preparation of the values, one of `core.prepare.METHODS`.
    """

    title: str
    purpose: str
    function: Callable[..., Mapping[str, np.ndarray]]
    maps: Sequence[CellMap]
    options: Sequence[Option[Any]] = ()
    takes_index: bool = False
    takes_timeline: bool = False
    test: str = ""
    explanation: str = ""
    citation: str = ""
    preprocess: str = Preparation.method

    def __post_init__(self) -> None:
        if not self.maps:
            raise ValueError(f"The statistic '{self.title}' declares no maps.")

    @property
    def map_names(self) -> list[str]:
        """The names of the maps that its function must give."""
        names = [cell_map.name for cell_map in self.maps]
        return [*names, "p_value"] if self.test else names

    def test_subject(self, subject: str) -> str:
        """What the titles of the test's maps name, in a run on a `subject`."""
        return f"{subject}: {self.title}"

    def bound(
        self, options: Mapping[str, Any], timeline: Timeline, index: IndexTable | None
    ) -> BlockStatistic:
        """The function with all of its arguments but the block, and a check of its maps."""
        arguments = dict(options)
        band_count = 1
        if self.takes_timeline:
            arguments["timeline"] = timeline
        if index is not None:
            arguments["index"] = index.values
            band_count = len(index.names)
        function = partial(self.function, **arguments)
        return partial(_checked_maps, function, self.title, self.map_names, band_count)


def _checked_maps(
    function: BlockStatistic, title: str, names: Sequence[str], band_count: int, block: Block
) -> Mapping[str, np.ndarray]:
    """The maps of a block. Each of the `names` must be among them, as (bands, cells)."""
    maps = function(block)
    shape = (band_count, len(block.cells))
    for name in names:
        if name not in maps:
            fault = "none"
        elif np.shape(maps[name]) != shape:
            fault = f"one of {np.shape(maps[name])}"
        else:
            continue
        raise TeleconnectError(
            f"The function of '{title}' must give the map '{name}' as an array of shape {shape}, "
            f"but gave {fault}. Return each declared map as (bands, cells), with a band for each "
            "series, or one band without an index."
        )
    return maps


def warn_if_untested(
    p_bands: Iterable[np.ndarray], index: IndexTable | None, progress: Progress
) -> None:
    """Warn of the bands of a map of p in which no cell has a value."""
    untested = [band for band, p_values in enumerate(p_bands) if np.isnan(p_values).all()]
    if not untested:
        return
    subject = "any cell"
    if index is not None:
        subject = listing([index.names[band] for band in untested])
    progress.warn(
        f"There is no p for {subject}: the test against chance could not be made. The record may "
        "be too short for it, or the values may vary too little."
    )


def declared_statistics() -> dict[str, CellStatistic]:
    """The `STATISTIC` of each module in `results/declared` that has one, by the module's name."""
    statistics = {}
    for entry in pkgutil.iter_modules(declared.__path__):
        module = importlib.import_module(f"{declared.__name__}.{entry.name}")
        if hasattr(module, "STATISTIC"):
            statistics[entry.name] = module.STATISTIC
    return statistics

"""Completing a raster's description with what a run knows, whichever algorithm it is of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.runtime.progress import gravest_first
from ...gis.geometry.grid import Grid
from ...gis.read.descriptions import description_of
from ...results import run_settings
from ...results.description import DatesUsed, Description
from .record import Record
from .subjects import Subjects
from .tracing import Tracing


@dataclass(frozen=True)
class Describer:
    """Adds to what an algorithm declared. Declared dates, stacks, warnings and method stay."""

    record: Record
    subjects: Subjects
    tracing: Tracing

    def complete(
        self,
        declared: Description,
        grid: Grid | None,
        metadata: Mapping[str, str],
        cautions: Sequence[str] = (),
    ) -> Description:
        """The description of a raster on a `grid` with this `metadata`, as the run stands now.

        cautions: warnings about this raster that were not logged as such.
        """
        settings = self.record.settings_by_name
        warnings = [*declared.warnings, *cautions, *self.record.map_warnings]
        warnings += self._inherited_warnings()
        pairing = run_settings.completed_pairing(declared.pairing, settings)
        pairing = replace(pairing, index_months=pairing.index_months or self.subjects.index_months)
        if declared.pairing.single_months:
            pairing = replace(pairing, single_months=True)
        is_note_in_warning = any(declared.note in warning for warning in warnings)
        description = replace(
            declared,
            title=self.subjects.titled(declared.title),
            heading=self.subjects.titled(declared.heading) if declared.heading else "",
            dates=declared.dates or self._dates_used(),
            stacks=declared.stacks or [self.tracing.stack_number(grid)],
            pairing=pairing,
            warnings=[self.record.with_labels(text) for text in gravest_first(warnings)],
            note="" if is_note_in_warning else declared.note,
            method=declared.method or self.record.method_line(),
            credit=run_settings.data_credit(metadata, settings),
        )
        return description.with_index(self.tracing.index_table)

    def _inherited_warnings(self) -> list[str]:
        """Those that earlier runs stored in the stacks that this one analysed."""
        warnings = []
        for _, stack in self.tracing.stacks:
            for warning in description_of(stack).warnings:
                warnings.append(f"From the making of '{stack.name}': {warning}")
        return warnings

    def _dates_used(self) -> list[DatesUsed]:
        """Those of the field that was analysed of each stack, or else those that were read."""
        dates = []
        for stack in self.subjects.stacks:
            field = self.tracing.field_of(stack.grid)
            timeline = stack.timeline if field is None else field.timeline
            if timeline.dated:
                dates.append(DatesUsed.of(timeline))
        return dates

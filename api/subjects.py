"""What the titles of a call's results name: the variable, and what it was paired with."""

from __future__ import annotations

from ..core.field import Field
from ..core.indices.table import IndexTable
from ..core.seasonal import own_months
from ..results import titles
from .calls import current_call


def subject_of(field: Field) -> str:
    """The variable in words, as 'sea surface temperature', or else the array's name."""
    return current_call().variables.get(field.name) or field.name


def paired_subject(field: Field, index: IndexTable, link: str = "with") -> str:
    """A field and an index that leads it by the call's lag, as 'rain with ONI 3 months earlier'.

    index: as it was given, before it was put on the field's dates.
    """
    call = current_call()
    call.index_months = own_months(index)
    partner = f"{link} {index.subject}"
    step = field.timeline.step.name
    return titles.pairing(subject_of(field), partner, call.settings, step, call.index_months)

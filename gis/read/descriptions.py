"""The description of an opened raster."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ...results.description import Description
from ...results.migration import RasterFacts
from ...results.provenance import Provenance
from ...results.stored import read_description
from .stack import Stack


def description_of(
    stack: Stack, band_names: Sequence[str] = (), provenance: Provenance | None = None
) -> Description:
    """The description that a raster stores, or else what can be told of it.

    band_names, provenance: with these, a result of an earlier release also gets the lags and the
        stacks of its bands, and the phases of its index.
    """
    file_name = os.path.basename(stack.files[0]) if stack.files else ""
    facts = RasterFacts(stack.name, file_name, stack.units, band_names, provenance or Provenance())
    return read_description(stack.metadata, facts)

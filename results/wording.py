"""What only the run that made a raster can say of it, stored there for its map sheet."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Wording:
    """The bands take `captions`, and the `measures` for their colour bars, in turn.

    `period` goes under the title and `note` at the foot. `blank` is what nodata means.
    """

    captions: Sequence[str] = ()
    measures: Sequence[str] = ()
    period: str = ""
    note: str = ""
    blank: str = ""

    def caption(self, band: int) -> str:
        """Bands count from 1."""
        return self.captions[(band - 1) % len(self.captions)] if self.captions else ""

    def measure(self, band: int) -> str:
        return self.measures[(band - 1) % len(self.measures)] if self.measures else ""

    def as_text(self) -> str:
        """Empty if it says nothing."""
        said = {key: value for key, value in asdict(self).items() if value}
        return json.dumps(said, ensure_ascii=False) if said else ""

    @classmethod
    def from_text(cls, text: str) -> Wording:
        """It says nothing unless `as_text` wrote it.

        >>> Wording.from_text(Wording(["a", "b"]).as_text()).caption(2), Wording.from_text("1").note
        ('b', '')
        """
        try:
            own = cls(**json.loads(text))
            texts = [*own.captions, *own.measures, own.period, own.note, own.blank]
        except (ValueError, TypeError):
            return cls()
        return own if all(isinstance(one, str) for one in texts) else cls()

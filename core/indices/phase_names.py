"""What the high and the low events of a series are called."""

from __future__ import annotations

from ..runtime.progress import SILENT, Progress
from .catalogue import Identity

_ENSO_PHASES = ("El Niño", "La Niña")


def phase_names(
    name: str,
    identity: Identity,
    typed: tuple[str, str] = ("", ""),
    progress: Progress = SILENT,
) -> dict[int, str]:
    """The words for the events +1 and -1 of the series `name`.

    typed: the user's words for them, which come first. But El Niño and La Niña are set aside where
        the catalogue knows better, since saved models hold those two whatever their index.

    >>> from teleconnect.core.indices.catalogue import KNOWN_INDICES
    >>> phase_names("soi", Identity.of(KNOWN_INDICES["SOI"]), ("El Niño", "La Niña"))
    {1: 'La Niña', -1: 'El Niño'}
    >>> phase_names("flow", Identity(), ("flood", ""))
    {1: 'flood', -1: 'low flow'}
    """
    names = {}
    for event, words, usual in zip((1, -1), typed, identity.phases(name)):
        names[event] = words.strip() or usual
        if identity.index and names[event] in _ENSO_PHASES and names[event] != usual:
            side = "high" if event > 0 else "low"
            progress.warn(
                f"'{name}' is the {identity.index.full_name}, whose {side} values mean {usual}. "
                f"Its {side} events are called that, and not {names[event]}."
            )
            names[event] = usual
    return names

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
    """Return the words for the events +1 and -1 of the series `name`.

    typed: the user's words for them, which come first. But El Niño and La Niña are set aside where
        the catalogue knows better, since saved models hold those two whatever their index.

    >>> from teleconnect.core.indices.catalogue import KNOWN_INDICES
    >>> phase_names("soi", Identity.of(KNOWN_INDICES["SOI"]), ("El Niño", "La Niña"))
    {1: 'La Niña', -1: 'El Niño'}
    >>> phase_names("flow", Identity(), ("flood", ""))
    {1: 'flood', -1: 'low flow'}
    """
    names = {}
    for event, typed_name, usual_name in zip((1, -1), typed, identity.phases(name)):
        phase = typed_name.strip()
        contradicts_catalogue = phase in _ENSO_PHASES and phase != usual_name
        if identity.index and contradicts_catalogue:
            side = "high" if event > 0 else "low"
            progress.warn(
                f"'{name}' is the {identity.index.full_name}, whose {side} values mean "
                f"{usual_name}. Its {side} events are called that, and not {phase}."
            )
            phase = usual_name
        names[event] = phase if phase else usual_name
    return names

"""The boxes that climatologists know by name.

Those of the sea surface indices are as the WMO's Lead Centre for Seasonal Prediction lists them.
"""

from __future__ import annotations

import re
import unicodedata

from .compass import Bounds

_TROPIC = 23.44
_POLAR_CIRCLE = 90 - _TROPIC

KNOWN_REGIONS = {
    "Niño 1+2": Bounds(-90, -80, -10, 0),
    "Niño 3": Bounds(-150, -90, -5, 5),
    "Niño 3.4": Bounds(-170, -120, -5, 5),
    "Niño 4": Bounds(160, -150, -5, 5),
    "IOD west": Bounds(50, 70, -10, 10),
    "IOD east": Bounds(90, 110, -10, 0),
    "TNA": Bounds(-57.5, -15, 5.5, 23.5),
    "TSA": Bounds(-30, 10, -20, 0),
    "Atlantic 3": Bounds(-20, 0, -3, 3),
    "Tropics": Bounds(-180, 180, -_TROPIC, _TROPIC),
    "Northern Hemisphere": Bounds(-180, 180, 0, 90),
    "Southern Hemisphere": Bounds(-180, 180, -90, 0),
    "Arctic": Bounds(-180, 180, _POLAR_CIRCLE, 90),
}
OTHER_REGION_NAMES = {
    "Tropical North Atlantic": "TNA",
    "Tropical South Atlantic": "TSA",
    "ATL3": "Atlantic 3",
}


def name_key(name: str) -> str:
    """What is left of a place's name without its accents, spaces, marks, capitals and article.

    >>> name_key("Niño 3.4") == name_key("NINO34"), name_key("The Gambia")
    (True, 'gambia')
    """
    letters = unicodedata.normalize("NFKD", name).casefold().strip().removeprefix("the ")
    return re.sub(r"[\W_]", "", letters)

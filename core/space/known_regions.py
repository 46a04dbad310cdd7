"""The boxes that climatologists know by name.

Those of the sea surface indices are as the WMO's Lead Centre for Seasonal Prediction lists them.
"""

from __future__ import annotations

import re
import unicodedata

from .compass import Bounds

_TROPIC = 23.44  # degrees of latitude: the tilt of the Earth's axis
_POLAR_CIRCLE = 90 - _TROPIC

KNOWN_REGIONS = {  # west, east, south, north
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
OTHER_REGION_NAMES = {  # each with its name in KNOWN_REGIONS
    "Tropical North Atlantic": "TNA",
    "Tropical South Atlantic": "TSA",
    "ATL3": "Atlantic 3",
}


def name_key(name: str) -> str:
    """Reduce a place's name for comparing: drop its accents, spaces, marks, capitals and article.

    >>> name_key("Niño 3.4") == name_key("NINO34"), name_key("The Gambia")
    (True, 'gambia')
    """
    with_separate_accents = unicodedata.normalize("NFKD", name)
    without_article = with_separate_accents.casefold().strip().removeprefix("the ")
    return re.sub(r"[\W_]", "", without_article)

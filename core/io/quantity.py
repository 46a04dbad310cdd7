"""What a variable's unit and name tell of the values that it can take, for the rule of `fills`."""

from __future__ import annotations

import re
from typing import NamedTuple

_AMOUNT_UNIT = re.compile(
    r"(?<![a-z])(mm|millimet(er|re)s?|cm|inch(es)?|kg[ /]?m|m3|m\^3|cfs|counts?)(?![a-z])", re.I
)
_HEIGHT_UNIT = re.compile(r"m|met(er|re)s?|ft|feet", re.I)
_POSSIBLE_AMOUNT_UNIT = re.compile(r"m|met(er|re)s?|m of water.*|%|h|hours?|days?", re.I)
_NO_UNIT = re.compile(r"^(1|-|n/?a|)$|none|less|class|flag|categ|code|index|type", re.I)
# Names are matched as whole words, so that "Ukraine" is not taken for rain.
_AMOUNT_WORD = re.compile(
    r"mm|tp|pr|rr|ppt|prcp|swe|counts?|rain(fall)?|precip(itation)?|pluies?|lluvias?|chuvas?"
    r"|snow(fall)?|runoff|discharge|(stream)?flow|burn(ed|t)?|fires?|sunshine|concentration"
)
_HEIGHT_WORD = re.compile(r"depths?|elev(ation)?|bathy(metry)?|e?topo(graphy)?|altitude")
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")

_SEA_FREEZES = ((-1.95, -1.65), (271.2, 271.5))  # in °C and in K
_DEEPEST_SEA = -11_000  # metres
_ROUND_DEPTH = 100


class Quantity(NamedTuple):
    """The kind of quantity that a variable holds, as far as that bears on missing values.

    amount: its unit is that of an amount, such as rain, of which there can be none.
    height: it is a height or a depth.
    unitless: it has no unit, or one that says that it holds classes or an index.
    called_amount: its name is that of an amount. That is weaker evidence than a unit, so a 0 far
        from the other values is asked about.
    """

    amount: bool = False
    height: bool = False
    unitless: bool = False
    called_amount: bool = False

    @classmethod
    def of(cls, units: str, name: str) -> Quantity:
        """Recognise the kind. The `name` counts only where the `units` leave the matter open."""
        words = re.findall(r"[a-z]+", _CAMEL_CASE_BREAK.sub(" ", name).lower())
        unitless = bool(_NO_UNIT.search(units))
        called_height = unitless and any(map(_HEIGHT_WORD.fullmatch, words))
        may_be_amount = unitless or bool(_POSSIBLE_AMOUNT_UNIT.fullmatch(units))
        return cls(
            amount=bool(_AMOUNT_UNIT.search(units)),
            height=called_height or bool(_HEIGHT_UNIT.fullmatch(units)),
            unitless=unitless,
            called_amount=may_be_amount and any(map(_AMOUNT_WORD.fullmatch, words)),
        )

    def is_natural(self, value: float) -> bool:
        """Whether real data repeat this value however far from it the others lie.

        That is so of no rain, of sea water at its freezing point, and of a round depth.
        """
        freezing = any(low < value < high for low, high in _SEA_FREEZES)
        round_depth = self.height and _DEEPEST_SEA < value < 0 and value % _ROUND_DEPTH == 0
        no_amount = self.amount and value == 0
        return freezing or round_depth or no_amount

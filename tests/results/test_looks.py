"""Colours by meaning, in round steps."""

import json
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from support.colour_vision import least_distance
from teleconnect.reports import terciles
from teleconnect.results import colours, looks


@pytest.mark.parametrize("seed", range(30))
def test_steps_are_round_even_and_hold_nearly_all_values(seed):
    random = np.random.default_rng(seed)
    values = (random.standard_normal(999) + random.choice([0, 300])) * 10 ** random.uniform(-60, 60)
    for style in (looks.diverging(), looks.sequential()):
        look = style(values, "")
        centre = [] if look.centre is None else [look.centre]
        steps = np.diff(sorted([*look.values, *centre]))
        assert f"{steps[0]:.3e}"[:5] in ("1.000", "2.000", "2.500", "5.000")
        assert np.allclose(steps / steps[0], 1) and 4 <= len(look.colours) <= 19
        assert look.centre is None or steps[0] <= colours.reach(values) / 5 * 1.000001
        assert np.mean((values >= look.values[0]) & (values <= look.values[-1])) > 0.97
        assert len(set(look.legend())) == len(set(look.colours)) == len(look.values) - 1
        assert looks.as_text(looks.from_text(looks.as_text([look]))) == looks.as_text([look])


@pytest.mark.parametrize(
    ("variable", "units", "name", "meaning"),
    [
        ("tp (Total precipitation)", "m", "era5", "rain"),
        ("", "mm/day", "x", "rain"),
        ("", "", "chirps-v2.0", "rain"),
        ("", "", "oisst_pacific_undated", "temperature"),
        ("tas", "K", "pr_control", "temperature"),
        ("slp (Sea level pressure)", "hPa", "ncep", ""),
        ("", "", "terrain_spring", ""),
    ],
)
def test_the_meaning_comes_from_variable_unit_or_name(variable, units, name, meaning):
    assert looks.meaning_of(variable, units, name) == meaning


def test_dry_is_brown_and_warm_is_red():
    def redness(colour):
        red, _, blue = bytes.fromhex(colour[1:])
        return red - blue

    values = np.array([-1.0, 1])
    for style in (looks.diverging(), looks.sequential()):
        dry, *_, wet = map(redness, style(values, "rain").colours)
        cold, *_, warm = map(redness, style(values, "temperature").colours)
        assert dry > 50 and wet < 0 and cold < -50 and warm > 50
    assert colours.sampled(["#000000", "#ffffff"], np.array([0, 1])) == ["#000000", "#ffffff"]


@pytest.mark.parametrize(
    "text", ["", "7", "[{}]", '[{"kind": "steps", "values": [1], "colours": []}]x']
)
def test_a_damaged_look_is_no_look(text):
    assert looks.from_text(text) == []


def colour_of(look, value):
    return look.colours[np.searchsorted(look.values[1:-1], value)]


@pytest.mark.parametrize("meaning", ["rain", "temperature"])
def test_noise_around_the_centre_has_no_colour(meaning):
    look = looks.diverging(1)(np.empty(0), meaning)
    assert {colour_of(look, r) for r in (-0.19, -0.01, 0, 0.01, 0.19)} == {colours.NEUTRAL}
    assert colours.NEUTRAL not in {colour_of(look, -0.21), colour_of(look, 0.21)}
    assert "−0.2 to 0.2" in look.legend() and look.centre == 0
    percent = looks.diverging(centre=100)(np.array([55.0, 150]), meaning)
    assert colour_of(percent, 99) == colour_of(percent, 101) == colours.NEUTRAL
    assert percent.centre == 100 and looks.sequential()(np.array([-1, 1]), meaning).centre is None


@pytest.mark.parametrize("ends", [(-0.6, 0.6), (-0.7, 0.7), (-0.2, 0.9), (0.3, 0.8), (-0.33, 0.41)])
@pytest.mark.parametrize("meaning", ["rain", ""])
def test_a_chosen_range_keeps_the_colours_and_their_sides(ends, meaning):
    whole = looks.diverging(1)(np.empty(0), meaning)
    look = whole.over(*ends)
    assert look.is_sound() and look.open and (np.diff(look.values) > 0).all()
    assert (look.values[1], look.values[-2]) == ends
    assert look.colours[-1] == whole.colours[-1] and len(set(look.colours)) == len(look.colours)
    assert (colour_of(look, 0.001) == colours.NEUTRAL) == (ends[0] < 0)
    assert whole.over(-1, 1) == whole


def test_a_range_leaves_classes_alone_and_must_rise():
    assert looks.SIGNIFICANCE(np.empty(0), "").over(0, 5) == looks.SIGNIFICANCE(np.empty(0), "")
    look = looks.sequential((0, 100))(np.empty(0), "")
    assert look.over(20, 60).values[1:-1] == list(range(20, 61, 5))
    for ends in ((1, 1), (2, 1), (0, np.inf)):
        with pytest.raises(ValueError, match="lower to a higher"):
            look.over(*ends)


def test_an_earlier_look_opens_as_it_was_and_a_range_gives_it_a_neutral_class():
    shades = colours.sampled(colours.DRY_WET, (np.arange(4) + 0.5) / 4)
    stored = {"kind": "steps", "values": [-2, -1, 0, 1, 2], "colours": shades, "open": True}
    (look,) = looks.from_text(json.dumps([stored]))
    assert list(look.colours) == shades and look.centre == 0
    assert look.over(-1, 1) == looks.diverging(3)(np.empty(0), "rain").over(-1, 1)


@pytest.mark.parametrize("meaning", ["rain", "temperature"])
def test_the_kinds_of_nothing_differ_from_all_else_in_any_colour_vision(meaning):
    """A distance of 5 is about twice the least that can be noticed."""
    nothings = [colours.NEUTRAL, colours.NO_RESULT, colours.NO_DATA, "#ffffff"]
    outlook = terciles.likeliest_style(np.empty(0), meaning)
    ramps = [steps.colours for steps, _ in outlook.ramp_bars()]
    for groups in (ramps, [set(looks.diverging(1)(np.empty(0), meaning).colours) - {nothings[0]}]):
        for first, second in combinations([*groups, *([colour] for colour in nothings)], 2):
            for pair in product(first, second):
                assert least_distance(*pair) > 5, pair


def test_an_outlook_has_three_ramps_and_keys_weak_odds_apart_from_no_skill():
    look = terciles.likeliest_style(np.empty(0), "rain")
    odds = np.array([[39.9, 30, 30.1], [31, 38, 31], [30, 31, 39], [40, 30, 30], [np.nan] * 3])
    classes = terciles.likeliest(odds.T).tolist()
    assert classes == [1, 6, 11, 2, 0]
    shades = [look.colours[look.values.index(value)] for value in classes]
    below, _, _ = (steps for steps, _ in look.ramp_bars())
    assert shades == [colours.NEUTRAL] * 3 + [below.colours[0], colours.NO_RESULT]
    assert [label for _, label in look.single_classes()] == [
        "no clear signal (odds under 40%)",
        "no skill, so no forecast",
    ]
    assert looks.from_text(looks.as_text([look]))[0].single_classes() == look.single_classes()
    assert not replace(look, ramps=[looks.Ramp("x", [99], [0, 1])]).is_sound()

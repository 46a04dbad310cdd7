"""Colours by meaning, in round steps."""

import numpy as np
import pytest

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
        assert np.allclose(steps / steps[0], 1) and 4 <= len(look.colours) <= 12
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

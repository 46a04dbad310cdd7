"""The explorer's sentence for a cell, from the templates that are declared."""

import importlib
import pkgutil
from dataclasses import replace

import numpy as np
import pytest

from teleconnect.results import declared
from teleconnect.results.declaration import CellMap
from teleconnect.results.declared import links, outlook, patterns
from teleconnect.results.description import Description, Pairing, Sentence
from teleconnect.results.sentences import Reading, explain


def declared_descriptions():
    for entry in pkgutil.iter_modules(declared.__path__):
        module = importlib.import_module(f"{declared.__name__}.{entry.name}")
        for name, value in vars(module).items():
            description = value.description if isinstance(value, CellMap) else value
            if isinstance(description, Description):
                yield pytest.param(description, id=f"{entry.name}.{name}")


@pytest.mark.parametrize(
    ("cell_map", "pairing", "words"),
    [
        (
            links.R,
            Pairing(months="DJF", band_lags={"ONI": 3}),
            "In Dec–Feb, this cell tends to be warmer 3 months after",
        ),
        (
            links.R,
            Pairing(band_lags={"ONI": -1}, lag_step="year"),
            "This cell tends to be warmer 1 year before ONI is",
        ),
        (links.R, Pairing(months="7"), "In Jul, this cell tends to be warmer when ONI is high (a"),
        (
            links.R2,
            Pairing(months="1,7", band_lags={"ONI": 12}),
            "ONI 12 months earlier explains 90% of this cell's variance",
        ),
        (links.SLOPE, Pairing(months="SON"), "warmer by 0.9 °C (Sep–Nov)."),
    ],
)
def test_sentences_name_season_and_lag(cell_map, pairing, words):
    description = replace(
        cell_map.description, meaning="temperature", units="degC", pairing=pairing
    )
    assert words in explain(Reading(description, ["ONI"], [0.9]))


def test_a_top_cell_is_among_the_highest():
    top, other = (explain(Reading(patterns.TOP_CELLS, ["highest"], [flag])) for flag in (1, 0))
    assert "is among the highest" in top and "is not among the highest" in other


@pytest.mark.parametrize("description", list(declared_descriptions()))
def test_every_sentence_tells_a_value_from_none(description):
    for band in description.sentence.by_band or ["r"]:
        texts = {explain(Reading(description, [band], [value])) for value in (0.2, 0.9, np.nan)}
        assert len(texts) == 3
        assert not any("nan" in text.split() or "{" in text for text in texts)


def test_the_strongest_link_is_told_with_the_cells_own_season_and_lag():
    description = replace(links.STRONGEST_LINK, pairing=Pairing(series="ONI", by_cell=True))
    bands = ["r", "season", "lag"]
    assert explain(Reading(description, bands, [-0.6, 10, 2], band=2)) == (
        "In Sep–Nov, this cell tends to be lower 2 months after ONI is high (a strong link, "
        "r = −0.60). That strongest link is significant."
    )
    assert Reading(description, bands, [-0.6, 99, 2]).season_and_lag is None


def test_a_test_of_single_cells_has_its_own_verdicts():
    cell = Reading(replace(outlook.SKILL, test=outlook.TEST), ["rpss"], [0.2])
    assert "link with the predictor is significant here (p = 0.04)." in explain(cell, p=0.04)
    assert "may add nothing here (p = 0.05)" in explain(cell, p=0.05)


@pytest.mark.parametrize("template", ["{amount.__class__}", "{amount:>99999999}", "{0} {x} {"])
def test_a_template_is_only_text(template):
    assert explain(Reading(Description(sentence=Sentence(template)), ["a"], [1.0])) == template

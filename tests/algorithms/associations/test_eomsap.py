from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from support.fields import climate, red_noise
from support.files import months, read, write_index, write_tif
from teleconnect.core.methods.eomsap.date_sets import DateSets
from teleconnect.core.methods.eomsap.miner import Thresholds, mine
from teleconnect.core.runtime import limits

# Table 1 of Xue and Liao (2017).
EXAMPLE = """,A1,A2,A3,A4,A5,ENSO
0,+1,+1,+1,0,+1,+1
1,+1,0,+1,0,+1,+1
2,+1,+1,0,+1,0,0
3,+1,+1,+1,+1,+1,0
4,+1,+1,+1,0,0,+1
5,+1,+1,+1,+1,+1,−1
6,+1,0,+1,0,+1,−1
7,0,+1,+1,+1,0,0
8,+1,+1,0,0,+1,0
9,0,+1,+1,+1,0,−1
"""


@pytest.mark.parametrize(("search", "gained"), [("paper", ""), ("exhaustive", "A1A2 A2A3 A1A2A3")])
def test_the_papers_example(run, tmp_path, search, gained):
    (tmp_path / "example.csv").write_text(EXAMPLE, "utf-8")
    options = {"QUANTIZED": True, "SUPPORT": 20, "CONFIDENCE": 0, "SEARCH": search}
    rows = run(
        "eomsaptable", "PATTERNS", TABLE=tmp_path / "example.csv", CORE_FIELD="enso", **options
    ).rows("PATTERNS")
    found = {
        e: {r["pattern"].replace("[+1]", "").replace(" ", "") for r in rows if r["event"] == e}
        for e in ("1", "-1")
    }
    assert found["1"] == set(f"A1 A3 A5 A1A3 A1A5 A3A5 A1A3A5 {gained}".split())
    assert found["-1"] == {"A3", "A4", "A5", "A3A4", "A3A5"} or search == "exhaustive"
    assert [float(rows[0][name]) for name in ("support", "confidence", "lift")] == [30, 100, 1.25]


@pytest.mark.parametrize("search", ["paper", "exhaustive"])
@pytest.mark.parametrize("seed", range(12))
def test_the_miner_agrees_with_brute_force(seed, search):
    random = np.random.default_rng(seed)
    dates, cells = random.choice([10, 64, 65, 200]), 9
    core = random.integers(-1, 2, (dates, 1 if seed % 2 else cells)).astype(float)
    follows = core * random.choice([-1, 1], (4, 1, cells))
    levels = np.where(
        random.random((4, dates, cells)) < random.random((4, 1, cells)),
        follows,
        random.integers(-1, 2, (4, dates, cells)),
    )
    levels[random.random(levels.shape) < random.choice([0, 0.1, 0.5], (4, 1, 1))] = np.nan
    levels[0, :, 0] = core[random.random(core.shape) < 0.05] = np.nan
    least = [
        float(random.choice(options)) for options in ([0, 5, 7.5, 10, 20], [0, 40, 50], [1, 1.5])
    ]
    thresholds, found = Thresholds(*least, search), [{} for _ in range(cells)]
    for frequent in mine([DateSets.of(v) for v in levels], DateSets.of(core), thresholds):
        strong = frequent.strong(thresholds)
        for cell, measures in zip(strong.cells, strong.measures().T):
            found[cell][strong.event, strong.pattern] = pytest.approx(tuple(measures))
    core = np.broadcast_to(core, (dates, cells))
    assert any(found)
    assert found == [
        literal.rules(levels[:, :, c].T, core[:, c], *least, search) for c in range(cells)
    ]


def levels_of(values, sigma=1):
    mean, reach = np.nanmean(values, axis=0), sigma * np.nanstd(values, axis=0)
    return np.where(
        np.isnan(values), np.nan, 1.0 * (values >= mean + reach) - (values <= mean - reach)
    )


def anomalies(series):
    return series - np.resize(series.reshape(-1, 12).mean(axis=0), len(series))


@pytest.fixture
def world(tmp_path):
    """Two variables that follow an index two months later, and cover different periods."""
    index = 5 + red_noise(np.random.default_rng(0), 0.7, 242)
    signal = (index[:-2] - 5)[:, None, None] * np.linspace(-6, 6, 72).reshape(6, 12)
    sst, rain = climate(1, 240) + signal, (climate(2, 240, gaps=0.1) + signal[:, ::-1])[24:]
    files = {
        "INPUTS": [
            write_tif(tmp_path / "sst.tif", sst),
            write_tif(tmp_path / "rain.tif", rain, names=months(216, 1992)),
        ],
        "INDEX": write_index(tmp_path / "i.csv", {"MEI": index}, months(242, 1989, 11)),
    }
    return (
        [levels_of(literal.prepare(v, "zscore")) for v in (sst[24:], rain)],
        levels_of(anomalies(index[24:-2])),
        files,
    )


def test_maps_and_table_hold_what_brute_force_finds(run, world):
    levels, core, files = world
    result = run(
        "eomsap",
        "POSITIVE_MAP NEGATIVE_MAP PATTERNS CONFIDENCE_MAPS SUPPORT_MAPS LIFT_MAPS REPORT",
        LAG=2,
        CONFIDENCE=55,
        RESAMPLES=0,
        **files,
    )
    rules = [
        literal.rules(np.array(levels)[:, :, cell].T, core, 5, 55, 1, "paper") for cell in range(72)
    ]
    keys = {
        (e, " ".join(f"{('sst', 'rain')[v]}[{s:+d}]" for v, s in p)): (e, p)
        for own in rules
        for e, p in own
    }
    rows = [keys[int(row["event"]), row["pattern"]] for row in result.rows("PATTERNS")]
    assert len(rows) == len(keys) > 8 and (np.diff(result.column("PATTERNS", "area_km2")) < 1).all()
    maps = np.array(
        [read(result[f"{name}_MAPS"]).flat for name in ("SUPPORT", "CONFIDENCE", "LIFT")]
    )
    assert_allclose(
        maps.T, [[own.get(key, [np.nan] * 3) for key in rows] for own in rules], rtol=1e-6
    )
    for name, event in (("POSITIVE_MAP", 1), ("NEGATIVE_MAP", -1)):
        for own, value in zip(rules, read(result[name]).flat[0].astype(int)):
            ranks = {
                key: (len(key[1]), measures[1]) for key, measures in own.items() if key[0] == event
            }
            assert ranks[rows[value - 1]] == max(ranks.values()) if ranks else value == 0
    style = Path(result["NEGATIVE_MAP"]).with_suffix(".qml").read_text("utf-8")
    assert 'label="sea surface temperature drops, rain rises"' in style


def test_the_steps_on_their_own_give_the_same_patterns(run, world):
    levels, _, files = world
    period = {"START": 1992, "END": 2009}
    steps = [
        run("quantize", "OUTPUT", INPUT=stack, **period)["OUTPUT"] for stack in files["INPUTS"]
    ]
    assert_array_equal(read(steps[1]).flat, levels[1])
    events = run("classifyevents", "OUTPUT REPORT", INDEX=files["INDEX"], **period)["OUTPUT"]
    options = {"CONFIDENCE": 35, "RESAMPLES": 0}
    direct = run("eomsap", "PATTERNS", **options, **files).rows("PATTERNS")
    assert direct and direct == run(
        "eomsap", "PATTERNS", INPUTS=steps, NAMES="sst,rain", INDEX=events, **options
    ).rows("PATTERNS")


def test_a_stack_can_be_the_core_item(run, world):
    levels, _, files = world
    result = run(
        "eomsap", "PATTERNS", INPUTS=files["INPUTS"], CORE=files["INPUTS"][0], CONFIDENCE=60
    )
    rules = [
        literal.rules(levels[1][:, [cell]], levels[0][:, cell], 5, 60, 1, "paper")
        for cell in range(72)
    ]
    expected = sum((1, ((0, -1),)) in own for own in rules)
    assert expected and [
        row["cells"]
        for row in result.rows("PATTERNS")
        if (row["event"], row["pattern"]) == ("1", "rain[-1]")
    ] == [str(expected)]


def test_profiles_feed_the_table_miner(run, tmp_path, world):
    levels, _, files = world
    sites = np.zeros((6, 12), np.int16)
    sites[0, 0] = 1
    options = {"SITES": write_tif(tmp_path / "sites.tif", sites, names=None), "START": 1992}
    first, second = (
        run("profile", "OUTPUT", INPUT=stack, **options)["OUTPUT"] for stack in files["INPUTS"]
    )
    result = run(
        "eomsaptable",
        "PATTERNS",
        TABLE=first,
        TABLES=[second, files["INDEX"]],
        CORE_FIELD="MEI",
        PREPROCESS="zscore",
        CONFIDENCE=20,
        SUPPORT=2,
    )
    core = levels_of(anomalies(np.loadtxt(files["INDEX"], delimiter=",", skiprows=27, usecols=1)))
    expected = literal.rules(np.array(levels)[:, :, 0].T, core, 2, 20, 1, "paper")
    assert_allclose(
        sorted(result.column("PATTERNS", "lift")), sorted(lift for _, _, lift in expected.values())
    )


def test_a_finer_stack_is_averaged_to_the_coarsest_grid_and_names_are_made_distinct(
    run, tmp_path, world
):
    _, _, files = world
    (tmp_path / "fine").mkdir()
    fine = read(files["INPUTS"][0]).values.repeat(2, axis=1).repeat(2, axis=2)
    twin = write_tif(
        tmp_path / "fine" / "sst.tif", np.roll(fine, 12, axis=2), (0, 15, 0, 90, 0, -15)
    )
    result = run(
        "eomsap", "PATTERNS", INPUTS=[twin, files["INPUTS"][0]], INDEX=files["INDEX"], LAG=2
    )
    cells = {row["pattern"]: row["cells"] for row in result.rows("PATTERNS") if row["event"] == "1"}
    assert cells["sst[+1]"] == cells["sst_2[+1]"] == cells["sst[+1] sst_2[+1]"]
    assert "regridded to the coarsest grid" in result.log


def test_an_empty_result_succeeds_and_says_what_would_pass(run, world):
    result = run(
        "eomsap", "POSITIVE_MAP PATTERNS CONFIDENCE_MAPS REPORT", LAG=-3, CONFIDENCE=99, **world[2]
    )
    lower = run("eomsap", "POSITIVE_MAP", LAG=-3, CONFIDENCE=30, RESAMPLES=0, **world[2])
    assert result.rows("PATTERNS") == [] and not read(result["POSITIVE_MAP"]).values.any()
    assert "El Niño: no pattern meets the thresholds" in result.log
    assert f"{(read(lower['POSITIVE_MAP']).values > 0).sum()} at 30%" in result.log


def test_only_the_widest_patterns_get_bands(run, world, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_BANDS", 3)
    result = run("eomsap", "PATTERNS CONFIDENCE_MAPS", LAG=2, **world[2])
    assert result.texts("PATTERNS", "band")[:5] == ["1", "2", "3", "", ""]
    assert len(read(result["CONFIDENCE_MAPS"]).names) == 3


def test_a_fixed_threshold_is_inclusive(run, tmp_path):
    index = write_index(tmp_path / "i.csv", {"ONI": np.array([0.5, 0.49, np.nan, -0.5, 2])})
    assert run("classifyevents", "OUTPUT", INDEX=index, THRESHOLD=0.5).texts("OUTPUT", "ONI") == [
        "1",
        "0",
        "",
        "-1",
        "1",
    ]


def test_bad_input_names_its_cause(run, tmp_path, world):
    files = world[2]
    early = write_tif(tmp_path / "early.tif", climate(), names=months(96, 1900))
    for change, words in (
        ({"INPUTS": [files["INPUTS"][0], early]}, "no date in common"),
        ({"INDEX_SIGMA": 9}, "no events in the period"),
        ({"CONFIDENCE": 120}, "CONFIDENCE is 120"),
        ({"SIGMA": 0}, "more than 0"),
        ({"INDEX": None}, "INDEX table or a CORE stack"),
    ):
        assert words in run.refusal("eomsap", "PATTERNS", **{**files, **change})
    same = np.tile([1.0, 0, -1], 20)
    table = write_index(tmp_path / "t.csv", {f"v{n}": same for n in range(60)})
    assert "Raise SUPPORT" in run.refusal(
        "eomsaptable", "PATTERNS", TABLE=table, CORE_FIELD="v0", QUANTIZED=True
    )

"""EOMSAP's test against chance and the preparation of its index, as users run them."""

from pathlib import Path

import numpy as np
import pytest

from support.fields import red_noise
from support.files import read, write_index, write_tif
from teleconnect.core.methods.eomsap import permutation_test
from teleconnect.results import sidecar

CYCLE = np.sin(np.arange(360) * np.pi / 6)


def noise(seed, memory=0.7):
    random = np.random.default_rng(seed)
    cells = np.column_stack([red_noise(random, memory, 360) for _ in range(72)])
    index = red_noise(random, memory, 360)
    return cells.reshape(360, 6, 12) / cells.std(), index / index.std()


def files(folder, index, **stacks):
    return {
        "INPUTS": [write_tif(folder / f"{name}.tif", one) for name, one in stacks.items()],
        "INDEX": write_index(folder / "index.csv", {"I": index}),
    }


@pytest.fixture
def mixed(tmp_path):
    """The first row of 'sst' follows the index. All else is noise."""
    sst, index = noise(0)
    sst[:, 0] += 4 * index[:, None]
    return {**files(tmp_path, index, sst=sst, rain=noise(1)[0]), "CONFIDENCE": 30, "SUPPORT": 4}


def rules_at(result, cell):
    path = Path(result["POSITIVE_MAP"])
    tags = read(path).tags
    saved = path.with_name(tags["TELECONNECT_EXPLORER"])
    return sidecar.load(str(saved), tags["TELECONNECT_RUN"]).at(cell)


def test_only_what_beats_chance_is_mapped_and_all_is_listed(run, mixed):
    outputs = "POSITIVE_MAP NEGATIVE_MAP CONFIDENCE_MAPS PATTERNS"
    result, paper = (
        run("eomsap", f"{outputs} REPORT", **mixed),
        run("eomsap", outputs, RESAMPLES=0, **mixed),
    )
    rows = result.rows("PATTERNS")
    real = [row for row in rows if float(row["p"]) < 0.05]
    assert {(r["event"], r["pattern"]) for r in real} == {("1", "sst[+1]"), ("-1", "sst[-1]")}
    assert result.texts("PATTERNS", "cells") == paper.texts("PATTERNS", "cells") and len(rows) > 4
    assert {*paper.texts("PATTERNS", "p"), *paper.texts("PATTERNS", "chance_cells")} == {""}
    assert [row for row in rows if row["band"]] == real
    bands = read(result["CONFIDENCE_MAPS"]).flat
    for row in real:
        assert np.isfinite(bands[int(row["band"]) - 1]).sum() == int(row["cells"])
        assert float(row["chance_cells"]) < int(row["cells"])
        name = "POSITIVE_MAP" if row["event"] == "1" else "NEGATIVE_MAP"
        assert set(read(result[name]).flat[0]) == {0, int(row["value"])}
        assert len(set(read(paper[name]).flat[0])) > 2
    page = Path(result["REPORT"]).read_text("utf-8")
    assert page.count('<tr class="doubtful">') == len(rows) - 2
    assert page.index("That beats chance") < page.index("<h2")
    listed = [rule for cell in range(72) for rule in rules_at(result, cell)]
    assert sum(not rule.doubtful for rule in listed) == sum(int(row["cells"]) for row in real)
    assert any(rule.doubtful for rule in listed) and rules_at(paper, 0)[0].p is None


def test_a_thinned_grid_gives_the_same_verdict(run, mixed, monkeypatch):
    monkeypatch.setattr(permutation_test, "MOST_CELLS", 36)
    result = run("eomsap", "PATTERNS", **{**mixed, "CONFIDENCE": 60})
    assert "36 evenly spread cells of 72" in result.log
    assert (result.column("PATTERNS", "p") < 0.05).tolist() == [True, True]


@pytest.mark.parametrize("shared", [np.linspace(-3, 3, 360), 3 * CYCLE], ids=["trend", "cycle"])
def test_a_shared_trend_or_cycle_is_no_link(run, tmp_path, shared):
    cells, index = noise(2)
    cells, index = cells + shared[:, None, None], index + shared
    options = {"CONFIDENCE": 40, "PREPROCESS": "none"}
    result = run("eomsap", "PATTERNS POSITIVE_MAP", **files(tmp_path, index, sst=cells), **options)
    assert result.column("PATTERNS", "cells").max() > 50
    assert not read(result["POSITIVE_MAP"]).values.any()
    table = write_index(tmp_path / "t.csv", {"I": index, **dict(zip("abcdef", cells[:, :, 0].T))})
    p = run("eomsaptable", "PATTERNS", TABLE=table, CORE_FIELD="I", **options).column(
        "PATTERNS", "p"
    )
    assert p.min() >= 0.05


def test_a_short_record_has_no_p_and_says_so(run, mixed):
    result = run("eomsap", "PATTERNS POSITIVE_MAP REPORT", MONTHS="DJF", END=1997, **mixed)
    assert set(result.texts("PATTERNS", "p")) == {""} and "needs 11 years" in result.warnings
    assert not read(result["POSITIVE_MAP"]).values.any()
    assert "none is mapped" in Path(result["REPORT"]).read_text("utf-8")
    assert all(rule.doubtful for rule in rules_at(result, 0))


def test_a_table_tells_a_link_from_noise(run, tmp_path):
    cells, index = noise(3)
    columns = {"I": index, "linked": index + cells[:, 0, 0] / 2, "other": cells[:, 0, 1]}
    options = {"CORE_FIELD": "I", "CONFIDENCE": 10, "SUPPORT": 1}
    table = write_index(tmp_path / "t.csv", columns)
    rows = run("eomsaptable", "PATTERNS", TABLE=table, **options).rows("PATTERNS")
    alone = {(r["pattern"][:-4], float(r["p"]) < 0.05) for r in rows if r["size"] == "1"}
    assert alone == {("linked", True), ("other", False)}
    untested = run("eomsaptable", "PATTERNS", TABLE=table, RESAMPLES=0, **options)
    assert untested.texts("PATTERNS", "p") == [""] * len(rows)


def test_the_index_loses_what_the_stack_loses(run, tmp_path):
    sst, index = noise(4)
    sst[:, 0] += 8 * index[:, None]
    options = {"DETREND": True, "START": 1995}
    plain = run("eomsap", "PATTERNS", **files(tmp_path, index, sst=sst), **options)
    raw = files(tmp_path, 25 + index + 9 * CYCLE + np.arange(360) / 40, sst=sst)
    cells = run("eomsap", "PATTERNS", **raw, **options).texts("PATTERNS", "cells")
    assert len(cells) == 2 and cells == plain.texts("PATTERNS", "cells")
    kept = run("eomsap", "PATTERNS", PREPROCESS="none", **raw)
    assert "its events are mostly seasons" in kept.warnings


def test_events_are_of_anomalies_unless_the_threshold_is_fixed(run, tmp_path):
    values = noise(5)[1] + 5 * CYCLE
    index = write_index(tmp_path / "i.csv", {"I": values})

    def events(**options):
        return run("classifyevents", "OUTPUT", INDEX=index, **options).column("OUTPUT", "I")

    anomalies = (values.reshape(-1, 12) - values.reshape(-1, 12).mean(axis=0)).ravel()
    assert (events() == np.sign(anomalies) * (np.abs(anomalies) >= anomalies.std())).all()
    assert (events(THRESHOLD=2, DETREND=True) == np.sign(values) * (np.abs(values) >= 2)).all()


def test_an_index_that_cannot_give_events_says_why(run, tmp_path):
    cycle = write_index(tmp_path / "cycle.csv", {"I": 20 + CYCLE})
    assert "nothing but its seasonal cycle" in run.refusal("classifyevents", "OUTPUT", INDEX=cycle)
    assert "same event" in run("classifyevents", "OUTPUT", INDEX=cycle, THRESHOLD=0.5).warnings
    assert "under two years" in run("classifyevents", "OUTPUT", INDEX=cycle, END=1990).warnings

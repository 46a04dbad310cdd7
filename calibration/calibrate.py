"""Prints the size and power of every test in the product, as Markdown tables."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the cases share the cores instead
sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import headless

headless.register()
headless.gdal_exceptions(True)

import records  # noqa: E402
from noises import CASES  # noqa: E402
from real_nulls import REAL_CASES  # noqa: E402
from trials import FAR_TAIL, all_real_trials, all_trials, percent_under  # noqa: E402

from teleconnect.core.stats.multiple_testing import LEVEL  # noqa: E402

_FEWEST_RUNS = 4
# In percent: the sizes that are no miss, and how far power may fall short of what is expected.
_LEAST_SIZE = 3
_GREATEST_SIZE = 7
_GREATEST_REAL_SIZE = 8
_POWER_MARGIN = 10

# Takes a module's name, a trial's place in it, a case's name and the effort, and gives an entry.
Measure = Callable[[str, int, str, float], str]


def synthetic_entry(module: str, position: int, case_name: str, effort: float) -> str:
    """The size and the power, in bold if either misses; for a test of cells, its far tail too."""
    trial = all_trials()[module][position]
    case = CASES[case_name]
    runs = max(round(effort * case.effort * trial.runs), _FEWEST_RUNS)
    unrelated = trial.p_values(case, False, runs)
    if not unrelated:
        return "no p"
    size = round(percent_under(LEVEL, unrelated), 1)
    power = trial.percent(case, True, runs // 4)
    size_holds = size <= _GREATEST_SIZE and (size >= _LEAST_SIZE or trial.whole_map)
    power_holds = power >= trial.powers.get(case_name, 0) - _POWER_MARGIN
    text = f"{size:.1f}, {power:.0f}"
    if not (size_holds and power_holds):
        text = f"**{text}**"
    if trial.each_cell:
        text += f" ({percent_under(FAR_TAIL, unrelated):.2f})"
    return text


def real_entry(module: str, position: int, case_name: str, effort: float) -> str:
    """The percent of cells and of maps, in bold if either is well over 5."""
    from scipy.stats import binom

    trial = all_real_trials()[module][position]
    case = REAL_CASES[case_name]
    if not trial.applies(case):
        return ""
    runs = max(round(effort * trial.runs), _FEWEST_RUNS)
    shares = trial.shares(case, runs)
    if math.isnan(shares.cells):
        return "no p"
    most_maps = 100 * binom.ppf(0.95, runs, LEVEL) / runs
    # A test with one p for a map has the same share of both, and only as many draws.
    most_cells = most_maps if math.isclose(shares.cells, shares.maps) else _GREATEST_REAL_SIZE
    holds = shares.maps <= most_maps + 1e-9 and shares.cells <= most_cells + 1e-9
    text = f"{shares.cells:.1f}, {shares.maps:.0f}"
    return text if holds else f"**{text}**"


def print_tables(
    pool: Executor,
    measure: Measure,
    modules: Mapping[str, Sequence[Any]],
    cases: Mapping[str, Any],
    options: argparse.Namespace,
    title: str,
) -> None:
    """A table for each module, with a column for each of its trials and a row for each case."""
    names = [name for name in cases if not options.cases or name in options.cases]
    if options.tuning:
        names = [name for name in names if not cases[name].held_out]
    if not names:
        return
    print(f"\n{title}")
    for module, trials in modules.items():
        if options.only and module not in options.only:
            continue
        rows = {}
        for name in names:
            rows[name] = [
                pool.submit(measure, module, position, name, options.effort)
                for position in range(len(trials))
            ]
        heads = [f"{trial.name} ({options.effort * trial.runs:,.0f})" for trial in trials]
        print(f"\n| Case | {' | '.join(heads)} |\n|{'---|' * (len(trials) + 1)}")
        for name, futures in rows.items():
            entries = [future.result() for future in futures]
            label = f"{name} (held out)" if cases[name].held_out else name
            if any(entries):
                print(f"| {label} | {' | '.join(entries)} |", flush=True)


def main() -> None:
    """Run the trials that the command line chooses."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=all_trials())
    parser.add_argument("--records", choices=("synthetic", "real"), help="by default both")
    parser.add_argument("--cases", nargs="+", choices=[*CASES, *REAL_CASES], metavar="CASE")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out cases")
    parser.add_argument("--effort", type=float, default=1, help="a factor on the number of runs")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        if options.records != "real":
            title = "Synthetic records: size, power and (the share under p = 0.001), in percent."
            print_tables(pool, synthetic_entry, all_trials(), CASES, options, title)
        if options.records == "synthetic":
            return
        if not records.available():
            print("\nReal nulls are skipped: set TELECONNECT_DATA to the folder of public data.")
            return
        title = "Real nulls: the percent of cells that pass, and of maps with a significant cell."
        print_tables(pool, real_entry, all_real_trials(), REAL_CASES, options, title)


if __name__ == "__main__":
    main()

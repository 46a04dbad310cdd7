"""Prints the size and power of every test in the product, as Markdown tables."""

from __future__ import annotations

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the cases share the cores instead
sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import headless

headless.register()

from noises import CASES  # noqa: E402
from trials import all_trials  # noqa: E402


def measured(module: str, number: int, name: str, effort: float) -> str:
    """A table's entry, in bold if it misses."""
    trial, case = all_trials()[module][number], CASES[name]
    runs = max(round(effort * case.effort * trial.runs), 4)
    size = trial.percent(case, False, runs)
    if size != size:
        return "no p"
    power = trial.percent(case, True, runs // 4)
    sized = round(size, 1) <= 7 and (round(size, 1) >= 3 or trial.whole_map)
    text = f"{size:.1f}, {power:.0f}"
    return text if sized and power >= trial.powers.get(name, 0) - 10 else f"**{text}**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=all_trials())
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--effort", type=float, default=1, help="a factor on the number of runs")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        for module, trials in all_trials().items():
            if options.only in (None, module):
                rows = {
                    name: [
                        pool.submit(measured, module, n, name, options.effort)
                        for n in range(len(trials))
                    ]
                    for name in options.cases
                }
                heads = [f"{trial.name} ({options.effort * trial.runs:,.0f})" for trial in trials]
                print(f"\n| Case | {' | '.join(heads)} |\n|{'---|' * (len(trials) + 1)}")
                for name, entries in rows.items():
                    print(f"| {name} | {' | '.join(one.result() for one in entries)} |", flush=True)


if __name__ == "__main__":
    main()

"""T-mode, lags and projecting, each against the plain EOF of the same file."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from measuring import against_limit, best_time, process, section, write_stack


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section("T-mode, lags and projecting: 432 dates of 36,000 cells")
    inputs = {"INPUT": write_stack(folder / "in.tif", 432, 150, 240), "FIRST_DATE": "1982-01"}
    modes_file = str(folder / "eof.modes")
    table = str(folder / "out.csv")
    eof = partial(process, "eof", **inputs, COMPONENTS=table, RESAMPLES=0)
    project = partial(process, "project", **inputs, MODES=modes_file, OUTPUT=table)
    plain = best_time(eof, 3)
    for name, work, most in (
        ("EOF in T-mode", partial(eof, ORIENTATION="T"), 4),
        ("EOF at four lags", partial(eof, LAG="0,3,6,9"), 6),
        ("EOF with its modes file", partial(eof, MODES=modes_file), 4),
        ("Projecting every date", project, 2),
    ):
        against_limit(name, best_time(work, 3), "EOF", plain, most)

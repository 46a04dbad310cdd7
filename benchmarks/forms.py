"""T-mode, lags and projecting, each against the plain EOF of the same file."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from measuring import against_limit, process, section, timed, write_stack


def run(folder: Path) -> None:
    section("T-mode, lags and projecting: 432 dates of 36,000 cells")
    given = {"INPUT": write_stack(folder / "in.tif", 432, 150, 240), "FIRST_DATE": "1982-01"}
    modes, table = str(folder / "eof.modes"), str(folder / "out.csv")
    eof = partial(process, "eof", **given, COMPONENTS=table, RESAMPLES=0)
    plain = timed(eof, 3)[0]
    for name, work, most in (
        ("EOF in T-mode", partial(eof, ORIENTATION="T"), 4),
        ("EOF at four lags", partial(eof, LAG="0,3,6,9"), 6),
        ("EOF with its modes file", partial(eof, MODES=modes), 4),
        (
            "Projecting every date",
            partial(process, "project", **given, MODES=modes, OUTPUT=table),
            2,
        ),
    ):
        against_limit(name, timed(work, 3)[0], "EOF", plain, most)

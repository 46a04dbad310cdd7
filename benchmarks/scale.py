"""Large stacks within a memory budget. Each run is a process of its own, with its usual outputs."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from headless import start_qgis
from measuring import agree, process, row, seconds, section, write_index, write_stack
from osgeo import gdal

MAIN_OUTPUTS = {
    "sata": "LOADINGS", "eof": "LOADINGS", "eot": "LOADINGS", "correlate": "R",
    "correlationsom": "REGIONS", "eomsap": "POSITIVE_MAP",
}  # fmt: skip


def megabytes(measure: str) -> float:
    return int(re.search(rf"{measure}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _measure(algorithm_id: str, parameters: dict[str, object]) -> None:
    registry = start_qgis().processingRegistry()
    algorithm, idle = registry.algorithmById(f"teleconnect:{algorithm_id}"), megabytes("VmRSS")
    usual = [
        one.name() for one in algorithm.destinationParameterDefinitions() if one.createByDefault()
    ]
    given = {
        name: value for name, value in parameters.items() if algorithm.parameterDefinition(name)
    }
    start = time.perf_counter()
    process(algorithm_id, **{**dict.fromkeys(usual, "TEMPORARY_OUTPUT"), **given})
    print(json.dumps([time.perf_counter() - start, megabytes("VmHWM") - idle]), flush=True)


def measured(
    algorithm_id: str, stack: str, budget: int, **more: str
) -> tuple[float, float, np.ndarray]:
    """Seconds, peak megabytes above idle QGIS, and the main raster."""
    folder = Path(stack).parent
    output, index = str(folder / "out.tif"), str(folder / "index.csv")
    given = {
        "INPUT": stack,
        "INPUTS": [stack],
        "INDEX": index,
        "FIRST_DATE": "1982",
        MAIN_OUTPUTS[algorithm_id]: output,
        **more,
    }
    (scratch := folder / "scratch").mkdir()
    environment = {
        **os.environ,
        "TELECONNECT_MEMORY_MB": str(budget),
        "TMPDIR": str(scratch),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run(
        [sys.executable, __file__, algorithm_id, json.dumps(given)],
        env=environment,
        capture_output=True,
        text=True,
    )
    shutil.rmtree(scratch)
    if not done.stdout:
        raise SystemExit(done.stderr)
    return (*json.loads(done.stdout), gdal.Open(output).ReadAsArray())


def run(folder: Path) -> None:
    write_index(folder / "index.csv", 432)
    quarter, tenth = (
        write_stack(folder / f"{rows}.tif", 432, rows, columns)
        for rows, columns in ((720, 1440), (240, 432))
    )
    section("A 0.25° stack (432 × 1,036,800; 1.8 GB) with a budget of 1,024 MB")
    for name in MAIN_OUTPUTS:
        took, peak, result = measured(name, quarter, 1024)
        small, (held, _, in_memory) = (
            measured(name, tenth, 1024)[0],
            measured(name, quarter, 30_000),
        )
        agree(name, result, in_memory, 0)
        beside = f"in memory: {seconds(held)}; a tenth of the cells: {seconds(small)}"
        row(
            f"`{name}`",
            f"{seconds(took)}, {peak:,.0f} MB",
            beside,
            f"{took / small:.1f} ×",
            "≤ 12, < 1,024 MB",
            peak < 1024 and took <= 12 * small,
        )
    section("Other sizes")
    daily = write_stack(folder / "daily.tif", 10_000, 100, 100)
    for name in ("sata", "eof"):
        took, peak, _ = measured(name, daily, 1024, STEP="day")
        row(
            f"`{name}`, 10,000 days × 10,000 cells, the same budget",
            f"{seconds(took)}, {peak:,.0f} MB",
            "",
            "",
            "< 1,024 MB",
            peak < 1024,
        )
    one, two = (write_stack(folder / f"{rows}.tif", 432, rows, 2 * rows) for rows in (180, 90))
    (took, peak, _), small = (
        measured("correlationsom", one, 2048),
        measured("correlationsom", two, 2048)[0],
    )
    row(
        "`correlationsom`, 1° (64,800 maps), default budget",
        f"{seconds(took)}, {peak:,.0f} MB",
        f"a quarter of the cells: {seconds(small)}",
        f"{took / small:.1f} ×",
        "≤ 4.8, < 2 GB",
        peak < 1700 and took <= 4.8 * small,
    )


if __name__ == "__main__":
    _measure(sys.argv[1], json.loads(sys.argv[2]))

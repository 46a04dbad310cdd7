"""Times Teleconnect beside its peers, checks that the answers agree, and prints Markdown tables."""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
PARTS = ("methods", "files", "scale", "budget", "outlook", "coupled", "forms", "xarray")


def describe_machine() -> None:
    """Print the hardware and the versions that the times are of."""
    import numpy
    import scipy
    from osgeo import gdal
    from qgis.core import Qgis

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    cores = len(os.sched_getaffinity(0))
    memory = re.search(r"MemTotal:\s*(\d+)", Path("/proc/meminfo").read_text())
    gigabytes = int(memory[1]) / 2**20
    qgis_version = Qgis.QGIS_VERSION.split("-")[0]
    print(
        f"{processor}, {cores} cores, {gigabytes:.0f} GB; QGIS {qgis_version}, GDAL "
        f"{gdal.__version__}, numpy {numpy.__version__}, scipy {scipy.__version__}."
    )


def main() -> None:
    """Run the parts that the command line asks for. They are imported once QGIS has started."""
    parser = argparse.ArgumentParser(description=f"{__doc__} It needs Linux and 12 GB of disk.")
    parser.add_argument("--peers", required=True, type=Path, help="an environment with peers.txt")
    parser.add_argument("--tensorflow", required=True, help="a Python with TensorFlow")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    sys.path += map(str, options.peers.glob("lib/python*/site-packages"))
    from headless import start_qgis
    from osgeo import gdal

    gdal.UseExceptions()
    start_qgis()
    import budget
    import coupled_modes
    import files
    import forms
    import measuring
    import methods
    import on_xarray
    import outlooks
    import scale

    describe_machine()
    parts = {
        "methods": lambda folder: methods.run(folder, options.tensorflow),
        "files": files.run,
        "scale": scale.run,
        "budget": budget.run,
        "outlook": outlooks.run,
        "coupled": coupled_modes.run,
        "forms": forms.run,
        "xarray": on_xarray.run,
    }
    names = [options.only] if options.only else PARTS
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
    print(f"\nTargets missed: {'; '.join(measuring.missed) or 'none'}.")


if __name__ == "__main__":
    main()

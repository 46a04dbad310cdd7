"""One small run of every algorithm that reads a stack, with all of its outputs."""

import numpy as np
from qgis.core import QgsApplication

from .fields import climate
from .files import write_index, write_tif

GRID = (-180, 10, 0, 90, 0, -10)
IDS = [
    "buildstack",
    "anomalies",
    "aggregate",
    "regrid",
    "correlate",
    "toprank",
    "profile",
    "partialr",
    "pointcorrelation",
    "teleconnectivity",
    "sata",
    "extendedsata",
    "eot",
    "eof",
    "correlationsom",
    "somcompare",
    "quantize",
    "eomsap",
]


def job(run, algorithm_id, stack=None, name="A", reports=True):
    """The outputs and parameters to run it with."""
    values, folder = climate(0, 60, 18, 36, gaps=0.01), run.folder
    stack = stack or write_tif(folder / "in.tif", values, GRID)
    index = write_index(folder / "index.csv", {name: np.nanmean(values[:, :3], axis=(1, 2))})
    sites = write_tif(
        folder / "sites.tif", np.arange(648, dtype=np.int16).reshape(18, 36) % 3, GRID, None
    )
    small = {"ROWS": 3, "COLUMNS": 4, "CLUSTERS": 3, "EPOCHS": 4}
    offered = {
        "INPUT": stack, "INPUTS": [stack], "INDEX": index, "INDICES": [index], "SITES": sites,
        "POINT": "5,5", "CELL_SIZE": 20, "COUNT": 2, "CONFIDENCE": 30, **small,
    }  # fmt: skip
    if algorithm_id == "somcompare":
        offered["SOM"] = run("correlationsom", "SOM", INPUT=stack, **small)["SOM"]
    if algorithm_id == "buildstack":
        offered["LAYERS"] = [stack]
    algorithm = QgsApplication.processingRegistry().algorithmById(f"teleconnect:{algorithm_id}")
    outputs = [one.name() for one in algorithm.destinationParameterDefinitions()]
    wanted = " ".join(output for output in outputs if reports or output != "REPORT")
    return wanted, {
        key: value for key, value in offered.items() if algorithm.parameterDefinition(key)
    }

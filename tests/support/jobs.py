"""One small run of every algorithm, with all of its outputs.

The list is the provider's own, so a new algorithm fails here until its inputs are offered.
"""

import numpy as np
from qgis.core import QgsApplication

from teleconnect.algorithms.framework.parameters import declared
from teleconnect.algorithms.provider import algorithm_classes

from .fields import climate
from .files import write_index, write_nc, write_tif

GRID = (-180, 10, 0, 90, 0, -10)
_DECLARED = {algorithm().name(): declared(algorithm) for algorithm in algorithm_classes()}
ALL_IDS = list(_DECLARED)
IDS = [name for name, own in _DECLARED.items() if {"INPUT", "INPUTS", "LAYERS"} & set(own)]
_BY_SEASON = ("composite", "leadlag", "trend")
_SMALL = {"ROWS": 3, "COLUMNS": 4, "CLUSTERS": 3, "EPOCHS": 4}


def definition(algorithm_id):
    return QgsApplication.processingRegistry().algorithmById(f"teleconnect:{algorithm_id}")


def values_for(algorithm_id):
    return climate(0, 156 if algorithm_id in _BY_SEASON else 60, 18, 36, gaps=0.01)


def job(run, algorithm_id, stack=None, name="A", reports=True, netcdf=False):
    """The outputs and parameters to run it with."""
    values, folder = values_for(algorithm_id), run.folder
    seasonal = algorithm_id in _BY_SEASON
    classes = np.arange(648, dtype=np.int16).reshape(1, 18, 36) % 3
    if netcdf:
        stack, sites = write_nc(folder / "in.nc", values), write_nc(folder / "sites.nc", classes)
    else:
        stack = stack or write_tif(folder / "in.tif", values, GRID)
        sites = write_tif(folder / "sites.tif", classes, GRID, None)
    index = write_index(folder / "index.csv", {name: np.nanmean(values[:, :3], axis=(1, 2))})
    table = write_index(folder / "table.csv", {"B": np.nanmean(values[:, :2], axis=(1, 2))})
    offered = {
        "INPUT": stack, "INPUTS": [stack], "LAYERS": [stack], "SITES": sites, "POINT": "5,5",
        "INDEX": index, "INDICES": [index], "FILE": index, "SERIES": table, "TABLE": table,
        "TABLES": [index], "CORE_FIELD": name, "DATASET": "oni", "CELL_SIZE": 20, "COUNT": 2,
        "CONFIDENCE": 30, **_SMALL, **({"SEASON": "JJA", "MAX_LAG": 1} if seasonal else {}),
        "GROUPS": f"{name.replace('=', '').replace(';', '')}=1,3",
    }  # fmt: skip
    if algorithm_id == "somcompare":
        offered["SOM"] = run("correlationsom", "SOM", INPUT=stack, **_SMALL)["SOM"]
    if algorithm_id == "mapsheet":
        del offered["SERIES"]  # a check box there
    if algorithm_id == "coupled":
        offered["RESPONSE"] = stack
    if algorithm_id == "outlook":
        years = write_tif(folder / "years.tif", climate(0, 240, gaps=0.01))
        seasons = {"PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON"}
        offered = {"PREDICTOR": years, "TARGET": years, **seasons}
    if algorithm_id == "project":
        offered["MODES"] = run("eof", "MODES", INPUT=stack, COUNT=2, RESAMPLES=0)["MODES"]
    algorithm = definition(algorithm_id)
    outputs = [one.name() for one in algorithm.destinationParameterDefinitions()]
    wanted = " ".join(output for output in outputs if reports or output != "REPORT")
    taken = {one.name() for one in algorithm.parameterDefinitions()} - set(outputs)
    return wanted, {key: value for key, value in offered.items() if key in taken}

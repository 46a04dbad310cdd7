"""The layer, explorer, report, sheet and layout agree on a map's unit, dates, test and warnings.

Every algorithm of the provider that writes a raster runs in the real desktop, on synthetic data:
see sessions/surfaces_session.py. What must be said is worked out here, from the inputs alone.
"""

import html
import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import desktop
import numpy as np
import pytest
from qgis.core import QgsProcessingParameterRasterDestination as RasterOutput

from support import jobs
from support.fields import climate, red_noise
from support.files import months, write_index, write_nc
from support.running import Runner, suffix
from teleconnect.algorithms.framework.parameters import declared
from teleconnect.algorithms.provider import algorithm_classes

SESSION = Path(__file__).parent / "sessions" / "surfaces_session.py"
STACK_YEARS = "1990–2019"
SHARED_YEARS = "1995–2014"  # the index has only these
SPARSE_CELLS = "12 of the 72"  # a row of the stack has too few dates
FDR = "false discovery rate of 10%"
UNTESTED = "Not tested against chance"


class Expected(NamedTuple):
    """What is true of an algorithm's first raster. A stack has no test, and each map its date."""

    test: str
    unit: str = ""
    dates: str = STACK_YEARS
    warning: str = SPARSE_CELLS


EXPECTED = {
    "correlate": Expected(f"{FDR}, by the t test", dates=SHARED_YEARS),
    "partialr": Expected(f"{FDR}, by the t test", dates=SHARED_YEARS),
    "pointcorrelation": Expected(f"{FDR}, by the t test"),
    "teleconnectivity": Expected(UNTESTED),
    "toprank": Expected(UNTESTED, dates="1990", warning=""),
    "trend": Expected(f"{FDR}, by the tests of a gradual change", "°C per decade"),
    "coupled": Expected("permutation test"),
    "eof": Expected("bootstrap"),
    "eot": Expected("bootstrap"),
    "sata": Expected("bootstrap"),
    "extendedsata": Expected("bootstrap"),
    "correlationsom": Expected("bootstrap"),
    "somcompare": Expected("block permutation test"),
    "eomsap": Expected("circular shifts of the events", dates=SHARED_YEARS),
    "composite": Expected(f"{FDR}, by the Monte Carlo test", "°C", SHARED_YEARS),
    # At a lead of one month, the index's last value still reaches January 2015.
    "leadlag": Expected(f"{FDR}, by the t test", dates="1995–2015"),
    "outlook": Expected("F test", dates=SHARED_YEARS),
    "anomalies": Expected("", "°C"),
    "fillgaps": Expected("", "°C"),
    "quantize": Expected(""),
    "aggregate": Expected("", "°C", warning=""),
    "buildstack": Expected("", "°C", warning=""),
    "regrid": Expected("", "°C", warning=""),
}
WITHOUT_INPUT = ("download", "sampledata")
WITH_RASTER = [
    algorithm().name()
    for algorithm in algorithm_classes()
    if any(parameter.kind is RasterOutput for parameter in declared(algorithm).values())
    and algorithm().name() not in WITHOUT_INPUT
]
# What is named, and where it runs. A stack is written in the same way in all of them.
WAYS = ("all outputs", "one output", "model", "batch")
CASES = [
    (algorithm_id, way)
    for algorithm_id in WITH_RASTER
    for way in (WAYS if EXPECTED.get(algorithm_id, Expected("")).test else WAYS[:1])
]


def write_inputs(folder):
    """Thirty years of temperature in a file whose name tells nothing, and twenty of the ONI."""
    values = climate(dates=360) - 260
    values += np.linspace(0, 6, 360, dtype=np.float32)[:, None, None]  # a later component's trend
    reference = write_nc(folder / "reference.nc", values)
    values[np.random.default_rng(1).random(360) < 0.8, 0] = np.nan
    attributes = {"units": "degC", "long_name": "Sea Surface Temperature"}
    stack = str(write_nc(folder / "run_0042.nc", values, attributes=attributes))
    anomalies = values[:, 3, 4] - np.tile(values[:, 3, 4].reshape(30, 12).mean(axis=0), 30)
    oni = (
        anomalies[60:300] / anomalies.std()
        + red_noise(np.random.default_rng(2), 0, 240, 1)[:, 0] / 4
    )
    index = str(write_index(folder / "oni.csv", {"ANOM": oni}, months(240, 1995)))
    som = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 3, "EPOCHS": 4}
    saved = Runner(folder)("correlationsom", "SOM", INPUT=reference, RESAMPLES=0, **som)["SOM"]
    return {
        "INPUT": stack, "INPUTS": [stack], "LAYERS": [stack], "RESPONSE": stack, "TARGET": stack,
        "INDEX": index, "POINT": "15,15", "COUNT": 3, "CELL_SIZE": 45, "CONFIDENCE": 30,
        "MAX_LAG": 1, "PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON", "RESAMPLES": 39,
        "FALSE_DISCOVERY_RATE": 0.1, "SOM": saved, **som,
    }  # fmt: skip


def job_for(folder, offered, algorithm_id, way):
    algorithm = jobs.definition(algorithm_id)
    outputs = {
        output.name(): output.type() for output in algorithm.destinationParameterDefinitions()
    }
    inputs = {
        name: value
        for name, value in offered.items()
        if algorithm.parameterDefinition(name) and name not in outputs
    }
    if algorithm_id == "composite":
        inputs["SEASON"] = "SON"
    key = f"{algorithm_id}_{way.split()[0]}"
    files = {name: str(folder / f"{key}_{name}{suffix(algorithm, name)}") for name in outputs}
    main = next(name for name, kind in outputs.items() if kind == "rasterDestination")
    named = {"all outputs": outputs, "model": [main, "REPORT"]}.get(way, [main])
    return {
        "key": key,
        "algorithm": algorithm_id,
        "way": way,
        "inputs": inputs,
        "files": {name: files[name] for name in named if name in files},
        "main": main,
        "map": files[main],
        "report": files.get("REPORT", "") if way != "batch" else "",
        "sheet": str(folder / f"{key}.svg"),
    }


@pytest.fixture(scope="module")
def session(qgis, tmp_path_factory, request):
    """The jobs of the selected tests, what the desktop showed for each, and what QGIS printed."""
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    folder = tmp_path_factory.mktemp("surfaces")
    offered = write_inputs(folder)
    selected = [
        item.callspec.params for item in request.session.items if item.module is request.module
    ]
    job_by_case = {
        (case["algorithm_id"], case["way"]): job_for(folder, offered, **case) for case in selected
    }
    (folder / "jobs.json").write_text(json.dumps(list(job_by_case.values())))
    printed = desktop.launch(SESSION, folder)
    surfaces = folder / "surfaces.json"
    return job_by_case, json.loads(surfaces.read_text()) if surfaces.exists() else {}, printed


def report_opening(path):
    """The facts and the warnings between the title and the first section."""
    opening = Path(path).read_text("utf-8").partition("<h2>")[0]
    facts = [
        f"{label}: {words}" for label, words in re.findall("<dt>(.*?)</dt><dd>(.*?)<", opening)
    ]
    warnings = [f"Warning: {words}" for words in re.findall('"warning">(.*?)<', opening)]
    return list(map(html.unescape, facts + warnings))


def svg_texts(path):
    nodes = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(node.itertext()) for node in nodes]


def unbroken(text):
    """Without spaces, as a page breaks its lines where it must."""
    return "".join(text.split())


def stated(lines, label):
    return [line.removeprefix(f"{label}: ") for line in lines if line.startswith(f"{label}: ")]


def is_about_later_components(warning):
    numbers = re.findall(r"\b(?:SC|EOF|EOT|MCA)(\d+)", warning)
    return bool(numbers) and "1" not in numbers


@pytest.mark.parametrize(("algorithm_id", "way"), CASES)
def test_every_surface_tells_the_same(session, algorithm_id, way):
    job_by_case, outcomes, printed = session
    job = job_by_case[algorithm_id, way]
    expected = EXPECTED[algorithm_id]
    surfaces = outcomes.get(job["key"], f"It never ran. QGIS said:\n{printed}")
    assert isinstance(surfaces, dict), surfaces
    surfaces["sheet"] = svg_texts(job["sheet"])
    if job["report"]:
        surfaces["report"] = report_opening(job["report"])
    (name,) = surfaces.pop("name")
    legend = " ".join(surfaces.pop("legend"))
    layer = surfaces["layer"]

    # The layer says what is known to be true.
    assert stated(layer, "Unit") == ([expected.unit] if expected.unit else [])
    assert stated(layer, "Dates used") == [expected.dates]
    assert expected.test in "".join(stated(layer, "Test"))
    assert expected.warning in "".join(stated(layer, "Warning"))
    assert expected.unit in legend and not re.search(r"ANOM|positive|Band \d", legend)
    if way != "model":  # which names its own layers
        assert "sea surface temperature" in name.lower() and not re.search("ANOM|oni", name)

    # Every other surface says all of that, in the same words.
    labels = ("Unit", "Dates used", "Pairing", "Test", "Warning")
    missing = []
    for surface, lines in surfaces.items():
        text = unbroken("".join(lines))
        for label in labels:
            is_one_date = not expected.test and surface in ("sheet", "layout")
            if label == "Dates used" and is_one_date:
                assert "1990" in text
                continue
            due = stated(layer, label)
            if surface == "explorer":  # it shows the first component alone
                due = [words for words in due if not is_about_later_components(words)]
            absent = [words for words in due if unbroken(words) not in text]
            missing += [f"The {surface} lacks {label}: {words}" for words in absent]
        if surface != "report":  # which also warns of files, and of the run's other outputs
            assert text.count("Warning:") <= len(stated(layer, "Warning")), surface
        # The index is the ONI. Its file is named only in quotes, as an input to look at.
        assert not re.search(r"ANOM|\boni\b(?!')", " ".join(lines)), surface
        if expected.dates != STACK_YEARS:
            assert STACK_YEARS not in text, f"The {surface} gives dates that were not used."
    assert not missing, "\n".join(missing)

"""Names stay text in reports, plots, styles and CSV files."""

import base64
import csv
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from qgis.core import QgsRasterLayer

from support import jobs
from support.fields import climate
from support.files import box, months, read, write_shapes, write_tif

NAME = "=<script>x</script> \"q\" 'q' $\\bad{$ &"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def check(result):
    page = Page(result["REPORT"])
    assert NAME in page.text and "script" not in page.tags and page.sources
    tables = [Path(path).read_bytes() for path in result.values() if str(path).endswith(".csv")]
    for kind, data in (source.split(";base64,") for source in page.sources):
        if kind == "data:text/csv":
            tables.append(base64.b64decode(data))
            continue
        drawing = ElementTree.fromstring(base64.b64decode(data))
        assert not [part for part in drawing.iter() if "script" in part.tag]
    for table in tables:
        cells = [cell for row in csv.reader(table.decode("utf-8-sig").splitlines()) for cell in row]
        assert not [cell for cell in cells if re.match(r"[=@]|[-+]\D", cell)]


@pytest.fixture
def named(tmp_path):
    with open(tmp_path / "named.csv", "w", encoding="utf-8", newline="") as file:
        series = climate(0, 60, 18, 36)[:, 0, 0]
        csv.writer(file).writerows([("date", NAME), *zip(months(60), series)])
    layer = QgsRasterLayer(
        str(write_tif(tmp_path / "named.tif", climate(0, 60, 18, 36), jobs.GRID)), NAME
    )
    return layer, tmp_path / "named.csv"


@pytest.mark.parametrize(
    "algorithm",
    ["sata", "extendedsata", "eot", "correlationsom", "somcompare", "eomsap", "project"],
)
def test_layer_and_index_names(run, named, algorithm):
    outputs, parameters = jobs.job(run, algorithm, named[0])
    changes = {"INDEX": named[1], "INDICES": [named[1]], "INPUTS": [named[0], named[0]]}
    parameters.update({key: value for key, value in changes.items() if key in parameters})
    check(run(algorithm, outputs, **parameters))


def test_tables_of_series(run, named):
    check(run("compareindices", "OUTPUT REPORT", SERIES=named[1], INDICES=[named[1]]))
    check(
        run(
            "classifyevents",
            "OUTPUT REPORT",
            INDEX=named[1],
            POSITIVE_NAME=NAME,
            NEGATIVE_NAME="_$",
        )
    )


def test_site_names_come_back_unchanged_from_a_csv(run, tmp_path, named):
    sites = write_shapes(tmp_path / "s.gpkg", {NAME: box(0, 20, 0, 20)})
    result = run("profile", "OUTPUT REPORT", INPUT=named[0], SITES=sites)
    check(result)
    assert read(run("correlate", "R", INPUT=named[0], INDEX=result["OUTPUT"])["R"]).names == [NAME]


def test_legends(run, named):
    result = run(
        "eomsap",
        "POSITIVE_MAP",
        INPUTS=[named[0]],
        INDEX=named[1],
        CONFIDENCE=20,
        SUPPORT=1,
        RESAMPLES=0,
    )
    layer = QgsRasterLayer(result["POSITIVE_MAP"], "a")
    labels = [one.label for one in layer.renderer().classes()]
    assert f"{NAME} rises" in labels and np.nanmax(read(result["POSITIVE_MAP"]).values) > 0

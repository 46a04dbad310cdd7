"""Descriptions for rasters that store none: those of releases 1.0.0 and 2.0.0, and foreign ones.

This is the only module that knows what an algorithm's id and an output's name meant. Its tables
are of what those releases wrote, so a new algorithm or output adds nothing to them.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..core.errors import TeleconnectError
from ..core.time.aggregation import calendar_periods
from ..core.time.calendars import Date
from ..core.time.intervals import Interval
from ..core.time.parsing import parse_lags
from . import keys, looks, run_settings
from .declared import composite, links, outlook, patterns, significance, trend
from .decoding import decode, parse_json
from .description import ChanceTest, Description, Pairing
from .provenance import Provenance

_TITLES = {
    "aggregate": "Aggregate in time",
    "anomalies": "Anomalies",
    "buildstack": "Build stack",
    "composite": "Composite of events",
    "correlate": "Correlate with an index",
    "correlationsom": "Correlation-map SOM",
    "coupled": "Coupled modes (MCA, CCA)",
    "download": "Download climate data",
    "eof": "EOF",
    "eomsap": "EOMSAP",
    "eot": "EOT",
    "extendedsata": "Extended SATA",
    "fillgaps": "Fill gaps",
    "leadlag": "Seasons and leads",
    "outlook": "Seasonal outlook",
    "partialr": "Partial correlation and linear model",
    "pointcorrelation": "Point correlation map",
    "quantize": "Quantize",
    "regrid": "Regrid",
    "sampledata": "Make sample data",
    "sata": "SATA",
    "somcompare": "Compare with a SOM",
    "teleconnectivity": "Teleconnectivity map",
    "toprank": "Top-ranked cells",
    "trend": "Trend",
}
_CORRELATION_OUTPUTS = {
    cell_map.output_name: cell_map.description for cell_map in links.CORRELATION_MAPS
}
# Release 1.0.0 stored no output's name. The entry "" serves for that, and for any other.
_MODE_OUTPUTS = {
    "LOADINGS": replace(patterns.LOADINGS, measures=["loading"]),
    "CORRELATIONS": patterns.CORRELATIONS,
    "RESPONSE_LOADINGS": replace(patterns.LOADINGS, of_response=True),
    "": patterns.LOADINGS,
}
_OUTPUTS: Mapping[str, Mapping[str, Description]] = {
    "correlate": _CORRELATION_OUTPUTS,
    "pointcorrelation": _CORRELATION_OUTPUTS,
    "partialr": {
        "OUTPUT": links.PARTIAL_R,
        "COEFFICIENTS": links.COEFFICIENTS,
        "R2": links.JOINT_R2,
    },
    "leadlag": {"R": links.R_BY_SEASON_AND_LAG, "BEST": links.STRONGEST_LINK},
    "teleconnectivity": {"OUTPUT": links.TELECONNECTIVITY},
    "toprank": {"OUTPUT": patterns.TOP_CELLS},
    "trend": {"SLOPE": trend.SLOPE.description, "TAU": trend.TAU.description},
    "composite": {
        "ANOMALY": composite.ANOMALY,
        "PERCENT_OF_NORMAL": composite.PERCENT_OF_NORMAL,
        "TERCILES": composite.TERCILE_ODDS,
        "SIGNIFICANT": composite.SIGNIFICANT,
    },
    "outlook": {
        "LIKELIEST": replace(outlook.LIKELIEST, blank_as_zero=True),
        "PROBABILITIES": outlook.PROBABILITIES,
        "FORECAST": outlook.FORECAST,
        "SKILL": outlook.SKILL,
        "TREND_SKILL": outlook.TREND_SKILL,
        "P_VALUE": outlook.P_VALUE,
    },
    **dict.fromkeys(("sata", "extendedsata", "eof", "eot", "coupled"), _MODE_OUTPUTS),
    "correlationsom": {
        "REGIONS": patterns.SOM_REGIONS,
        "UNITS": patterns.SOM_UNITS,
        "STABILITY": patterns.SOM_STABILITY,
        "PATTERNS": patterns.SOM_PATTERNS,
        "UNIT_PATTERNS": patterns.SOM_PATTERNS,
    },
    "somcompare": {
        "REGIONS": patterns.COMPARED_REGIONS,
        "GROUP_REGIONS": patterns.COMPARED_GROUPS,
        "PATTERNS": patterns.COMPARED_PATTERNS,
        "DIFFERENCES": patterns.COMPARED_DIFFERENCES,
        "AGREEMENT": patterns.COMPARED_AGREEMENT,
    },
    "eomsap": dict.fromkeys(
        ("SUPPORT_MAPS", "CONFIDENCE_MAPS", "LIFT_MAPS"), patterns.RULE_MEASURES
    ),
}
_TEST_OUTPUTS = {
    "P_VALUE": significance.P_VALUE.description,
    "SIGNIFICANT": significance.SIGNIFICANT.description,
}
_TESTS_OVER_MAP = {
    "correlate": links.TEST_NAME,
    "pointcorrelation": links.TEST_NAME,
    "partialr": links.TEST_NAME,
    "leadlag": links.SEARCH_TEST_NAME,
    "trend": trend.TEST_NAME,
    "composite": composite.TEST_NAME,
}
_WITH_A_BAND_FOR_EACH_SERIES = ("correlate", "pointcorrelation", "partialr")
_CLASSIFYING = ("correlationsom", "somcompare", "eomsap", "quantize", "toprank")
_LONGEST_LAG = 1000


@dataclass(frozen=True)
class RasterFacts:
    """What a raster without a description tells of itself, apart from its metadata.

    name, file_name: those of its layer, and of its file without the folder.
    provenance: from its sidecar, where that has been read. Only the explorer needs what it adds.
    """

    name: str = ""
    file_name: str = ""
    units: str = ""
    band_names: Sequence[str] = ()
    provenance: Provenance = Provenance()


@dataclass(frozen=True)
class _Wording:
    """The item in which release 2.0.0 stored what only the run could say of a raster."""

    captions: Sequence[str] = ()
    measures: Sequence[str] = ()
    period: str = ""
    note: str = ""
    blank: str = ""


@dataclass(frozen=True)
class _OldRaster:
    """A raster of an earlier release, with the items that name its origin read."""

    algorithm: str
    output: str
    settings: Mapping[str, str]
    metadata: Mapping[str, str]
    facts: RasterFacts


def migrated(metadata: Mapping[str, str], facts: RasterFacts) -> Description:
    """The description that a raster would have been stored with, as far as that can be known.

    Earlier releases stored no warnings, and the years of the stacks in place of the dates that
    were used. So `warnings` and `dates` stay empty, and those years become the `period`.
    """
    algorithm = metadata.get(keys.ALGORITHM_KEY, "")
    if not algorithm:
        credit = run_settings.stack_credit(metadata, facts.name)
        return Description(units=facts.units, credit=credit)
    output = metadata.get(keys.OUTPUT_KEY, "")
    settings = _settings(metadata)
    raster = _OldRaster(algorithm, output, settings, metadata, facts)
    declared = _declared(algorithm, output)
    wording = _wording(metadata)
    title = metadata.get(keys.TITLE_KEY, "")
    meaning = metadata.get(keys.MEANING_KEY, "")
    stack_years = metadata.get(keys.PERIOD_KEY, "")
    description = replace(
        declared,
        title=title,
        heading=re.sub("^r of ", "Correlation of ", title),
        measures=wording.measures or declared.measures,
        captions=wording.captions,
        units=facts.units,
        meaning=meaning if meaning in looks.MEANINGS else "",
        aggregation=_aggregation(raster),
        period=wording.period or stack_years or run_settings.period_setting(settings),
        stacks=_stacks(raster),
        pairing=run_settings.completed_pairing(_pairing(raster, declared.pairing), settings),
        test=_test(raster),
        note=wording.note,
        method=_method(raster),
        credit=run_settings.data_credit(metadata, settings),
        looks=looks.from_text(metadata.get(keys.LOOK_KEY, "")),
        blank=wording.blank or declared.blank,
        categorical=algorithm in _CLASSIFYING,
    )
    return description.with_index(facts.provenance.index)


def aggregated_intervals(dates: Sequence[Date], metadata: Mapping[str, str]) -> list[Interval]:
    """The intervals of a stack that stores none, as in version 1 of the format, or else nothing.

    They can be recovered only for what *Aggregate in time* wrote, from the months in its settings.
    """
    if metadata.get(keys.ALGORITHM_KEY) != "aggregate":
        return []
    settings = _settings(metadata)
    first_year = min(dates).year - 1
    last_year = max(dates).year
    with suppress(TeleconnectError, ValueError, KeyError, TypeError):
        months = settings.get("MONTHS", "")
        periods = calendar_periods(settings["PERIOD"], months, first_year, last_year)[1]
        interval_by_date = {interval.label(): interval for interval in periods}
        return [interval_by_date[date] for date in dates]
    return []


def _settings(metadata: Mapping[str, str]) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        parameters = parse_json(metadata.get(keys.PARAMETERS_KEY, ""))
        return {name: str(value) for name, value in parameters.items()}
    return {}


def _wording(metadata: Mapping[str, str]) -> _Wording:
    try:
        wording: _Wording = decode(_Wording, parse_json(metadata.get(keys.WORDING_KEY, "")))
    except ValueError:
        return _Wording()
    return wording


def _declared(algorithm: str, output: str) -> Description:
    outputs = {**_TEST_OUTPUTS, **_OUTPUTS.get(algorithm, {})}
    if output == "RESIDUALS":
        return Description()
    return outputs.get(output) or outputs.get("", Description())


def _aggregation(raster: _OldRaster) -> str:
    if raster.algorithm != "aggregate":
        return ""
    return raster.settings.get("STATISTIC", "mean")


def _method(raster: _OldRaster) -> str:
    base_period = ""
    if raster.algorithm == "anomalies" and raster.settings.get("PREPROCESS") != "none":
        stack_years = raster.metadata.get(keys.PERIOD_KEY, "")
        base_period = run_settings.period_setting(raster.settings) or stack_years
    title = _TITLES.get(raster.algorithm, raster.algorithm)
    version = raster.metadata.get(keys.VERSION_KEY, "")
    return run_settings.method_line(title, raster.algorithm, raster.settings, version, base_period)


def _stacks(raster: _OldRaster) -> list[int]:
    provenance = raster.facts.provenance
    if raster.algorithm != "somcompare":
        return [_stack_of_output(raster)]
    band_count = len(raster.facts.band_names)
    if raster.output == "GROUP_REGIONS":  # its first band is the reference, which has no stack
        return [band - 1 for band in range(band_count)]
    return [band * len(provenance.stacks) // band_count for band in range(band_count)]


def _stack_of_output(raster: _OldRaster) -> int:
    """Where an output has files of several stacks, only their names tell. A renamed one gets -1."""
    rasters = raster.facts.provenance.rasters or {}
    files = [file for name, file in rasters.items() if name.partition(" ")[0] == raster.output]
    stacks = {stack for _, stack in files}
    if len(stacks) <= 1:
        return stacks.pop() if stacks else 0
    for path, stack in files:
        if os.path.basename(path) == raster.facts.file_name:
            return stack
    return -1


def _pairing(raster: _OldRaster, declared: Pairing) -> Pairing:
    """The lag and the season of each band."""
    band_names = raster.facts.band_names
    index = raster.facts.provenance.index
    if raster.algorithm == "leadlag" and raster.output == "R":
        return _pairing_from_names(band_names)
    try:
        lags = parse_lags(raster.settings.get("LAG", "0"), _LONGEST_LAG)
    except TeleconnectError:
        return declared
    if raster.algorithm == "composite":
        return Pairing.of_lags(band_names, lags[:1], "month")
    if raster.algorithm in _WITH_A_BAND_FOR_EACH_SERIES and index is not None:
        step = "month" if raster.settings.get("SEASON") else index.timeline.step.name
        return Pairing.of_lags(index.names, lags, step)
    return declared


def _pairing_from_names(band_names: Sequence[str]) -> Pairing:
    """For bands that are named as 'SON lag 3'."""
    seasons = {}
    lags = {}
    for name in band_names:
        match = re.fullmatch(r"(\w+) lag (\d{1,4})", name)
        if match:
            seasons[name] = match[1]
            lags[name] = int(match[2])
    return Pairing(band_lags=lags, band_seasons=seasons)


def _test(raster: _OldRaster) -> ChanceTest:
    test = ChanceTest()
    was_skipped = raster.settings.get("RESAMPLES") == "0"
    if raster.algorithm == "outlook":
        test = outlook.TEST
    elif raster.algorithm in _TESTS_OVER_MAP and not was_skipped:
        with suppress(KeyError, ValueError):
            rate = float(raster.settings["FALSE_DISCOVERY_RATE"])
            test = ChanceTest(_TESTS_OVER_MAP[raster.algorithm], rate, over_map=True)
    significance_map = raster.metadata.get(keys.SIGNIFICANCE_KEY, "")
    return replace(test, significance_map=significance_map, p_map=_p_map(raster))


def _p_map(raster: _OldRaster) -> str:
    """Only the sidecar tells where that is, relative to its own folder."""
    rasters = raster.facts.provenance.rasters or {}
    if raster.output == "P_VALUE" or "P_VALUE" not in rasters:
        return ""
    sidecar_folder = posixpath.dirname(raster.metadata.get(keys.SIDECAR_KEY, ""))
    return posixpath.join(sidecar_folder, rasters["P_VALUE"][0])

"""The function of a per-cell statistic that is declared in `results/declared`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import xarray as xr

from ..core.methods.links.maps import lagged_index, prepared_index
from ..results.declaration import CellStatistic, declared_statistics, warn_if_untested
from ..results.declared.options import FALSE_DISCOVERY_RATE, LAG
from ..results.option import Option
from .calls import PROGRESS, public
from .inputs import Options
from .maps import paired_with_index
from .results import cell_maps, dataset, with_test
from .subjects import paired_subject, subject_of

_Parameter = inspect.Parameter


def declared_functions() -> dict[str, Callable[..., xr.Dataset]]:
    """The public function of each declared statistic, by its name."""
    statistics = declared_statistics()
    return {name: _public_function(name, statistic) for name, statistic in statistics.items()}


def _public_function(name: str, statistic: CellStatistic) -> Callable[..., xr.Dataset]:
    defaults = _keyword_defaults(statistic)

    def function(data: Any, index: Any = None, **keywords: Any) -> xr.Dataset:
        arguments = {key: keywords.pop(key, default) for key, default in defaults.items()}
        shared = Options(preprocess=arguments["preprocess"], **keywords)
        return _compute(name, statistic, data, index, arguments, shared)

    positional = ["data", "index"] if statistic.takes_index else ["data"]
    parameters = [_Parameter(key, _Parameter.POSITIONAL_OR_KEYWORD) for key in positional]
    for key, default in defaults.items():
        parameters.append(_Parameter(key, _Parameter.KEYWORD_ONLY, default=default))
    parameters.append(_Parameter("options", _Parameter.VAR_KEYWORD))
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__name__ = name
    function.__qualname__ = name
    function.__doc__ = _docstring(statistic)
    declared: list[Option[Any]] = [LAG, FALSE_DISCOVERY_RATE, *statistic.options]
    return public(Options, declared=declared)(function)


def _keyword_defaults(statistic: CellStatistic) -> dict[str, Any]:
    """The function's keywords, apart from the shared `Options` that keep their defaults."""
    defaults: dict[str, Any] = {}
    if statistic.takes_index:
        defaults.update(index_fields=None, lag=LAG.default)
    for option in statistic.options:
        defaults[option.name] = option.default
    if statistic.test:
        defaults["false_discovery_rate"] = FALSE_DISCOVERY_RATE.default
    defaults["preprocess"] = statistic.preprocess
    return defaults


def _docstring(statistic: CellStatistic) -> str:
    options = [f"{option.name}: {option.help}" for option in statistic.options]
    maps = [f"Gives `{cell_map.name}`: {cell_map.help}" for cell_map in statistic.maps]
    if statistic.test:
        maps.append(f"Gives `p_value` and `significant`, from this test: {statistic.test}.")
    return "\n".join([statistic.purpose, "", *options, *maps])


def _compute(
    name: str,
    statistic: CellStatistic,
    data: Any,
    index: Any,
    arguments: Mapping[str, Any],
    shared: Options,
) -> xr.Dataset:
    """The statistic's maps. With an index they have the dimension `series`."""
    table = None
    if statistic.takes_index:
        table = shared.table(index, "index", arguments["index_fields"])
    field = shared.field(shared.source(data))
    subject = subject_of(field)
    if table is not None:
        subject = paired_subject(field, table)
        table = prepared_index(field, lagged_index(field, table, [arguments["lag"]]))

    descriptions = {
        cell_map.name: cell_map.describe(subject, field.units) for cell_map in statistic.maps
    }
    units = dict.fromkeys(statistic.map_names, "1")
    for cell_map in statistic.maps:
        if cell_map.units:
            units[cell_map.name] = descriptions[cell_map.name].units
    rate = arguments.get("false_discovery_rate", FALSE_DISCOVERY_RATE.default)
    if statistic.test:
        test_subject = statistic.test_subject(subject)
        descriptions = with_test(descriptions, statistic.test, rate, test_subject)

    options = {option.name: arguments[option.name] for option in statistic.options}
    function = statistic.bound(options, field.timeline, table)
    maps = cell_maps(field, function, units, "series", rate)
    if statistic.test:
        warn_if_untested(maps["p_value"].values, table, PROGRESS)
    if table is not None:
        descriptions = paired_with_index(descriptions, table, arguments["lag"], shared)
        return dataset(name, maps, {"series": list(table.names)}, descriptions)
    descriptions = {key: value.on_dates(field.timeline) for key, value in descriptions.items()}
    return dataset(name, {key: bands[0] for key, bands in maps.items()}, {}, descriptions)

"""Writes docs/algorithms.md from the provider. A test checks that the page is current."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from headless import ROOT, start_qgis

PAGE = ROOT / "docs" / "algorithms.md"
_OPENING = """# Algorithm reference

`make docs` writes this page from the plugin. In scripts an algorithm is `teleconnect:<id>`.
Parameters marked † are under *Advanced* in the dialog. Outputs marked * are off by default there.
A script gets the outputs that it names, or temporary ones if it names none.
"""
_KINDS = {
    "raster": "raster", "vector": "table", "layer": "layer", "multilayer": "layers",
    "field": "columns", "string": "text", "boolean": "true or false", "crs": "CRS",
    "rasterDestination": "raster", "sink": "table or vector layer", "fileDestination": "file",
}  # fmt: skip


def _takes(parameter: Any) -> str:
    kind, default = _KINDS.get(parameter.type(), parameter.type()), parameter.defaultValue()
    if kind == "enum":
        kind = ", ".join(f"`{option}`" for option in parameter.options())
    elif kind == "number":
        kind = f"{parameter.minimum():,.10g} to {parameter.maximum():,.10g}"
    if isinstance(default, (bool, int, float, str)):
        return f"{kind}; default `{str(default).lower() if isinstance(default, bool) else default}`"
    return kind if parameter.flags() & parameter.Flag.FlagOptional else f"{kind}; required"


def _row(parameter: Any) -> str:
    mark = " †" if parameter.flags() & parameter.Flag.FlagAdvanced else ""
    if parameter.isDestination() and not parameter.createByDefault():
        mark = " *"
    meaning = f"{parameter.description()}. {parameter.help()}".replace("|", r"\|")
    return f"| `{parameter.name()}`{mark} | {_takes(parameter)} | {meaning} |"


def _table(title: str, rows: list[str]) -> str:
    return "\n".join([f"| {title} | Kind | Meaning |", "|---|---|---|", *rows]) + "\n"


def _sections() -> Iterator[str]:
    from qgis.core import QgsApplication

    from teleconnect.algorithms.framework.parameters import declared
    from teleconnect.algorithms.framework.shared import Preparing
    from teleconnect.algorithms.provider import algorithm_classes

    shared = [_row(one.definition()) for one in list(declared(Preparing).values())[1:]]
    yield _OPENING
    yield "## Common parameters\n"
    yield _table("Parameter", shared)
    registry = QgsApplication.processingRegistry()
    algorithms = [
        registry.algorithmById(f"teleconnect:{one().name()}") for one in algorithm_classes()
    ]
    for group, members in groupby(algorithms, lambda algorithm: algorithm.group()):
        yield f"## {group}\n"
        for algorithm in members:
            yield f"### {algorithm.displayName()} (`{algorithm.name()}`)\n"
            yield algorithm.shortHelpString().replace("\n", "\n\n") + "\n"
            inputs = [one for one in algorithm.parameterDefinitions() if not one.isDestination()]
            yield _table("Parameter", [row for row in map(_row, inputs) if row not in shared])
            if usual := [f"`{one.name()}`" for one in inputs if _row(one) in shared]:
                yield f"[Common parameters](#common-parameters): {', '.join(usual)}.\n"
            yield _table("Output", list(map(_row, algorithm.destinationParameterDefinitions())))


def page() -> str:
    return "\n".join(_sections())


if __name__ == "__main__":
    start_qgis()
    PAGE.write_text(page(), "utf-8")

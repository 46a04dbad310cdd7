"""Writes docs/algorithms.md from the provider. A test checks that the page is current."""

from __future__ import annotations

from collections.abc import Iterator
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


def _accepted_values(parameter: Any) -> str:
    """Describe a parameter's kind, or its options or range."""
    kind = parameter.type()
    if kind == "enum":
        return ", ".join(f"`{option}`" for option in parameter.options())
    if kind == "number":
        return f"{parameter.minimum():,.10g} to {parameter.maximum():,.10g}"
    return _KINDS.get(kind, kind)


def _kind_and_default(parameter: Any) -> str:
    """Describe what a parameter takes, and its default or that it is required."""
    values = _accepted_values(parameter)
    default = parameter.defaultValue()
    if isinstance(default, bool):
        default = str(default).lower()
    if isinstance(default, (int, float, str)):
        return f"{values}; default `{default}`"
    if parameter.flags() & parameter.Flag.FlagOptional:
        return values
    return f"{values}; required"


def _row(parameter: Any) -> str:
    mark = " †" if parameter.flags() & parameter.Flag.FlagAdvanced else ""
    if parameter.isDestination() and not parameter.createByDefault():
        mark = " *"
    meaning = f"{parameter.description()}. {parameter.help()}".replace("|", r"\|")
    return f"| `{parameter.name()}`{mark} | {_kind_and_default(parameter)} | {meaning} |"


def _table(title: str, rows: list[str]) -> str:
    header = [f"| {title} | Kind | Meaning |", "|---|---|---|"]
    return "\n".join(header + rows) + "\n"


def _sections() -> Iterator[str]:
    from qgis.core import QgsApplication

    from teleconnect.algorithms.framework.base import GROUPS
    from teleconnect.algorithms.framework.parameters import declared
    from teleconnect.algorithms.framework.shared import Preparing
    from teleconnect.algorithms.provider import algorithm_classes

    declarations = list(declared(Preparing).values())
    common_rows = [_row(declaration.definition()) for declaration in declarations[1:]]
    yield _OPENING
    yield "## Common parameters\n"
    yield _table("Parameter", common_rows)

    registry = QgsApplication.processingRegistry()
    names = [algorithm_class().name() for algorithm_class in algorithm_classes()]
    algorithms = [registry.algorithmById(f"teleconnect:{name}") for name in names]
    for group_id, group in GROUPS.items():
        yield f"## {group}\n"
        for algorithm in algorithms:
            if algorithm.groupId() == group_id:
                yield from _algorithm_sections(algorithm, common_rows)


def _algorithm_sections(algorithm: Any, common_rows: list[str]) -> Iterator[str]:
    """Yield an algorithm's heading, help and tables. Common parameters are only named."""
    yield f"### {algorithm.displayName()} (`{algorithm.name()}`)\n"
    yield algorithm.shortHelpString().replace("\n", "\n\n") + "\n"

    input_rows = []
    common_names = []
    for parameter in algorithm.parameterDefinitions():
        if parameter.isDestination():
            continue
        row = _row(parameter)
        if row in common_rows:
            common_names.append(f"`{parameter.name()}`")
        else:
            input_rows.append(row)
    yield _table("Parameter", input_rows)
    if common_names:
        yield f"[Common parameters](#common-parameters): {', '.join(common_names)}.\n"
    outputs = algorithm.destinationParameterDefinitions()
    yield _table("Output", [_row(output) for output in outputs])


def page() -> str:
    """Return the text of the page. QGIS must have been started."""
    return "\n".join(_sections())


if __name__ == "__main__":
    start_qgis()
    PAGE.write_text(page(), "utf-8")

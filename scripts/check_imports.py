"""Holds each part of the plugin to what it may import. docs/development.md gives the reasons."""

from __future__ import annotations

import ast
import graphlib
import sys
from collections.abc import Iterator
from pathlib import Path

import build_zip

_CORE = {"core", "numpy", "scipy"}
_ALGORITHMS = {"core", "results", "maps", "gis", "reports", "algorithms", "numpy", "qgis.core"}
# Qt's value classes, which qgis.core's own calls take. No widgets.
_ALGORITHMS |= {f"qgis.PyQt.Qt{name}" for name in ("Core", "Gui", "Xml", "Network")}
ALLOWED = {
    "core": _CORE,
    "results": _CORE | {"results"},
    "api": {"api", "core", "results", "numpy", "xarray", "dask"},
    "gis": _CORE | {"results", "maps", "gis", "osgeo"},
    "maps": _CORE | {"results", "maps", "osgeo.osr"},
    "reports": _CORE | {"results", "maps", "reports", "matplotlib"},
    "algorithms": _ALGORITHMS,
    "ui": _ALGORITHMS
    | {"ui", "qgis.gui", "qgis.utils", "qgis.PyQt", "qgis.processing", "processing", "matplotlib"},
    "resources": {"numpy", "tensorflow"},
    "plugin": {"algorithms.provider", "qgis.core", "ui"},
    "__init__": {"plugin"},
}
# Imports that may stand only inside a function, so that loading the plugin does not run them.
LATE = {"plugin": {"ui"}, "__init__": {"plugin"}}


def _imports(tree: ast.Module, package: tuple[str, ...]) -> Iterator[tuple[ast.stmt, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            for alias in node.names:
                yield node, ".".join([*base, *filter(None, [node.module]), alias.name])


def faults(path: Path, source: str) -> Iterator[str]:
    """`path` is relative to the plugin's folder."""
    part, tree = Path(path.parts[0]).stem, ast.parse(source)
    for node, name in _imports(tree, path.parts[:-1]):
        relative = isinstance(node, ast.ImportFrom) and node.level
        if not relative and name.split(".")[0] in sys.stdlib_module_names:
            continue
        if not any(f"{name}.".startswith(f"{allowed}.") for allowed in ALLOWED[part]):
            yield f"{path}:{node.lineno}: {part} may not import {name}"
        elif node in tree.body and name.split(".")[0] in {"scipy", *LATE.get(part, ())}:
            yield f"{path}:{node.lineno}: import {name} inside the function that needs it"


def circle(sources: dict[Path, str]) -> list[str]:
    """Modules that import one another, also inside functions; empty if none do."""
    names = {".".join(path.with_suffix("").parts): path for path in sources}
    needs = {
        module: {
            found
            for _, name in _imports(ast.parse(sources[path]), path.parts[:-1])
            for found in (name, name.rpartition(".")[0])
            if found in names
        }
        for module, path in names.items()
    }
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def main() -> int:
    paths = [path for path in build_zip.shipped() if path.suffix == ".py"]
    paths += sorted((build_zip.ROOT / "api").glob("*.py"))  # in the wheel only
    sources = {path.relative_to(build_zip.ROOT): path.read_text("utf-8") for path in paths}
    found = [fault for item in sources.items() for fault in faults(*item)]
    if modules := circle(sources):
        found.append(f"These import one another: {', '.join(modules)}")
    print("\n".join(found) or f"The imports of {len(paths)} modules follow the rules.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

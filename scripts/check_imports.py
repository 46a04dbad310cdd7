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
_DESKTOP = {"qgis.gui", "qgis.utils", "qgis.PyQt", "qgis.processing", "processing", "matplotlib"}
ALLOWED = {
    "core": _CORE,
    "results": _CORE | {"results"},
    "api": {"api", "core", "results", "numpy", "xarray", "dask"},
    "maps": _CORE | {"results", "maps", "osgeo.osr"},
    "gis": _CORE | {"results", "maps", "gis", "osgeo"},
    "reports": _CORE | {"results", "maps", "reports", "matplotlib"},
    "algorithms": _ALGORITHMS,
    "ui": _ALGORITHMS | _DESKTOP | {"ui"},
    "resources": {"numpy", "tensorflow"},
    "plugin": {"algorithms.provider", "qgis.core", "ui"},
    "__init__": {"plugin"},
}
# Imports that may stand only inside a function, so that loading the plugin does not run them.
LATE = {"plugin": {"ui"}, "__init__": {"plugin"}}

# The rooms of core, from the bottom up. Each may import its own floor and those below.
CORE_FLOORS = (
    ("__init__", "errors", "names"),
    ("runtime",),
    ("time", "timeline"),
    ("space", "units"),
    ("stats",),
    ("prepare", "sample"),
    ("indices",),
    ("io",),
    ("field",),
    ("seasonal", "gaps"),
    ("series",),
    ("saved_modes", "distant_links"),
    ("decomposition",),
    ("sata", "eof", "eot", "methods"),
)


def _floor(module: str) -> int:
    """The floor of a module of core. A room that is not listed lies above all the others."""
    room = module.split(".")[1]
    floors = (floor for floor, rooms in enumerate(CORE_FLOORS) if room in rooms)
    return next(floors, len(CORE_FLOORS))


def _imports(tree: ast.Module, package: tuple[str, ...]) -> Iterator[tuple[ast.stmt, str]]:
    """Each import statement with the full name of what it imports, from the plugin's root."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield node, alias.name
        elif isinstance(node, ast.ImportFrom):
            parts = list(package[: len(package) + 1 - node.level]) if node.level else []
            if node.module:
                parts.append(node.module)
            for alias in node.names:
                yield node, ".".join([*parts, alias.name])


def _module_name(path: Path) -> str:
    return ".".join(path.with_suffix("").parts)


def faults(path: Path, source: str) -> Iterator[str]:
    """A message for each import that breaks a rule. `path` is relative to the plugin's folder."""
    part = Path(path.parts[0]).stem
    tree = ast.parse(source)
    for node, name in _imports(tree, path.parts[:-1]):
        package = name.split(".")[0]
        is_relative = isinstance(node, ast.ImportFrom) and node.level
        if not is_relative and package in sys.stdlib_module_names:
            continue
        place = f"{path}:{node.lineno}"
        if not any(f"{name}.".startswith(f"{allowed}.") for allowed in ALLOWED[part]):
            yield f"{place}: {part} may not import {name}"
        elif node in tree.body and package in {"scipy", *LATE.get(part, ())}:
            yield f"{place}: import {name} inside the function that needs it"
        elif part == package == "core" and _floor(name) > _floor(_module_name(path)):
            yield f"{place}: {name} lies on a higher floor of core"


def circle(sources: dict[Path, str]) -> list[str]:
    """Modules that import one another, also inside functions; empty if none do."""
    paths = {_module_name(path): path for path in sources}
    dependencies: dict[str, set[str]] = {}
    for module, path in paths.items():
        names = {name for _, name in _imports(ast.parse(sources[path]), path.parts[:-1])}
        # What is imported is either a module, or a definition in one.
        parents = {name.rpartition(".")[0] for name in names}
        dependencies[module] = (names | parents) & paths.keys()
    try:
        graphlib.TopologicalSorter(dependencies).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def main() -> int:
    """Print every fault, and give the exit status."""
    paths = [path for path in build_zip.shipped() if path.suffix == ".py"]
    paths += sorted((build_zip.ROOT / "api").glob("*.py"))  # in the wheel only
    sources = {path.relative_to(build_zip.ROOT): path.read_text("utf-8") for path in paths}
    messages = [fault for path, source in sources.items() for fault in faults(path, source)]
    modules = circle(sources)
    if modules:
        messages.append(f"These import one another: {', '.join(modules)}")
    print("\n".join(messages) or f"The imports of {len(paths)} modules follow the rules.")
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())

"""Finds the habits that make code hard to check against a formula, and that ruff has no rule for.

With file names it checks those, and otherwise all of the source.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

import build_zip

# These say what happened to a value, or whose it is, and not what it is.
VAGUE_NAMES = {"own", "one", "found", "held", "made", "kept", "told", "shown", "said"}
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def _defined_name(node: ast.AST) -> str | None:
    """The name that a node gives to a variable, attribute, argument, function or class."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, _DEFINITIONS):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname
    return None


def _is_parallel_assignment(node: ast.AST) -> bool:
    """Whether a statement is `a, b = x, y`. A swap is one step, and so is let through."""
    if not isinstance(node, ast.Assign):
        return False
    target = node.targets[0]
    if not (isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple)):
        return False
    assigned = {ast.unparse(part) for part in target.elts}
    read = {ast.unparse(part) for part in node.value.elts}
    return assigned != read


def _repeats_by_condition(node: ast.AST) -> bool:
    """Whether text or a list is multiplied by a condition, where an `if` is meant."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    is_text = isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)
    is_sequence = is_text or isinstance(node.left, (ast.JoinedStr, ast.List, ast.Tuple))
    is_condition = isinstance(node.right, (ast.Compare, ast.BoolOp))
    return is_sequence and (is_condition or ast.unparse(node.right).startswith(("not ", "bool(")))


def _undocumented(body: list[ast.stmt]) -> Iterator[ast.FunctionDef | ast.ClassDef]:
    """The public functions, classes and methods that lack a docstring."""
    for node in body:
        if isinstance(node, _DEFINITIONS) and not node.name.startswith("_"):
            if not ast.get_docstring(node):
                yield node
            if isinstance(node, ast.ClassDef):
                yield from _undocumented(node.body)


def faults(source: str) -> Iterator[tuple[int, str]]:
    """The line and the remedy of each fault in a module."""
    tree = ast.parse(source)
    for definition in _undocumented(tree.body):
        yield definition.lineno, f"give {definition.name} a docstring"
    for node in ast.walk(tree):
        line = getattr(node, "lineno", 1)
        name = _defined_name(node)
        if name and name.strip("_").lower() in VAGUE_NAMES:
            yield line, f"name '{name}' for what it is"
        if _is_parallel_assignment(node):
            yield line, "assign each value in a statement of its own"
        if _repeats_by_condition(node):
            yield line, "write an `if`, and do not multiply by a condition"


def main() -> int:
    """Print every fault, and give the exit status."""
    paths = [Path(name) for name in sys.argv[1:]]
    if not paths:
        paths = [path for path in build_zip.shipped() if path.suffix == ".py"]
        for folder in ("api", "benchmarks", "calibration", "scripts"):
            paths += sorted((build_zip.ROOT / folder).glob("*.py"))
    messages = [
        f"{path}:{line}: {remedy}"
        for path in paths
        for line, remedy in sorted(faults(path.read_text("utf-8")))
    ]
    print("\n".join(messages) or f"The {len(paths)} modules have none of the known habits.")
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())

"""The rules that core keeps."""

import ast
import re

import pytest
from headless import ROOT

PATHS = sorted((ROOT / "core").rglob("*.py"))


def name_of(path):
    return ".".join(["teleconnect", *path.relative_to(ROOT).with_suffix("").parts])


@pytest.mark.parametrize("path", PATHS, ids=name_of)
def test_every_public_definition_has_a_docstring(path):
    tree = ast.parse(path.read_text("utf-8"))
    public = [node for node in tree.body if not getattr(node, "name", "_").startswith("_")]
    public += [
        member
        for node in public
        if isinstance(node, ast.ClassDef)
        for member in node.body
        if not getattr(member, "name", "_").startswith("_")
    ]
    assert [node.name for node in public if not ast.get_docstring(node)] == []


def test_core_names_no_parameter_dialog_or_menu(qgis):
    from teleconnect.algorithms.framework.parameters import NAMES
    from teleconnect.algorithms.provider import algorithm_classes

    titles = [f"'{one.TITLE}'" for one in algorithm_classes()]
    names = [rf"\b{name}\b" for name in NAMES - {"R", "SOM", "SST"}]
    banned = re.compile("|".join([*titles, *names, "Settings >", "QGIS's", "dialog"]))
    texts = [
        (path.name, node.value)
        for path in PATHS
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert [(name, found[0]) for name, text in texts if (found := banned.search(text))] == []


def test_the_plugin_has_words_for_every_term_in_a_message(qgis):
    from teleconnect.algorithms.framework.messages import in_dialog_words

    messages = []
    for path in PATHS:
        tree = ast.parse(path.read_text("utf-8"))
        docs = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        messages += [
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and id(node) not in docs
        ]
    left = {
        term for text in messages for term in re.findall(r"`(\w[\w.]*)`", in_dialog_words(text))
    }
    assert left == {"values", "weights"}  # only Python gives these
    labels = {"COUNT": "Number of components"}
    worded = "Lower COUNT. In the dialog, COUNT is 'Number of components'."
    assert in_dialog_words("Lower `count`.", labels) == worded

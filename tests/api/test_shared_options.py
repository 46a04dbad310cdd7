"""A function and its algorithm agree on every parameter that they share."""

import inspect
import subprocess
import sys

import pytest
from headless import ROOT

from teleconnect.core.errors import TeleconnectError
from teleconnect.results.declared import options
from teleconnect.results.option import options_in

api = pytest.importorskip("teleconnect.api")
GROUPS = {
    "composite": options.CompositeOptions,
    "correlate": options.CorrelateOptions,
    "correlation_som": options.SomOptions,
    "eof": options.EofOptions,
    "eomsap": options.EomsapOptions,
    "eot": options.EotOptions,
    "sata": options.SataOptions,
    "trend": options.TrendOptions,
}


def shared_parameters(qgis, name):
    """Yield QGIS's definition, the declaration and Python's default of each one with a default."""
    algorithm_id = f"teleconnect:{name.replace('_', '')}"
    algorithm = qgis.processingRegistry().createAlgorithmById(algorithm_id)
    keywords = inspect.signature(getattr(api, name)).parameters
    declarations = [*options_in(options.StackOptions), *options_in(GROUPS[name])]
    by_name = {option.name: option for option in declarations}
    for definition in algorithm.parameterDefinitions():
        keyword = definition.name().lower()
        has_range = definition.type() in ("number", "enum", "boolean")
        if keyword in keywords and (has_range or keyword in by_name):
            yield definition, by_name[keyword], keywords[keyword].default


def is_refused(name, keyword, value):
    """Whether the check of arguments refuses a value. No data are given, so every call fails."""
    data = [None, None] if name == "correlate" else [None]
    with pytest.raises(TeleconnectError) as error:
        getattr(api, name)(*data, **{keyword: value})
    return str(error.value).startswith(f"`{keyword}` is {value!r}. ")


@pytest.mark.parametrize("name", GROUPS)
def test_both_have_the_declared_default(qgis, name):
    keywords = set()
    for definition, option, python_default in shared_parameters(qgis, name):
        assert definition.defaultValue() == option.default == python_default, option.name
        keywords.add(option.name)
    assert keywords >= {option.name for option in options_in(GROUPS[name])}


@pytest.mark.parametrize("name", GROUPS)
def test_both_take_the_same_choices(qgis, name):
    for definition, option, _ in shared_parameters(qgis, name):
        if definition.type() == "enum":
            assert definition.options() == list(option.choices)
            assert not any(is_refused(name, option.name, text) for text in definition.options())
            assert is_refused(name, option.name, "no such choice")


@pytest.mark.parametrize("name", GROUPS)
def test_the_ranges_differ_only_where_a_reason_is_declared(qgis, name):
    for definition, option, _ in shared_parameters(qgis, name):
        if definition.type() != "number":
            continue
        assert (definition.minimum(), definition.maximum()) == (option.lowest, option.highest)
        lowest, highest, reason = option.in_python or (option.lowest, option.highest, "the same")
        assert reason and lowest <= option.lowest and highest >= option.highest
        above = highest + 1 if isinstance(highest, int) else highest * 1.001
        values = (lowest - 1, lowest, highest, above)
        refusals = [is_refused(name, option.name, value) for value in values]
        assert refusals == [True, False, False, True], option.name


def test_the_decompositions_of_core_have_the_declared_count():
    for function in (options.sata, options.eof, options.eot):
        default = inspect.signature(function).parameters["count"].default
        assert default == options.DecompositionOptions.COUNT.default


def test_without_xarray_the_import_names_the_extra(tmp_path):
    (tmp_path / "teleconnect").symlink_to(ROOT)
    script = (
        "import sys\n"
        "sys.modules['xarray'] = None\n"  # this makes its import fail
        "try:\n"
        "    from teleconnect import api\n"
        "except ImportError as error:\n"
        "    print(error)\n"
    )
    command = [sys.executable, "-c", script]
    message = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    commands = message.split("`")[1::2]
    assert commands[0] == 'pip install ".[xarray]"'
    assert all(f"`{command}`" in manual for command in commands)

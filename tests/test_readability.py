"""The check of readability that `make lint` runs."""

import pytest
from check_readability import faults


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        ("a, b = 1, 2", "statement of its own"),
        ("for one in items: pass", "name 'one'"),
        ("self._held = 1", "name '_held'"),
        ("text = 's' * (count > 1)", "write an `if`"),
        ("def mean(x): pass", "give mean a docstring"),
    ],
)
def test_a_bad_habit_is_named(source, remedy):
    ((_, message),) = faults(source)
    assert remedy in message


@pytest.mark.parametrize("source", ["a, b = b, a", "a, b = pair", "rule = '-' * width"])
def test_plain_code_passes(source):
    assert list(faults(source)) == []

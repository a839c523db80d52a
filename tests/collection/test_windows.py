from datetime import date

import pytest

from mmdep.base.errors import InputError
from mmdep.collection.windows import parse_window


@pytest.mark.parametrize(
    ("typed", "window"),
    [
        ("2019", (date(2019, 1, 1), date(2019, 12, 31))),
        ("2020-02", (date(2020, 2, 1), date(2020, 2, 29))),
        ("2019-01-15 : 2019-3", (date(2019, 1, 15), date(2019, 3, 31))),
        ("2019-05-05", (date(2019, 5, 5), date(2019, 5, 5))),
        ("2019:", (date(2019, 1, 1), None)),
        (":2019", (None, date(2019, 12, 31))),
    ],
)
def test_both_ends_are_inside(typed, window):
    assert parse_window(typed) == window


@pytest.mark.parametrize("typed", ["", ":", "2020:2019", "2019-13", "2019-02-30", "01/02/2019", "2019-2020", "0001"])
def test_a_bad_window_is_refused_by_name(typed):
    with pytest.raises(InputError, match=f"--window {typed}: .*FIRST:LAST"):
        parse_window(typed)

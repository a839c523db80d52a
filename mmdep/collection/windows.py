"""Upload windows as users type them."""

import calendar
import re
from datetime import date

from mmdep.base.errors import InputError

Window = tuple[date | None, date | None]  # the first and the last day

PERIOD = re.compile(r"([12]\d{3})(?:-(\d\d?)(?:-(\d\d?))?)?")


def parse_window(text: str) -> Window:
    """`2019`, `2019-06`, `2019-01-15:2019-03`, or with one end open, `2019:`. Both ends are inside."""
    start, colon, end = (part.strip() for part in text.partition(":"))
    end = end if colon else start
    try:
        first, last = _period(start)[0] if start else None, _period(end)[1] if end else None
        if not (first or last) or (first and last and first > last):
            raise ValueError("it holds no day")
    except ValueError as error:
        raise InputError(
            f"--window {text}: {error}. Expected a year, a month or FIRST:LAST, as in 2019 or 2019-01-15:2019-06."
        ) from error
    return first, last


def _period(text: str) -> tuple[date, date]:
    if not (match := PERIOD.fullmatch(text)):
        raise ValueError(f"{text!r} is not a date")
    first = date(int(match[1]), int(match[2] or 1), int(match[3] or 1))
    month = int(match[2] or 12)
    return first, date(first.year, month, int(match[3] or calendar.monthrange(first.year, month)[1]))

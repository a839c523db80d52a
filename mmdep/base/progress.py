"""Progress and warnings, on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

log = logging.getLogger("mmdep")
SECONDS_BETWEEN_LINES = 15


def progress(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """A bar on a terminal; elsewhere, as in a batch job's log, an occasional line."""
    console = Console(stderr=True)
    if console.is_terminal and total > 1:
        yield from track(items, description, total, console=console, transient=True)
        return
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            console.print(f"{description}: {done} of {total}", markup=False, highlight=False)
            last = time.monotonic()


def heartbeat(items: Iterable[Item], description: str) -> Iterator[Item]:
    """An occasional line from inside one long task, which may run in a worker that has no bar."""
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - last > 4 * SECONDS_BETWEEN_LINES:
            print(f"{description} {done}", file=sys.stderr, flush=True)
            last = time.monotonic()
        yield item

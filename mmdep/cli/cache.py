"""cache."""

from typing import Annotated

import typer
from typer import Argument, Option

from mmdep.cli import options as o

app = typer.Typer()


@app.command("cache", epilog="Example: mmdep cache streams text --clear")
def cache(
    parts: Annotated[list[str] | None, Argument(help="Only these parts.", show_default=False)] = None,
    clear: Annotated[bool, Option("--clear", help="Remove them. Runs do not need the cache.")] = False,
    as_json: o.Json = False,
) -> None:
    """List the cache, or clear it. MMDEP_CACHE moves it."""
    from mmdep.api.cache import cache
    from mmdep.base.files import cache_root
    from mmdep.reports.terminal import table

    rows = cache(parts or (), clear=clear).to_dict("records")
    lines = table(["Part", "MB", "Holds"], [(row["part"], f"{row['bytes'] / 1e6:,.1f}", row["holds"]) for row in rows])
    title = f"{'Removed from' if clear else 'The cache is in'} {cache_root()}"
    o.show(f"{title}\n{lines if rows else 'Nothing.'}", rows, as_json)

"""`mmdep collect`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from mmdep.cli.options import Json, show

TRY_AGAIN_LATER = 75  # EX_TEMPFAIL

app = typer.Typer()


@app.command(
    "collect",
    epilog='Example: mmdep collect --positive "depression vlog" --negative "daily vlog" --window 2023 --out videos',
)
def collect(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write. An existing collection resumes.")],
    positive: Annotated[list[str] | None, Option(metavar="QUERY", help="A search for the target. Repeatable.")] = None,
    negative: Annotated[list[str] | None, Option(metavar="QUERY", help="A search without it. Repeatable.")] = None,
    query: Annotated[list[str] | None, Option(help="A search with no label yet. Repeatable.")] = None,
    window: Annotated[
        list[str] | None, Option(metavar="DATES", help="Upload dates: 2023, 2023-06 or FIRST:LAST. Repeatable.")
    ] = None,
    results: Annotated[int, Option(help="Results for each query in each window.")] = 50,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The captions' language. English if not given.")
    ] = None,
    media: Annotated[str | None, Option(metavar="audio|video", help="Also download this.")] = None,
    pause: Annotated[float, Option(metavar="SECONDS", help="The wait between requests.")] = 3.0,
    as_json: Json = False,
) -> None:
    """Run YouTube searches into a folder that annotate-wild reads.

    It needs no key. With YOUTUBE_API_KEY set, it searches through the Data API, whose date windows are exact.
    """
    from mmdep.api.collect import collect
    from mmdep.reports.collection import collection_text

    collected = collect(
        out,
        positive=positive or (),
        negative=negative or (),
        queries=query or (),
        windows=window or (),
        results=results,
        language=language,
        media=media,  # type: ignore[arg-type]
        pause=pause,
    )
    content: dict[str, Any] = vars(collected) | {"bags": collected.bags.to_dict("records")}
    show(collection_text(content), content, as_json)
    if collected.paused:
        raise typer.Exit(TRY_AGAIN_LATER)

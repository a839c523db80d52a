"""report.html: one file that works offline. Its figures are also saved as SVG, for a paper."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mmdep.base.files import write_text
from mmdep.reports.terminal import interval, number
from mmdep.runs.folder import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[["Axes"], None]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#777777"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "mmdep",  # the same run gives the same file
    "text.parse_math": False,  # a name with $ in it stays text
}
INCHES = (4.2, 3.1)


def write_report(run: Run) -> None:
    import jinja2

    from mmdep.reports import severity_page

    if run.info["kind"] != "severity":  # WIP
        return
    values, drawings = severity_page.page(run)
    figures = {}
    for name, svg in _draw(drawings).items():
        write_text(run.path / "figures" / f"{name}.svg", svg)
        figures[name] = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mmdep.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"interval": interval, "number": number}  # type: ignore[misc]
    page = environment.get_template(f"{run.info['kind']}.html").render(figures=figures, info=run.info, **values)
    write_text(run.path / "report.html", page)


def _draw(drawings: Mapping[str, Drawing]) -> dict[str, str]:
    import matplotlib
    from matplotlib.figure import Figure

    drawn = {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables beside the figures hold every name
        for name, drawing in drawings.items():
            figure, svg = Figure(INCHES, layout="constrained"), io.StringIO()
            drawing(figure.subplots())
            figure.savefig(svg, format="svg", metadata={"Date": None})
            drawn[name] = svg.getvalue()
    return drawn

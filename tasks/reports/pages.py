"""The one way that newstape writes an HTML page: escaped, styled and with nothing to fetch."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from markupsafe import Markup

from warehouse.files import atomic_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TEMPLATES = Path(__file__).parent / "templates"
MISSING = "\N{EN DASH}"

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a7f87")
_PLOT_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "newstape",  # the same data gives the same bytes
    "text.parse_math": False,  # "$AAPL and $MSFT" is not a formula
    "font.size": 9,
    "text.color": "#5b6470",
    "axes.labelcolor": "#5b6470",
    "axes.edgecolor": "#d5d9df",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "xtick.color": "#5b6470",
    "ytick.color": "#5b6470",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "date.converter": "concise",
}


def write_page(path: Path, template: Path, /, **context: Any) -> None:
    """Renders a template file, which may extend base.html and import parts.html, to `path`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.tests["missing"] = pd.isna
    write_html(path, environment.get_template(template.name).render(**context))


def write_html(path: Path, html: str) -> None:
    """Writes a finished page, whole or not at all."""
    with atomic_path(path) as draft:
        draft.write_text(html, encoding="utf-8")


def number(value: Any, spec: str = ".3f") -> str:
    """Formats a value as `format` does, with a dash for a missing one."""
    return MISSING if pd.isna(value) else format(value, spec)


def plot(draw: Callable[["Axes"], object], width: float = 7.0, height: float = 2.6) -> Markup:
    """Calls `draw` on fresh axes and returns the picture as inline SVG. Sizes are in inches."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_PLOT_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=COLOURS)
        draw(axes)
        buffer = io.StringIO()
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(buffer, format="svg", transparent=True, metadata=no_metadata)
    svg = buffer.getvalue()
    return Markup(svg[svg.index("<svg") :])  # matplotlib has escaped every label

"""The backtest's HTML report."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from models.evaluation.findings import Findings
from models.evaluation.paper import TARGET
from models.forecast.panel import Array
from tasks.reports.pages import plot, write_page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = {
    "MSE": ".4g",
    "parameters": ",.0f",
    "direction": ".1%",
    "total return": "+.1%",
    "Sharpe": ".2f",
    "worst drawdown": ".1%",
    "daily turnover": ".0%",
}


def write_backtest_report(
    path: Path, days: Array, found: Sequence[Findings], facts: Sequence[str], notes: Sequence[str]
) -> None:
    write_page(
        path,
        Path(__file__).with_name("report.html"),
        sections=[(each, _plots(days, each)) for each in found],
        facts=[fact for fact in facts if fact],
        notes=notes,
        formats=FORMATS,
    )


def _plots(days: Array, found: Findings) -> dict[str, Markup]:
    plots = {}
    if found.gains:
        measure, height = found.gains[0].gain.measure, 0.8 + 0.25 * len(found.gains)
        title = f"Gain over prices alone in {measure}, with 95% intervals"
        plots[title] = plot(partial(_intervals, found), height=height)
        sums = {each.model: np.nancumsum(each.gain.daily) for each in found.gains}
        plots["The same gain, summed day by day"] = plot(partial(_lines, days, sums))
    if found.target == TARGET:
        shown = {"realised": found.realised, **found.forecasts}
        first = {name: values[:, 0] for name, values in shown.items()}
        plots["The first ticker's scaled close"] = plot(partial(_lines, days, first))
    for rule in ("long-short", "long-or-cash"):
        tracks = found.tracks.items()
        growth = {name: track.growth for (name, kind), track in tracks if kind in (rule, "long")}
        if len(growth) > 1:
            plots[f"Growth of 1, {rule}, after costs"] = plot(partial(_lines, days, growth))
    return plots


def _lines(days: Array, series: Mapping[str, Array], axes: "Axes") -> None:
    for place, (name, values) in enumerate(series.items()):
        axes.plot(days[: len(values)], values, "-" if place < 7 else ":", label=name)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _intervals(found: Findings, axes: "Axes") -> None:
    gains = found.gains[::-1]
    middle = np.array([each.gain.interval.mean for each in gains])
    reach = np.nan_to_num([each.gain.interval.high for each in gains] - middle)
    axes.errorbar(middle, [each.model for each in gains], xerr=reach, fmt="o", capsize=3)
    axes.axvline(0, color="#5b6470", linewidth=1)
    axes.set_ylim(-0.6, len(gains) - 0.4)

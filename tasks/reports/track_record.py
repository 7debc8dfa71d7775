"""How the forecasts have done against their baselines."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from tasks.reports.pages import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_DAYS_TO_JUDGE = 20
_TARGETS = ("return", "gap", "volatility")


@dataclass(frozen=True)
class TrackRecord:
    """A line for each target, and a chart if there is enough to draw."""

    lines: list[dict[str, Any]]
    chart: Markup | None


def track_record(scores: pd.DataFrame) -> TrackRecord:
    """Summarises rows of the view forecast_scores."""
    lines, curves = [], {}
    for target in _TARGETS:
        rows = scores[scores["target"] == target]
        if rows.empty:
            continue
        ics, errors = (
            rows.groupby(["day", "model"])[measure].mean().unstack().astype(float)
            for measure in ("rank_ic", "mse")
        )
        # Ranking volatility is easy and says little; the size of the error is what counts.
        by_rank = target != "volatility" and ics["champion"].notna().any()
        # A constant baseline ranks nothing, which is a rank IC of zero.
        merit = ics.dropna(subset="champion").fillna(0) if by_rank else -errors
        line = _compare(merit, int(rows["horizon"].max()))
        lines.append({"target": target, "by_rank": by_rank, **line})
        if by_rank and len(merit) > 1:
            curves[target] = merit["champion"].cumsum()
            if line["baseline"] and line["theirs"]:
                curves[f"{target}, {line['baseline']}"] = merit[line["baseline"]].cumsum()
    return TrackRecord(lines, plot(lambda axes: _draw(axes, curves), 5.6, 2.3) if curves else None)


def _compare(merit: pd.DataFrame, horizon: int) -> dict[str, Any]:
    """The champion against the best baseline, on the same days. Higher merit is better."""
    own, others = merit["champion"], merit.drop(columns="champion").mean()
    line = {"days": len(own), "own": own.mean(), "baseline": None, "theirs": None, "t": None}
    if others.empty:
        return line
    lead = (own - merit[others.idxmax()]).dropna()
    if len(lead) >= MIN_DAYS_TO_JUDGE:
        # Overlapping labels hold about one independent result for each horizon.
        line["t"] = lead.mean() / lead.std() * (len(lead) / horizon) ** 0.5 if lead.std() else 0.0
    return line | {"baseline": others.idxmax(), "theirs": others.max()}


def _draw(axes: "Axes", curves: dict[str, pd.Series]) -> None:
    for label, curve in curves.items():
        is_baseline = "," in label
        colour = axes.lines[-1].get_color() if is_baseline else None
        axes.plot(curve, ":" if is_baseline else "-", label=label, color=colour)
    axes.set_ylabel("Cumulative rank IC")
    axes.legend(loc="upper left")

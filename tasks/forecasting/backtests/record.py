"""What a backtest leaves behind: rows, a report, and what is printed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.evaluation.findings import Findings
from models.forecast.panel import Panel
from tasks.forecasting.backtests.plan import Plan
from tasks.forecasting.backtests.report import write_backtest_report
from tasks.forecasting.panels import as_rows
from tasks.forecasting.settings import ForecastSettings
from tasks.step import Outcome
from warehouse.store import Warehouse


def record(
    wh: Warehouse,
    backtest_id: str,
    panel: Panel,
    rows: slice,
    found: Sequence[Findings],
    notes: list[str],
    settings: ForecastSettings,
    plan: Plan,
) -> Outcome:
    days, path = panel.days[rows], wh.home.reports / "backtests" / f"{backtest_id}.html"
    protocol = (
        "the paper's protocol" if plan.paper else f"refitted every {settings.refit_days} days"
    )
    facts = [
        f"{days[0]} to {days[-1]}",
        f"{panel.member[rows].any(axis=0).sum()} tickers",
        protocol,
    ]
    write_backtest_report(path, days, found, [*facts, panel.texts.encoder], notes)

    tables = {
        "backtests": pd.concat(_forecasts(panel, rows, each) for each in found),
        "backtest_scores": pd.concat(map(_scores, found)),
    }
    if not plan.paper:
        tables["backtest_verdicts"] = pd.DataFrame(
            {"target": each.target, "text_helps": each.text_helps, "verdict": each.verdict}
            for each in found
        ).assign(
            made_at=plan.last.now,
            first_day=days[0].item(),
            last_day=days[-1].item(),
            report=wh.home.relative(path),
        )
    with wh.write("recording a backtest") as db:
        for table, frame in tables.items():
            db.execute(f"DELETE FROM {table} WHERE backtest_id = ?", [backtest_id])
            db.register("made", frame.assign(backtest_id=backtest_id))
            db.execute(f"INSERT INTO {table} BY NAME FROM made")

    outcome = Outcome(f"{backtest_id}: {', '.join(facts)}. The report: {path}")
    outcome.notes = [*(f"{each.target}: {each.verdict}" for each in found), *notes]
    for each in found:
        outcome.tables[each.target] = each.scores.round({"MSE": 8} | _three_places(each.scores))
        for title, table in each.tables.items():
            if not title.startswith("Siamese"):
                outcome.tables[f"{each.target}: {title}"] = table.round(3)
    return outcome


def _three_places(table: pd.DataFrame) -> dict[str, int]:
    return {column: 3 for column in table.columns if column != "MSE"}


def _forecasts(panel: Panel, rows: slice, found: Findings) -> pd.DataFrame:
    return pd.concat(
        as_rows(
            panel, rows.start, np.isfinite(values), value=values, realised=found.realised
        ).assign(model=name, target=found.target, horizon=found.horizon)
        for name, values in found.forecasts.items()
    )


def _scores(found: Findings) -> pd.DataFrame:
    """Every number of the tables, one a row. A portfolio's figures are prefixed with its rule."""
    figures = [
        (row["model"], f"{row.get('portfolio', '')} {measure}".strip(), float(value))
        for table in (found.scores, *found.tables.values())
        for row in table.to_dict("records")
        for measure, value in row.items()
        if not isinstance(value, str) and np.isfinite(value)
    ]
    return pd.DataFrame(figures, columns=["model", "measure", "value"]).assign(target=found.target)

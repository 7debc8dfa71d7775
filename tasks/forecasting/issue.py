"""Making one day's forecasts with the champions."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from duckdb import DuckDBPyConnection

from models.errors import UserError
from models.forecast.baselines import baselines
from models.forecast.drivers import drivers
from models.forecast.features import BAR_MEMORY
from models.forecast.forecaster import Forecaster
from models.forecast.labels import FEWEST_TO_RANK
from models.forecast.panel import Panel
from models.forecast.recipe import horizon_of
from models.forecast.requirements import LONGEST_SILENCE, is_silent
from models.forecast.state import read_state
from tasks.forecasting.panels import as_rows, read_panel, with_texts
from tasks.forecasting.settings import ForecastSettings
from tasks.moment import Moment
from tasks.step import Outcome
from warehouse import registry
from warehouse.calendar import days_before
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse


@dataclass(frozen=True)
class _Made:
    saved: registry.Model
    horizon: int
    forecasts: pd.DataFrame
    baselines: pd.DataFrame
    drivers: pd.DataFrame


def issue_forecasts(
    wh: Warehouse, settings: ForecastSettings, moment: Moment, champions: Sequence[registry.Model]
) -> Outcome:
    """Previews are replaced; a final forecast never is."""
    if not champions:
        return Outcome("no forecasts", problems=["There is no model yet. Run `newstape train`."])
    models = [Forecaster.from_state(read_state(registry.folder(wh.home, m))) for m in champions]
    panel = read_panel(
        wh,
        moment.day,
        moment.known_at,
        bar_days=BAR_MEMORY + max(model.context for model in models),
        story_days=max(LONGEST_SILENCE, *(model.story_memory for model in models)),
    )
    if not panel.member[-1].any():
        return Outcome("no forecasts", problems=[_no_bars(wh, moment)])
    encoders = {saved.encoder for saved in champions if saved.encoder}
    if encoders and is_silent(panel):
        raise UserError(
            f"The champions read text, and no story of the {LONGEST_SILENCE} trading days up to "
            f"{moment.day} matches a ticker with prices. Import the news, or fit price-only "
            f"models with `newstape train --as-of {moment.day}`."
        )
    recipes = [model.recipe for model in models if model.variants]
    panels = {key: with_texts(wh, panel, key, recipes, settings) for key in encoders}
    made = [
        _make(saved, model, panels[saved.encoder] if saved.encoder else panel)
        for saved, model in zip(champions, models, strict=True)
    ]
    with wh.write("writing forecasts") as db:
        written = sum(_write(db, each, moment) for each in made)
        table = db.execute(sql(__file__, "day_table"), [moment.day]).df()

    outcome = Outcome(f"{written} forecasts for {moment.day}", {"forecasts": table})
    outcome.notes = sorted(
        {f"The models are {m.about['note']}." for m in models if m.about["note"]}
    )
    if (members := panel.member[-1].sum()) < FEWEST_TO_RANK:
        outcome.notes.append(
            f"With {members} tickers, fewer than {FEWEST_TO_RANK}, return and gap are not demeaned "
            "and no rank IC is claimed."
        )
    dropped = panel.member[-LONGEST_SILENCE:].any(axis=0) & ~panel.member[-1]
    if gone := [ticker for ticker, out in zip(panel.tickers, dropped, strict=True) if out]:
        outcome.notes.append(f"No forecast for {', '.join(gone)}: no last bar, or not listed now.")
    if encoders and not (panel.stories.day == len(panel.days) - 1).any():
        outcome.notes.append(f"No story has come for {moment.day}, so these read no fresh text.")
    return outcome


def _make(saved: registry.Model, model: Forecaster, panel: Panel) -> _Made:
    last, horizon = len(panel.days) - 1, horizon_of(model.target, model.training.horizon)
    members = panel.member[last:]
    others = {
        name: values[last:]
        for name, values in baselines(panel, model.target, horizon, model.har).items()
    }
    return _Made(
        saved,
        horizon,
        as_rows(panel, last, members, value=model.predict(panel, last)),
        as_rows(panel, last, members, **others).melt(["ticker", "day"], var_name="baseline"),
        drivers(model, panel),
    )


def _write(db: DuckDBPyConnection, made: _Made, moment: Moment) -> int:
    key = {"day": moment.day, "target": made.saved.target}
    open_tickers = db.execute(sql(__file__, "unforecast"), key | {"horizon": made.horizon}).df()
    if open_tickers.empty:
        return 0
    db.execute("DELETE FROM forecasts WHERE day = $day AND target = $target AND preview", key)
    for table in ("forecast_baselines", "forecast_drivers"):
        db.execute(
            f"DELETE FROM {table} WHERE day = $day AND target = $target AND ticker NOT IN "
            "(SELECT ticker FROM forecasts WHERE day = $day AND target = $target)",
            key,
        )
    stamps = {"model_id": made.saved.model_id, "made_at": moment.now}
    stamps |= {"preview": moment.preview, "replayed": moment.replayed}
    db.register("open_tickers", open_tickers)
    for table, rows in (
        ("forecast_baselines", made.baselines),
        ("forecast_drivers", made.drivers),
    ):
        db.register("made", rows.assign(**key))
        db.execute(
            f"INSERT INTO {table} BY NAME FROM made SEMI JOIN open_tickers USING (ticker) "
            "ANTI JOIN forecasts USING (ticker, day, target)"
        )
    db.register("made", made.forecasts.assign(**key, **stamps, horizon=made.horizon))
    inserted: int = scalar(
        db, "INSERT INTO forecasts BY NAME FROM made SEMI JOIN open_tickers USING (ticker)"
    )
    return inserted


def _no_bars(wh: Warehouse, moment: Moment) -> str:
    with wh.read() as db:
        needed = days_before(db, moment.day, 1)
        possible = scalar(db, "SELECT max(day) FROM universe WHERE day < ?", [moment.day])
    return (
        f"No ticker has a bar for {needed}, which a forecast for {moment.day} needs. Import or "
        f"pull newer prices, or replay the last day that has them with `--as-of {possible}`."
    )

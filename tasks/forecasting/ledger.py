"""The `features` and `labels` tables, and `realised`."""

import numpy as np
import pandas as pd

from models.forecast.features import BAR_MEMORY, STORY_MEMORY, news_features, price_features
from models.forecast.labels import labels
from tasks.forecasting.panels import as_rows, read_panel
from tasks.forecasting.settings import ForecastSettings
from tasks.moment import Moment
from warehouse.calendar import days_before
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

# A forecast still unrealised after this many days is of a day with no bar or no volume.
PATIENCE_DAYS = 130


def update_ledger(wh: Warehouse, settings: ForecastSettings, moment: Moment) -> int:
    """Add what is missing up to `moment`, and count the forecasts realised. No label changes."""
    with wh.read() as db:
        pending = db.execute("SELECT DISTINCT horizon FROM forecasts WHERE realised IS NULL")
        horizons = {settings.horizon, *(horizon for (horizon,) in pending.fetchall())}
        bounds = {
            "day": moment.day,
            "first": days_before(db, moment.day, settings.history_days),
            "recent": days_before(db, moment.day, PATIENCE_DAYS),
        }
        since = scalar(db, sql(__file__, "ledger_start"), bounds)
        days = scalar(
            db, "SELECT count(*) FROM sessions WHERE day BETWEEN ? AND ?", [since, moment.day]
        )
    days += max(horizons) + 1
    panel = read_panel(
        wh, moment.day, moment.known_at, bar_days=days + BAR_MEMORY, story_days=days + STORY_MEMORY
    )
    start = max(len(panel.days) - days, 0)
    if not panel.member[start:].any():
        return 0
    grids = {n: v[start:] for n, v in (price_features(panel) | news_features(panel)).items()}
    features = as_rows(panel, start, panel.member[start:], **grids)
    matured = []
    for target, horizon in [("volatility", 1), ("gap", 1), *(("return", h) for h in horizons)]:
        values = labels(panel, target, horizon)[start:]
        rows = as_rows(panel, start, np.isfinite(values), value=values)
        matured.append(rows.assign(target=target, horizon=horizon))

    with wh.write("writing features and labels") as db:
        db.register(
            "built", features.assign(preview=moment.preview & (features["day"] == panel.days[-1]))
        )
        db.register("matured", pd.concat(matured))
        db.execute("DELETE FROM features WHERE preview AND day IN (SELECT day FROM built)")
        db.execute("INSERT INTO features BY NAME FROM built ANTI JOIN features USING (ticker, day)")
        db.execute(
            "INSERT INTO labels BY NAME FROM matured "
            "ANTI JOIN labels USING (ticker, day, target, horizon)"
        )
        realised: int = scalar(db, sql(__file__, "realise"))
    return realised

"""False alerts on stationary generated markets, and how soon each planted fault is caught.

python -m benchmarks.drift [--markets 10] [--encoder NAME]
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

import click
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.drift import incidents, thresholds
from models.encoder import load_encoder
from models.market import EVENTS, Market, generate_market
from tasks.drift.evidence import gather
from tasks.loading.importing import import_files
from tasks.market import MarketSettings
from warehouse.home import Home
from warehouse.queries import sql
from warehouse.store import Warehouse

DAYS = 400
DAYS_AFTER_FAULT = 40
NOW = datetime(2024, 6, 28, 13, 1, tzinfo=UTC)
SHAPES = {"5 tickers": (5, 2.0), "24 tickers": (24, 1.0), "100 tickers": (100, 1.0)}

GERMAN = (
    "übertrifft die Erwartungen und erhöht die Prognose",
    "verfehlt die Schätzungen wegen schwacher Nachfrage",
    "erhält einen Großauftrag aus dem Ausland",
    "beruft einen neuen Finanzvorstand",
    "legt den Quartalsbericht am Donnerstag vor",
)
CHINESE = (
    "业绩超出预期",
    "下调全年盈利指引",
    "获得海外重大合同",
    "任命新的财务总监",
    "发布季度报告",
)
SPORT = (
    "wins the cup final after a late penalty",
    "signs a young striker before the season starts",
    "loses at home as the goalkeeper is sent off",
    "names its squad for the weekend match",
    "coach praises the fans after a goalless draw",
)

Encode = Callable[[list[str]], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Fault:
    """SQL that breaks a warehouse from $day's cutoff on, and the family that should alert."""

    family: str
    statement: str


def _retitled(phrases: tuple[str, ...], where: str = "true") -> Fault:
    pick = f"{list(phrases)}[1 + (hash(text_id, day) % {len(phrases)})::INTEGER]"
    return Fault(
        "news", f"UPDATE news SET title = ticker || ' ' || {pick} WHERE day >= $day AND {where}"
    )


def _bars(change: str, where: str = "true") -> Fault:
    # A bar is first seen at the next day's cutoff.
    before = "(SELECT max(day) FROM sessions WHERE day < $day)"
    return Fault("prices", f"{change} WHERE day >= {before} AND {where}")


def _forecasts(target: str, value: str) -> Fault:
    return Fault(
        f"{target}-model",
        f"UPDATE forecasts SET value = {value} WHERE day >= $day AND target = '{target}'",
    )


_IN_CENTS = "UPDATE prices SET " + ", ".join(
    f"{column} = 100 * {column}" for column in ("open", "high", "low", "close", "adj_close")
)
_NOISE = "0.012 * (hash(ticker, day) % 1000 / 1000 - 0.5)"
FAULTS = {
    "all news stops": Fault("news", "DELETE FROM news WHERE day >= $day"),
    "one of two feeds stops": Fault(
        "news", "DELETE FROM news WHERE day >= $day AND source = 'generated-wire'"
    ),
    "prices stop": _bars("DELETE FROM prices"),
    "news in German": _retitled(GERMAN),
    "news in Chinese": _retitled(CHINESE),
    "one of two feeds in German": _retitled(GERMAN, "source = 'generated-wire'"),
    "news about sport": _retitled(SPORT),
    "prices in cents": _bars(_IN_CENTS),
    "one ticker in cents": _bars(_IN_CENTS, "ticker = 'ZZAAB'"),
    "volume in hundreds": _bars("UPDATE prices SET volume = volume / 100"),
    "gap model reversed": _forecasts("gap", "-value"),
    "gap model is noise": _forecasts("gap", _NOISE),
    "gap model is constant": _forecasts("gap", "0"),
    "volatility model 50% too high": _forecasts("volatility", "value + ln(1.5)"),
}


def add_forecasts(db: DuckDBPyConnection) -> None:
    """Stores the forecasts of two simple models with real skill, so that there is some to lose."""
    good, bad = ("|".join(text.split(" {")[0] for text in EVENTS[sign]) for sign in (1, -1))
    db.execute(sql(__file__, "drift_forecasts"), {"good": good, "bad": bad})
    db.execute(
        "INSERT INTO forecasts BY NAME SELECT * EXCLUDE (baseline, baseline_value) FROM simple"
    )
    db.execute(
        "INSERT INTO forecast_baselines BY NAME "
        "SELECT ticker, day, target, baseline, baseline_value AS value FROM simple"
    )


def score_days(db: DuckDBPyConnection, first: date, since: date, last: date, encode: Encode):
    """The rows that the drift step would store, without its Evidently reports."""
    evidence = gather(db, "", first, last)
    evidence.texts["encoded"] = True
    readings = evidence.readings(*encode(evidence.texts["title"].tolist()))
    scores = thresholds.score(readings, pd.Timestamp(since))
    return incidents.group(scores, evidence.days)


def try_fault(db: DuckDBPyConnection, days: list[date], fault: Fault, encode: Encode) -> dict:
    """Plants a fault, scores the days after it, and takes it out again."""
    start = days[-DAYS_AFTER_FAULT]
    db.begin()
    db.execute(fault.statement, {"day": start})
    alerts = score_days(db, days[0], start, days[-1], encode).query("alert")
    db.rollback()
    caught = alerts.loc[alerts["family"] == fault.family, "day"]
    delay = days.index(caught.min().date()) - days.index(start) + 1 if len(caught) else np.nan
    return {"days": delay, "alerts": len(alerts), "alerts of its family": len(caught)}


@contextmanager
def imported(market: Market) -> Iterator[DuckDBPyConnection]:
    with tempfile.TemporaryDirectory() as folder:
        wh = Warehouse(Home(Path(folder) / "home"))
        for kind in ("prices", "news"):
            path = Path(folder) / f"{kind}.parquet"
            getattr(market, kind).to_parquet(path)
            import_files(wh, kind, [path], MarketSettings(), NOW)
        with wh.write("benchmark") as db:
            add_forecasts(db)
            db.commit()
            yield db
            db.begin()


def remembering(name: str, **options: str) -> Encode:
    """Encodes each distinct title once."""
    encoder, known = load_encoder(name, **options), {}

    def encode(titles: list[str]) -> tuple[np.ndarray, np.ndarray]:
        if new := sorted(set(titles) - known.keys()):
            encoded = encoder.encode(new)
            known.update(
                zip(new, zip(encoded.vectors, encoded.sentiment, strict=True), strict=True)
            )
        vectors, sentiment = zip(*map(known.get, titles), strict=True)
        return np.array(vectors), np.array(sentiment)

    return encode


@click.command(help=__doc__)
@click.option("--markets", default=10, help="Markets of each size.")
@click.option("--first-seed", default=0)
@click.option("--encoder", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
def main(markets: int, first_seed: int, encoder: str) -> None:
    encode = remembering(encoder)
    quiet, trials = [], []
    for shape, (tickers, rate) in SHAPES.items():
        for seed in range(first_seed, first_seed + markets):
            market = generate_market(tickers, DAYS, seed=seed, news_per_day=rate)
            days = market.days
            with imported(market) as db:
                rows = score_days(db, days[0], days[0], days[-1], encode)
                # Days on which most subjects could not yet alarm would flatter the rate.
                rows = rows[rows["day"] >= pd.Timestamp(days[60])]
                quiet.append(rows.assign(shape=shape, seed=seed))
                for name, fault in FAULTS.items():
                    trial = try_fault(db, days, fault, encode)
                    trials.append({"fault": name, "shape": shape, **trial})
            click.echo(f"{shape}, seed {seed}", err=True)

    rows = pd.concat(quiet)
    by_day = rows.groupby(["shape", "seed", "day"], sort=False)[["alert", "breached"]].any()
    print("Stationary markets: days, and the share with an alert or any score over its threshold")
    print(by_day.groupby("shape", sort=False).agg(["size", "mean"]).round(4).to_string(), "\n")
    print(rows.query("alert")["subject"].value_counts().to_string(), "\n")
    print("Faults: trading days to the alert, where 1 is the first cutoff that saw the fault")
    summary = (
        pd.DataFrame(trials)
        .groupby(["fault", "shape"], sort=False)
        .agg(
            caught=("days", "count"),
            within_3=("days", lambda days: (days <= 3).sum()),
            median=("days", "median"),
            slowest=("days", "max"),
            alerts=("alerts", "mean"),
        )
    )
    print(summary.loc[list(FAULTS)].round(1).to_string())


if __name__ == "__main__":
    main()

"""Sixty trading days arrive one at a time at a real server and workers, with nobody at hand.

    python -m benchmarks.soak DATA [--home FOLDER]

On the way Apple splits four for one, the machine is off for three days, and a worker and the
server are killed. The clock is moved a day at a time, and the script starts each run as the
schedule would.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from datetime import date, datetime
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.unattended import NEWSTAPE, Up

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FIRST_DAY = date(2020, 7, 15)
DAYS = 60
OUTAGE = range(20, 23)
KILLS = {10: "cpu", 45: "server"}
SPLIT_TICKER, SPLIT_DAY, SPLIT_RATIO = "AAPL", date(2020, 8, 31), 4


class Vendor:
    """Delivers the data to the inbox as it would have been known."""

    def __init__(self, data: Path, home: Path) -> None:
        self.home = home
        self.prices = pd.concat(
            pd.read_csv(path).assign(Ticker=path.stem) for path in (data / "us/prices").iterdir()
        )
        self.news = pd.read_parquet(data / "us/news.parquet")
        self.posts = pd.read_csv(data / "posts/posts.csv")
        self.last_day, self.last_cutoff = date(1990, 1, 1), pd.Timestamp("1990-01-01", tz="UTC")

    def deliver(self, day: date, cutoff: datetime) -> None:
        since, until = str(self.last_day), str(day)
        splits = self.prices.Ticker == SPLIT_TICKER
        restated = splits & (self.last_day <= SPLIT_DAY < day)
        bars = self.prices[(self.prices.Date < until) & ((self.prices.Date >= since) | restated)]
        if day <= SPLIT_DAY:
            scale = (bars.Ticker == SPLIT_TICKER) * (SPLIT_RATIO - 1) + 1
            levels = ("Open", "High", "Low", "Close", "Adj Close")
            bars = bars.assign(Volume=bars.Volume / scale, **{n: bars[n] * scale for n in levels})
        for kind, rows in {
            "prices": bars,
            "news": self.news[self.news.published_at.between(self.last_cutoff, cutoff, "right")],
            "posts": self.posts[self.posts.date.between(since, until, "left")],
        }.items():
            (self.home / "inbox" / kind).mkdir(exist_ok=True)
            rows.to_parquet(self.home / "inbox" / kind / f"{day}.parquet", index=False)
        (self.home / "clock").write_text(cutoff.isoformat())
        self.last_day, self.last_cutoff = day, pd.Timestamp(cutoff)


def query(home: Path, text: str) -> list[tuple[object, ...]]:
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as db:
        return db.execute(text).fetchall()


def soak(data: Path, home: Path) -> None:
    init = [NEWSTAPE, "init", "--no-sources", "--encoder", ENCODER]
    subprocess.run(init, env=os.environ | {"NEWSTAPE_HOME": str(home)}, check=True)
    days = query(home, f"SELECT day, cutoff_at FROM sessions WHERE day >= '{FIRST_DAY}' ORDER BY 1")
    vendor, seconds, states = Vendor(data, home), [], []
    vendor.deliver(*days[0])
    for stretch in (range(OUTAGE.start), range(OUTAGE.stop, DAYS)):
        with Up(home) as up:
            for number in stretch:
                if number:
                    vendor.deliver(*days[number])
                if number in KILLS:
                    up.child(KILLS[number]).kill()
                started = time.monotonic()
                state = up.run("daily", scheduled=True)
                seconds.append(time.monotonic() - started)
                states.append(state["name"])
                print(days[number][0], state["name"], f"{seconds[-1]:.0f} s", flush=True)
    print(f"Median run: {statistics.median(seconds):.0f} s")
    print(*query(home, "SELECT opened::TEXT, kind, detail FROM drift_incidents"), sep="\n")
    verify(home, [day for day, _ in days[:DAYS]], states)
    print("Every day has its forecasts, the outage is marked as replayed, and the split is whole.")


def verify(home: Path, days: list[date], states: list[str]) -> None:
    assert set(states) <= {"Completed", "Degraded"}, states
    assert query(home, "SELECT DISTINCT day, preview, replayed FROM forecasts ORDER BY day") == [
        (day, False, number in OUTAGE) for number, day in enumerate(days)
    ]
    assert not query(
        home,
        "SELECT ticker, day FROM universe LEFT JOIN forecasts f USING (ticker, day) "
        f"WHERE day >= '{days[0]}' GROUP BY ALL HAVING count(*) FILTER (isfinite(f.value)) <> 3",
    )
    # A day with no volume has no labels, and the return into it has none either.
    assert not query(
        home,
        f"FROM forecasts f WHERE realised IS NULL AND day < '{days[-2]}' AND NOT EXISTS "
        "(FROM prices WHERE ticker = f.ticker AND volume = 0 AND day - f.day BETWEEN 0 AND 4)",
    )
    assert not query(home, f"FROM prices WHERE ticker = '{SPLIT_TICKER}' AND close > 150")
    assert not query(
        home,
        f"FROM forecasts WHERE ticker = '{SPLIT_TICKER}' AND target <> 'volatility' "
        "AND abs(realised) > 0.2",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, help="keep the home here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        soak(arguments.data, (arguments.home or Path(scratch)).resolve())

"""Times every command, the daily deployment and the SQL recipes, with peak memory, at four sizes.

    python -m benchmarks.everything [--data DATA] [--sizes demo us large long] [--no-backtest]

`large` has ten times the tickers of `us`, and `long` its tickers with ten times the history.
The encoder is BERT-base. The vectors of past texts are random, since encoding them would take
hours, so the forecasts mean nothing; each timed day brings 500 texts that are really encoded.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.importing import measure
from benchmarks.unattended import NEWSTAPE, Up
from flows.settings import load_settings
from models.market import generate_market
from tasks.embedding.encoders import configured_encoder
from tasks.embedding.files import store_vectors
from warehouse.home import Home
from warehouse.store import Warehouse

ENCODER = "google-bert/bert-base-uncased"
NO_SENTENCE_MODELS = '[ranking]\nfls_model = ""\ntone_model = ""\n'
DAILY_TEXTS = 500
DAILY_TICKERS = 106
TIMED_DAYS = 2
RECIPES = Path(__file__).parent.parent / "docs/sql.md"

Frames = dict[str, pd.DataFrame]


def history(size: str, data: Path | None) -> Frames:
    if size == "us" and data:
        bars = (pd.read_csv(p).assign(ticker=p.stem) for p in (data / "us/prices").iterdir())
        prices = pd.concat(bars).rename(columns={"Date": "day"})
        return {
            "prices": prices.assign(day=pd.to_datetime(prices.day).dt.date),
            "news": pd.read_parquet(data / "us/news.parquet"),
            "posts": pd.read_csv(data / "posts/posts.csv"),
        }
    if size == "demo":
        market = generate_market(seed=11)
    else:
        shape = (1000, 756) if size == "large" else (DAILY_TICKERS, 7132)
        market = generate_market(*shape, seed=12, news_per_day=9.6, posts_per_day=0.13)
        # As in real news, about half the rows bring a new text.
        editions = np.random.default_rng(0).integers(16, size=len(market.news))
        market.news["title"] += ", edition " + pd.Series(editions).astype(str)
    return {"prices": market.prices, "news": market.news, "posts": market.posts}


def fresh_news(tickers: list[str], cutoff: datetime) -> pd.DataFrame:
    """Texts never seen before, of about the 32 tokens that real ones have."""
    rng = np.random.default_rng(cutoff.toordinal())
    phrases = generate_market(30, 30).news.title.str.partition(" ")[2].to_numpy()
    titles = ["; ".join(three) for three in rng.choice(phrases, (DAILY_TEXTS, 3))]
    return pd.DataFrame(
        {
            "ticker": rng.choice(tickers[:DAILY_TICKERS], DAILY_TEXTS),
            "published_at": cutoff - pd.to_timedelta(rng.integers(1, 50_000, DAILY_TEXTS), "s"),
            "title": titles,
        }
    )


def store_random_vectors(wh: Warehouse) -> None:
    record = configured_encoder(wh, load_settings(wh.home).encoder)
    with wh.read() as db:
        listing = db.execute("SELECT text_id FROM texts GROUP BY 1 ORDER BY min(kind), min(day), 1")
        text_ids = listing.fetchnumpy()["text_id"]
    rng = np.random.default_rng(0)
    stock = rng.standard_normal((50_000, record.width), np.float32).astype(np.float16)
    for shard in np.array_split(text_ids, len(text_ids) // len(stock) + 1):
        sentiment = np.full(len(shard), np.nan, np.float32)
        store_vectors(wh, record, shard, rng.permutation(stock)[: len(shard)], sentiment)


class Bench:
    """One size in one home. Its stages yield a name, seconds and peak MB for each thing timed."""

    def __init__(self, frames: Frames, folder: Path) -> None:
        self.wh = Warehouse(Home(folder / "home"))
        self.folder = folder
        self.tickers = sorted(frames["prices"].ticker.unique())
        *_, self.first_day = (days := sorted(frames["prices"].day.unique()))[:-TIMED_DAYS]
        self.timed_days = days[-TIMED_DAYS:]
        self.backtest_from = days[max(len(days) - 252, len(days) * 2 // 3)]
        late = frames["prices"].day >= self.first_day
        self.late_bars = frames["prices"][late]
        news = frames["news"]
        known = {
            "prices": frames["prices"][~late],
            "news": news[news.published_at < pd.Timestamp(self.first_day, tz="UTC")],
        }
        for kind, frame in (frames | known).items():
            frame.to_parquet(folder / f"{kind}.parquet", index=False)
        os.environ["NEWSTAPE_HOME"] = str(self.wh.home.root)
        os.environ.pop("NEWSTAPE_CLOCK", None)

    def command(self, *words: object, name: str = "") -> tuple[str, float, float]:
        return name or f"`{words[0]}`", *measure(NEWSTAPE, *words)

    def set_up(self) -> Iterator[tuple[str, float, float]]:
        yield self.command("--help")
        yield self.command("init", "--no-sources", "--encoder", ENCODER)
        settings = self.wh.home.settings
        settings.write_text(settings.read_text().replace("[ranking]\n", NO_SENTENCE_MODELS))
        self.set_clock(self.first_day)
        for kind in ("prices", "news", "posts"):
            path = self.folder / f"{kind}.parquet"
            yield self.command("import", kind, path, name=f"`import {kind}`")
        store_random_vectors(self.wh)
        yield self.command("embed", name="`embed`, nothing new")
        yield self.command("train")
        yield self.command("rank", name="`rank`, every post")
        yield self.command("drift", name="`drift`, first")
        yield self.command("run", name="`run`, first, no server up")

    def daily(self) -> Iterator[tuple[str, float, float]]:
        with Up(self.wh.home.root) as up:
            self.deliver(self.timed_days[0])
            yield self.command("run", name="`run`, a new day")
            yield self.command("run", name="`run`, nothing to do")
            self.deliver(self.timed_days[1])
            for name in ("daily deployment, a new day", "daily deployment, nothing to do"):
                started = time.perf_counter()
                assert up.run("daily")["type"] == "COMPLETED"
                seconds = time.perf_counter() - started
                yield name, seconds, self.last_runs_peak()

    def reading(self) -> Iterator[tuple[str, float, float]]:
        yield self.command("sql", "from forecasts order by day desc, value desc limit 10")
        for word in ("status", "models"):
            yield self.command(word)
        yield self.command("report", "--no-open")
        yield self.command("similar", "Profit warning after weak demand")
        recipes = re.findall(r"```sql\n(.*?)```", RECIPES.read_text(), re.DOTALL)
        timings = sorted(measure(NEWSTAPE, "sql", "--", recipe) for recipe in recipes)
        yield "SQL recipes, median", *timings[len(timings) // 2]
        yield "SQL recipes, slowest", *timings[-1]

    def backtest(self) -> Iterator[tuple[str, float, float]]:
        yield self.command("backtest", "--from", self.backtest_from)

    def set_clock(self, day: date) -> datetime:
        with self.wh.read() as db:
            ((cutoff,),) = db.execute(
                "SELECT cutoff_at FROM sessions WHERE day = ?", [day]
            ).fetchall()
        (self.wh.home.root / "clock").write_text(cutoff.isoformat())
        os.environ["NEWSTAPE_CLOCK"] = str(self.wh.home.root / "clock")
        return cutoff

    def deliver(self, day: date) -> None:
        bars = self.late_bars[self.late_bars.day < day]
        bars[bars.day == bars.day.max()].to_csv(self.wh.home.inbox / f"bars{day}.csv", index=False)
        news = fresh_news(self.tickers, self.set_clock(day))
        news.to_csv(self.wh.home.inbox / f"news{day}.csv", index=False)

    def last_runs_peak(self) -> float:
        with self.wh.read() as db:
            last = "SELECT arg_max(run_id, rowid) FROM runs"
            return db.execute(
                f"SELECT max(peak_mb) FROM run_steps WHERE run_id = ({last})"
            ).fetchall()[0][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds us/ and posts/")
    parser.add_argument("--sizes", nargs="+", choices=["demo", "us", "large", "long"])
    parser.add_argument("--no-backtest", action="store_true")
    parser.add_argument("--keep", type=Path, help="keep the homes in this folder")
    arguments = parser.parse_args()
    sizes = arguments.sizes or ["demo", *["us"] * bool(arguments.data), "large", "long"]
    if "us" in sizes and not arguments.data:
        parser.error("the size us needs --data")
    table: dict[str, dict[str, str]] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)).resolve() / size
            folder.mkdir(parents=True)
            bench = Bench(history(size, arguments.data), folder)
            stages = [bench.set_up, bench.daily, bench.reading, bench.backtest]
            for stage in stages[: -1 if arguments.no_backtest or size == "long" else None]:
                for name, seconds, mb in stage():
                    figure = f"{seconds:.{2 if seconds < 1 else 1}f} s, {mb:.0f} MB"
                    table.setdefault(name, {})[size] = figure
                    print(f"{size}: {name}: {figure}", flush=True)
    print(f"\n| | {' | '.join(sizes)} |\n|{' --- |' * (len(sizes) + 1)}")
    for name, figures in table.items():
        print(f"| {name} | {' | '.join(figures.get(size, '') for size in sizes)} |")


if __name__ == "__main__":
    main()

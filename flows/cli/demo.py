"""`newstape demo`: the daily flow on a generated market with the faults of a real one."""

import os
import shlex
import shutil
from datetime import date
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from flows.cli.summaries import print_day
from flows.console import say
from flows.orchestration.launch import with_server
from flows.runtime import start_run
from flows.settings import create_home, parse_settings
from models.errors import UserError
from models.market import FEEDS, Market, generate_market
from tasks.embedding.vectors import current_encoder
from tasks.files.options import Kind
from tasks.forecasting.backtests.plan import plan_backtest
from tasks.forecasting.backtests.run import run_backtest
from tasks.loading.importing import import_files
from warehouse.home import HOME_VARIABLE, Home
from warehouse.store import Warehouse

SETTINGS = {
    "sources": {"enabled": False},
    "encoder": {"name": "distilbert/distilbert-base-uncased-finetuned-sst-2-english"},
    # So that the encoder is the only download.
    "ranking": {"fls_model": "", "tone_model": "", "chinese_tokenizer": ""},
}
LABEL = "Everything here is generated: no company, headline, post or price is real."
DAILY = "flows.daily:daily"
QUERY = (
    "select ticker, value, realised from forecasts where target = 'gap' order by day, value desc"
)
FEED_DIES = -4  # trading days from the end, as below
FIRST_RUN = -6
SPLIT = -40
BACKTEST_FROM = -90


def run_demo(home: Home) -> None:
    _make_room(home)
    say(f"{LABEL}\nThe demo's home is {home.root}.\n")
    os.environ[HOME_VARIABLE] = str(home.root)
    create_home(home, parse_settings(SETTINGS, "the demo's settings"))
    market = generate_market()
    with start_run("import") as run:
        for kind, path in _write_files(market, home.root / "generated"):
            run.step(path.name, import_files, run.wh, kind, [path], run.settings.market, run.now)
    with with_server(home, DAILY):
        say()
        resolve_name(DAILY)(as_of=market.days[FIRST_RUN])
        say()
        _backtest(market.days[BACKTEST_FROM], market.days[FIRST_RUN - 1])
        say()
        resolve_name(DAILY)(as_of=market.days[-1])
    with Warehouse(home).snapshot() as db:
        print_day(db, market.days[-1])
    say(f"\n{LABEL}")
    say(f"The report: {home.reports / 'morning' / f'{market.days[-1]}.html'}")
    say(f'Try: newstape --home {shlex.quote(str(home.root))} sql "{QUERY}"')


def _backtest(first: date, last: date) -> None:
    """So that the report has a verdict on the text."""
    with start_run("backtest") as run:
        plan = plan_backtest(run.wh, run.moment(), first, last)
        encoder = current_encoder(run.wh, run.settings.encoder)
        run.step("backtest", run_backtest, run.wh, run.settings.forecast, encoder, plan)


def _make_room(home: Home) -> None:
    label = home.root / "GENERATED.txt"
    if label.exists():
        shutil.rmtree(home.root)
    if any(home.root.glob("*")):
        raise UserError(f"{home.root} holds files that are not the demo's. Choose another --home.")
    home.root.mkdir(parents=True, exist_ok=True)
    label.write_text(f"{LABEL}\n`newstape demo` replaces this folder.\n", encoding="utf-8")


def _write_files(market: Market, folder: Path) -> list[tuple[Kind, Path]]:
    """The market as a vendor would deliver it: with a split, bad rows and a feed that dies."""
    prices, news = market.prices, market.news
    before_split = prices[prices.day < market.days[SPLIT]].copy()
    splits = before_split.ticker == before_split.ticker.iloc[0]
    before_split.loc[splits, ["open", "high", "low", "close", "adj_close"]] *= 4
    before_split.loc[splits, "volume"] /= 4
    inverted = prices.tail(1).rename(columns={"high": "low", "low": "high"})
    news = news[(news.source != FEEDS[0]) | (news.published_at.dt.date < market.days[FEED_DIES])]
    bad_news = [news.head(1).assign(title=""), news.head(1).assign(published_at="2 hours ago")]
    files: dict[str, tuple[Kind, pd.DataFrame]] = {
        "prices-before-split.csv": ("prices", before_split),
        "prices.csv": ("prices", pd.concat([prices, inverted])),
        "news.csv": ("news", pd.concat([news, news.head(3), *bad_news])),
        "posts.csv": ("posts", market.posts),
    }
    folder.mkdir()
    for name, (_, frame) in files.items():
        frame.to_csv(folder / name, index=False)
    return [(kind, folder / name) for name, (kind, _) in files.items()]

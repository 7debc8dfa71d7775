"""Build a home from a folder with prices/ and news.parquet, for the forecasting benchmarks.

    python benchmarks/forecast_homes.py DATA HOME ENCODER [--quietest N] [--max-tokens N]

`--quietest N` keeps the N tickers with the fewest headlines: the most tickers for the least
encoding.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from flows.settings import create_home, parse_settings
from warehouse.home import Home


def newstape(home: Path, *arguments: object) -> None:
    command = [Path(sys.executable).with_name("newstape"), "--home", home, *arguments]
    subprocess.run(list(map(str, command)), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("encoder")
    parser.add_argument("--quietest", type=int)
    parser.add_argument("--max-tokens", type=int, default=0)
    args = parser.parse_args()

    news = pd.read_parquet(args.data / "news.parquet")
    tickers = news.groupby("ticker")["title"].nunique().sort_values().index[: args.quietest]
    print(f"{len(tickers)} tickers: {' '.join(sorted(tickers))}")
    encoder = {"name": args.encoder, "max_tokens": args.max_tokens}
    settings = {"sources": {"enabled": False}, "encoder": encoder}
    create_home(Home(args.home), parse_settings(settings, "the command line"))
    newstape(args.home, "import", "prices", *(args.data / f"prices/{t}.csv" for t in tickers))
    with tempfile.TemporaryDirectory() as folder:
        news[news["ticker"].isin(tickers)].to_parquet(f"{folder}/news.parquet")
        del news
        newstape(args.home, "import", "news", f"{folder}/news.parquet")
    newstape(args.home, "embed")


if __name__ == "__main__":
    main()

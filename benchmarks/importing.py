"""Import speed against a bare DuckDB script, its growth with the rows, and memory on FNSPID.

    python benchmarks/importing.py speed NEWS.parquet
    python benchmarks/importing.py growth NEWS.parquet
    python benchmarks/importing.py memory [--gb 2] [--all-tickers]

NEWS.parquet has ticker, published_at, title, summary and url. Each time is of a whole process.
"""

import argparse
import csv
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import duckdb

NEWSTAPE = Path(sys.executable).with_name("newstape")
BARE = """
import sys, duckdb
with duckdb.connect(sys.argv[2]) as db:
    db.execute('''
        CREATE TABLE news AS FROM read_parquet(?)
        QUALIFY row_number() OVER (
            PARTITION BY ticker, lower(trim(title)), published_at::TIMESTAMP::DATE
            ORDER BY published_at
        ) = 1
    ''', [sys.argv[1]])
"""
TIMER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
FNSPID_HEADER = (
    "Unnamed: 0,Date,Article_title,Stock_symbol,Url,Publisher,Author,Article,Lsa_summary,"
    "Luhn_summary,Textrank_summary,Lexrank_summary"
)


def measure(*command: object) -> tuple[float, float]:
    """Seconds and peak MB."""
    # A process inherits its parent's peak memory, so a small one starts the command.
    timer = [sys.executable, "-S", "-c", TIMER, *map(str, command)]
    seconds, peak = subprocess.run(timer, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def import_news(path: Path, scratch: Path, *options: str, tickers: str = "") -> tuple[float, float]:
    home = scratch / "home"
    shutil.rmtree(home, ignore_errors=True)
    measure(
        NEWSTAPE, "init", "--no-sources", "--home", home, *(["--tickers", tickers] * bool(tickers))
    )
    return measure(NEWSTAPE, "import", "news", path, "--home", home, *options)


def bare(path: Path, scratch: Path) -> tuple[float, float]:
    (scratch / "bare.duckdb").unlink(missing_ok=True)
    return measure(sys.executable, "-c", BARE, path, scratch / "bare.duckdb")


def speed(path: Path, scratch: Path) -> None:
    rounds = [(bare(path, scratch), import_news(path, scratch)) for _ in range(3)]
    medians = []
    for name, runs in zip(("bare DuckDB", "newstape"), zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(seconds for seconds, _ in runs))
        each = ", ".join(f"{seconds:.2f}" for seconds, _ in runs)
        print(f"{name}: {medians[-1]:.2f} s ({each}), {max(mb for _, mb in runs):.0f} MB")
    print(f"ratio: {medians[1] / medians[0]:.2f}")


def growth(path: Path, scratch: Path) -> None:
    """The copies differ in ticker and title, so they are neither repeats nor the same texts."""
    larger = scratch / "larger.parquet"
    copies = duckdb.sql(
        "SELECT n.* REPLACE (ticker || copy AS ticker, copy || ' ' || title AS title) "
        "FROM range(10) copies(copy), read_parquet(?) n",
        params=[str(path)],
    )
    copies.write_parquet(str(larger))
    (once, small_mb), (tenfold, large_mb) = (import_news(file, scratch) for file in (path, larger))
    print(f"1x: {once:.1f} s, {small_mb:.0f} MB; 10x: {tenfold:.1f} s, {large_mb:.0f} MB")
    print(f"ten times the rows take {tenfold / once:.1f} times as long")


def write_fnspid(path: Path, size: float) -> int:
    """Rows of FNSPID's shape for 500 tickers: dates at midnight, long articles, quoted newlines."""
    chance = random.Random(0)
    words = [f"{chance.getrandbits(24):x}" for _ in range(5_000)]
    articles = [
        '"Quoted", he said.\n'.join(" ".join(chance.choices(words, k=60)) for _ in range(length))
        for length in [*range(1, 20)] * 50 + [1_500]
    ]
    rows = 0
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(FNSPID_HEADER + "\n")
        writer = csv.writer(file, lineterminator="\n")
        while file.tell() < size:
            day = date(2010, 1, 1) + timedelta(days=chance.randrange(5_000))
            title, article = " ".join(chance.choices(words, k=9)), chance.choice(articles)
            ticker = f"T{chance.randrange(500)}" if rows % 50 else ""
            link = f"https://example.com/{rows}"
            cells = [rows, f"{day} 00:00:00 UTC", title, ticker, link, "Wire", "", article]
            writer.writerow(cells + [article[:400]] * 4)
            rows += 1
    return rows


def memory(gigabytes: float, all_tickers: bool, scratch: Path) -> None:
    universe = ",".join(f"T{number}" for number in range(100))
    for size in (gigabytes / 4, gigabytes):
        rows = write_fnspid(scratch / "fnspid.csv", size * 1e9)
        options = ["--all-tickers"] * all_tickers
        seconds, mb = import_news(scratch / "fnspid.csv", scratch, *options, tickers=universe)
        print(f"{size:g} GB, {rows:,} rows: {seconds:.1f} s, {mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "growth", "memory"])
    parser.add_argument("news", nargs="?", type=Path)
    parser.add_argument("--gb", type=float, default=2)
    parser.add_argument("--all-tickers", action="store_true")
    arguments = parser.parse_args()
    if arguments.what != "memory" and not arguments.news:
        parser.error("give the news file")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "memory":
            memory(arguments.gb, arguments.all_tickers, Path(scratch))
        else:
            {"speed": speed, "growth": growth}[arguments.what](arguments.news, Path(scratch))


if __name__ == "__main__":
    main()

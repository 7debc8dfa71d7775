"""Commands that make a home."""

from typing import Any

import click

from flows.console import say
from warehouse.home import Home


@click.command()
def demo() -> None:
    """Run the whole daily flow on a generated market.

    It works in the folder `demo` inside the home, and touches nothing else there.
    """
    from flows.cli.demo import run_demo

    run_demo(Home(Home.from_environment().root / "demo"))


@click.command()
@click.option("--tickers", help="The universe, such as AAPL,MSFT. [default: what is imported]")
@click.option("--exchange", help="ISO 10383 code of the exchange. [default: XNYS]")
@click.option("--encoder", help="Hugging Face name or local folder. [default: ProsusAI/finbert]")
@click.option("--no-sources", is_flag=True, help="Pull nothing; work from imported files.")
def init(tickers: str | None, exchange: str | None, encoder: str | None, no_sources: bool) -> None:
    """Make a home with a commented newstape.toml."""
    from pathlib import Path

    from flows.settings import create_home, parse_settings

    chosen: dict[str, dict[str, Any]] = {"market": {}, "encoder": {}, "sources": {}}
    if tickers:
        chosen["market"]["tickers"] = tickers.replace(",", " ").split()
    if exchange:
        chosen["market"]["exchange"] = exchange
    if encoder:
        # Workers start in other directories.
        folder = Path(encoder).expanduser()
        chosen["encoder"]["name"] = str(folder.resolve()) if folder.is_dir() else encoder
    if no_sources:
        chosen["sources"]["enabled"] = False
    home = Home.from_environment()
    create_home(home, parse_settings(chosen, "the options"))
    say(f"Made {home.settings}.")
    if tickers and not no_sources:
        say("Next: `newstape run` pulls prices and news, and forecasts the next trading day.")
    else:
        say("Next: `newstape import prices PATH`, `newstape import news PATH`, `newstape run`.")


commands = [demo, init]

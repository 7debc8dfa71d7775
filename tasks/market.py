"""The market that a home follows."""

from datetime import date, datetime
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from tasks.files.tickers import normalise_ticker
from tasks.step import Section
from warehouse.calendar import sync_calendar
from warehouse.store import Warehouse
from warehouse.universe import sync_delistings, sync_universe


def _normalised(ticker: str) -> str:
    normal = normalise_ticker(ticker)
    if normal is None:
        raise ValueError(f"{ticker!r} is not a ticker")
    return normal


Ticker = Annotated[str, AfterValidator(_normalised)]


class Rename(Section):
    """A change of symbol; `day` is the first trading day under the new one."""

    old: Ticker
    new: Ticker
    day: date


class MarketSettings(Section):
    """The stocks and the exchange."""

    tickers: tuple[Ticker, ...] = Field(
        default=(), description="The universe. With none, it is every ticker that has prices."
    )
    exchange: str = Field(
        default="XNYS",
        description="ISO 10383 code of the exchange. Fixed once the home holds data.",
    )
    cutoff_minutes: int = Field(
        default=30,
        ge=1,
        le=360,
        description="Minutes before the open at which a forecast is made. Fixed with the exchange.",
    )
    renames: tuple[Rename, ...] = Field(
        default=(),
        description='Changes of symbol, such as [{old = "FB", new = "META", day = 2022-06-09}].',
    )
    delisted: dict[Ticker, date] = Field(
        default={}, description="Last trading days, such as {TWTR = 2022-10-27}."
    )

    @field_validator("exchange")
    @classmethod
    def _upper(cls, exchange: str) -> str:
        return exchange.upper()


def sync_market(wh: Warehouse, market: MarketSettings, now: datetime) -> None:
    """Bring the calendar and the universe into line with the settings."""
    with wh.write("reading the settings") as db:
        sync_calendar(db, market.exchange, market.cutoff_minutes, now)
        sync_universe(db, market.tickers)
        sync_delistings(db, market.delisted)

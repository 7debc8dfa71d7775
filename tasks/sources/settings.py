"""Settings of the live sources and the inbox."""

from typing import Annotated, Literal

from pydantic import Field

from tasks.files.options import DateOrder
from tasks.step import Section

Url = Annotated[str, Field(pattern=r"^https?://[^/\s]+")]


class InboxSettings(Section):
    """How files in inbox/ are read, where they leave it open."""

    timezone: str | None = Field(
        default=None, description="The zone of times that name none, such as UTC."
    )
    date_order: DateOrder | None = Field(
        default=None, description="How to read 01/02/2024: mdy, dmy or ymd."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark: point or comma."
    )
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252.")


class SourceSettings(Section):
    """Where prices, news and posts come from."""

    enabled: bool = Field(
        default=True, description="Whether runs call live sources. inbox/ is always read."
    )
    prices: Literal["auto", "yahoo", "alpaca", "off"] = Field(
        default="auto",
        description="yahoo, alpaca or off. auto is Alpaca where its keys are set and the exchange "
        "is in the US, and otherwise Yahoo.",
    )
    history_years: int = Field(
        default=6, ge=1, le=50, description="Years of prices for a new ticker."
    )
    yahoo_news: bool = Field(
        default=True, description="Whether to read Yahoo's feed for each ticker."
    )
    alpaca_news_days: int = Field(
        default=30,
        ge=0,
        description="Days of Alpaca news for a new ticker, if keys are set; 0 turns it off.",
    )
    news_feeds: tuple[Url, ...] = Field(
        default=(),
        description="RSS or Atom addresses. One with {ticker} in it is read for each ticker; the "
        "others' items are filed under their cashtags. ${NAME} stands for an environment variable.",
    )
    post_feeds: tuple[Url, ...] = Field(default=(), description="The same, for investors' posts.")
    requests_per_minute: int = Field(
        default=120, ge=1, description="The pace for each source. Alpaca allows 200."
    )
    timeout_seconds: float = Field(
        default=20, gt=0, description="The longest wait for a whole reply."
    )
    attempts: int = Field(
        default=4, ge=1, le=10, description="Tries for a request that fails transiently."
    )
    backoff_seconds: float = Field(
        default=2,
        ge=0,
        description="The wait before the second try. It doubles with each further one.",
    )
    yahoo_url: Url | None = Field(
        default=None, description="A mirror that answers for all of Yahoo's hosts."
    )
    alpaca_url: Url = Field(
        default="https://data.alpaca.markets", description="Alpaca's market data API."
    )
    inbox: InboxSettings = InboxSettings()

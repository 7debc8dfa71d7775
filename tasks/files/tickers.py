"""One spelling for each ticker (Yahoo's), and finding tickers in text and in file names."""

import re
import unicodedata
from collections.abc import Collection

_TICKER = re.compile(r"\^?[A-Z0-9][A-Z0-9&]{0,11}(?:-[A-Z0-9]{1,4}){0,2}(?:\.[A-Z]{1,3}|=[XF])?")
_US_VENUE = re.compile(r"^(?:NASDAQ|NYSE|NYSEARCA|AMEX|BATS): ?|\.US$| US(?: EQUITY)?$")
# No exchange has the suffix A, B or C, so those are share classes.
_SHARE_CLASS = re.compile(r"(?<=[A-Z])[./ ]([ABC])(?=$|\.)")
_CASHTAG = re.compile(r"(?<![\w$])\$([A-Za-z]{1,6}(?:[.-][A-Z]{1,3}\b)?|\d{4,6}\.[A-Z]{1,2})\b")
_STOOQ_NAME = re.compile(r"(?:^|_)([a-z]+(?:-[a-z])?)_us_d\b")
_NOT_TICKERS = frozenset(
    [
        "ALL",
        "BARS",
        "BOOK1",
        "COPY",
        "CSV",
        "DAILY",
        "DATA",
        "EOD",
        "EXPORT",
        "FEED",
        "FILE",
        "FINAL",
        "FNSPID",
        "HIST",
        "HISTORY",
        "INPUT",
        "NASDAQ",
        "NEW",
        "NEWS",
        "NYSE",
        "OHLC",
        "OHLCV",
        "OUT",
        "OUTPUT",
        "POSTS",
        "PRICE",
        "PRICES",
        "QUOTE",
        "QUOTES",
        "RAW",
        "RSS",
        "SAMPLE",
        "SHEET",
        "SHEET1",
        "STOCK",
        "STOCKS",
        "TABLE",
        "TEMP",
        "TEST",
        "TMP",
        "US",
        "USD",
        "UTC",
        "YAHOO",
    ]
)


def normalise_ticker(text: str) -> str | None:
    """`brk.b`, `$BRK-B` and `NYSE:BRK/B` give `BRK-B`. None if the text cannot be a ticker."""
    text = unicodedata.normalize("NFKC", text).rstrip("\0")
    ticker = _US_VENUE.sub("", text.strip().upper().removeprefix("$").removesuffix("."))
    ticker = _SHARE_CLASS.sub(r"-\1", ticker)
    ticker = re.sub(r"(?<=\d{6})\.SH$", ".SS", ticker)
    return ticker if _TICKER.fullmatch(ticker) else None


def split_tickers(cell: str) -> list[str | None]:
    """The tickers of a cell such as `AAPL, MSFT` or `['AAPL']`; [None] if there is none."""
    if cell.strip().upper() in ("N/A", "NAN", "NULL", "NONE") or "\x1b" in cell:
        return [None]
    parts = re.split(r"[,;|]", cell.strip("[] "))
    found = (normalise_ticker(part.strip(" '\"")) for part in parts)
    return [*dict.fromkeys(ticker for ticker in found if ticker)] or [None]


def cashtags(text: str) -> list[str]:
    """The tickers that a post names as `$AAPL`, in order. Amounts such as `$100` are not."""
    found = (normalise_ticker(tag) for tag in _CASHTAG.findall(text))
    return [*dict.fromkeys(ticker for ticker in found if ticker)]


def ticker_in_name(stem: str, known: Collection[str], *, any_case: bool) -> str | None:
    """The one ticker that a file's or sheet's name states, or None.

    A lower-case word counts only if it is a `known` ticker or, with `any_case`, the whole name.
    """
    if stooq := _STOOQ_NAME.search(stem):
        return normalise_ticker(stooq[1])
    whole = normalise_ticker(stem)
    if whole and (whole in known or (stem.isupper() and _is_plausible(stem, whole))):
        return whole
    if whole and any_case and _is_plausible(stem, whole) and len(re.split("[.-]", whole)[0]) <= 5:
        return None if whole in _NOT_TICKERS else whole
    words = re.split(r"[_\s()]+|-(?![A-Za-z](?:$|[_\s]))", stem)
    spelt = [(word, ticker) for word in words if (ticker := normalise_ticker(word))]
    spelt = [(word, ticker) for word, ticker in spelt if ticker not in _NOT_TICKERS]
    capitals = {ticker for word, ticker in spelt if word.isupper() and _is_plausible(word, ticker)}
    found = capitals or {ticker for _, ticker in spelt if ticker in known and len(ticker) > 1}
    return found.pop() if len(found) == 1 else None


def _is_plausible(word: str, ticker: str) -> bool:
    """Rules out years, periods such as `5Y` or `Q1`, and long words."""
    shape = r"\^?[A-Z&]{1,6}(-[A-Z]|-USD|=[XF])?|[A-Z0-9&-]+\.[A-Z]{1,3}|\d{4,6}[A-Z]{1,2}"
    generic = ticker in _NOT_TICKERS and (len(ticker) > 3 or not word.isupper())
    return bool(re.fullmatch(shape, ticker)) and not generic

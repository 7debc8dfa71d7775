"""Finding the columns of a file by name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from models.errors import UserError
from tasks.files.options import Kind

_TICKER = (
    "ticker symbol stocksymbol tickersymbol stock tickers symbols tic tscode code 股票代码 代码"
)
_PUBLISHED = (
    "publishedat published publishedutc timepublished publisheddate publishdate publishtime "
    "pubdate providerpublishtime createdat createdutc created postedat datetime timestamp "
    "date day datum 发布时间 日期"
)
# Each field's aliases, best first, as `_plain` spells them.
_ALIASES: dict[Kind, dict[str, str]] = {
    "prices": {
        "ticker": _TICKER,
        "day": "day date tradedate datetime timestamp time datum t 日期 index indexlevel0",
        "open": "open openprice opening o eröffnung 开盘 开盘价",
        "high": "high highprice h hoch 最高 最高价",
        "low": "low lowprice l tief 最低 最低价",
        "close": "close closelast closeprice closing last price c schluss zuletzt 收盘 收盘价",
        "adj_close": "adjclose adjustedclose closeadj adjusted",
        "volume": "volume vol sharestraded v volumen 成交量",
        "split": "splitcoefficient splitfactor",
    },
    "news": {
        "ticker": _TICKER + " related relatedtickers",
        "published_at": _PUBLISHED,
        "time": "time",
        "title": "title headline articletitle headlines newstitle 标题 新闻标题 text news",
        "summary": "summary description abstract snippet teaser",
        "url": "url link articleurl",
        "source": "source publisher sourcename publishername provider",
    },
    "posts": {
        "post_id": "postid id tweetid messageid idstr",
        "ticker": _TICKER + " cashtag",
        "published_at": _PUBLISHED,
        "time": "time",
        "author": "author username userusername user screenname userscreenname authorid userid",
        "stance": "stance entitiessentimentbasic sentiment sentilabel",
        "text": "text body fulltext post message content tweet original selftext title",
        "translation": "translation texten posten translated",
    },
}
REQUIRED: dict[Kind, tuple[str, ...]] = {
    "prices": ("day", "open", "high", "low", "close", "volume"),
    "news": ("published_at", "title"),
    "posts": ("published_at", "text"),
}


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """`Adj. Close*`, `5. adj close` and `Adj Close (USD)` all give `adjclose`."""
    name = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"^\d+\. |(?<=\S)\s*[(\[](?!.*(?:adj|%)).*[)\]]\s*$|[^\w%]|_", "", name)


def match_columns(kind: Kind, names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column for each field that has one. `chosen` (field to column) overrides the aliases."""
    by_plain = {_plain(name): name for name in reversed(names)}
    found = {}
    for field, column in chosen.items():
        if name := (column if column in names else by_plain.get(_plain(column))):
            found[field] = name
    for field, aliases in _ALIASES[kind].items():
        free = (by_plain[alias] for alias in aliases.split() if alias in by_plain)
        if field not in chosen and (name := next((n for n in free if n not in found.values()), "")):
            found[field] = name
    if "time" in found and "published_at" not in found:
        found["published_at"] = found.pop("time")
    return found


def require_columns(kind: Kind, names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """As `match_columns`, but a missing or doubled column is an error."""
    found = match_columns(kind, names, chosen)
    listed = ", ".join(name[:40] for name in names[:20])
    for field, column in chosen.items():
        if field not in found:
            raise UserError(f"--column names {column!r}, but its columns are: {listed}.")
    if missing := [field for field in REQUIRED[kind] if field not in found]:
        raise UserError(
            f"it has no column for {', '.join(missing)}; its columns are: {listed}. If it holds "
            f"{kind}, name the column with --column {missing[0]}=NAME."
        )
    for field, name in found.items():
        alike = [other for other in names if _plain(other) == _plain(name)]
        if names.count(name) > 1 or (len(alike) > 1 and field not in chosen):
            raise UserError(
                f"several columns could be {field} ({', '.join(alike)}). Give them different "
                f"names and pick one with --column {field}=NAME."
            )
    return found


def check_fields(kind: Kind, chosen: Mapping[str, str]) -> None:
    if unknown := sorted(set(chosen) - set(_ALIASES[kind])):
        raise UserError(
            f"--column: {kind} have no field {unknown[0]!r}. Use {', '.join(_ALIASES[kind])}."
        )

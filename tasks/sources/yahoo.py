"""Yahoo's daily bars, through yfinance."""

import math
import re
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import yfinance
from curl_cffi import CurlECode, CurlOpt, requests
from yfinance.data import YfData
from yfinance.exceptions import YFDataException, YFException, YFPricesMissingError, YFRateLimitError

from tasks.sources.bars import Bar
from tasks.sources.pace import MAX_REPLY_BYTES, TOO_LARGE, Pace, status_error
from tasks.sources.settings import SourceSettings
from tasks.sources.source import SourceError, TransientError, UnknownSymbolError

_COLUMNS = ("Open", "High", "Low", "Close", "Adj Close", "Volume")


class _NoBarsError(Exception):
    """Yahoo knows the symbol and has nothing for those days."""


class _Session(requests.Session[requests.Response]):
    """Judges each reply for a chart first, since yfinance takes any refusal for a delisting."""

    def __init__(self, mirror: str | None) -> None:
        limit = {CurlOpt.MAXFILESIZE_LARGE: MAX_REPLY_BYTES}
        super().__init__(impersonate="chrome", curl_options=limit)
        self._mirror = mirror

    def request(self, method: Any, url: str, *args: Any, **kwargs: Any) -> Any:
        if self._mirror:
            url = self._mirror.rstrip("/") + re.sub(r"^https://[^/]+", "", url)
        reply = super().request(method, url, *args, **kwargs)
        # After a 401 yfinance gets a new crumb and asks again.
        if "/finance/chart/" in url and reply.status_code != 401:
            _judge(reply)
        return reply


def _judge(reply: Any) -> None:
    is_chart = reply.content.lstrip().startswith(b'{"chart"')
    if is_chart and reply.status_code == 404:
        raise UnknownSymbolError("Yahoo has no such symbol")
    if is_chart and reply.status_code == 400 and b"Data doesn't exist" in reply.content:
        raise _NoBarsError
    if reply.status_code != 200:
        raise status_error(reply.status_code, reply.headers)
    if not is_chart:
        raise TransientError("Yahoo sent a page instead of prices")


class Yahoo:
    def __init__(self, settings: SourceSettings, cache: Path) -> None:
        yfinance.config.debug.hide_exceptions = False
        yfinance.set_tz_cache_location(str(cache))
        self._session = _Session(settings.yahoo_url)
        self._timeout = settings.timeout_seconds
        self._pace = Pace(settings)

    def history(self, ticker: str, start: date, end: date) -> dict[date, Bar]:
        return self._pace.call(lambda: self._request(ticker, start, end))

    def _request(self, ticker: str, start: date, end: date) -> dict[date, Bar]:
        # yfinance keeps replies for the life of the process, which would hide a restatement.
        YfData.cache_get.cache_clear()
        stock = yfinance.Ticker(ticker, session=self._session)
        try:
            frame = stock.history(
                start=start.isoformat(),
                end=(end + timedelta(days=1)).isoformat(),
                interval="1d",
                prepost=False,
                actions=False,
                auto_adjust=False,
                back_adjust=False,
                repair=False,
                keepna=False,
                rounding=False,
                timeout=self._timeout,
            )
        except _NoBarsError:
            return {}
        except YFRateLimitError:
            raise status_error(429, {}) from None
        except YFPricesMissingError as error:
            if error.yahoo_reason or not stock._price_history._history_metadata.get("symbol"):
                raise SourceError(
                    f"Yahoo sent no prices ({error.yahoo_reason or 'refused'})"
                ) from None
            return {}
        except requests.exceptions.RequestException as error:
            if error.code == CurlECode.FILESIZE_EXCEEDED:
                raise SourceError(TOO_LARGE) from None
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        except (YFDataException, ValueError):
            raise TransientError("Yahoo sent a broken reply") from None
        except YFException:
            raise SourceError("Yahoo refused the request") from None
        return {
            at.date(): {
                name.lower().replace(" ", "_"): None if math.isnan(value) else float(value)
                for name, value in zip(_COLUMNS, values, strict=True)
            }
            for at, *values in frame[list(_COLUMNS)].itertuples()
        }

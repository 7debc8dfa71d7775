"""GET with a deadline and a size limit, whose errors never repeat an address or a key."""

import logging
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from tasks.sources.pace import MAX_REPLY_BYTES, TOO_LARGE, Pace, status_error
from tasks.sources.settings import SourceSettings
from tasks.sources.source import SourceError, TransientError

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")
# Given a status and a body, the error that they mean at one service, if it has its own.
Refusal = Callable[[int, bytes], SourceError | None]

# httpx logs each address in full, and a feed's may hold a token.
logging.getLogger("httpx").setLevel(logging.WARNING)


class Web:
    """One service. With `keys` (headers) it follows no redirect, which would hand them on."""

    def __init__(
        self,
        settings: SourceSettings,
        keys: Mapping[str, str] | None = None,
        refusal: Refusal = lambda status, body: None,
    ) -> None:
        self._timeout = settings.timeout_seconds
        self._pace = Pace(settings)
        self._keys = keys or {}
        self._refusal = refusal

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        agent = {"User-Agent": "Mozilla/5.0 (compatible; newstape)"}
        return httpx.Client(
            headers={**agent, **self._keys},
            timeout=self._timeout,
            follow_redirects=not self._keys,
            limits=httpx.Limits(keepalive_expiry=2),
        )

    def get(self, url: str, parse: Callable[[bytes], T], **parameters: str | int) -> T:
        """The parsed reply. `parse` raises TransientError for one worth asking for again."""
        return self._pace.call(lambda: parse(self._read(url, parameters)))

    def _read(self, url: str, parameters: dict[str, str | int]) -> bytes:
        import httpx

        deadline = time.monotonic() + self._timeout
        late = TransientError(f"no whole reply within {self._timeout:g} s")
        body = bytearray()
        try:
            with self._client.stream("GET", url, params=parameters or None) as reply:
                for piece in reply.iter_bytes():
                    body += piece
                    if len(body) > MAX_REPLY_BYTES:
                        raise SourceError(TOO_LARGE)
                    if time.monotonic() > deadline:
                        raise late
        except httpx.TimeoutException:
            raise late from None
        except (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ProxyError) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise SourceError(f"the request failed ({type(error).__name__})") from None
        if (status := reply.status_code) != 200:
            raise self._refusal(status, bytes(body)) or status_error(status, reply.headers)
        return bytes(body)

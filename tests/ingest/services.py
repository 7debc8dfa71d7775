"""A local HTTP server that answers as Yahoo, Alpaca and feeds do, faults included."""

import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape
from zoneinfo import ZoneInfo

KEY_ID, SECRET = "PKTESTKEYID", "test-secret-4f9a"
NEW_YORK = ZoneInfo("America/New_York")


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drip: float = 0  # seconds between bytes


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    at: float

    @property
    def symbol(self):
        return self.query.get("s") or self.query.get("symbols") or self.path.rpartition("/")[2]


def item(title, at, guid=None, body=""):
    stamp = format_datetime(at) if isinstance(at, datetime) else at
    return (
        f"<item><title>{escape(title)}</title><description>{escape(body)}</description>"
        f'<guid isPermaLink="false">{escape(guid or title)}</guid><pubDate>{stamp}</pubDate></item>'
    )


def rss(items):
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{"".join(items)}</channel></rss>'


class Services:
    def __init__(self):
        self.bars = {}  # symbol: [(day, open, high, low, close, adj_close, volume)]
        self.zones = defaultdict(lambda: NEW_YORK)
        self.items = defaultdict(list)  # symbol: RSS items
        self.articles = []  # Alpaca's
        self.pages = {}  # path: Reply, or a function of the request
        self.fault = lambda request: None  # may give a Reply that takes the real one's place
        self.requests = []
        services = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                request = Request(url.path, dict(parse_qsl(url.query)), self.headers, time.time())
                request.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                services.requests.append(request)
                reply = services.fault(request) or services.answer(request)
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                time.sleep(reply.delay)
                try:
                    self.send_response(reply.status)
                    for name, value in {"Content-Length": len(body), **reply.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    for piece in [body[i : i + 1] for i in range(50)] if reply.drip else [body]:
                        self.wfile.write(piece)
                        time.sleep(reply.drip)
                except ConnectionError:
                    pass

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def asked(self, part):
        return [request for request in self.requests if part in request.path]

    def answer(self, request):
        if page := self.pages.get(request.path):
            return page(request) if callable(page) else page
        if "/finance/chart/" in request.path:
            return self.chart(request)
        if request.path == "/v1/test/getcrumb":
            return Reply("crumb")
        if request.path == "/rss/2.0/headline":
            agent = request.headers.get("User-Agent", "")
            return Reply(rss(self.items[request.symbol]), 200 if "Mozilla" in agent else 429)
        if request.path in ("/v2/stocks/bars", "/v1beta1/news"):
            keys = request.headers["APCA-API-KEY-ID"], request.headers["APCA-API-SECRET-KEY"]
            if keys != (KEY_ID, SECRET):
                return Reply(json.dumps({"message": f"forbidden: {keys}"}), 403)
            if "-" in request.symbol or request.symbol == "NOPE":
                return Reply(json.dumps({"message": f"invalid symbol: {request.symbol}"}), 400)
            return (
                self.alpaca_bars(request) if "bars" in request.path else self.alpaca_news(request)
            )
        return Reply("Not found", 404)

    def chart(self, request):
        if request.symbol not in self.bars:
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            return Reply(json.dumps({"chart": {"result": None, "error": error}}), 404)
        zone, query = self.zones[request.symbol], request.query
        rows = [
            (int(datetime(day.year, day.month, day.day, 10, tzinfo=zone).timestamp()), *values)
            for day, *values in self.bars[request.symbol]
        ]
        # Yahoo adds the running day whatever the end that was asked for.
        rows = [row for row in rows if row[0] >= int(query.get("period1", 0))]
        stamps, *columns = map(list, zip(*rows, strict=True)) if rows else [[]] * 7
        quote = dict(
            zip(("open", "high", "low", "close", "adjclose", "volume"), columns, strict=True)
        )
        period = {"timezone": "X", "start": 0, "end": 1, "gmtoffset": 0}
        meta = {
            "symbol": request.symbol,
            "currency": "USD",
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": zone.key,
            "priceHint": 2,
            "validRanges": ["1d", "max"],
            "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), period),
        }
        adjusted = {"adjclose": quote.pop("adjclose")}
        result = {
            "meta": meta,
            "indicators": {"quote": [quote if rows else {}], "adjclose": [adjusted]},
        }
        result |= {"timestamp": stamps} if rows else {}
        return Reply(json.dumps({"chart": {"result": [result], "error": None}}))

    def alpaca_bars(self, request):
        query = request.query
        start, end = (datetime.fromisoformat(query[name]) for name in ("start", "end"))
        bars = []
        for day, *prices, adjusted, volume in self.bars.get(request.symbol, []):
            at = datetime(day.year, day.month, day.day, tzinfo=NEW_YORK)
            factor = adjusted / prices[3] if query["adjustment"] == "all" else 1
            if start <= at <= end:
                stamp = at.astimezone(ZoneInfo("UTC")).strftime("%Y-%m-%dT%H:%M:%SZ")
                values = dict(zip("ohlc", (price * factor for price in prices), strict=True))
                bars.append({"t": stamp, **values, "v": volume})
        page, token = paged(bars, query, 40)
        found = {request.symbol: page} if page else {}
        return Reply(json.dumps({"bars": found, "next_page_token": token}))

    def alpaca_news(self, request):
        query = request.query
        articles = sorted(
            (
                article
                for article in self.articles
                if request.symbol in article["symbols"]
                and query["start"] <= article["updated_at"] <= query.get("end", "9")
            ),
            key=lambda article: article["updated_at"],
            reverse=query["sort"] == "desc",
        )
        page, token = paged(articles, query, 3)
        return Reply(json.dumps({"news": page, "next_page_token": token}))


def paged(rows, query, size):
    """Pages shorter than the limit that was asked for, as Alpaca's may be."""
    start = int(query.get("page_token", 0))
    return rows[start : start + size], str(start + size) if start + size < len(rows) else None

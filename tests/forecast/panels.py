"""Panels of generated markets, built without a warehouse or an encoder."""

import numpy as np
import pandas as pd
from scipy import sparse

from models.forecast.panel import BARS, Panel, Stories, Texts
from models.forecast.tokens import tokenise
from models.market import generate_market


def word_vectors(words, width=48):
    """Each text as the mean of a fixed random vector for each of its words."""
    table = np.random.default_rng(0).standard_normal((4099, width))
    counts = sparse.csr_array(
        (words.data, words.indices % 4099, words.indptr), (words.shape[0], 4099)
    )
    return (counts @ table / np.diff(words.indptr)[:, None]).astype(np.float16)


def generated_panel(tickers=24, days=200, **options):
    market = generate_market(tickers, days, **options)
    calendar = np.array(market.days, "datetime64[D]")
    midnight = pd.DatetimeIndex(calendar).tz_localize("America/New_York")

    def at(hours):
        return (midnight + pd.Timedelta(hours=hours)).tz_convert(None).to_numpy()

    wide = market.prices.pivot(index="day", columns="ticker").reindex(market.days)
    grids = {name: wide[name].to_numpy(float).copy() for name in BARS}
    names = wide["close"].columns
    news = market.news.assign(at=market.news.published_at.dt.tz_convert(None))
    news = news.assign(
        day=np.searchsorted(at(9), news["at"]), column=names.get_indexer(news.ticker)
    )
    news = news[news.day > 0].sort_values(["day", "column", "at"])
    text, titles = pd.factorize(news.title)
    words = tokenise(list(titles))
    good, bad = titles.str.contains("beats|raises|wins"), titles.str.contains("misses|cuts|loses")
    member = np.ones(grids["close"].shape, bool)
    member[0] = False
    return Panel(
        calendar,
        tuple(names),
        at(9.5),
        at(16),
        at(9),
        **grids,
        jump=np.zeros_like(member),
        member=member,
        stories=Stories(news.day.to_numpy(), news.column.to_numpy(), text, news["at"].to_numpy()),
        texts=Texts(np.arange(len(titles)), words, word_vectors(words), 3.0 + good - bad, "words"),
    )

"""A new user with three tickers and no key, against a local stand-in for Yahoo."""

from datetime import timedelta

from tests.ingest.services import Services, item


def test_init_and_run_give_prices_news_and_a_forecast(
    newstape, prefect_server, tiny_encoder, market, now, tmp_path, request
):
    yahoo = Services()
    request.addfinalizer(yahoo.close)
    for ticker, generated in {"AAPL": "ZZAAA", "MSFT": "ZZAAB", "NVDA": "ZZAAC"}.items():
        bars = market.prices[market.prices.ticker == generated].drop(columns="ticker")
        yahoo.bars[ticker] = list(bars.itertuples(index=False))
        yahoo.items[ticker] = [item(f"{ticker} raises its outlook", now - timedelta(hours=2))]
    (tmp_path / "clock").write_text(now.isoformat())
    env = prefect_server | {"NEWSTAPE_CLOCK": str(tmp_path / "clock"), "APCA_API_KEY_ID": ""}
    newstape("init", "--tickers", "AAPL,MSFT,NVDA,NOPE", "--encoder", tiny_encoder, env=env)
    settings = tmp_path / "home/newstape.toml"
    local = f'[sources]\nyahoo_url = "{yahoo.url}"\nrequests_per_minute = 60000\n'
    settings.write_text(settings.read_text().replace("[sources]\n", local))

    output = newstape("run", env=env).stdout

    assert "price-only: too little text" in output
    assert "no rank IC is claimed" in output
    counts = (
        "SELECT (SELECT count(*) FROM news), count(value), any_value(state) FROM forecasts, runs"
    )
    assert newstape("sql", "--csv", counts).stdout.split()[-1] == "3,9,degraded"
    assert "NOPE" in newstape("status").stdout

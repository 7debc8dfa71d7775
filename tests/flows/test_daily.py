import duckdb
import httpx
import pandas as pd

from tests.flows.conftest import OFFLINE


def api(server, path, **body):
    response = httpx.post(
        f"{server['PREFECT_API_URL']}/{path}",
        json=body,
        auth=tuple(server["PREFECT_API_AUTH_STRING"].split(":")),
    )
    return response.raise_for_status().json()


def test_the_first_run_forecasts_every_ticker_and_target(first_day):
    assert first_day.rows(
        "SELECT day, target, count(*), bool_and(isfinite(value)), bool_or(preview OR replayed) "
        "FROM forecasts GROUP BY ALL ORDER BY ALL"
    ) == [
        (first_day.market.days[-6], target, 21, True, False)
        for target in ("gap", "return", "volatility")
    ]
    assert first_day.rows("SELECT count(*) FROM texts ANTI JOIN embeddings USING (text_id)") == [
        (0,)
    ]
    assert (first_day.home / f"reports/morning/{first_day.market.days[-6]}.html").exists()


def test_a_run_from_the_command_line_is_in_prefect_with_tasks_and_artifacts(first_day):
    ((run_id,),) = first_day.rows("SELECT run_id FROM runs WHERE command = 'run'")
    of_run = {"flow_runs": {"id": {"any_": [run_id]}}}
    steps = [step for (step,) in first_day.rows("SELECT step FROM run_steps")]
    tasks = api(first_day.server, "task_runs/filter", **of_run)
    assert sorted(task["name"].rpartition("-")[0] for task in tasks) == sorted(steps)
    keys = {artifact["key"] for artifact in api(first_day.server, "artifacts/filter", **of_run)}
    assert keys >= {"daily-summary", "forecasts", "top-posts", "checks", "drift"}


def test_a_preview_becomes_final_and_missed_days_are_caught_up(rehearsal, newstape):
    days = rehearsal.market.days
    states = "SELECT DISTINCT day, preview, replayed FROM forecasts ORDER BY day"
    earlier = [(days[-6], False, False), (days[-5], False, True), (days[-4], False, True)]

    rehearsal.advance(days[-3], "06:00")
    newstape("run", env=rehearsal.env)
    assert rehearsal.rows(states) == [*earlier, (days[-3], True, False)]

    rehearsal.advance(days[-3])
    newstape("run", env=rehearsal.env)
    assert rehearsal.rows(states) == [*earlier, (days[-3], False, False)]
    assert rehearsal.rows(f"SELECT count(realised) FROM forecasts WHERE day = '{days[-6]}'") == [
        (63,)
    ]

    published = (rehearsal.home / "warehouse.duckdb").stat()
    newstape("run", env=rehearsal.env)
    assert (rehearsal.home / "warehouse.duckdb").stat().st_ino == published.st_ino


def test_real_data_runs_end_to_end_beside_an_open_client(real_data, newstape, tmp_path):
    tickers = sorted(path.stem for path in (real_data / "us/prices").iterdir())[20:42]
    news = pd.read_parquet(real_data / "us/news.parquet", filters=[("ticker", "in", tickers)])
    news[news.published_at >= "2020-08-01"].groupby("ticker").sample(
        frac=0.3, random_state=0
    ).to_parquet(tmp_path / "news.parquet")
    pd.read_csv(real_data / "posts/posts.csv").tail(300).to_csv(tmp_path / "posts.csv", index=False)
    newstape("init", "--no-sources", "--encoder", "sentence-transformers/all-MiniLM-L6-v2")
    settings = tmp_path / "home/newstape.toml"
    settings.write_text(settings.read_text().replace("[ranking]\n", OFFLINE))
    with duckdb.connect(tmp_path / "home/warehouse.duckdb", read_only=True):
        newstape("import", "prices", *(real_data / f"us/prices/{name}.csv" for name in tickers))
        newstape("import", "news", tmp_path / "news.parquet")
        newstape("import", "posts", tmp_path / "posts.csv")
        newstape("run", "--as-of", "2020-12-30")
        second = newstape("run", "--as-of", "2020-12-31").stdout

    def value(query):
        return newstape("sql", "--csv", query).stdout.split()[-1]

    new = value(
        "SELECT count(*) FROM (SELECT min(day) d FROM texts GROUP BY text_id) "
        "WHERE d = '2020-12-31'"
    )
    assert f"Encoded {new} texts" in second
    assert value("SELECT count(value) FROM forecasts WHERE day = '2020-12-31'") == "66"

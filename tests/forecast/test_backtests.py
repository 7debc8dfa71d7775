import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from models.errors import UserError
from tasks.forecasting.backtests.plan import plan_backtest
from tasks.forecasting.backtests.run import run_backtest
from tasks.forecasting.forecast import forecast
from tasks.forecasting.settings import ForecastSettings
from tasks.forecasting.training import train
from tasks.pool import Pool
from tests.conftest import copy_of
from tests.forecast.test_steps import at, rows

SETTINGS = ForecastSettings(refit_days=30, window_days=10, network_steps=5)


def backtest(wh, encoder, start, pool=None, **asked):
    plan = plan_backtest(wh, at(wh, None), start, **asked)
    return run_backtest(wh, SETTINGS, encoder, plan, pool=pool)


@pytest.fixture(scope="module")
def tested(embedded_warehouse, encoder, market, tmp_path_factory):
    wh = copy_of(embedded_warehouse, tmp_path_factory.mktemp("tested") / "home")
    backtest(wh, encoder, market.days[-61])
    return wh


def test_the_default_comes_with_its_baselines(tested):
    query = "SELECT target, list(DISTINCT model ORDER BY model), count(*) FROM backtests GROUP BY 1"
    directional = ["default", "persistence", "price-only", "zero"]
    assert sorted(rows(tested, query)) == [
        ("gap", directional, 4 * 60 * 24),
        ("return", directional, 4 * 60 * 24),
        ("volatility", ["default", "har", "persistence", "price-only"], 4 * 60 * 24),
    ]
    assert rows(tested, "SELECT count(*) FROM models") == [(0,)]


def test_stored_scores_follow_from_stored_forecasts(tested):
    where = "WHERE model = 'default' AND target = 'volatility'"
    (mse,) = rows(tested, f"SELECT avg((value - realised) ** 2) FROM backtests {where}")
    (stored,) = rows(tested, f"SELECT value FROM backtest_scores {where} AND measure = 'MSE'")
    assert stored == pytest.approx(mse)


def test_past_the_story_limit_a_backtest_still_matches_live_runs(wh, encoder, market):
    settings = SETTINGS.model_copy(update={"history_stories": 2500})
    plan = plan_backtest(wh, at(wh, None), market.days[-61], targets=["gap"])
    run_backtest(wh, settings, encoder, plan)
    train(wh, settings, encoder, at(wh, market.days[-31]), targets=["gap"])
    forecast(wh, settings, at(wh, market.days[-20]))
    ((stories,),) = rows(wh, "SELECT metrics->>'stories' FROM models")
    assert 2400 < int(stories) <= 2500
    ((matched, apart),) = rows(
        wh,
        "SELECT count(*), max(abs(f.value - b.value)) FROM forecasts f "
        "JOIN backtests b USING (ticker, day, target) WHERE model = 'default'",
    )
    assert (matched, apart < 1e-7) == (24, True)


def test_live_runs_forecast_what_the_backtest_did(tested, wh, encoder, market):
    train(wh, SETTINGS, encoder, at(wh, market.days[-31]))
    day = market.days[-20]
    forecast(wh, SETTINGS, at(wh, day))
    live = rows(wh, "SELECT value FROM forecasts ORDER BY target, ticker")
    query = (
        "SELECT value FROM backtests WHERE model = 'default' AND day = ? ORDER BY target, ticker"
    )
    assert np.ravel(live) == pytest.approx(np.ravel(rows(tested, query, day)), abs=1e-7)


def test_the_report_shows_the_verdict_and_plots(tested):
    ((verdict, report),) = rows(
        tested, "SELECT verdict, report FROM backtest_verdicts WHERE target = 'gap'"
    )
    assert verdict.startswith("Text helps: default against price-only")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tested.home.root / report).as_uri())
        assert verdict in page.inner_text("main")
        assert "buy-and-hold" in page.inner_text("main")
        assert page.locator("main svg").count() == 8


class Counting(Pool):
    def __init__(self, stop_at=None):
        super().__init__()
        self.jobs, self.stop_at = 0, stop_at

    def run(self, function, arrays, **options):
        self.jobs += 1
        if self.jobs == self.stop_at:
            raise KeyboardInterrupt
        return super().run(function, arrays, **options)


def test_an_interrupted_backtest_resumes_to_the_same_rows(wh, encoder, market):
    def attempt(pool):
        backtest(wh, encoder, market.days[-61], pool, targets=["gap"], models=["raw+lstm"])
        return pool.jobs, rows(wh, "FROM backtests ORDER BY ALL")

    with pytest.raises(KeyboardInterrupt):
        attempt(Counting(stop_at=4))
    assert rows(wh, "FROM backtests") == []
    resumed, afresh = attempt(Counting()), attempt(Counting())
    assert (resumed[0], afresh[0]) == (1, 4)
    assert resumed[1] == afresh[1]


def test_the_papers_table_has_persistence_beside_it(wh, encoder, market):
    models = ["none+lstm", "scalar+ridge"]
    outcome = backtest(wh, encoder, market.days[0], paper=True, models=models)
    table = outcome.tables["scaled close"]
    assert table.model.tolist() == [*models, "persistence"]
    assert table.columns.tolist() == ["model", "MSE", "MAE", "R2", "direction"]
    assert table.MSE[2] < table.MSE[0]


def test_a_start_that_is_too_early_is_told_the_first_that_works(wh, encoder, market):
    with pytest.raises(UserError, match=f"Start on {market.days[63]} or later"):
        backtest(wh, encoder, market.days[10])
    outcome = backtest(
        wh, encoder, market.days[63], end=market.days[63], models=["ridge"], audit=True
    )
    assert outcome.notes[-1].startswith("The audit passed")


def test_days_without_prices_are_refused(wh, encoder, market):
    with pytest.raises(UserError, match=f"They run from {market.days[0]} to {market.days[-2]}"):
        backtest(wh, encoder, market.days[-1])
    with pytest.raises(UserError, match="is before"):
        backtest(wh, encoder, market.days[100], end=market.days[99])

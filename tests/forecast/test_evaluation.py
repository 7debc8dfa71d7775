import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import matthews_corrcoef

from models.evaluation import paper, portfolios, scores
from models.evaluation.bootstrap import Interval, block_bootstrap, holm
from models.evaluation.comparison import Gain
from models.evaluation.findings import evaluate
from models.evaluation.verdict import Comparison, verdicts
from models.evaluation.walk import fit_here, folds, forecast_fold
from models.forecast.recipe import TARGETS, Training, recipe
from tests.forecast.panels import generated_panel


def test_folds_tile_the_days():
    assert folds(100, 150, 21) == [range(100, 121), range(121, 142), range(142, 150)]


def test_a_fit_that_fails_its_check_leaves_the_last_one_serving(small_panel):
    def spoil_the_second(known, wanted, training):
        models = fit_here(known, wanted, training)
        if known.days[-1] == small_panel.days[90]:
            models[0].about["fault"] = "planted"
        return models

    wanted, walk = [(recipe("ridge"), "gap"), (recipe("ridge"), "return")], folds(80, 100, 10)
    results = forecast_fold(small_panel, walk, wanted, Training(), spoil_the_second)
    assert [r.about["cutoff_day"] for r in results] == [str(small_panel.days[d]) for d in (80, 90)]


def test_scores_agree_with_scipy_and_sklearn():
    forecasts, realised = np.random.default_rng(0).normal(size=(2, 3, 25)).round(1)
    realised[1, :3] = realised[2, :6] = np.nan
    expected = [spearmanr(forecasts[d], realised[d], nan_policy="omit")[0] for d in (0, 1)]
    assert scores.daily_rank_ic(forecasts, realised) == pytest.approx(
        [*expected, np.nan], nan_ok=True
    )
    one, other = forecasts[0] + 0.01, realised[0] + 0.01
    right = np.mean((one > 0) == (other > 0))
    assert scores.direction(one, other) == pytest.approx(
        (right, matthews_corrcoef(one > 0, other > 0))
    )


def test_portfolios_compound_returns_and_pay_for_turnover():
    forecasts = np.array([[3.0, 2, 1, -1, -2], [-2, 2, 1, -1, 3]])
    returns = np.log1p(np.array([[0.1, 0, 0, 0, -0.1], [0.2, 0, 0, 0, 0]]))
    weights = portfolios.long_short(forecasts)
    assert weights.tolist() == [[1, 0, 0, 0, -1], [-1, 0, 0, 0, 1]]
    track = portfolios.trade(weights, returns, cost_bps=10)
    turnover = [2, 2 + (1.1 + 0.9) / 1.2]
    assert track.turnover == pytest.approx(turnover)
    total = (1.2 - turnover[0] / 1000) * (0.8 - turnover[1] / 1000) - 1
    assert track.figures()["total return"] == pytest.approx(total)
    assert portfolios.long_or_cash(forecasts)[0].tolist() == [0.2, 0.2, 0.2, 0, 0]
    held = portfolios.buy_and_hold(np.ones((2, 5), bool), returns, cost_bps=0)
    assert held.turnover == pytest.approx([1, 0])
    assert held.growth[-1] == pytest.approx((1.1 * 1.2 + 3 + 0.9) / 5)


def test_intervals_cover_the_mean_of_overlapping_labels():
    rng = np.random.default_rng(0)
    series = (np.convolve(rng.normal(size=254), np.ones(5), "valid") for _ in range(200))
    covered = [each.low < 0 < each.high for each in (block_bootstrap(s, 5) for s in series)]
    assert 0.9 <= np.mean(covered) < 0.99


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def compared(model, p_value, **flags):
    gain = Gain("rank IC", np.zeros(1), Interval(0.02, 0.001, 0.04, p_value))
    return Comparison("gap", model, "none", gain, **flags)


def test_a_verdict_allows_for_the_number_of_models_tried():
    assert verdicts([compared("raw", 0.01)], ["gap"])["gap"].text_helps
    many = [compared("raw", 0.01), *(compared(str(n), 0.4) for n in range(5))]
    words = verdicts(many, ["gap"])["gap"].words
    assert words.startswith("No evidence")
    assert "p = 0.120 after allowing for 6 comparisons" in words


def test_a_gain_that_shuffled_text_shares_is_no_evidence():
    both = [compared("raw", 0.0001), compared("shuffled", 0.0001, is_control=True)]
    assert not verdicts(both, ["gap"])["gap"].text_helps


@pytest.mark.parametrize(("signal", "seed"), [(2, 0), (0, 0), (0, 1)])
def test_the_verdict_finds_a_planted_signal_and_none_in_noise(signal, seed):
    market = generated_panel(days=240, signal=signal, seed=seed)
    wanted = [(recipe(name), target) for name in ("default", "price-only") for target in TARGETS]
    made = forecast_fold(market, [range(150, 240)], wanted, Training())
    results = {key: [result] for key, result in zip(wanted, made, strict=True)}
    found = evaluate(market, slice(150, 240), results, horizon=1, cost=5)
    assert [each.text_helps for each in found] == [signal > 0] * 3


def test_the_papers_protocol_scales_on_the_first_four_fifths(small_panel):
    forecasts = paper.paper_forecasts(small_panel, recipe("scalar+ridge"), Training(horizon=3))
    found = paper.paper_findings(small_panel, {"scalar+ridge": forecasts}, cost=5)
    seen = small_panel.close[:88]
    closes = (small_panel.close - seen.min(axis=0)) / np.ptp(seen, axis=0)
    table = found.scores.set_index("model")
    assert table.MSE["persistence"] == pytest.approx(np.nanmean((closes[90:] - closes[87:-3]) ** 2))
    assert np.corrcoef(forecasts.ravel(), closes[87:-1].ravel())[0, 1] > 0.85

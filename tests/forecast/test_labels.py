from dataclasses import replace

import numpy as np
import pytest

from models.forecast.baselines import baselines, fit_har
from models.forecast.features import BAR_MEMORY, STORY_MEMORY, news_features, price_features
from models.forecast.labels import labels
from tests.forecast.panels import generated_panel


def test_labels_follow_their_definitions(panel):
    def less_mean(values):
        return values - values.mean()

    gap = less_mean(np.log(panel.open[10] / panel.close[9]))
    held = less_mean(np.log(panel.open[13] / panel.open[10]))
    assert labels(panel, "gap")[10] == pytest.approx(gap)
    assert labels(panel, "return", 3)[10] == pytest.approx(held)
    spread = np.log(np.log(panel.high[10] / panel.low[10]))
    assert labels(panel, "volatility")[10] == pytest.approx(spread)


def test_fewer_than_twenty_tickers_are_not_demeaned(small_panel):
    gap = np.log(small_panel.open[10] / small_panel.close[9])
    assert labels(small_panel, "gap")[10] == pytest.approx(gap)


@pytest.mark.parametrize(
    ("target", "horizon", "newest"),
    [("return", 1, 48), ("return", 5, 44), ("gap", 1, 49), ("volatility", 1, 49)],
)
def test_the_newest_label_at_a_cutoff(panel, target, horizon, newest):
    known = labels(panel.at_cutoff(50, 50), target, horizon)
    assert np.flatnonzero(np.isfinite(known).any(axis=1))[-1] == newest
    persistence = baselines(panel, target, horizon, np.zeros(4))["persistence"]
    assert persistence[50] == pytest.approx(known[newest])


def test_no_label_on_a_day_without_volume_or_across_a_jump(small_panel):
    volume, jump = small_panel.volume.copy(), small_panel.jump.copy()
    volume[20, 0], jump[20, 1] = 0, True
    marked = replace(small_panel, volume=volume, jump=jump)

    def missing(target, ticker):
        return (10 + np.flatnonzero(np.isnan(labels(marked, target, 2)[10:30, ticker]))).tolist()

    assert [missing(t, 0) for t in ("gap", "volatility", "return")] == [[20], [20], [18, 20]]
    assert [missing(t, 1) for t in ("gap", "volatility", "return")] == [[20], [], [18, 19]]


def test_har_is_least_squares_on_three_trailing_means(small_panel):
    spread = np.log(np.maximum(np.log(small_panel.high / small_panel.low), 0.001))
    weights = fit_har(small_panel)
    har = baselines(small_panel, "volatility", 1, weights)["har"]
    means = [1, *(spread[60 - span : 60, 2].mean() for span in (1, 5, 22))]
    assert har[60, 2] == pytest.approx(np.dot(weights, means))
    assert np.nanmean(har - labels(small_panel, "volatility")) == pytest.approx(0, abs=1e-9)


def test_a_days_features_need_only_the_stated_memory():
    long = generated_panel(4, 410)
    recent = long.at_cutoff(400, BAR_MEMORY).stories_from(BAR_MEMORY - STORY_MEMORY)
    for build in (price_features, news_features):
        for name, values in build(long).items():
            assert build(recent)[name][-1] == pytest.approx(values[400], abs=1e-9), name

from dataclasses import replace

import numpy as np
import pytest

from models.errors import UserError
from models.evaluation.scores import daily_rank_ic
from models.forecast.drivers import drivers
from models.forecast.forecaster import Forecaster
from models.forecast.labels import labels
from models.forecast.learners.networks import LstmCore, Network, TransformerCore, count_parameters
from models.forecast.panel import BARS
from models.forecast.recipe import TARGETS, Training, recipe
from models.forecast.state import read_state, write_state

QUICK = Training(window=10, steps=5)


def fitted(panel, name, target="gap", row=100, training=QUICK):
    return Forecaster(recipe(name), target, training).fit(panel.at_cutoff(row, row))


def test_recipes_are_equal_however_they_are_spelled():
    assert recipe("siamese") == recipe("Transformer+siamese-tercile")
    assert recipe("ridge") == recipe("none+ridge") == recipe("raw+ridge").without_text()
    assert recipe("default").without_text().name == "price-only"


@pytest.mark.parametrize("name", ["bert", "", "attention+ridge", "siamese+siamese-score"])
def test_a_recipe_that_cannot_be_is_refused(name):
    with pytest.raises(UserError, match="Give"):
        recipe(name)


@pytest.mark.parametrize("core", [TransformerCore, LstmCore])
def test_every_variant_gets_the_same_number_of_parameters(core):
    counts = [count_parameters(Network(core, inputs, None)) for inputs in (3, 20, 84, 404, 790)]
    assert 51_000 <= min(counts) <= max(counts) < 53_000


@pytest.mark.parametrize(
    "name", ["default", "raw+ridge", "scalar+lightgbm", "scalar+transformer", "raw+lstm"]
)
def test_each_learner_finds_a_planted_signal(panel, name):
    model = fitted(panel, name, row=150, training=Training(window=10, steps=100))
    assert np.nanmean(daily_rank_ic(model.predict(panel, 150), labels(panel, "gap")[150:])) > 0.2


@pytest.mark.parametrize("name", ["default", "attention+lstm", "shuffled+transformer"])
def test_a_saved_model_forecasts_a_live_day_as_the_backtest_did(small_panel, name, tmp_path):
    model = fitted(small_panel, name, row=90)
    write_state(model.state(), tmp_path)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".safetensors"]
    live = Forecaster.from_state(read_state(tmp_path)).predict(small_panel.at_cutoff(105, 105), 105)
    assert live[0] == pytest.approx(model.predict(small_panel, 90)[15], abs=1e-7)


def test_a_model_refuses_another_encoder_and_other_features(small_panel):
    model = fitted(small_panel, "raw+ridge")
    with pytest.raises(UserError, match="vectors of words, not of other"):
        model.predict(replace(small_panel, texts=replace(small_panel.texts, encoder="other")), 100)
    model.about["inputs"].reverse()
    with pytest.raises(UserError, match="other features"):
        model.predict(small_panel, 100)


def test_too_little_history_is_refused(small_panel):
    with pytest.raises(UserError, match="needs 60 trading days of labels, and there are 29"):
        fitted(small_panel, "default", row=30)


def test_too_little_text_gives_the_price_only_model_and_says_so(small_panel):
    quiet = small_panel.keeping(slice(None, None, 10))
    model = fitted(quiet, "default")
    assert model.about["note"].startswith("price-only: too little text")
    assert model.about["encoder"] is None
    assert (model.predict(quiet, 100) == fitted(quiet, "price-only").predict(quiet, 100)).all()


@pytest.fixture(scope="module")
def awkward(small_panel):
    """Ticker 0 never moves, 1 has no news, 2 stops trading and 3 lists after the fit."""
    grids = {name: getattr(small_panel, name).copy() for name in (*BARS, "member")}
    for name in BARS:
        grids[name][:-1, 0] = 10
        grids[name][103:, 2] = grids[name][:104, 3] = np.nan
    grids["member"][104:, 2] = grids["member"][:105, 3] = False
    stories = small_panel.stories
    kept = (stories.ticker != 1) & grids["member"][stories.day, stories.ticker]
    return replace(small_panel, stories=stories[kept], **grids)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["default", "attention+transformer"])
def test_awkward_tickers_get_a_sound_forecast_or_none(awkward, name, target):
    forecasts = fitted(awkward, name, target).predict(awkward, 100)
    assert (np.isfinite(forecasts) == awkward.member[100:]).all()
    if target == "volatility":
        assert forecasts[:, 0] == pytest.approx(np.log(0.001), abs=1)
    else:
        assert abs(forecasts[:, 0]).max() < 1e-3


@pytest.mark.parametrize("target", TARGETS)
def test_one_ticker_that_never_moves(small_panel, target):
    flat = {name: np.full((111, 1), 10.0) for name in BARS}
    alone = replace(small_panel.only(small_panel.tickers[:1]), **flat)
    alone = alone.keeping(np.repeat(np.arange(len(alone.stories)), 3))
    forecasts = fitted(alone, "default", target).predict(alone, 100)
    assert forecasts == pytest.approx(np.log(0.001) if target == "volatility" else 0, abs=1e-6)


def test_a_drivers_weight_is_what_the_forecast_loses_without_it(panel):
    model = fitted(panel, "scalar+ridge", row=200)
    top = drivers(model, panel).sort_values("weight").iloc[-1]
    ticker, stories = panel.tickers.index(top.ticker), panel.stories
    taken = (stories.day == 200) & (stories.ticker == ticker) & (stories.text == top.text_id)
    change = model.predict(panel, 200) - model.predict(panel.keeping(~taken), 200)
    assert top.weight == pytest.approx(change[0, ticker])
    assert top.weight > 0

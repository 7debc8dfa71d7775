"""The audit passes every recipe, and catches each leak that is planted."""

from dataclasses import replace

import numpy as np
import pytest

from models.evaluation.audit import audit, audit_recipes, rewrite_future
from models.evaluation.walk import fit_here
from models.forecast import scaling
from models.forecast.features import moves
from models.forecast.labels import labels
from models.forecast.recipe import TARGETS, Training, recipe
from models.forecast.targets import price_inputs
from models.forecast.variants import make_variant

ROW = 90
QUICK = Training(horizon=2, window=10, steps=3)


def test_the_default_recipe_passes(panel):
    wanted = [(recipe("default"), target) for target in TARGETS]
    assert max(each.change for each in audit_recipes(panel, ROW, wanted, QUICK)) < 1e-6


@pytest.mark.parametrize(
    "name", ["scalar+lstm", "raw+lightgbm", "attention", "siamese+ridge", "shuffled+ridge"]
)
def test_every_variant_and_learner_passes(small_panel, name):
    (result,) = audit_recipes(small_panel, ROW, [(recipe(name), "return")], QUICK)
    assert result.passed


def fit(panel, name):
    return fit_here(panel.at_cutoff(ROW, ROW), [(recipe(name), "gap")], QUICK)[0]


def honest(panel):
    return fit(panel, "siamese+ridge").predict(panel, ROW)


def late_article(panel):
    """The stories of the next morning are filed under the day that they are too late for."""
    day = np.where(panel.stories.day == ROW + 1, ROW, panel.stories.day)
    stories = replace(panel.stories, day=day)[np.lexsort((panel.stories.ticker, day))]
    return fit(panel, "raw+ridge").predict(replace(panel, stories=stories), ROW)


def siamese_label_from_the_test_period(panel):
    model = fit(panel, "siamese+ridge")
    leaky = make_variant("siamese-tercile", "gap", QUICK)
    leaky.label = lambda known: labels(panel, "return", 60)[: len(known.days)]
    leaky.fit(panel.at_cutoff(ROW, ROW))
    model.variants["siamese-tercile"] = leaky
    return model.predict(panel, ROW)


def scaler_fitted_on_everything(panel):
    model = fit(panel, "ridge")
    model.scaler = scaling.fit_scaler(scaling.stack(price_inputs(panel, "gap"))[panel.member])
    return model.predict(panel, ROW)


def test_a_later_split_changes_not_one_bit_of_the_inputs(panel):
    before, after = (
        scaling.stack(price_inputs(given, "volatility"))[:ROW].tobytes()
        + moves(given).daily[:ROW].tobytes()
        for given in (panel, rewrite_future(panel, ROW))
    )
    assert before == after


def the_days_own_open(panel):
    return fit(panel, "ridge").predict(panel, ROW) + 0.01 * moves(panel).gap[ROW:]


def a_price_level(panel):
    return fit(panel, "ridge").predict(panel, ROW) + 1e-5 * np.log(panel.close[ROW - 1])


@pytest.mark.parametrize(
    "forecast",
    [
        honest,
        late_article,
        siamese_label_from_the_test_period,
        scaler_fitted_on_everything,
        the_days_own_open,
        a_price_level,
    ],
)
def test_planted_leaks_are_caught(small_panel, forecast):
    (result,) = audit(lambda given: [forecast(given)[:1]], small_panel, ROW)
    assert result.passed == (forecast is honest)

import numpy as np
import pandas as pd
import pytest

from models.erai.evaluation import Jury, equal_footing, top_share
from models.erai.formulas import prior_weights
from models.erai.learning import Components, learn


def lesson(days, effect):
    """Posts on 40 stocks whose log MPP is the prior's score, plus `effect` and noise."""
    chance, size, prior = np.random.default_rng(0), 6000, prior_weights("mpp")
    features = pd.DataFrame(chance.normal(0, 0.3, (size, len(prior))), columns=list(prior))
    features = features.assign(side=chance.choice([1.0, -1.0], size), copy=0, unpriced=0)
    vectors = chance.normal(0, 1, (size, 16)) * np.linspace(2, 0.1, 16)
    logs = features @ pd.Series(prior) + effect(features, vectors) + chance.normal(0, 0.3, size)
    where = {"ticker": chance.integers(40, size=size), "ordinal": chance.integers(days, size=size)}
    return features, vectors, pd.DataFrame({**where, "mpp": np.exp(logs)})


def learned(features, vectors, outcomes):
    return learn(features, Components.of(vectors), outcomes, "mpp", 60)


@pytest.mark.parametrize("feature", ["pro", "author_record"])
def test_a_planted_effect_is_learned(feature):
    weights, _ = learned(*lesson(750, lambda features, _: features[feature]))
    change = pd.Series(weights).drop("vector") - pd.Series(prior_weights("mpp"))
    assert change[feature] == pytest.approx(0.9, abs=0.1)  # shrunk towards the prior
    assert change.drop(feature).abs().max() < 0.1


def test_an_effect_in_the_vectors_is_learned():
    features, vectors, outcomes = lesson(750, lambda _, vectors: 0.2 * vectors[:, 1])
    _, projection = learned(features, vectors, outcomes)
    assert np.corrcoef(projection.apply(vectors), vectors[:, 1])[0, 1] > 0.95


def test_one_bad_quarter_does_not_turn_the_stance_round_but_years_do():
    def side_after(days):
        return learned(*lesson(days, lambda features, _: -1.8 * features["side"]))[0]["side"]

    assert side_after(60) > 0.6
    assert side_after(1200) < 0


def test_tied_posts_share_the_last_places_of_the_top_tenth():
    share = top_share(np.array([9, 5, 5, 5, 5, *[0] * 15], float), np.zeros(20, int))
    assert share.tolist() == [1, 0.25, 0.25, 0.25, 0.25, *[0] * 15]


def test_measures_on_a_worked_example():
    outcome, score = np.array([1, 2, 2, 4.0]), np.array([0, 5, 1, 1.0])
    jury = Jury(outcome, np.arange(4), np.zeros(4, int))
    assert jury.accuracy(score).value == pytest.approx((1 + 1 + 1 + 0 + 0.5) / 5)
    assert jury.top_tenth(score).value == pytest.approx(2)
    assert jury.mean().value == 2.25


def test_repeating_posts_of_one_price_path_does_not_narrow_the_intervals():
    outcome, score = np.random.default_rng(0).normal(size=(2, 60))

    def widths(copies):
        jury = Jury(
            outcome.repeat(copies), np.arange(60).repeat(copies), np.zeros(60 * copies, int)
        )
        return [
            np.ptp(each.interval) for each in (jury.mean(), jury.accuracy(score.repeat(copies)))
        ]

    assert widths(30) == pytest.approx(widths(1), rel=0.05)
    assert widths(1)[0] == pytest.approx(2 * 1.96 * outcome.std() / 60**0.5, rel=0.15)


def test_a_text_that_only_tells_the_stance_claims_nothing_on_an_equal_footing():
    chance = np.random.default_rng(0)
    side, (volatility, noise, wording) = (
        chance.choice([1.0, -1.0], 4000),
        chance.normal(size=(3, 4000)),
    )
    outcome, nowhere = 2 * side + volatility + noise, np.zeros(4000, int)
    strata = nowhere, equal_footing(side, volatility, nowhere)
    overall, equal = (
        Jury(outcome, np.arange(4000), s).accuracy(3 * side + wording) for s in strata
    )
    assert overall.interval[0] > 0.7
    assert equal.interval[0] < 0.5 < equal.interval[1]

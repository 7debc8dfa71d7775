from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from models.erai.corpus import Counts
from models.erai.eisenstein import FittedLexicon, fit_lexicon

WORDS = [f"w{number:02}" for number in range(40)]
MU = np.r_[np.full(20, 0.015), np.full(20, 0.035)]
GAMMA = np.r_[np.linspace(0.1, 0.8, 10), -np.linspace(0.8, 0.1, 10), np.zeros(20)]
LISTS = dict(zip(WORDS[:20], np.sign(GAMMA), strict=False))


def generated(texts, tau=None, gamma=GAMMA):
    chance = np.random.default_rng(0)
    side = chance.choice([1, -1], texts)
    rates = MU * (1 + side[:, None] * gamma)
    if tau:
        rates = chance.gamma(tau * rates)
    matrix = chance.multinomial(chance.integers(20, 60, texts), rates / rates.sum(1, keepdims=True))
    return Counts(
        sparse.csr_array(matrix.astype(float)), pd.Index(WORDS), np.ones(texts, bool)
    ), side


def test_known_weights_are_recovered_from_generated_text():
    counts, side = generated(30_000)
    fitted = fit_lexicon(counts, LISTS)
    assert counts.align(fitted.gamma) == pytest.approx(GAMMA, abs=0.04)
    assert counts.align(fitted.gamma) @ counts.align(fitted.mu) == pytest.approx(0, abs=1e-9)
    assert np.mean(np.sign(fitted.multinomial(counts)) == side) > 0.95


def test_the_concentration_of_bursty_text_is_recovered():
    counts, side = generated(30_000, tau=60)
    fitted = fit_lexicon(counts, LISTS)
    assert fitted.tau == pytest.approx(60, rel=0.15)
    assert counts.align(fitted.gamma) == pytest.approx(GAMMA, abs=0.07)
    assert np.mean(np.sign(fitted.dcm(counts)) == side) > 0.9


def test_tau_stays_positive_where_words_never_repeat():
    # Less bursty than a multinomial, which makes the moment estimate negative.
    counts = Counts.of([["up", "buy", "the"], ["down", "sell", "the"]] * 20)
    fitted = fit_lexicon(counts, {"up": 1, "buy": 1, "down": -1, "sell": -1})
    assert fitted.tau > 0
    assert fitted.gamma == pytest.approx(
        {"up": 0.9, "buy": 0.9, "down": -0.9, "sell": -0.9}, abs=0.01
    )
    assert np.sign(fitted.dcm(counts)[:2]).tolist() == [1, -1]


def test_a_word_on_the_wrong_list_is_dropped():
    counts, _ = generated(5_000)
    assert "w10" not in fit_lexicon(counts, LISTS | {"w10": 1}).gamma


@pytest.mark.parametrize("texts", [[], [[]], [["up"]], [["up", "and", "up"]]])
def test_nothing_is_fitted_without_both_lists(texts):
    assert fit_lexicon(Counts.of(texts), {"up": 1, "down": -1}) is None


def test_both_likelihoods_on_a_worked_example():
    fitted = FittedLexicon(gamma={"up": 0.5, "down": -0.2}, mu={"up": 0.1, "down": 0.2}, tau=10)
    counts = Counts.of([["up", "up", "down", "the"], []])
    assert fitted.multinomial(counts) == pytest.approx([(2 * log(3) - log(1.5)) / 4.1, 0])
    # For "up", a = 1.5 and b = 0.5; for "down", a = 2.4 and b = 1.6.
    twice_up = log(1.5 * 2.5) - log(0.5 * 1.5)
    assert fitted.dcm(counts) == pytest.approx([(twice_up - log(2.4 / 1.6)) / 4.1, 0])

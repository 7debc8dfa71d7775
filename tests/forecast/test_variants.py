from dataclasses import replace

import numpy as np
import pytest
import torch

from models.encoder.checkpoint import find_checkpoint
from models.encoder.reference import load_transformer
from models.encoder.tokens import load_tokenizer
from models.errors import UserError
from models.forecast.contrastive import contrastive_loss, draw_pairs, fit_siamese, inliers
from models.forecast.lower_layers import read_lower_layers
from models.forecast.panel import Stories
from models.forecast.reading.crossfit import cross_fit, solve_ridge
from models.forecast.reading.peers import spill_over
from models.forecast.reading.phrases import find_names
from models.forecast.recipe import Training
from models.forecast.summary import summarise
from models.forecast.tokens import word_id
from models.forecast.variants import make_variant
from models.forecast.variants.cofinetuned import LastLayer


def variant(name):
    return make_variant(name, "gap", Training())


@pytest.fixture
def sparse_news(small_panel):
    """The first ticker has texts 0 and 1 on day 5, and text 2 on day 9."""
    day = np.array([5, 5, 9])
    stories = Stories(day, np.zeros(3, int), np.arange(3), small_panel.cutoff_at[day])
    texts = replace(small_panel.texts, sentiment=np.array([5.0, 4.0, 1.0]))
    return replace(small_panel, stories=stories, texts=texts)


def test_scalar_sentiment_decays_to_neutral(sparse_news):
    sentiment = variant("scalar").transform(sparse_news)["sentiment"]
    expected = [
        3,
        4.5,
        3 + 1.5 * np.exp(-0.03),
        3 + 1.5 * np.exp(-0.06),
        3 + 1.5 * np.exp(-0.09),
        1,
    ]
    assert sentiment[4:10, 0] == pytest.approx(expected)
    assert (sentiment[:, 1] == 3).all()


def test_scalar_refuses_an_encoder_without_sentiment(sparse_news):
    headless = replace(sparse_news.texts, sentiment=np.full(3, np.nan))
    with pytest.raises(UserError, match="no sentiment head"):
        variant("scalar").transform(replace(sparse_news, texts=headless))


def test_raw_vectors_are_daily_means_carried_forward(sparse_news):
    grid, vectors = variant("raw").transform(sparse_news)["vector"], sparse_news.texts.vectors
    assert np.isnan(grid[4, 0]).all()
    assert np.isnan(grid[:, 1]).all()
    assert grid[8, 0] == pytest.approx(vectors[:2].astype(float).mean(axis=0))
    assert grid[12, 0] == pytest.approx(vectors[2])


def test_shuffled_texts_come_from_earlier_days(sparse_news):
    (grid,) = variant("shuffled").transform(sparse_news).values()
    assert np.isnan(grid[:9, 0]).all()
    assert any(np.allclose(grid[9, 0], earlier) for earlier in sparse_news.texts.vectors[:2])


def test_attention_is_a_softmax_over_the_days_articles(small_panel, sparse_news):
    attention = variant("attention")
    attention.fit(small_panel)
    state, pool = attention.state, attention.network(sparse_news)
    query = torch.nn.init.normal_(pool.queries, std=0.2)[0].detach().numpy()
    vectors = small_panel.texts.vectors[:2].astype(float)
    weights = np.exp((vectors - state["key_centre"]) @ state["key_axes"] @ query)
    expected = weights / weights.sum() @ ((vectors - state["centre"]) * state["gain"])
    pooled = pool(np.array([5 * 6, 5 * 6 + 1])).detach().numpy()
    assert pooled[0] == pytest.approx(expected, abs=1e-4)
    assert not pooled[1].any()


def test_the_last_layer_alone_gives_the_encoders_own_cls_vector(sparse_news, tiny_encoder):
    checkpoint = find_checkpoint(str(tiny_encoder))
    texts = ["beats estimates", "cuts its outlook on weak chip demand"]
    extras = read_lower_layers(checkpoint, np.array([1, 2]), texts)
    layer = LastLayer(replace(sparse_news, texts=replace(sparse_news.texts, extras=extras)), {})
    whole = load_transformer(checkpoint).base_model
    for ours, text in zip(layer.read(np.array([5 * 6, 9 * 6])), texts, strict=True):
        ids = torch.tensor([load_tokenizer(checkpoint).encode(text).ids])
        assert torch.allclose(ours, whole(ids)[0][0, 0], atol=0.05)


def test_contrastive_loss():
    loss = contrastive_loss(torch.tensor([0.4, 0.4, 1.5]), torch.tensor([1.0, 0.0, 0.0]))
    assert loss.item() == pytest.approx((0.08 + 0.18 + 0) / 3)


def test_half_of_the_pairs_share_a_bin():
    bins = np.repeat([0, 1, 1, 2], 50)
    left, right, same = draw_pairs(bins, 64, np.random.default_rng(0))
    assert same.sum() == 32 == (~same).sum()
    assert ((bins[left] == bins[right]) == same).all()


def test_the_isolation_forest_drops_the_extremes():
    label = np.r_[np.random.default_rng(0).normal(size=398), -30, 40]
    kept = inliers(label, seed=0)
    assert (~kept).sum() == 20
    assert not kept[-2:].any()


@pytest.mark.parametrize(("signal", "low", "high"), [(1, 0.75, 1), (0, 0.47, 0.53)])
def test_pair_auc_on_later_days_shows_signal_and_only_signal(signal, low, high):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2000, 16)).astype("f4")
    label = signal * vectors[:, 0] + 0.1 * rng.normal(size=2000)
    earlier, later = (vectors[:1000], label[:1000]), (vectors[1000:], label[1000:])
    _, metrics = fit_siamese(earlier, later, (0.5,), seed=0, rate=1e-3, batch=64, epochs=10)
    assert low < metrics["pair_auc"] < high
    assert metrics["same_called_same"] + metrics["same_called_different"] == 10_000


@pytest.mark.parametrize(("name", "bins"), [("median", 2), ("tercile", 3), ("quartile", 3)])
def test_the_forecaster_never_reads_the_days_that_taught_the_siamese(small_panel, name, bins):
    siamese = variant(f"siamese-{name}")
    inputs = siamese.fit(small_panel)["siamese"]
    taught = small_panel.days <= np.datetime64(siamese.metrics["fitted_through"])
    assert taught.sum() > 30
    assert np.isnan(inputs[taught]).all()
    assert np.isfinite(inputs[-1]).all()
    assert (inputs.shape[-1], len(siamese.metrics["bin_edges"])) == (64, bins - 1)


def test_each_ticker_is_found_to_be_its_own_name(panel):
    found = find_names(panel)
    assert found["named"].tolist() == list(panel.tickers)
    assert found["names"].tolist() == [word_id(ticker.lower()) for ticker in panel.tickers]


def test_sparse_ridge_agrees_with_the_closed_form():
    from scipy import sparse

    rng = np.random.default_rng(0)
    rows, wanted = (
        (rng.random((300, 40)) < 0.1).astype("f4"),
        rng.normal(size=(300, 2)).astype("f4"),
    )
    exact = solve_ridge(rows, wanted, 20)
    assert solve_ridge(sparse.csr_array(rows), wanted, 20) == pytest.approx(exact, abs=1e-4)


def test_cross_fitted_scores_do_not_carry_their_own_labels():
    rng = np.random.default_rng(0)
    rows, noise = rng.normal(size=(400, 300)).astype("f4"), rng.normal(size=(400, 1))
    weights, scores = cross_fit(rows, noise, np.arange(400) // 4, 10)
    assert np.corrcoef((rows @ weights).ravel(), noise.ravel())[0, 1] > 0.7
    assert abs(np.corrcoef(scores.ravel(), noise.ravel())[0, 1]) < 0.15


def test_news_spills_to_tickers_that_move_together():
    moves = np.random.default_rng(0).normal(size=(100, 1)) * [1, 1, -1, 0]
    scores = np.zeros((100, 4))
    scores[50, 0] = 1
    assert spill_over(scores, moves, np.array([50]))[50] * 3**0.5 == pytest.approx([0, 1, -1, 0])


def test_lsa_keeps_three_sentences_in_order_and_favours_the_ticker():
    sentences = [
        "Oil prices rose as supply fell.",
        "Oil supply fell again and prices rose further.",
        "The central bank held interest rates.",
        "Interest rates may stay put, the central bank said.",
        "Retail sales were flat in March.",
        "March retail sales were flat, too, abroad.",
        "ACME hired a chef.",
    ]
    summary = summarise(" ".join(sentences), "ACME")
    kept = [sentence for sentence in sentences if sentence in summary]
    assert (len(kept), " ".join(kept), kept[-1]) == (3, summary, sentences[-1])
    assert "ACME" not in summarise(" ".join(sentences))
    assert summarise("Short. And whole.") == "Short. And whole."

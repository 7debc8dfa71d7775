from math import log2

import numpy as np
import pandas as pd
import pytest

from models.erai.copies import find_copies
from models.erai.corpus import Corpus, Counts
from models.erai.formulas import fixed_rankers, prior_weights
from models.erai.grammar import substance
from models.erai.lexicon import Lexicon, pmi_scores
from models.erai.ranker import STATE, Rankers, Reading
from models.erai.reader import Posts, Reader, Scale
from models.erai.sentences import label_worth, sum_sentences
from models.erai.text import by_language, entry, language_of, sentences, words
from models.errors import UserError

NO_NEWS = Corpus.of([])


def posts_of(texts, translations=None, **columns):
    versions = list(map(by_language, texts, translations or [None] * len(texts)))
    blank = dict.fromkeys(["fls", "finbert_tone", *STATE], np.nan)
    values = blank | {"subwords": 1, "pos": 0, "side": 0} | columns
    return Posts(Corpus.of(versions), pd.DataFrame(values, index=range(len(texts))))


def test_words_leave_out_what_only_points_elsewhere():
    text = "$BRK.B won’t drop 1,000.5 &amp; ＢＵＹ @someone https://example.com/a?b 🚀🚀"
    assert words(text, "en") == ["won't", "drop", "1,000.5", "buy", "🚀", "🚀"]


def test_traditional_and_simplified_chinese_give_the_same_words():
    assert words("明年獲利成長！", "zh") == words("明年获利成长", "zh") == ["明年", "获利", "成长"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("$TSM 明年看好 https://example.com/a/b/c/d/e", "zh"),
        ("I like 茅台 a lot", "en"),
        ("", "en"),
    ],
)
def test_language(text, language):
    assert language_of(text) == language


def test_lexicon_entries_keep_their_meaning():
    tokens = ["#Bullish", "short-term", "A+", "$SPY", "🚀"]
    assert [entry(token, "en") for token in tokens] == ["bullish", "short term", "", "", "🚀"]


def test_phrases_of_a_lexicon_count_as_one_word():
    phrases = {"en": {"short squeeze"}, "zh": {"台积电"}}
    corpus = Corpus.of([{"en": "a short squeeze, short", "zh": "台積電"}], phrases)
    assert corpus.counts["en"].frequencies().to_dict() == {"a": 1, "short": 1, "short squeeze": 1}
    assert corpus.counts["zh"].frequencies().to_dict() == {"台积电": 1}


def test_parts_of_speech():
    assert substance("$AAPL The company SOLD 20 phones and 3 computers", "en") == 3 + 2 - 1
    assert substance("公司購買股票", "zh") == 2 - 1
    assert substance("", "en") == 0


def test_pmi_on_a_worked_example():
    first = Counts.of([["margin"] * 15 + ["the"] * 80 + ["moon"] * 3 + ["rare"] * 2])
    second = Counts.of([["margin"] * 2 + ["the"] * 160 + ["moon"] * 38])
    assert pmi_scores(first, second) == pytest.approx(
        {"margin": log2(15.5 / 100 / (2.5 / 200)), "moon": log2(3.5 / 100 / (38.5 / 200))}
    )


def test_sentence_scores_on_a_worked_example():
    assert sentences("Up 2.5% today. Will grow!\n$AAPL ...") == ["Up 2.5% today.", "Will grow!"]
    probabilities = np.array([[0.1, 0.2, 0.7], [0.1, 0.6, 0.3], [0.9, 0.05, 0.05]])
    fls = label_worth("fls", ["not fls", "non-specific fls", "specific fls"])
    assert sum_sentences(probabilities, fls, [3, 0]) == pytest.approx([0.7 + 0.3 - 0.9, 0])
    tone = label_worth("finbert_tone", ["neutral", "positive", "negative"])
    assert sum_sentences(probabilities, tone, [1, 2]) == pytest.approx([-0.7, 0.6])
    with pytest.raises(UserError, match="labels"):
        label_worth("fls", ["positive", "negative"])


def test_each_sign_has_its_own_scale():
    scale = Scale.fit(np.array([-2, 1, 8, np.nan]))
    assert scale.apply(np.array([-1, 0, 2, 99.0])).tolist() == [-0.5, 0, 0.25, 1]


def test_base_1_on_a_worked_example():
    lexicons = [
        Lexicon(role="expertise", language="en", scores={"margin": 2, "lol": -4}),
        Lexicon(role="market", language="en", scores={"buy": 1, "sell": -3}),
    ]
    posts = posts_of(
        ["margin buy buy", "lol sell", "margin lol buy"], subwords=[4, 2, 3], fls=[1, -2, 0.5]
    )
    reader = Reader.fit(posts, NO_NEWS, lexicons)
    expected = {
        "mpp": [1 + 1 + 1 + 1, 0.5 - 1 + 0 - 1, 0.75 - 0.5 + 0.5 + 0.5],
        "ml": [1 + 1 + 0 + 1, 0.5 - 1 + 1 - 1, 0.75 - 0.5 + 0 + 0.5],
    }
    for metric, scores in expected.items():
        rankers = Rankers(metric=metric, reader=reader, default=prior_weights(metric))
        scored = rankers.predict(Reading.of(posts, reader), None)[1].set_index("ranker")
        assert scored.loc["base-1", "score"].tolist() == pytest.approx(scores)
        assert scored.loc["length", "score"].tolist() == [4, 2, 3]
        assert scored.loc["base-1", "lacks"].isna().all()
        assert "FinBERT-tone" in scored.loc["bayesdcm-2", "lacks"].iloc[0]


def test_the_fitted_rankers_on_a_worked_example():
    features = {"len": 0.1, "fls": 0.2, "pos": 0.3}
    features |= {"pro_dcm": 0.4, "word_dcm": 0.5, "tone_dcm": 0.6}
    features |= {"pro_multinomial": 0.7, "word_multinomial": 0.8, "tone_multinomial": 0.9}
    scores = [
        sum(weight * features[name] for name, weight in fixed_rankers("mpp")[ranker].items())
        for ranker in ("bayesdcm-2", "multinomial-3")
    ]
    assert scores == pytest.approx([2.1, 0.5 * (0.1 + 0.7) + 0.33 * (0.2 + 0.9 + 0.3) + 0.8])


def test_tone_adds_the_classifier_to_the_lexicon():
    lexicon = Lexicon(role="tone", language="en", scores={"gain": 1, "loss": -1})
    posts = posts_of(["gain gain", "loss", "gain"], finbert_tone=[0.5, -0.5, -0.75])
    features, _ = Reader.fit(posts, NO_NEWS, [lexicon]).read(posts)
    assert features["tone"].tolist() == pytest.approx([1, -1, 0.1])


def test_each_lexicon_reads_the_language_it_was_made_for():
    lexicons = [
        Lexicon(role="expertise", language="zh", scores={"获利": 1, "buy": 50}),
        Lexicon(role="market", language="en", scores={"buy": 1}),
    ]
    posts = posts_of(["獲利", "獲利獲利 buy", "buy"], ["buy", None, None])
    reader = Reader.fit(posts.take(np.array([0])), NO_NEWS, lexicons)
    features, lacking = reader.read(posts)
    np.testing.assert_equal(features["word"].to_numpy(), [1, np.nan, 1])
    np.testing.assert_equal(features["pro"].to_numpy(), [1, 1, np.nan])
    assert lacking["market lexicon"].tolist() == [False, True, False]


def test_lexicons_and_stance_are_learned_in_both_languages():
    texts = ["buy more lol", "sell now lol", "看好買進", "看壞賣出"] * 20
    news = Corpus.of([{"en": "quarterly revenue now"}] * 20)
    reader = Reader.fit(posts_of(texts, side=[1, -1] * 40), news, [])
    scores = {(each.role, each.language): each.scores for each in reader.lexicons}
    assert scores["expertise", "en"]["revenue"] > 0 > scores["expertise", "en"]["lol"]
    assert scores["market", "zh"]["买进"] > 0 > scores["market", "zh"]["卖出"]
    unseen = posts_of(["time to buy", "卖出", "$AAPL", "sell"], side=[0, 0, 0, 1])
    assert Reading.of(unseen, reader).features["side"].tolist() == [1, -1, 0, 1]


def test_copies():
    pitch = "huge breakout coming this week join my room for alerts"
    posts = [
        (pitch, "A", 0, -1),
        (pitch.upper() + "!!! 🚀 42 https://example.com/1", "A", 0, 0),
        (pitch.replace("huge", "big"), "A", 1, 1),
        (pitch, "B", 1, -1),
        (pitch, "A", 30, -1),
        ("buy the dip", "A", 30, -1),
        ("Buy the dip!", "A", 30, 5),
        ("buy the dip", "A", 31, -1),
        ("sell the dip", "A", 31, -1),
        ("🚀", "A", 31, -1),
        ("📉", "A", 31, -1),
    ]
    texts, tickers, days, expected = zip(*posts, strict=True)
    originals, wording = find_copies(texts, tickers, np.array(days), 20)
    assert originals.tolist() == list(expected)
    assert wording[0] == wording[1] == wording[3]

import json

import pytest

from models.errors import UserError
from tasks.ranking.lexicon_files import import_lexicons, read_lexicon
from tasks.ranking.loose import rank_file
from tasks.ranking.pairwise import Judge, answer_pairs
from tasks.ranking.task_files import import_pairs

MASTER = (
    "Word,Seq_num,Negative,Positive\nABLE,1,0,2009\nLOSS,2,2009,0\nCLOSED,3,-2020,0\nNULL,4,0,0\n"
)
FINPROLEX = [
    {"token": "毛利率", "expertise_score": 1.5},
    {"token": "韭菜們", "expertise_score": -2},
]
NTUSD = [{"token": "moon", "bull_freq": 9, "market_sentiment": "1.2", "word_vec": [0.1, 0.2]}]


def written(folder, name, content, encoding="utf-8"):
    path = folder / name
    path.write_bytes(
        (content if isinstance(content, str) else json.dumps(content)).encode(encoding)
    )
    return path


@pytest.mark.parametrize(
    ("name", "content", "role", "language", "scores"),
    [
        ("a.json", FINPROLEX, "expertise", "zh", {"毛利率": 1.5, "韭菜们": -2}),
        ("b.json", NTUSD, "market", "en", {"moon": 1.2}),
        ("c.csv", MASTER, "tone", "en", {"able": 1, "loss": -1}),
        (
            "positive and negative.csv",
            "Title\n\n" + MASTER.replace(",", ";"),
            "tone",
            "en",
            {"able": 1, "loss": -1},
        ),
        ("d.csv", "word;score\nup;0,5\ndown;-1,25\n", "market", "en", {"up": 0.5, "down": -1.25}),
        ("Loughran-McDonald.neg", "LOSS\r\n\r\nNull\r\n", "tone", "en", {"loss": -1, "null": -1}),
        (
            "bullish_words.txt",
            "\ufeff; mine\nshort squeeze\n🚀\n",
            "market",
            "en",
            {"short squeeze": 1, "🚀": 1},
        ),
    ],
)
def test_lexicon_formats(tmp_path, name, content, role, language, scores):
    found = read_lexicon(written(tmp_path, name, content), None, None)
    assert (found.role, found.language) == (role, language)
    assert dict(found.entries.to_numpy().tolist()) == scores


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("words.txt", "up\ndown\n", "--polarity"),
        ("words.lst", "up\ndown\n", "--polarity"),
        ("words.pos", "", "no rows"),
        ("words.pos", "up\t0.5\ndown\t-1\n", "more than a word"),
        ("a.json", "[{", "not valid JSON"),
        ("a.json", [{"token": "up", "expertise_score": "high"}], "not a number"),
    ],
)
def test_a_bad_lexicon_is_refused_with_all_its_batch(bare, tmp_path, now, name, content, message):
    paths = [written(tmp_path, "good.neg", "loss\n"), written(tmp_path, name, content)]
    with pytest.raises(UserError, match=message):
        import_lexicons(bare.wh, paths, now)
    assert bare.rows("FROM lexicons") == []


@pytest.mark.parametrize("written", ["−2.75", "(2.75)", "2.75-"])
def test_a_negative_score_however_it_is_written(tmp_path, written):
    (tmp_path / "words.csv").write_text(f"word,score\ncrash,{written}\n", encoding="utf-8")
    assert read_lexicon(tmp_path / "words.csv", None, None).entries.values.tolist() == [
        ["crash", -2.75]
    ]


def test_importing_a_lexicon_again_replaces_it(bare, tmp_path, now):
    path = written(tmp_path, "a.csv", "token,score\nup,1\ndown,-1\nodd,x\n")
    import_lexicons(bare.wh, [path], now)
    assert bare.rows("SELECT kind, reason FROM quarantine") == [
        ("lexicon", "the score is not a number")
    ]
    bare.wh.publish()
    import_lexicons(bare.wh, [path], now)
    assert not bare.wh.publish()
    import_lexicons(bare.wh, [written(tmp_path, "a.csv", "token,score\nup,2\n")], now)
    assert bare.rows("SELECT token, score FROM lexicons") == [("up", 2)]
    import_lexicons(bare.wh, [written(tmp_path, "b.txt", "loss\n")], now, "tone", "negative", True)
    assert bare.rows("SELECT role, token, score FROM lexicons") == [("tone", "loss", -1)]


def test_pairs_get_labels_from_outcomes_and_bad_rows_are_quarantined(bare, tmp_path, now):
    pair = {"post1": "a", "post2": "b", "MPP1": 0.2, "MPP2": 0.1, "ML1": -0.1, "ML2": -0.3}
    changes = [{}, {"ML1": -0.5, "MPP1": 0.1}, {"MPP_label": 0}, {"post2": " "}, {"ML_label": 2}]
    path = written(tmp_path, "set.json", [pair | c | {"index": i} for i, c in enumerate(changes)])
    import_pairs(bare.wh, [path], now)
    assert bare.rows("SELECT mpp_label, ml_label FROM pairs ORDER BY position") == [
        (1, 0),
        (None, 1),
        (0, 0),
    ]
    assert bare.rows("SELECT row_number, reason FROM quarantine ORDER BY 1") == [
        (4, "a post is empty"),
        (5, "a label is neither 0 nor 1"),
    ]


def test_answers_are_written_in_the_official_form(bare, pairs_file, tmp_path, now):
    import_pairs(bare.wh, [pairs_file], now)
    expected = [
        record | {"MPP_prediction": record["MPP_label"], "ML_prediction": record["ML_label"]}
        for record in json.loads(pairs_file.read_bytes())
    ]
    for source in (str(pairs_file), "train"):
        outcome = answer_pairs(
            Judge(bare.scorer(), "length"), source, None, 0, tmp_path / "out.json"
        )
        assert json.loads((tmp_path / "out.json").read_bytes()) == expected
        assert next(iter(outcome.tables.values()))["accuracy"].tolist() == [1, 1]
    with pytest.raises(UserError, match=r"neither a file nor an imported set of pairs \(train\)"):
        answer_pairs(Judge(bare.scorer(), "length"), "test", None, 0, None)


def test_a_ranking_file_is_answered_with_its_indexes(bare, tmp_path, now):
    import_lexicons(bare.wh, [written(tmp_path, "a.json", FINPROLEX)], now)
    texts = ["韭菜們快跑啊", "", "毛利率會提高", "毛利率會提高", "今天天氣很好"]
    records = [{"index": 10 + i, "post_rationale": text} for i, text in enumerate(texts)]
    path, out = written(tmp_path, "posts.json", records), tmp_path / "out.json"
    outcome = rank_file(bare.scorer(), path, "base-1", "mpp", out)
    assert json.loads(out.read_text()) == [12, 13, 14, 10, 11]
    assert outcome.notes == ["base-1 lacks: FinBERT-FLS, expertise lexicon, market lexicon."]
    rank_file(bare.scorer(), path, "default", "mpp", out)
    assert json.loads(out.read_text())[::4] == [12, 13]


def test_the_published_lexicons(real_data):
    found = {
        path.name: read_lexicon(path, None, None) for path in (real_data / "lexicons").iterdir()
    }
    assert {name: (file.role, file.language) for name, file in found.items()} == {
        "FinProLex.json": ("expertise", "zh"),
        "FinWords.neg": ("market", "en"),
        "FinWords.pos": ("market", "en"),
        "Loughran-McDonald.neg": ("tone", "en"),
        "Loughran-McDonald.pos": ("tone", "en"),
    }
    assert all(len(file.entries) > 0.9 * len(file.screened.raw) for file in found.values())

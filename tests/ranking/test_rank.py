import json
import shutil
from datetime import date

import numpy as np
import pytest

from models.encoder import load_encoder
from models.erai.formulas import RANKERS
from tasks.ranking.evaluation import evaluate_rankers
from tasks.ranking.lexicon_files import import_lexicons
from warehouse import registry

SCORES = """
SELECT s.* FROM post_scores s JOIN posts USING (post_id, ticker) WHERE day BETWEEN ? AND ?
ORDER BY ALL
"""
PITCH = "guaranteed breakout coming this week join my room for alerts"


def test_every_post_is_scored_by_every_ranker_with_an_earlier_model(shared_ranked, market):
    counts = shared_ranked.rows(
        "SELECT ranker, count(*), bool_and(cutoff_day <= day AND isfinite(score)) FROM post_scores "
        "JOIN posts USING (post_id, ticker) JOIN models USING (model_id) GROUP BY ALL"
    )
    assert sorted(counts) == [(name, 2 * len(market.posts), True) for name in sorted(RANKERS)]
    assert shared_ranked.outcome.problems == []
    assert any(note.startswith("base-1 lacks: FinBERT-FLS") for note in shared_ranked.outcome.notes)
    assert set(shared_ranked.outcome.tables["top posts"]["day"].dt.date) == {market.days[-1]}


def test_the_unsupervised_ranker_serves_until_there_are_enough_outcomes(shared_ranked):
    models = shared_ranked.rows("SELECT recipe, (metrics->>'outcomes')::INT >= 200 FROM models")
    assert set(models) == {("unsupervised", False), ("learned", True)}


def test_the_parts_add_up_to_the_score(shared_ranked):
    assert shared_ranked.rows(
        "SELECT count(*) = (SELECT count(*) FROM post_scores), max(abs(score - total)) < 1e-8 "
        "FROM (SELECT post_id, ticker, ranker, metric, sum(contribution) AS total "
        "FROM post_score_parts GROUP BY ALL) "
        "JOIN post_scores USING (post_id, ticker, ranker, metric)"
    ) == [(True, True)]


def test_missing_stances_are_inferred_and_marked(shared_ranked, market):
    truth = market.posts.set_index("post_id")["stance"]
    inferred = dict(
        shared_ranked.rows("SELECT post_id, stance FROM post_outcomes WHERE stance_inferred")
    )
    assert len(inferred) > 100
    assert all(post_id.endswith("7") for post_id in inferred)
    assert np.mean([truth[post_id] == stance for post_id, stance in inferred.items()]) > 0.95


def test_a_repeat_changes_nothing(ranked, market):
    ranked.wh.publish()
    assert ranked.rank().summary == "No posts to score; 0 new outcomes."
    assert ranked.train().summary == "No ranker is due."
    assert "fitting" not in ranked.rank(since=market.days[-30]).summary
    assert not ranked.wh.publish()


@pytest.mark.parametrize("at", [3, 230])
def test_scores_do_not_depend_on_later_data_or_on_earlier_runs(shared_ranked, unranked, market, at):
    day = market.days[at]
    for table, later in (("prices", ">="), ("posts", ">"), ("news", ">")):
        unranked.change(f"DELETE FROM {table} WHERE day {later} ?", day)
    unranked.rank(day, since=day)
    expected = shared_ranked.rows(SCORES, day, day)
    assert expected
    assert unranked.rows(SCORES, date.min, date.max) == expected


def test_features_on_a_worked_example(shared_ranked, market):
    day = market.days[200]
    (_, ticker, author, side, volatility, crowd, record), *_ = shared_ranked.rows(
        "SELECT post_id, ticker, author, side, volatility, crowd, author_record FROM post_features "
        "JOIN posts USING (post_id, ticker) WHERE day = ?",
        day,
    )
    bars = market.prices.query("ticker == @ticker and day < @day").tail(20)
    assert volatility == pytest.approx(np.log(np.log(bars.high / bars.low).mean() / 0.03), abs=1e-5)
    ((net, declared),) = shared_ranked.rows(
        "SELECT sum(stance_side(stance)), count(stance) FROM posts "
        "WHERE ticker = ? AND day BETWEEN ? AND ?",
        *(ticker, market.days[180], market.days[199]),
    )
    assert crowd == pytest.approx(side * net / (declared + 10), abs=1e-5)
    calls = shared_ranked.rows(
        "SELECT mpp, ml FROM post_outcomes JOIN posts USING (post_id, ticker, stance) "
        "WHERE author = ? AND day <= ?",
        *(author, market.days[180]),
    )
    merits = [(mpp + ml) / (mpp - ml) for mpp, ml in calls]
    assert record == pytest.approx(sum(merits) / (len(merits) + 5), abs=1e-5)


def test_copies_odd_posts_and_neighbours(ranked, market):
    day = market.days[-1]
    before = ranked.rows(SCORES, day, day)
    for number in range(5):
        ranked.post(f"spam-{number}", "ZZAAA", day, f"$ZZAAA {PITCH} {number} 🚀")
    ranked.post("spam-elsewhere", "ZZAAB", day, f"$ZZAAB {PITCH}")
    ranked.post("empty", "ZZAAA", day, "", None)
    ranked.post("unknown", "NOPE", day, "up and away " * 500)
    ranked.post(
        "chinese", "ZZAAA", day, "明年獲利看好", None, translation="looks strong, buying more"
    )
    ranked.rank(since=day)
    assert set(before) < set(ranked.rows(SCORES, day, day))
    assert ranked.rows("SELECT count(*) FROM top_posts WHERE post_id LIKE 'spam%'") == [(2,)]
    default = "FROM post_scores WHERE ranker = 'default' AND metric = 'mpp'"
    scores = dict(ranked.rows(f"SELECT post_id, score {default}"))
    assert scores["spam-1"] == pytest.approx(scores["spam-0"] - 3, abs=0.2)
    lacks = dict(ranked.rows(f"SELECT post_id, lacks {default}"))
    assert "stance" in lacks["empty"]
    assert "prices" in lacks["unknown"]
    assert ranked.rows("SELECT stance FROM post_stances WHERE post_id = 'chinese'") == [
        ("bullish",)
    ]


def test_a_post_is_scored_again_when_the_bar_before_it_arrives(ranked, market):
    day = market.days[-1]
    complete = ranked.rows(SCORES, day, day)
    ranked.change("CREATE TABLE late AS FROM prices WHERE day = ?", market.days[-2])
    ranked.change("DELETE FROM prices WHERE day = ?", market.days[-2])
    ranked.rank()
    assert ranked.rows(SCORES, day, day) != complete
    ranked.change("INSERT INTO prices FROM late")
    ranked.rank()
    assert ranked.rows(SCORES, day, day) == complete


def test_a_rollback_holds_and_a_replay_displaces_no_later_champion(ranked, market, now):
    def champions():
        with ranked.wh.read() as db:
            return [registry.champion(db, metric) for metric in ("mpp", "ml")]

    latest = champions()
    ranked.train(market.days[150], force=True)
    assert champions() == latest
    with ranked.wh.write("a test") as db:
        held = registry.rollback(db, "mpp", now)
    assert "A rollback holds the mpp ranker in place." in ranked.train(force=True).notes
    ranked.rank(since=market.days[-1])
    mpp, ml = champions()
    assert (mpp, ml.cutoff_day) == (held, market.days[-1])
    used = {row[3] for row in ranked.rows(SCORES, market.days[-1], date.max)}
    assert used == {held.model_id, ml.model_id}


def test_a_new_lexicon_or_a_lost_model_leads_to_a_refit(ranked, market, tmp_path, now):
    (tmp_path / "LM.pos").write_text("strong\ngain\n")
    (tmp_path / "LM.neg").write_text("weak\ndrop\n")
    import_lexicons(ranked.wh, [tmp_path / "LM.pos", tmp_path / "LM.neg"], now)
    outcome = ranked.rank(since=market.days[-1])
    assert "fitting" in outcome.summary
    assert "default lacks: FinBERT-FLS, FinBERT-tone." in outcome.notes
    scores = ranked.rows(SCORES, market.days[-1], date.max)
    shutil.rmtree(ranked.wh.home.models)
    ranked.rank(since=market.days[-1])
    assert ranked.rows(SCORES, market.days[-1], date.max) == scores


def test_sentence_classifiers_read_english_by_label_name(bare, tiny_encoder, tmp_path, market):
    folder = shutil.copytree(tiny_encoder, tmp_path / "fls")
    config = json.loads((folder / "config.json").read_text())
    labels = {"0": "Specific FLS", "1": "Not FLS", "2": "Non-specific FLS"}
    (folder / "config.json").write_text(json.dumps(config | {"id2label": labels, "label2id": None}))
    day = market.days[-1]
    bare.post("a", "A", day, "明年看好", translation="Sales surge. Strong demand!")
    bare.post("b", "A", day, "明年看壞")
    bare.configure(fls_model=str(folder), tone_model=str(tmp_path / "absent"))
    notes = bare.rank().notes
    assert "there is no such folder. Set `tone_model`" in notes[0]
    found = load_encoder(folder).encode(["Sales surge.", "Strong demand!"]).probabilities
    expected = sum(row.max() * (1, -1, 0.5)[row.argmax()] for row in found)
    assert bare.rows("SELECT score FROM internal.sentence_scores") == [(pytest.approx(expected),)]
    fls = dict(bare.rows("SELECT post_id, fls FROM post_features"))
    assert fls == {"a": np.sign(expected), "b": None}


def test_the_report_agrees_with_sql(ranked, market):
    since = market.days[100]
    outcome = evaluate_rankers(ranked.wh, ranked.settings, ranked.moment(), since)
    table = outcome.tables["rankers on later posts"].set_index("ranker")
    assert set(table.index) == {*RANKERS, "default, text only", "all posts"}
    ((top, accuracy),) = ranked.rows(
        "WITH judged AS (SELECT score, ml FROM post_scores "
        "JOIN post_outcomes USING (post_id, ticker) "
        "JOIN posts USING (post_id, ticker) WHERE ranker = 'rule' AND metric = 'ml' AND day >= ?) "
        "SELECT (SELECT avg(ml) "
        "FROM (FROM judged QUALIFY percent_rank() OVER (ORDER BY score) > 0.9)), "
        "avg((1 + sign(a.score - b.score)) / 2) FROM judged a JOIN judged b ON a.ml > b.ml",
        since,
    )
    shown = table.loc["rule", ["top-tenth ML", "ML pairs"]].str.split("%").str[0].astype(float)
    assert shown.tolist() == pytest.approx([100 * top, 100 * accuracy], abs=0.2)
    # The generated posts say nothing about the prices.
    assert "not clearly different on any measure" in outcome.notes[1]
    page = (ranked.wh.home.reports / "ranking.html").read_text()
    assert "default less rule" in page
    assert "base-1 lacks: FinBERT-FLS" in page


def test_an_empty_warehouse(bare):
    assert bare.rank().summary == "No posts to score; 0 new outcomes."
    assert bare.train().summary == "There are no posts to fit rankers on."
    assert "No report yet" in evaluate_rankers(bare.wh, bare.settings, bare.moment()).summary

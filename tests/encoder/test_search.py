from math import log

import pytest

from tasks.embedding.embed import embed
from tasks.embedding.settings import EncoderSettings

MOVES = "ticker, title, gap, return_1d, return_5d"


@pytest.fixture
def stories(warehouse, settings, add_news, make_checkpoint):
    """AAPL opens at 100, 101, ... from Friday 1 March 2024, and closes half a point higher."""
    with warehouse.write("test") as db:
        db.execute(
            "INSERT INTO prices SELECT 'AAPL', day, p, p + 1, p, p + 0.5, p + 0.5, 1, NULL, NULL "
            "FROM (SELECT day, 99 + row_number() OVER (ORDER BY day) AS p FROM sessions "
            "WHERE day BETWEEN '2024-03-01' AND '2024-03-28')"
        )
    add_news("apple profit rises")
    add_news("apple profit rises", ticker="MSFT")
    add_news("oil falls bank cuts jobs loss warning")
    (latest,) = add_news("apple profit rises !", at="2024-03-06 12:00:00+00")
    add_news("apple profit rises ! !", at="2024-03-20 12:00:00+00")
    embed(warehouse, EncoderSettings(name=str(make_checkpoint(hidden_size=16)[0])), None)
    embed(warehouse, settings, None)
    warehouse.publish()
    return latest


def test_stories_like_sees_only_what_was_known(warehouse, stories):
    with warehouse.snapshot() as db:
        found = db.execute(f"SELECT {MOVES} FROM stories_like(?, k := 1)", [stories]).fetchall()
        everything = db.execute("SELECT count(*) FROM stories_like(?)", [stories]).fetchall()
        assert db.execute("FROM stories_like(7)").fetchall() == []
    gap, next_day = pytest.approx(log(101 / 100.5)), pytest.approx(log(102 / 101))
    assert found == [
        ("AAPL", "apple profit rises", gap, next_day, None),
        ("MSFT", "apple profit rises", None, None, None),
    ]
    assert everything == [(3,)]


def test_no_move_spans_an_error_of_the_data(warehouse, stories):
    with warehouse.write("test") as db:
        db.execute("INSERT INTO price_jumps VALUES ('AAPL', '2024-03-08', 0.5, 'a splice')")
        ((vector,),) = db.execute(
            "SELECT vector FROM embeddings JOIN encoders USING (encoder) "
            "WHERE in_use AND text_id = ?",
            [stories],
        ).fetchall()
        found = db.execute(f"SELECT {MOVES} FROM similar_stories(?, k := 1)", [vector]).fetchall()
    assert found[0][2:] == (pytest.approx(log(103 / 102.5)), pytest.approx(log(104 / 103)), None)


def test_the_similar_command(warehouse, stories, newstape):
    warehouse.home.settings.touch()
    result = newstape("similar", "Apple profit rises", "-n", 1, "--home", warehouse.home.root)
    expected = "1.000 2024-03-04 AAPL +0.50% +0.99% +4.83% apple profit rises"
    assert " ".join(result.stdout.splitlines()[2].split()) == expected
    result = newstape("similar", "oil", "--as-of", "2024-03-01", "--home", warehouse.home.root)
    assert "No encoded story" in result.stdout

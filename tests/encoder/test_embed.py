import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from models.encoder import Encoder, load_encoder
from models.errors import UserError
from models.forecast.summary import summarise
from tasks.embedding.embed import embed
from tasks.embedding.settings import EncoderSettings
from tasks.embedding.vectors import current_encoder, read_vectors
from tasks.moment import moment_for
from warehouse.home import Home
from warehouse.store import Warehouse
from warehouse.vectors import prune


@pytest.fixture
def encoded_texts(monkeypatch):
    """Every text that reaches a real encoder."""
    seen, encode = [], Encoder.encode

    def recording(self, texts, advance=None):
        seen.extend(texts)
        return encode(self, texts, advance)

    monkeypatch.setattr(Encoder, "encode", recording)
    return seen


def rows(wh, query):
    with wh.read() as db:
        return db.execute(query).fetchall()


def files(wh):
    return sorted(wh.home.vectors.rglob("*.parquet"))


def at(wh, day, now):
    with wh.read() as db:
        return moment_for(db, now, day)


def test_vectors_come_back_in_the_order_asked(warehouse, settings, add_news):
    titles = [f"oil {number}" for number in range(2500)]
    ids = np.array(add_news(*titles))
    embed(warehouse, settings.model_copy(update={"shard_texts": 2200}), None)
    key = current_encoder(warehouse, settings)
    asked = [*np.random.default_rng(0).choice(2500, 6), 0, 0]
    expected = load_encoder(settings.name).encode([titles[i] for i in asked])

    vectors, sentiment = read_vectors(warehouse, key, ids[asked])
    assert vectors.dtype == np.float16
    np.testing.assert_allclose(vectors, expected.vectors, atol=3e-3)
    np.testing.assert_allclose(sentiment, expected.sentiment, atol=1e-3)
    in_sql = rows(warehouse, f"FROM embeddings WHERE text_id = {ids[0]}")
    assert in_sql == [(ids[0], key, vectors[-1].tolist(), sentiment[-1])]
    with pytest.raises(UserError, match="1 of 2 texts have no vector"):
        read_vectors(warehouse, key, [ids[0], 7])


def test_only_known_texts_are_encoded_and_only_once(
    warehouse, settings, add_news, encoded_texts, now
):
    add_news("oil rises", at="2024-03-04 14:00:00+00")
    add_news("oil rises", ticker="XOM")
    add_news("oil falls", at="2024-03-04 14:00:01+00", summary="on jobs")
    moment = at(warehouse, date(2024, 3, 4), now)
    embed(warehouse, settings, moment)
    assert encoded_texts == ["oil rises"]
    assert warehouse.publish()
    assert embed(warehouse, settings, moment).summary.startswith("No new texts")
    assert not warehouse.publish()
    embed(warehouse, settings, None)
    assert encoded_texts == ["oil rises", "oil falls on jobs"]


def test_two_runs_at_once_share_the_work(warehouse, settings, add_news, encoded_texts, sentences):
    add_news(*set(sentences))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: embed(Warehouse(warehouse.home), settings, None), "ab"))
    assert sorted(encoded_texts) == sorted(set(sentences))
    assert rows(warehouse, "SELECT count(*) FROM embeddings") == [(len(set(sentences)),)]


def test_only_an_article_that_overflows_is_summarised(
    warehouse, settings, add_news, encoded_texts, sentences
):
    article = " ".join(f"{sentence.capitalize()}." for sentence in sentences)
    fits = " ".join(f"Warning profit record sales warning {n}." for n in range(9))
    add_news("Café 🚀", summary=article)
    add_news("Short", summary=fits)
    embed(warehouse, settings, None)
    assert set(encoded_texts) == {f"Café 🚀 {summarise(article, 'AAPL')}", f"Short {fits}"}


def test_an_interrupted_backfill_keeps_its_finished_shards(
    warehouse, settings, add_news, encoded_texts, monkeypatch
):
    add_news(*(f"oil {number}" for number in range(10)))
    settings = settings.model_copy(update={"shard_texts": 4})
    encode = Encoder.encode

    def interrupted(*arguments):
        if len(encoded_texts) == 8:
            raise KeyboardInterrupt
        return encode(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Encoder, "encode", interrupted)
        embed(warehouse, settings, None)
    assert embed(warehouse, settings, None).summary.startswith("Encoded 2 texts")
    assert len(encoded_texts) == len(set(encoded_texts)) == 10


def test_a_new_encoder_backfills_beside_the_one_in_use(
    warehouse, settings, add_news, make_checkpoint, now
):
    add_news("oil rises", "oil falls")
    embed(warehouse, settings, None)
    old = current_encoder(warehouse, settings)
    new = EncoderSettings(name=str(make_checkpoint(hidden_size=16)[0]), backfill_minutes=0)
    counts = "SELECT len(vector), count(*), count(sentiment) FROM embeddings GROUP BY 1 ORDER BY 1"

    add_news("bank cuts jobs")
    outcome = embed(warehouse, new, at(warehouse, None, now))
    assert f"{old} stays in use" in outcome.notes[-1]
    assert current_encoder(warehouse, new) == old
    assert rows(warehouse, counts) == [(32, 3, 3)]

    embed(warehouse, new, None)
    assert current_encoder(warehouse, new) != old
    add_news("record sales")
    embed(warehouse, new, at(warehouse, None, now), also=[old])
    assert rows(warehouse, counts) == [(16, 4, 0), (32, 4, 4)]


def test_a_changed_folder_never_stands_in_for_a_champions_encoder(
    warehouse, finbert, add_news, make_checkpoint
):
    folder = shutil.copytree(finbert, warehouse.home.root / "mine")
    settings = EncoderSettings(name="mine")
    embed(warehouse, settings, None)
    old = current_encoder(warehouse, settings)
    shutil.copytree(make_checkpoint(seed=1)[0], folder, dirs_exist_ok=True)
    add_news("oil rises")
    with pytest.raises(UserError, match=f"no longer those of the encoder {old}"):
        embed(warehouse, settings, None, also=[old])


def test_small_files_are_merged_and_outlive_an_open_snapshot(
    warehouse, settings, add_news, monkeypatch
):
    monkeypatch.setattr("tasks.embedding.files.MERGE_FILES", 3)
    ids = add_news("oil rises", "oil falls")
    embed(warehouse, settings.model_copy(update={"shard_texts": 1}), None)
    key = current_encoder(warehouse, settings)
    before, _ = read_vectors(warehouse, key, ids)
    warehouse.publish()
    with warehouse.snapshot() as analyst:
        add_news("bank cuts jobs")
        assert "Merged 3 small vector files." in embed(warehouse, settings, None).notes
        later = datetime.now(UTC) + timedelta(days=4)
        assert prune(warehouse, later) == 0
        warehouse.publish()
        assert prune(warehouse, datetime.now(UTC)) == 0
        assert analyst.execute("SELECT count(vector) FROM embeddings").fetchall() == [(2,)]
    assert prune(warehouse, later) == 3
    assert len(files(warehouse)) == 1
    assert rows(warehouse, "SELECT count(vector) FROM embeddings") == [(3,)]
    np.testing.assert_array_equal(read_vectors(warehouse, key, ids)[0], before)


def test_files_of_another_home_are_adopted_without_repeats(
    warehouse, settings, add_news, encoded_texts, tmp_path
):
    add_news("oil rises")
    other = Warehouse(Home(shutil.copytree(warehouse.home.root, tmp_path / "it's [a] k=v home")))
    embed(other, settings, None)
    for wh in (warehouse, other):
        add_news("oil falls", wh=wh)
    embed(warehouse, settings, None)
    shutil.copytree(warehouse.home.vectors, other.home.vectors, dirs_exist_ok=True)
    (files(other)[0].parent / "torn.parquet").write_bytes(b"PAR1")
    encoded_texts.clear()

    outcome = embed(other, settings, None)
    assert (encoded_texts, outcome.notes) == ([], ["Adopted 1 vectors found in vectors/."])
    assert "torn.parquet was left out" in outcome.problems[0]
    assert rows(other, "SELECT count(*), count(DISTINCT text_id) FROM embeddings") == [(2, 2)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: file.write_bytes(bytes(file.stat().st_size)),
    ],
)
def test_a_damaged_file_is_named_and_encoded_again(warehouse, settings, add_news, damage):
    ids = add_news("oil rises")
    embed(warehouse, settings, None)
    key = current_encoder(warehouse, settings)
    before, _ = read_vectors(warehouse, key, ids)
    file = files(warehouse)[0]
    damage(file)
    with pytest.raises(UserError, match="missing or damaged"):
        read_vectors(warehouse, key, ids)
    assert f"{file.name} was missing or damaged" in embed(warehouse, settings, None).problems[0]
    np.testing.assert_array_equal(read_vectors(warehouse, key, ids)[0], before)

import json
import platform

import numpy as np
import pandas as pd
import pytest

from models.encoder import load_encoder
from models.encoder.cpu import engine
from models.encoder.engine import fidelity
from models.errors import UserError

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 is for x86")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def wide(make_checkpoint):
    return make_checkpoint(labels="abc", hidden_size=256, initializer_range=0.05)[0]


def test_int8_is_chosen_keeps_the_vectors_and_is_prepared_once(wide, sentences, cache, monkeypatch):
    exact = load_encoder(wide, precision="full").encode(sentences).vectors
    encoder = load_encoder(wide)
    vectors = encoder.encode(sentences).vectors
    assert "int8" in encoder.engine.description
    assert 0.995 < fidelity(vectors, exact).mean() < 0.999999

    monkeypatch.setattr(engine, "read_bert", None)
    np.testing.assert_array_equal(load_encoder(wide).encode(sentences).vectors, vectors)
    next(cache.rglob("graph.xml")).write_text("<")
    with pytest.raises(UserError, match="is damaged"):
        load_encoder(wide)


def test_a_checkpoint_that_rounding_harms_is_not_rounded(wide, sentences, cache, monkeypatch):
    monkeypatch.setattr(engine, "weight_limit", lambda: 1)
    encoder = load_encoder(wide)
    assert "int8 kept a fidelity of 0." in encoder.engine.description
    assert json.loads(next(cache.rglob("choice.json")).read_text())["arithmetic"] != "int8"
    exact = load_encoder(wide, precision="full").encode(sentences).vectors
    assert fidelity(encoder.encode(sentences).vectors, exact).mean() > 0.995


def test_fidelity_is_blind_to_what_all_vectors_share():
    exact = np.array([[100.0, 1], [100, -1]])
    np.testing.assert_allclose(fidelity(exact[::-1], exact), [-1, -1])


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    ],
)
def test_real_checkpoints_keep_fidelity_on_real_headlines(real_data, name):
    titles = pd.read_parquet(real_data / "us/news.parquet", columns=["title"])["title"]
    texts = titles.sample(300, random_state=0).tolist()
    exact = load_encoder(name, precision="full").encode(texts)
    encoder = load_encoder(name)
    encoded = encoder.encode(texts)
    kept = fidelity(encoded.vectors, exact.vectors)
    assert "int8" in encoder.engine.description
    assert kept.mean() >= 0.995 and np.percentile(kept, 1) >= 0.98
    assert np.mean((encoded.sentiment > 3) == (exact.sentiment > 3)) >= 0.99

import json
import string

import numpy as np
import pytest
import torch
import transformers

from tasks.embedding.settings import EncoderSettings

WORDS = "profit loss rises falls apple bank oil warning record sales cuts jobs".split()  # noqa: SIM905
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.ascii_lowercase]
VOCABULARY += [*string.digits, *string.punctuation]
VOCABULARY += [f"##{character}" for character in string.ascii_lowercase + string.digits]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.2,
    "max_position_embeddings": 130,
}


@pytest.fixture(scope="session")
def sentences():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(WORDS, size)) for size in random.integers(1, 100, 40)]


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    """Saves a tiny random model, and returns its folder and the model itself."""

    def make(kind="bert", labels=(), pooling=None, seed=0, **sizes):
        folder = tmp_path_factory.mktemp(kind)
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(VOCABULARY), **SIZES | sizes
        )
        loader = transformers.AutoModel
        if labels:
            config.id2label = dict(enumerate(labels))
            loader = transformers.AutoModelForSequenceClassification
        torch.manual_seed(seed)
        model = loader.from_config(config).eval()
        for name, parameter in model.named_parameters():
            if parameter.ndim == 1:  # Fresh biases and gains are too plain to show a mix-up.
                parameter.data += torch.randn_like(parameter) * (0.1 if "bias" in name else 0.2)
        model.save_pretrained(folder)
        vocabulary = {word: index for index, word in enumerate(VOCABULARY)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
        if pooling:
            modules = [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize")]
            listing = [{"type": f"sentence_transformers.models.{m}", "path": p} for m, p in modules]
            (folder / "modules.json").write_text(json.dumps(listing))
            (folder / "1_Pooling").mkdir()
            (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
        return folder, model

    return make


@pytest.fixture(scope="session")
def finbert(make_checkpoint):
    return make_checkpoint(labels=("positive", "negative", "neutral"))[0]


@pytest.fixture
def settings(finbert):
    return EncoderSettings(name=str(finbert))


@pytest.fixture
def add_news(warehouse):
    def add(*titles, ticker="AAPL", at="2024-03-04 12:00:00+00", summary=None, wh=warehouse):
        """Stores stories, and returns their text ids."""
        with wh.write("test") as db:
            rows = db.execute(
                "INSERT INTO news SELECT $ticker, $at, $at, "
                "(SELECT min(day) FROM sessions WHERE cutoff_at >= $at::TIMESTAMPTZ), title, "
                "$summary, NULL, NULL, text_id(story(title, $summary::VARCHAR)) "
                "FROM unnest($titles::VARCHAR[]) t(title) RETURNING text_id",
                {"ticker": ticker, "at": at, "titles": list(titles), "summary": summary},
            )
            return [text_id for (text_id,) in rows.fetchall()]

    return add

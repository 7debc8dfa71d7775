import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from models.encoder import Encoder, load_encoder
from models.encoder.checkpoint import find_checkpoint
from models.encoder.encoder import torch_engine
from models.encoder.engine import fidelity
from models.encoder.packing import PADDING, pack
from models.errors import UserError

AWKWARD = ["", "   ", "🚀🚀🚀", "贵州茅台净利润增长", "profit " * 200_000, "x" * 100_000, "\x00"]
MEAN = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}


def on_torch(folder, precision="full"):
    checkpoint = find_checkpoint(str(folder))
    return Encoder(checkpoint, torch_engine(checkpoint, "cpu", precision))


def one_at_a_time(folder, model, texts, pool):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    vectors, probabilities = [], []
    for text in texts:
        with torch.no_grad():
            result = model(torch.tensor([tokenizer(text).input_ids]), output_hidden_states=True)
        vectors.append(pool(result.hidden_states[-1][0]))
        probabilities.append(result.logits[0].softmax(0) if "logits" in result else torch.ones(0))
    return torch.stack(vectors).numpy(), torch.stack(probabilities).numpy()


@pytest.mark.parametrize("load", [load_encoder, on_torch])
@pytest.mark.parametrize(
    ("kind", "labels", "pooling"),
    [
        ("bert", "abc", None),
        ("bert", "", MEAN),
        ("bert", "ab", {"pooling_mode": "max"}),
        ("distilbert", "ab", None),
        ("roberta", "abc", None),
        ("electra", "ab", None),
        ("mpnet", "", MEAN),
    ],
)
def test_engines_agree_with_transformers(make_checkpoint, sentences, load, kind, labels, pooling):
    folder, model = make_checkpoint(kind, labels, pooling)

    def pool(states):
        if not pooling:
            return states[0]
        pooled = states.mean(0) if pooling is MEAN else states.amax(0)
        return pooled / pooled.norm()

    vectors, probabilities = one_at_a_time(folder, model, sentences, pool)
    encoded = load(folder, precision="full").encode(sentences)
    np.testing.assert_allclose(encoded.vectors, vectors, atol=3e-3)
    np.testing.assert_allclose(encoded.probabilities, probabilities, atol=1e-3)


@pytest.mark.parametrize("load", [load_encoder, on_torch])
def test_awkward_texts_encode_and_leave_their_neighbours_alone(finbert, load):
    encoder = load(finbert)
    encoded = encoder.encode([*AWKWARD, "profit rises", "profit " * 128])
    assert np.isfinite(encoded.vectors).all()
    assert ((encoded.sentiment >= 1) & (encoded.sentiment <= 5)).all()
    alone = encoder.encode(["profit rises"]).vectors[0]
    np.testing.assert_allclose(encoded.vectors[-2], alone, atol=3e-3)
    np.testing.assert_allclose(encoded.vectors[4], encoded.vectors[-1], atol=3e-3)
    assert encoder.encode([]).vectors.shape == (0, 32)


def test_order_survives_chunking(finbert, sentences, monkeypatch):
    encoder = load_encoder(finbert)
    whole, steps = encoder.encode(sentences).vectors, []
    monkeypatch.setattr("models.encoder.encoder.CHUNK_TEXTS", 7)
    np.testing.assert_allclose(encoder.encode(sentences, steps.append).vectors, whole, atol=3e-3)
    assert sum(steps) == len(sentences)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 600), max_size=60), st.integers(1, 2000), st.booleans())
def test_packing_keeps_every_token_with_its_text(lengths, budget, share_rows):
    ids = [[1000 * text + place for place in range(size)] for text, size in enumerate(lengths)]
    found = {}
    for whole in pack(ids, budget, share_rows=share_rows):
        assert whole.ids.size <= budget or len(whole.ids) == 1
        assert share_rows or len(whole.texts) == len(whole.ids)
        for batch in whole.halves() if len(whole.ids) > 1 else [whole]:
            assert (batch.owners != PADDING).sum() == batch.lengths.sum()
            for owner, text in enumerate(batch.texts):
                own = batch.owners == owner
                assert own.any(axis=1).sum() == 1
                assert own.argmax() == batch.starts[owner]
                assert batch.positions[own].tolist() == list(range(lengths[text]))
                assert found.setdefault(text, batch.ids[own].tolist()) == ids[text]
    assert len(found) == len(ids)


def test_headlines_pack_with_little_padding():
    lengths = np.random.default_rng(0).lognormal(3.2, 0.6, 4000).astype(int).clip(4, 512)
    batches = list(pack([[1] * size for size in lengths], 384))
    assert sum(batch.ids.size for batch in batches) < 1.03 * lengths.sum()


def test_running_out_of_memory_halves_the_batches(finbert, sentences):
    encoder = on_torch(finbert)
    expected, network, room = encoder.encode(sentences).vectors, encoder.engine.network, 300

    def small_device(ids, *rest):
        if ids.numel() > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return network(ids, *rest)

    encoder.engine.network = small_device
    np.testing.assert_allclose(encoder.encode(sentences).vectors, expected, atol=3e-3)
    assert encoder.engine.budget <= room
    room = 1
    with pytest.raises(UserError, match="too little free memory"):
        encoder.encode(sentences)


def test_the_gpu_network_in_fp16_keeps_fidelity_and_never_reads_the_device(finbert, sentences):
    from models.encoder.torch_bert import PackedBert
    from models.encoder.weights import read_bert

    encoder = on_torch(finbert)
    exact, bert = encoder.encode(sentences).vectors, read_bert(encoder.checkpoint)
    encoder.engine.network = PackedBert(bert, "cpu", torch.float16)
    assert fidelity(encoder.encode(sentences).vectors, exact).min() > 0.999
    # Tensors on the meta device have no values, so anything that would wait for one raises.
    grid = torch.zeros(4, 64, dtype=torch.int32, device="meta")
    starts = torch.zeros(9, dtype=torch.int64, device="meta")
    vectors, logits = PackedBert(bert, "meta", torch.float16)(grid, grid, grid, starts)
    assert (vectors.shape, logits.shape) == ((9, 32), (9, 3))


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_gpu_gives_the_vectors_of_the_cpu(finbert, sentences, device):
    if not getattr(torch, device).is_available():
        with pytest.raises(UserError, match=f"set to {device}"):
            load_encoder(finbert, device=device)
        pytest.skip(f"no {device} device")
    exact = load_encoder(finbert, device="cpu").encode(sentences * 300).vectors
    vectors = load_encoder(finbert, device=device).encode(sentences * 300).vectors
    assert fidelity(vectors, exact).min() > 0.995

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from models.encoder import load_encoder
from models.encoder.checkpoint import find_checkpoint
from models.encoder.tokens import count_tokens
from models.errors import UserError


def edit_config(folder, drop=(), **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    kept = {key: value for key, value in config.items() if key not in drop}
    (folder / "config.json").write_text(json.dumps(kept))


@pytest.fixture
def folder(finbert, tmp_path):
    return shutil.copytree(finbert, tmp_path / "copy")


@pytest.mark.parametrize(
    ("labels", "scores", "dropped"),
    [
        (("positive", "negative", "neutral"), (5, 1, 3), ()),
        (("Neutral", "Positive", "Negative"), (3, 5, 1), ("model_type",)),
        (("Neutral", "Positive", "Negative"), (3, 5, 1), ("model_type", "architectures")),
        (("Not FLS", "Non-specific FLS", "Specific FLS"), (np.nan,) * 3, ()),
        (("NEGATIVE", "POSITIVE"), (1, 5), ()),
    ],
)
def test_checkpoints_laid_out_like_the_finberts(make_checkpoint, labels, scores, dropped):
    folder, model = make_checkpoint(labels=labels)
    for name in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        (folder / name).unlink()
    old_names = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in model.state_dict().items()
    }
    old_names["bert.embeddings.position_ids"] = torch.arange(130)[None]
    torch.save(old_names, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    edit_config(folder, dropped)

    encoder = load_encoder(folder)
    encoded = encoder.encode(["PROFIT rises"])
    expected = model(torch.tensor([[2, 5, 7, 3]])).logits.softmax(1).detach().numpy()
    assert encoder.labels == tuple(label.lower() for label in labels)
    np.testing.assert_allclose(encoded.probabilities, expected, atol=1e-4)
    np.testing.assert_allclose(encoded.sentiment, expected @ scores, atol=1e-3)


def test_code_in_a_checkpoint_never_runs(folder, tmp_path):
    mark = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return Path.touch, (mark,)

    (folder / "model.safetensors").unlink()
    torch.save({"weight": Payload()}, folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="more than weights"):
        load_encoder(folder)
    (folder / "custom.py").write_text(f"open({str(mark)!r}, 'w')")
    edit_config(folder, model_type="custom", auto_map={"AutoModel": "custom.Model"})
    with pytest.raises(UserError, match="never runs"):
        load_encoder(folder)
    assert not mark.exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda f: (f / "model.safetensors").unlink(), "needs config.json and model.safetensors"),
        (lambda f: (f / "model.safetensors").write_text("version https://git-lfs"), "damaged"),
        (lambda f: (f / "config.json").write_text("{"), "not valid JSON"),
        (lambda f: (f / "tokenizer.json").write_text("{"), "tokenizer cannot be read"),
        (lambda f: edit_config(f, num_hidden_layers=3), "lack encoder.layer.2"),
        (lambda f: edit_config(f, num_hidden_layers=3, hidden_act="relu"), "lack bert.encoder"),
        (lambda f: edit_config(f, id2label={0: "positive", 1: "negative"}), "shapes"),
        (lambda f: edit_config(f, vocab_size=20), "more tokens"),
    ],
)
def test_a_broken_checkpoint_is_an_error_that_names_the_cause(folder, damage, cause):
    damage(folder)
    with pytest.raises(UserError, match=cause):
        load_encoder(folder)


def test_a_hub_that_cannot_be_reached_is_an_error(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="Cannot load the encoder nobody/nothing: the download"):
        load_encoder("nobody/nothing")


def test_the_key_follows_the_files_and_the_token_limit(folder, tmp_path):
    checkpoint = find_checkpoint(str(folder))
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / "copy")
    assert find_checkpoint(str(moved)).key() == checkpoint.key() == checkpoint.key(9999)
    assert checkpoint.key(16) == checkpoint.key() + ":16"
    edit_config(moved, layer_norm_eps=1e-3)
    assert find_checkpoint(str(moved)).key() != checkpoint.key()


def test_counting_tokens_needs_no_weights(folder):
    (folder / "model.safetensors").unlink()
    assert count_tokens(str(folder), ["", "profit rises!", "oil " * 900]) == [0, 3, 900]

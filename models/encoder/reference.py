"""Runs any BERT-like architecture through transformers' own code."""

from typing import Any

import torch
from torch import Tensor

from models.encoder.checkpoint import Checkpoint
from models.encoder.packing import PADDING
from models.encoder.torch_engine import pool_tokens


def load_transformer(checkpoint: Checkpoint) -> Any:
    """The fp32 model, with its head if it has one. No weight is left at a random value."""
    import transformers

    config = dict(checkpoint.config)
    kind = config.pop("model_type")
    if kind not in transformers.CONFIG_MAPPING or "auto_map" in config:
        raise checkpoint.unusable("it needs code from its repository, which newstape never runs")
    loader = (
        transformers.AutoModelForSequenceClassification
        if checkpoint.labels
        else transformers.AutoModel
    )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = loader.from_pretrained(
            checkpoint.folder,
            config=transformers.CONFIG_MAPPING[kind].from_dict(config),
            dtype=torch.float32,
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
    except Exception as error:  # Each weight format fails with errors of its own.
        cause = str(error).partition("\n")[0]
        raise checkpoint.unusable(f"its weights cannot be read ({cause})") from error
    missing = [key for key in report["missing_keys"] if checkpoint.labels or "pooler" not in key]
    if missing:
        raise checkpoint.unusable(f"its weights lack {min(missing)}")
    if model.config.is_encoder_decoder or model.can_generate():
        raise checkpoint.unusable(f"{kind} is not an encoder")
    return model.eval()


class TransformersNetwork:
    """A `Network` for batches with one text to a row."""

    def __init__(self, checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> None:
        self._pooling = checkpoint.pooling
        self._has_head = bool(checkpoint.labels)
        self._model = load_transformer(checkpoint).to(device, dtype)

    def __call__(
        self, ids: Tensor, positions: Tensor, owners: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor]:
        real = owners != PADDING
        ids = ids.long().masked_fill(~real, self._model.config.pad_token_id or 0)
        result = self._model(ids, attention_mask=real.long(), output_hidden_states=self._has_head)
        states = result.hidden_states[-1] if self._has_head else result[0]
        vectors = pool_tokens(states.flatten(0, 1), owners, starts, self._pooling)
        return vectors, result.logits if self._has_head else vectors[:, :0]

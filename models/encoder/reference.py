"""Runs any BERT-like architecture through transformers' own code."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch

from models.encoder.checkpoint import Checkpoint
from models.encoder.engine import Output
from models.encoder.packing import PADDING, Batch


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


class ReferenceEngine:
    share_rows = False

    def __init__(self, checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> None:
        self.description = f"transformers {str(dtype).removeprefix('torch.')} on {device}"
        self.budget = 1024 if device == "cpu" else 16384
        self._device = device
        self._pooling = checkpoint.pooling
        self._has_head = bool(checkpoint.labels)
        self._model = load_transformer(checkpoint).to(device, dtype)

    def run(self, batches: Iterable[Batch]) -> Iterator[Output]:
        return map(self._forward, batches)

    @torch.inference_mode()
    def _forward(self, batch: Batch) -> Output:
        mask = torch.from_numpy(batch.owners != PADDING).to(self._device)
        ids = torch.from_numpy(batch.ids).long().to(self._device)
        ids = ids.masked_fill(~mask, self._model.config.pad_token_id or 0)
        result = self._model(ids, attention_mask=mask.long(), output_hidden_states=self._has_head)
        hidden = (result.hidden_states[-1] if self._has_head else result[0]).float()
        if self._pooling == "cls":
            vectors = hidden[:, 0]
        elif self._pooling == "mean":
            vectors = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        else:
            vectors = hidden.masked_fill(~mask[..., None], -torch.inf).amax(1)
        logits = result.logits.float() if self._has_head else vectors[:, :0]
        return Output(batch.texts, vectors.cpu().numpy(), logits.cpu().numpy())

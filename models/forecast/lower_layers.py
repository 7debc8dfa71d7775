"""An encoder split in two: the states that enter its last layer, and that layer's weights."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from models.encoder.checkpoint import Checkpoint
from models.encoder.hardware import torch_device, torch_dtype
from models.encoder.reference import load_transformer
from models.encoder.tokens import load_tokenizer, tokenise
from models.errors import UserError
from models.forecast.panel import Array
from models.forecast.state import State, nest

TOKENS = 32  # of each text: a headline, and the start of its summary
BATCH = 48
MOST_BYTES = 2e9
KINDS = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
LINEARS = ("query", "key", "value", "mix", "widen", "narrow")
NORMS = ("mixed_norm", "output_norm")


@torch.no_grad()
def read_lower_layers(checkpoint: Checkpoint, rows: Array, texts: Sequence[str]) -> State:
    """Run the frozen layers once over `texts`, which are these `rows` of a panel's texts."""
    config = checkpoint.config
    activation = config.get("hidden_act", config.get("activation", "gelu"))
    if config["model_type"] not in KINDS or activation != "gelu":
        raise UserError(
            f"The co-fine-tuned variant needs a BERT, DistilBERT or RoBERTa encoder, and "
            f"{checkpoint.name} is not one. Choose another encoder or model."
        )
    size = len(texts) * TOKENS * checkpoint.width * 2
    if size > MOST_BYTES:
        raise UserError(
            f"The co-fine-tuned variant would hold {size / 1e9:.1f} GB of token states, and its "
            f"limit is {MOST_BYTES / 1e9:.0f} GB. Lower `history_days` under [forecast]."
        )
    model, device = load_transformer(checkpoint).base_model, torch_device()
    stack = model.transformer if config["model_type"] == "distilbert" else model.encoder
    last, stack.layer = stack.layer[-1], stack.layer[:-1]
    model.to(device, torch_dtype(device, "auto"))
    tokenizer = load_tokenizer(checkpoint)
    tokenizer.enable_truncation(TOKENS)
    encoded = [each.ids for each in tokenise(tokenizer, texts)]
    lengths = np.array([len(ids) for ids in encoded])
    states = np.zeros((len(texts), TOKENS, checkpoint.width), np.float16)
    for length in np.unique(lengths):  # texts of one length need no padding
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // BATCH + 1):
            ids = torch.tensor([encoded[row] for row in batch], device=device)
            states[batch, :length] = model(ids)[0].half().cpu().numpy()

    linears = [m for m in last.modules() if isinstance(m, nn.Linear)]
    norms = [m for m in last.modules() if isinstance(m, nn.LayerNorm)]
    weights = {
        f"{name}.{kind}": value.detach().numpy()
        for name, module in zip(LINEARS + NORMS, linears + norms, strict=True)
        for kind, value in module.named_parameters()
    }
    return nest("last_layer", weights) | {
        "state_rows": rows,
        "states": states,
        "lengths": lengths,
        "heads": np.array(model.config.num_attention_heads),
        "epsilon": np.array(norms[0].eps),
    }

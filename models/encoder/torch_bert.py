"""BERT over packed rows in torch, for GPUs."""

import torch
from torch import Tensor
from torch.nn import functional

from models.encoder.torch_engine import pool_tokens
from models.encoder.weights import Affine, Bert

Pair = tuple[Tensor, Tensor]


class PackedBert:
    """A `Network`. It never waits for the device, so the host can prepare the next batch."""

    def __init__(self, bert: Bert, device: str, dtype: torch.dtype) -> None:
        def moved(affine: Affine) -> Pair:
            weight, bias = (torch.tensor(part).to(device, dtype) for part in affine)
            return weight, bias

        self._words, self._positions = moved(Affine(bert.words, bert.positions))
        self._norm = moved(bert.norm)
        self._layers = [[moved(part) for part in layer] for layer in bert.layers]
        self._head = bert.head and (moved(bert.head.pooler), moved(bert.head.classifier))
        self._activation = torch.relu if bert.head and bert.head.relu else torch.tanh
        self._width, self._heads = bert.width, bert.heads
        self._epsilon, self._pooling = bert.epsilon, bert.pooling

    def __call__(self, ids: Tensor, positions: Tensor, owners: Tensor, starts: Tensor) -> Pair:
        x = functional.embedding(ids, self._words) + functional.embedding(
            positions, self._positions
        )
        x = self._normalise(x.flatten(0, 1), self._norm)
        apart = owners[:, None, :, None] != owners[:, None, None, :]
        mask = torch.zeros_like(apart, dtype=x.dtype).masked_fill_(apart, -torch.inf)
        for layer in self._layers:
            query_key_value, attention_out, attention_norm, up, down, out_norm = layer
            context = self._attend(functional.linear(x, *query_key_value), mask)
            if self._pooling == "cls" and layer is self._layers[-1]:
                x, context = x[starts], context[starts]
            x = self._normalise(functional.linear(context, *attention_out).add_(x), attention_norm)
            x = self._normalise(functional.linear(_gelu_linear(x, up), *down).add_(x), out_norm)
        vectors = x if self._pooling == "cls" else pool_tokens(x, owners, starts, self._pooling)
        if not self._head:
            return vectors, vectors[:, :0]
        pooler, classifier = self._head
        pooled = functional.linear(x if self._pooling == "cls" else x[starts], *pooler)
        return vectors, functional.linear(self._activation(pooled), *classifier)

    def _normalise(self, x: Tensor, norm: Pair) -> Tensor:
        return functional.layer_norm(x, [self._width], *norm, eps=self._epsilon)

    def _attend(self, roles: Tensor, mask: Tensor) -> Tensor:
        rows, length = mask.shape[0], mask.shape[-1]
        query, key, value = roles.view(rows, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(query, key, value, mask)
        return context.transpose(1, 2).reshape(rows * length, self._width)


def _gelu_linear(x: Tensor, linear: Pair) -> Tensor:
    weight, bias = linear
    if x.is_mps or x.dtype == torch.float32:
        return functional.gelu(functional.linear(x, weight, bias))
    # On CUDA, cuBLASLt applies GELU's tanh form inside the product, which spares the largest
    # pass over memory. The two forms differ by under 0.0005.
    return torch._addmm_activation(bias, x, weight.T, use_gelu=True)

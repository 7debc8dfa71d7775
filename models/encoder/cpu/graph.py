"""BERT over packed rows, written in OpenVINO operations."""

from collections.abc import Callable
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset13 as op
from numpy.typing import ArrayLike

from models.encoder.weights import Affine, Bert, Layer

Node = Any
Site = tuple[int, str]
"""A layer's number, and which of its linear maps."""
Linear = Callable[[Node, list[Affine], Site], list[Node]]
"""Applies several linear maps to one input."""


def floats(values: ArrayLike) -> Node:
    return op.constant(np.asarray(values, np.float32))


def integers(*values: int) -> Node:
    return op.constant(np.array(values, np.int64))


def per_channel(values: ArrayLike) -> Node:
    """A constant of the rank that OpenVINO fuses into the operation before it."""
    return floats(np.reshape(values, (1, 1, -1)))


def float_linear(x: Node, maps: list[Affine], site: Site = (0, "")) -> list[Node]:
    return [op.matmul(x, floats(m.weight), False, True) + per_channel(m.bias) for m in maps]


def build_graph(bert: Bert, linear: Linear = float_linear) -> ov.Model:
    """Takes a batch's ids, positions, owners and starts.

    Gives `states`, the last layer of each text's first token under CLS pooling and of every
    token otherwise, and `logits` if there is a head.
    """
    ids, positions, owners = (op.parameter([-1, -1], np.int32) for _ in range(3))
    starts = op.parameter([-1], np.int32)
    together = op.equal(op.unsqueeze(owners, integers(1, 2)), op.unsqueeze(owners, integers(1, 3)))
    mask = op.select(together, floats(0), floats(-1e9))

    def firsts(x: Node) -> Node:
        return op.gather(op.reshape(x, integers(1, -1, bert.width), False), starts, 1)

    def norm(x: Node, affine: Affine) -> Node:
        standard = op.mvn(x, integers(2), True, bert.epsilon, "inside_sqrt")
        return standard * per_channel(affine.weight) + per_channel(affine.bias)

    x = op.gather(floats(bert.words), ids, 0) + op.gather(floats(bert.positions), positions, 0)
    x = norm(x, bert.norm)
    for number, layer in enumerate(bert.layers):
        context = _attend(linear(x, _roles(layer, bert.heads), (number, "qkv")), mask, bert)
        if bert.pooling == "cls" and layer is bert.layers[-1]:
            x, context, linear = firsts(x), firsts(context), float_linear
        (attended,) = linear(context, [layer.attention_out], (number, "attention_out"))
        x = norm(attended + x, layer.attention_norm)
        (wide,) = linear(x, [layer.up], (number, "up"))
        (narrow,) = linear(op.gelu(wide, "erf"), [layer.down], (number, "down"))
        x = norm(narrow + x, layer.out_norm)
    outputs = [x]
    if head := bert.head:
        (pooled,) = float_linear(x if bert.pooling == "cls" else firsts(x), [head.pooler])
        outputs += float_linear((op.relu if head.relu else op.tanh)(pooled), [head.classifier])
    return ov.Model(outputs, [ids, positions, owners, starts])


def _roles(layer: Layer, heads: int) -> list[Affine]:
    """Query, key and value apart, since splitting one product costs more than making three."""
    query, key, value = map(Affine, *(np.split(part, 3) for part in layer.query_key_value))
    scale = (len(query.bias) // heads) ** -0.5
    return [Affine(query.weight * scale, query.bias * scale), key, value]


def _attend(roles: list[Node], mask: Node, bert: Bert) -> Node:
    by_head = integers(0, 0, bert.heads, bert.width // bert.heads)
    query, key, value = (
        op.transpose(op.reshape(role, by_head, True), integers(0, 2, 1, 3)) for role in roles
    )
    weights = op.softmax(op.matmul(query, key, False, True) + mask, 3)
    context = op.transpose(op.matmul(weights, value, False, False), integers(0, 2, 1, 3))
    return op.reshape(context, integers(0, 0, bert.width), True)

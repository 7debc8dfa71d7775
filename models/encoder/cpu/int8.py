"""Linear maps in 8-bit integers that keep BERT's vectors.

A few of BERT's channels and tokens are far larger than the rest, and would leave the others only
a bit or two. So each channel is centred, part of its size is moved into the weights (SmoothQuant,
Xiao et al. 2023), and inputs that no layer norm has bounded are scaled token by token.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import openvino as ov
import openvino.opset13 as op

from models.encoder.cpu.graph import Node, Site, build_graph, float_linear, floats, per_channel
from models.encoder.cpu.runtime import compile_graph, feed
from models.encoder.engine import Floats
from models.encoder.packing import PADDING, Batch
from models.encoder.weights import Affine, Bert

GELU_MINIMUM = -0.17
# Inputs that come from a layer norm. One fixed scale lets their rounding fuse with it.
BOUNDED = ("qkv", "up")
SMOOTHING = 0.6


@dataclass(frozen=True)
class Channels:
    """One input's channels on the calibration texts."""

    mean: Floats
    size: Floats
    """The fourth root of the fourth central moment: steadier than the peak, yet aware of it."""
    peak: Floats


def calibrate(bert: Bert, batches: Iterable[Batch]) -> dict[Site, Channels]:
    inputs: dict[Site, Node] = {}

    def tapped(x: Node, maps: list[Affine], site: Site) -> list[Node]:
        inputs[site] = x
        return float_linear(x, maps)

    parameters = build_graph(bert, tapped).get_parameters()
    model = compile_graph(ov.Model(list(inputs.values()), parameters), "f32", streams=1)
    seen: dict[Site, list[Floats]] = {site: [] for site in inputs}
    for batch in batches:
        for site, values in zip(inputs, model(feed(batch)).to_tuple(), strict=True):
            seen[site].append(values[batch.owners != PADDING])
    return {site: _describe(np.concatenate(seen.pop(site))) for site in inputs}


def _describe(values: Floats) -> Channels:
    mean = values.mean(axis=0)
    squares = np.square(values - mean)
    size = np.square(squares).mean(axis=0) ** 0.25
    return Channels(mean, size + 1e-5, np.sqrt(squares.max(axis=0)) + 1e-5)


def weight_limit() -> int:
    """127, or 63 where integer products saturate, as they do on x86 before VNNI."""
    x = op.parameter([1, 4, 64], np.float32)
    product = _product(_round(x, 0), np.full((64, 64), 127), np.ones(64))
    model = compile_graph(ov.Model([product], [x]), "f32", streams=1)
    exact = model(np.full((1, 4, 64), 255, np.float32))[0].min() == 255 * 127 * 64
    return 127 if exact else 63


@dataclass(frozen=True)
class Int8Linear:
    channels: Mapping[Site, Channels]
    limit: int
    fixed_scales: bool

    def __call__(self, x: Node, maps: list[Affine], site: Site) -> list[Node]:
        seen = self.channels[site]
        # The integers stand for (x - origin) / step, divided by `per_token` if there is one.
        per_token = None
        if site[1] == "down":
            origin, step = np.full_like(seen.mean, GELU_MINIMUM), np.ones_like(seen.mean)
            x = x + floats(-GELU_MINIMUM)
            per_token = _largest(x) * floats(1 / 255)
            rounded = _round(x / per_token, 0)
        elif site[1] in BOUNDED and self.fixed_scales:
            step = _smoothing(seen, maps, SMOOTHING)
            step *= (seen.peak / step).max() / 127
            origin = seen.mean - 128 * step
            rounded = _round(x * per_channel(1 / step) + per_channel(-origin / step), 0)
        else:
            origin, step = seen.mean, _smoothing(seen, maps, 0.5)
            x = x * per_channel(1 / step) + per_channel(-origin / step)
            per_token = _largest(op.abs(x)) * floats(1 / 127)
            rounded = _round(x / per_token, -128)
        outputs = []
        for weight, bias in maps:
            smoothed = weight * step
            scale = np.abs(smoothed).max(axis=1).clip(1e-20) / self.limit
            whole = np.rint(smoothed / scale[:, None])
            # The mean input gives the exact output, whatever rounding did to the weights.
            shift = bias + weight @ seen.mean - scale * (whole @ ((seen.mean - origin) / step))
            y = _product(rounded, whole, scale)
            outputs.append((y if per_token is None else y * per_token) + per_channel(shift))
        return outputs


def _smoothing(seen: Channels, maps: list[Affine], share: float) -> Floats:
    rows = np.concatenate([m.weight / m.weight.std().clip(1e-20) for m in maps])
    weight_size = np.sqrt(np.square(rows).mean(axis=0)) + 1e-5
    return np.asarray(seen.size**share / weight_size ** (1 - share))


def _largest(x: Node) -> Node:
    return op.reduce_max(x, 2, True) + floats(1e-12)


def _round(x: Node, lowest: int) -> Node:
    low, high = floats(lowest), floats(lowest + 255)
    return op.fake_quantize(x, low, high, low, high, 256)


def _product(rounded: Node, whole: np.ndarray, scale: np.ndarray) -> Node:
    """The pattern that OpenVINO runs as an integer product."""
    weight = op.convert(op.constant(whole.astype(np.int8)), np.float32) * floats(scale[:, None])
    return op.matmul(rounded, weight, False, True)

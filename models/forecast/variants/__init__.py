"""Text variants. Each is imported only when a recipe names it, since some need torch."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from models.forecast.panel import Panel
from models.forecast.recipe import Training
from models.forecast.variants.base import Variant

if TYPE_CHECKING:
    from models.forecast.learners.networks import TextNetwork

_CLASSES = {
    "scalar": ("scalar", "Scalar"),
    "raw": ("raw", "Raw"),
    "attention": ("attention", "Attention"),
    "siamese-median": ("siamese", "MedianSiamese"),
    "siamese-tercile": ("siamese", "Siamese"),
    "siamese-quartile": ("siamese", "QuartileSiamese"),
    "siamese-score": ("siamese", "SiameseScore"),
    "co-fine-tuned": ("cofinetuned", "CoFineTuned"),
    "shuffled": ("shuffled", "Shuffled"),
    "reader": ("reader", "Reader"),
}


def make_variant(name: str, target: str, training: Training) -> Variant:
    module, kind = _CLASSES[name]
    variant: Variant = getattr(import_module(f"{__name__}.{module}"), kind)(target, training)
    return variant


def text_network(variants: Iterable[Variant], panel: Panel) -> "TextNetwork | None":
    """A fresh copy of the one jointly trained part among `variants`, if there is one."""
    return next(filter(None, (variant.network(panel) for variant in variants)), None)

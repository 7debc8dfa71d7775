"""Text variants. Each is imported only when a recipe names it, since some need torch."""

from importlib import import_module

from models.forecast.recipe import Training
from models.forecast.variants.base import Variant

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

"""Learners. Each is imported only when a recipe names it."""

from importlib import import_module

from models.forecast.learners.base import Learner
from models.forecast.recipe import Training

_CLASSES = {
    "transformer": ("sequence", "Transformer"),
    "lstm": ("sequence", "Lstm"),
    "ridge": ("ridge", "Ridge"),
    "lightgbm": ("trees", "Trees"),
}


def make_learner(name: str, training: Training) -> Learner:
    module, kind = _CLASSES[name]
    learner: Learner = getattr(import_module(f"{__name__}.{module}"), kind)(training)
    return learner

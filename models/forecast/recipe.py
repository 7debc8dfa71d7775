"""A recipe names the text variants that a forecaster reads and the learners that it averages."""

from dataclasses import dataclass, field, replace

from models.errors import UserError

# Raise it when a feature's meaning changes: saved models refuse any version but their own.
FEATURES_VERSION = 1
TARGETS = ("return", "volatility", "gap")
VARIANTS = (
    "none",
    "scalar",
    "raw",
    "attention",
    "siamese",
    "siamese-median",
    "siamese-tercile",
    "siamese-quartile",
    "siamese-score",
    "co-fine-tuned",
    "shuffled",
    "reader",
)
NETWORKS = ("transformer", "lstm")
LEARNERS = (*NETWORKS, "ridge", "lightgbm")
TRAINED_JOINTLY = ("attention", "co-fine-tuned")
NAMED = {"default": "reader+siamese-score+ridge+lightgbm", "price-only": "none+ridge+lightgbm"}


@dataclass(frozen=True)
class Recipe:
    """Recipes are equal when their parts are, however they were spelled."""

    variants: tuple[str, ...]
    learners: tuple[str, ...]
    name: str = field(compare=False)

    @property
    def uses_torch(self) -> bool:
        return self.has_network or any(name.startswith("siamese") for name in self.variants)

    @property
    def has_network(self) -> bool:
        return any(name in NETWORKS for name in self.learners)

    def without_text(self) -> "Recipe":
        """The price-only recipe that this one is measured against."""
        twin = recipe("+".join(("none", *self.learners)))
        return replace(twin, name="price-only") if twin == recipe("price-only") else twin


@dataclass(frozen=True)
class Training:
    """What every variant of a comparison is given alike. Lengths are in trading days."""

    horizon: int = 1
    history: int = 1260
    window: int = 50
    steps: int = 600
    seed: int = 0
    stories: int = 1_200_000  # the most that a fit reads, which bounds its memory
    # A network has hundreds of weak inputs, and without these it learns their noise.
    input_dropout: float = 0.5
    decay: float = 5.0


def horizon_of(target: str, horizon: int) -> int:
    """Only `return` has a horizon to set."""
    return horizon if target == "return" else 1


def recipe(name: str) -> Recipe:
    """Read `default`, `price-only`, or variants and learners joined by `+`."""
    name = name.strip().lower()
    parts = NAMED.get(name, name).split("+")
    if unknown := [part for part in parts if part not in (*VARIANTS, *LEARNERS)]:
        raise UserError(
            f"There is no model {unknown[0]!r}. Give default, price-only, or a text variant "
            f"({', '.join(VARIANTS)}) and a learner ({', '.join(LEARNERS)}) joined by +, "
            "such as siamese+transformer."
        )
    parts = ["siamese-tercile" if part == "siamese" else part for part in parts]
    variants = tuple(part for part in VARIANTS[1:] if part in parts)
    learners = tuple(part for part in LEARNERS if part in parts) or ("transformer",)
    joint = [part for part in variants if part in TRAINED_JOINTLY]
    if joint and (len(joint) > 1 or not set(learners) <= set(NETWORKS)):
        raise UserError(
            f"{joint[0]} is trained together with a network, and one such variant at a time. "
            f"Give {joint[0]}+transformer or {joint[0]}+lstm."
        )
    if sum(part.startswith("siamese") for part in variants) > 1:
        raise UserError(f"{name} has two Siamese networks. Give each as a model of its own.")
    return Recipe(variants, learners, name)

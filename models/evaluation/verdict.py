"""Does the text help? The answer in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.evaluation.bootstrap import holm
from models.evaluation.comparison import SIGNIFICANCE, Gain


@dataclass(frozen=True)
class Comparison:
    """A text model against the same learners on prices alone."""

    target: str
    model: str
    twin: str
    gain: Gain
    is_control: bool = False
    beats_baselines: bool = True


@dataclass(frozen=True)
class Verdict:
    text_helps: bool
    words: str
    p_values: dict[str, float]  # two-sided, and adjusted for the number of comparisons


def verdicts(comparisons: Sequence[Comparison], targets: Sequence[str]) -> dict[str, Verdict]:
    """One for each target. Every model and target tried counts against every claim (Holm)."""
    one_sided = [each.gain.interval.p_value for each in comparisons]
    adjusted = holm([min(2 * p, 1.0) for p in one_sided])
    return {
        target: _verdict(
            [(c, p) for c, p in zip(comparisons, adjusted, strict=True) if c.target == target],
            len(comparisons),
        )
        for target in targets
    }


def _verdict(found: list[tuple[Comparison, float]], tried: int) -> Verdict:
    p_values = {each.model: p for each, p in found}
    candidates = [(each, p) for each, p in found if not each.is_control]
    if not candidates:
        return Verdict(False, "No model read text, so its worth was not tested.", p_values)
    winners = [(c, p) for c, p in candidates if p < SIGNIFICANCE and c.beats_baselines]
    best, p = max(winners or candidates, key=lambda pair: pair[0].gain.interval.mean)
    size = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    allowance = f" after allowing for {tried} comparisons" if tried > 1 else ""
    evidence = f"{best.model} against {best.twin}, {best.gain}; {size}{allowance}"
    if any(each.is_control and p < SIGNIFICANCE for each, p in found):
        words = "No evidence that text helps: shuffled text beats prices alone too, so a gain "
        return Verdict(
            False, f"{words}may come from the model's shape. Best: {evidence}.", p_values
        )
    if winners:
        others = ", ".join(each.model for each, _ in winners if each is not best)
        also = f" It also helps in {others}." if others else ""
        return Verdict(True, f"Text helps: {evidence}.{also}", p_values)
    weak = "" if best.beats_baselines else " It does not beat the baselines."
    return Verdict(False, f"No evidence that text helps: {evidence}.{weak}", p_values)

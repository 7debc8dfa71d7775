"""How much history and how much text a fit needs."""

import numpy as np

from models.errors import UserError
from models.forecast.labels import labels
from models.forecast.panel import Array, Panel

FEWEST_DAYS = 60
FEWEST_STORIES, FEWEST_NEWS_DAYS = 200, 60
LONGEST_SILENCE = 21  # trading days


def _days_needed(horizon: int) -> int:
    return max(FEWEST_DAYS, 3 * horizon)


def first_fit_row(panel: Panel, horizon: int) -> int:
    """The first row at whose cutoff there are enough labels of every target."""
    days = np.cumsum(np.isfinite(labels(panel, "return", horizon)).any(axis=1))
    return int(np.searchsorted(days, _days_needed(horizon) + 1)) + horizon + 1


def require_history(known: Panel, wanted: Array, target: str, horizon: int) -> None:
    days = int(np.isfinite(wanted).any(axis=1).sum())
    needed = _days_needed(horizon)
    if days < needed:
        raise UserError(
            f"A {target} model needs {needed} trading days of labels, and there are {days} before "
            f"{known.days[-1]}. Import earlier prices, or start on a later day."
        )


def is_silent(panel: Panel) -> bool:
    """Whether no ticker has had any news lately."""
    return not (panel.stories.day >= len(panel.days) - LONGEST_SILENCE).any()


def text_shortfall(known: Panel) -> str | None:
    """Why a fit at this cutoff reads prices only, if it does."""
    stories, days = len(known.stories), len(np.unique(known.stories.day))
    if stories < FEWEST_STORIES or days < FEWEST_NEWS_DAYS:
        return (
            f"price-only: too little text ({stories} stories on {days} days, where a text model "
            f"needs {FEWEST_STORIES} on {FEWEST_NEWS_DAYS})"
        )
    if is_silent(known):
        return f"price-only: there has been no news for {LONGEST_SILENCE} trading days"
    return None

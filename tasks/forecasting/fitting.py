"""Fitting forecasters, on the `gpu` pool when they use torch and it has a worker."""

from collections.abc import Sequence
from dataclasses import asdict

from models.forecast.forecaster import Forecaster
from models.forecast.jobs import pack
from models.forecast.panel import Panel
from models.forecast.recipe import Recipe, Training
from models.forecast.state import part
from tasks.pool import Pool


def fit_on(
    pool: Pool | None, panel: Panel, wanted: Sequence[tuple[Recipe, str]], training: Training
) -> list[Forecaster]:
    """Each (recipe, target), fitted at the cutoff of the panel's last day."""
    if pool is None or not any(made_by.uses_torch for made_by, _ in wanted):
        pool = Pool()
    states = pool.run(
        "models.forecast.jobs:fit_models",
        pack(panel),
        wanted=[[made_by.name, target] for made_by, target in wanted],
        training=asdict(training),
    )
    return [Forecaster.from_state(part(str(position), states)) for position in range(len(wanted))]

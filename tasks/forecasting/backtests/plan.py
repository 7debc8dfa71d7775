"""What a backtest was asked to do, checked before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from models.errors import UserError
from models.evaluation.paper import MODELS
from models.forecast.recipe import TARGETS, Recipe, recipe
from tasks.forecasting.days import latest_with_bars
from tasks.moment import Moment, moment_for
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Plan:
    first: date
    last: Moment
    newest: Moment  # the latest whose bars may realise a forecast
    targets: tuple[str, ...]
    recipes: tuple[Recipe, ...]
    chosen: bool  # the user named the recipes
    paper: bool
    audit: bool

    @property
    def reads_text(self) -> bool:
        return any(made_by.variants for made_by in self.recipes)


def plan_backtest(
    wh: Warehouse,
    moment: Moment,
    start: date,
    end: date | None = None,
    targets: Sequence[str] = (),
    models: Sequence[str] = (),
    paper: bool = False,
    audit: bool = False,
) -> Plan:
    """Walking forward, each text recipe brings its price-only twin."""
    recipes = [recipe(name) for name in models or (MODELS if paper else ["default"])]
    if not paper:
        recipes += [made_by.without_text() for made_by in recipes]
    elif targets or audit:
        raise UserError("The paper's protocol has its own target. Leave out --target and --audit.")
    if end and end < start:
        raise UserError(f"--to {end} is before --from {start}. Swap them.")
    with wh.read() as db:
        newest = latest_with_bars(db, moment)
        ((first, last),) = db.execute(
            "SELECT min(day), max(day) FROM prices WHERE day >= ? AND day <= ? AND day < ?",
            [start, end or date.max, newest.day],
        ).fetchall()
        if first is None:
            ((oldest, latest),) = db.execute("SELECT min(day), max(day) FROM prices").fetchall()
            raise UserError(
                f"There are no prices from {start}{f' to {end}' if end else ''}. They run from "
                f"{oldest} to {latest}: give days between those."
            )
        at_last = moment_for(db, moment.now, last)
    wanted = tuple(target for target in TARGETS if target in (targets or TARGETS))
    distinct = tuple(dict.fromkeys(recipes))
    return Plan(first, at_last, newest, wanted, distinct, bool(models), paper, audit)

"""What the daily run has to make up before it can forecast its own day."""

from datetime import date

from models.forecast.recipe import TARGETS
from tasks.moment import Moment, moment_for
from warehouse import registry
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

LIVE = "run"
REPLAY = "run --as-of"


def missed_days(wh: Warehouse, moment: Moment) -> list[Moment]:
    """Days since live runs began that still lack a final forecast and now have the bars for one."""
    if moment.as_of:
        return []
    with wh.read() as db:
        days = db.execute(sql(__file__, "missed_days"), {"day": moment.day, "live": LIVE})
        return [
            moment_for(db, moment.now, day)
            for day, has_bars in days.fetchall()
            if has_bars and any(registry.champion(db, name, day) for name in TARGETS)
        ]


def is_behind(wh: Warehouse, moment: Moment) -> bool:
    """Whether the last trading day to open went by without a run that finished after its cutoff."""
    with wh.read() as db:
        return not scalar(db, sql(__file__, "kept_up"), {"day": moment.day, "live": LIVE})


def lacks_forecaster(wh: Warehouse, day: date) -> bool:
    with wh.read() as db:
        return not all(registry.champion(db, target, day) for target in TARGETS)


def damaged_forecasters(wh: Warehouse, day: date) -> list[registry.Model]:
    with wh.read() as db:
        champions = [registry.champion(db, target, day) for target in TARGETS]
    return [model for model in champions if model and not registry.is_intact(wh.home, model)]


def champions_encoders(wh: Warehouse, day: date) -> list[str]:
    """The encoders whose vectors the champions of `day` read."""
    with wh.read() as db:
        targets = db.execute("SELECT target FROM champions").fetchall()
        champions = [registry.champion(db, target, day) for (target,) in targets]
    return sorted({model.encoder for model in champions if model and model.encoder})

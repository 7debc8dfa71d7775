"""Which model serves which days, and when one has to be fitted."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from duckdb import DuckDBPyConnection

from tasks.moment import Moment
from warehouse.queries import sql

# With this many posts from earlier days, a fit leaves out those of its own day.
ENOUGH_POSTS = 100


@dataclass(frozen=True)
class Stretch:
    """Days with one champion. It took over at `start`, and is due if fitted before `fit_day`."""

    fit_day: date
    start: date
    days: list[date]


def stretches(
    db: DuckDBPyConnection, days: Iterable[date], moment: Moment, refit_days: int
) -> list[Stretch]:
    """Groups `days`, which are in order. Those before the first post are left out."""
    parameters = {"known_at": moment.known_at, "every": refit_days, "enough": ENOUGH_POSTS}
    fit_days = [day for (day,) in db.execute(sql(__file__, "fit_days"), parameters).fetchall()]
    promoted = db.execute("SELECT from_day FROM promotions WHERE target IN ('mpp', 'ml')")
    starts = sorted({*fit_days, *(day for (day,) in promoted.fetchall())})
    served = (day for day in days if fit_days and day >= fit_days[0])
    return [
        Stretch(_latest(fit_days, start), start, list(group))
        for start, group in groupby(served, lambda day: _latest(starts, day))
    ]


def _latest(days: list[date], until: date) -> date:
    return days[bisect_right(days, until) - 1]

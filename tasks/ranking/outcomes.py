"""MPP and ML of the posts whose window is complete."""

from datetime import date

from warehouse.queries import scalar, sql
from warehouse.schema import read_meta, write_meta
from warehouse.store import Warehouse


def update_outcomes(wh: Warehouse, window: int, day: date, since: date | None = None) -> int:
    """Store the outcomes known at `day`'s cutoff, and count the new ones.

    An outcome is written once, except that those of posts from `since` on are worked out again.
    """
    with wh.write("labelling posts") as db:
        if read_meta(db).get("post_window") != str(window):
            write_meta(db, post_window=window)
            db.execute("DELETE FROM post_outcomes WHERE window_days <> ?", [window])
        parameters = {"day": day, "window": window, "since": since or date.max}
        return int(scalar(db, sql(__file__, "outcomes"), parameters))

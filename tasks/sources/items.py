"""What sources of text share: the times of items, their identity, and noticing silence."""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from tasks.files.stamp_formats import parse_stamp
from tasks.sources.source import Mark

_DAY = timedelta(days=1)
# A long weekend is no silence.
_SILENT_DAYS = 4
_SILENT_GAPS = 3
# The usual gap forgets an outage over a few weeks of items.
_GAP_DECAY = 0.98


def exact_time(text: object) -> datetime | None:
    """The instant that `text` states, if it states one with its zone."""
    stamp = parse_stamp(text, None) if isinstance(text, str) else None
    return stamp if isinstance(stamp, datetime) and stamp.tzinfo else None


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def with_times(mark: Mark, times: Iterable[datetime]) -> Mark:
    """Notes the newest item, and the longest that this source usually goes without one."""
    newer = sorted({at for at in times if not mark.newest_at or at > mark.newest_at})
    if not newer:
        return mark
    longest = mark.longest_gap_days
    for before, after in pairwise([mark.newest_at or newer[0], *newer]):
        longest = max(longest * _GAP_DECAY, (after - before) / _DAY)
    return mark.but(newest_at=newer[-1], longest_gap_days=longest)


def with_silence(mark: Mark, now: datetime) -> Mark:
    """The mark after a fetch that succeeded: ok, empty so far, or silent for unusually long."""
    quiet_days = (now - (mark.newest_at or mark.reach or now)) / _DAY
    if quiet_days > max(_SILENT_DAYS, _SILENT_GAPS * mark.longest_gap_days):
        last = f"since {mark.newest_at:%Y-%m-%d}" if mark.newest_at else "at all"
        return mark.but(state="silent", detail=f"it answers, but has had no items {last}")
    if mark.newest_at is None:
        return mark.but(state="empty", detail="no items yet")
    return mark.but(state="ok", detail=None)

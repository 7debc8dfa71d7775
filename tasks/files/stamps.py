"""Columns of dates and times. What a file leaves open is decided once for the file, or refused."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models.errors import UserError
from tasks.files.options import DateOrder, ImportOptions
from tasks.files.stamp_formats import ORDER_MATTERS, parse_stamp
from tasks.files.text import as_text

_LOCAL = pa.timestamp("us")
_UTC = pa.timestamp("us", "UTC")
# Real times hit midnight exactly about once in a thousand.
_MIDNIGHT_SHARE = 0.2


@dataclass(frozen=True)
class _Stamps:
    clock: pa.Array  # as written, without its zone; null if unreadable
    instant: pa.Array  # null where no zone is written
    dated: pa.Array  # true where no time is written

    @property
    def at_midnight(self) -> pa.Array:
        return pc.fill_null(pc.equal(self.clock, pc.floor_temporal(self.clock, unit="day")), False)


class StampReader:
    """Reads one file's dates and times. `zone` is the exchange's."""

    def __init__(self, options: ImportOptions, zone: str, today: date) -> None:
        self._order = options.date_order
        self._given_zone = options.timezone
        self._zone = zone
        self._today = today
        self.midnight_is_date = False
        self._exact = options.exact_times

    def days(self, column: pa.ChunkedArray | pa.Array) -> pa.Array:
        """A bar's day: the date as written or, for an instant, its date at the exchange."""
        stamps = self._read(column)
        local = pc.local_timestamp(stamps.instant.cast(pa.timestamp("us", self._zone)))
        clock = pc.if_else(stamps.at_midnight, stamps.clock, pc.coalesce(local, stamps.clock))
        return clock.cast(pa.date32())

    def instants(self, column: pa.ChunkedArray | pa.Array) -> tuple[pa.Array, pa.Array]:
        """When each text was published, and whether it has only a date: the end of that day."""
        stamps = self._read(column)
        timed_midnight = pc.and_not(stamps.at_midnight, stamps.dated)
        timed = len(column) - stamps.clock.null_count - stamps.dated.true_count
        usual = max(_MIDNIGHT_SHARE * timed, min(timed, 2), 1)
        if not self._exact and timed_midnight.true_count >= usual:
            self.midnight_is_date = True
        dated = stamps.at_midnight if self.midnight_is_date else stamps.dated
        zoneless = pc.and_not(pc.and_(stamps.clock.is_valid(), stamps.instant.is_null()), dated)
        if zoneless.true_count and not self._given_zone:
            raise UserError(
                f"times such as {str(column.filter(zoneless)[0].as_py())!r} name no time zone. "
                f"Give it with --timezone, as in --timezone UTC or --timezone {self._zone}."
            )
        if not dated.true_count and not zoneless.true_count:
            return stamps.instant, dated
        day_end = pc.add(stamps.clock, pa.scalar(86_399, pa.duration("s")))
        local = _localised(pc.if_else(dated, day_end, stamps.clock), self._given_zone or self._zone)
        return pc.if_else(pc.or_(dated, zoneless), local, stamps.instant), dated

    def _read(self, column: pa.ChunkedArray | pa.Array) -> _Stamps:
        if pa.types.is_timestamp(column.type):
            column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
            column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
            instant = column.cast(_UTC) if column.type.tz else pa.nulls(len(column), _UTC)
            return _Stamps(pc.local_timestamp(column), instant, pa.repeat(False, len(column)))
        coded = as_text(column).dictionary_encode()
        texts = coded.dictionary.to_pylist()
        self._order = self._order or self._find_order(texts)
        values = [parse_stamp(text, self._order) for text in texts]
        values = [value if value and 1800 < value.year < 2200 else None for value in values]
        dated = [type(value) is date for value in values]
        instants = [v if isinstance(v, datetime) and v.tzinfo else None for v in values]
        return _Stamps(
            pa.array(map(_clock, values), _LOCAL).take(coded.indices),
            pa.array(instants, _UTC).take(coded.indices),
            pc.fill_null(pa.array(dated, pa.bool_()).take(coded.indices), False),
        )

    def _find_order(self, texts: list[str]) -> DateOrder | None:
        """The one order of day, month and year under which the file's dates are dates."""
        doubtful = [*dict.fromkeys(m[0] for text in texts if (m := ORDER_MATTERS.match(text)))]
        readings = {
            order: {
                text: day
                for text in doubtful
                if (day := parse_stamp(text, order))
                # A two-digit year gives more readings; those in later years are not meant.
                and (day.year <= self._today.year or str(day.year) in text)
            }
            for order in get_args(DateOrder)
        }
        best: DateOrder = max(readings, key=lambda order: len(readings[order]))
        if not readings[best]:
            return None
        for order, days in readings.items():
            differing = [text for text in days if days[text] != readings[best].get(text)]
            only_so = len(days.keys() - readings[best].keys())
            # A slip or two in a long file is quarantined; more means two orders are mixed.
            if differing and (len(days) == len(readings[best]) or only_so > len(doubtful) / 50):
                raise UserError(
                    f"dates such as {differing[0]!r} could have the day, the month or the year "
                    f"first. Say which with --date-order {best} or --date-order {order}."
                )
        return best


def _clock(value: date | datetime | None) -> datetime | None:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return datetime.combine(value, time()) if value else None


def _localised(clock: pa.Array, zone: str) -> pa.Array:
    """Of the two readings that a change of clocks allows, the later: it cannot leak."""
    index = pd.DatetimeIndex(clock.to_numpy(zero_copy_only=False))
    later = np.zeros(len(index), bool)
    return pa.array(index.tz_localize(zone, ambiguous=later, nonexistent="shift_forward"), _UTC)

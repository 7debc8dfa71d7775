"""One written date or time, parsed by explicit patterns so that nothing is filled in or guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from tasks.files.options import DateOrder

_MONTHS = {
    spelling: number
    for number, name in enumerate(
        [
            "JANUARY",
            "FEBRUARY",
            "MARCH",
            "APRIL",
            "MAY",
            "JUNE",
            "JULY",
            "AUGUST",
            "SEPTEMBER",
            "OCTOBER",
            "NOVEMBER",
            "DECEMBER",
        ],
        1,
    )
    for spelling in (name, name[:3], name[:4])
}
# Abbreviations with several meanings (CST, IST, BST) count as no zone, which asks for one.
_HOURS = {"Z": 0, "UTC": 0, "UT": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7}
_HOURS |= {"MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "HKT": 8, "SGT": 8, "JST": 9}
_ZONES: dict[str, tzinfo] = {name: timezone(timedelta(hours=h)) for name, h in _HOURS.items()}
_ZONES |= {"ET": ZoneInfo("America/New_York"), "PT": ZoneInfo("America/Los_Angeles")}

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:?\d\d)?")
_WEEKDAY = re.compile(r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.? ")
_YEAR_LAST = re.compile(r"^([A-Z]{3} \d\d?) (\d\d:.*) (\d{4})$")
_CLOCK = re.compile(
    r"(?P<date>.+?)(?:[ T_](?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[AP])\.?M\.?)? ?(?P<zone>.*))?"
)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?):?(\d\d)?(?: ?\(?[A-Z]{3,4}\)?)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(?:[T ]?(\d\d)(\d\d)(\d\d)?(Z?))?")
ORDER_MATTERS = re.compile(r"(?:[A-Za-z]+,? )?\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)(?!\d)")


@lru_cache(maxsize=50_000)
def parse_stamp(text: str, order: DateOrder | None) -> date | datetime | None:
    """A date, a time (aware if the text names its zone), or None. `order` is for 01/02/2024."""
    try:
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        return _parse(_tidy(text), order) if len(text) < 80 else None
    except (ValueError, KeyError, OverflowError):
        return None


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).upper()
    text = re.sub("[年月]", "-", re.sub(r"[,—–|日]| AT | - ", " ", text))
    return _YEAR_LAST.sub(r"\1 \3 \2", _WEEKDAY.sub("", " ".join(text.split())))


def _parse(text: str, order: DateOrder | None) -> date | datetime | None:
    if compact := _COMPACT.fullmatch(text.removesuffix(".0")):
        day, hour, minute, second, utc = compact.groups()
        if not hour:
            return date.fromisoformat(day)
        return datetime.fromisoformat(f"{day}T{hour}{minute}{second or '00'}{utc}")
    if re.fullmatch(r"\d+(\.\d+)?(E\+?\d+)?", text):
        return _counted(text)
    parts = _CLOCK.fullmatch(text)
    day = _date(parts["date"], order) if parts else None
    if not parts or not day or not parts["h"]:
        return day
    hour = int(parts["h"])
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "P")
    moment = datetime(
        day.year, day.month, day.day, hour, int(parts["m"]), 0, 0, _zone(parts["zone"])
    )
    return moment + timedelta(seconds=float(parts["s"] or 0))


def _counted(text: str) -> date | datetime | None:
    """A spreadsheet's count of days, or Unix time in seconds down to nanoseconds."""
    count = float(text)
    if 20_000 <= count < 70_000:
        moment = datetime.combine(date(1899, 12, 30), time()) + timedelta(
            seconds=round(count * 86_400)
        )
        return moment.date() if count.is_integer() else moment
    # A spreadsheet shows Unix time as 1.7E+09, having dropped the digits that matter.
    if "E" in text and len(text.split("E")[0]) < 11:
        return None
    for scale in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / scale < 4e9:
            return datetime.fromtimestamp(count / scale, UTC)
    return None


def _date(text: str, order: DateOrder | None) -> date | None:
    parts = re.split(r"[-/. ]+", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", text).strip("."))
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0] in _MONTHS or parts[1] in _MONTHS:
        order = "mdy" if parts[0] in _MONTHS else "dmy"
    if not order:
        return None
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return date(century + int(year), _MONTHS.get(month) or int(month), int(day))


def _zone(text: str) -> tzinfo | None:
    if offset := _OFFSET.fullmatch(text):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    if not re.fullmatch(r"\(?[A-Z]{0,4}\)?", text):
        raise ValueError(text)
    return _ZONES.get(text.strip("()"))

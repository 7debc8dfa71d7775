"""Groups alarms into incidents, so that each is reported once and under its cause."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import pandas as pd

from models.drift.subjects import Kind, in_order

QUIET_DAYS = 10
"""An incident ends after this many trading days with its family under its thresholds."""


@dataclass
class Incident:
    """A run of alarms in one family of subjects."""

    family: str
    kind: Kind
    opened: date
    last_seen: date
    """The last day on which a subject of its own family was over its threshold."""

    @property
    def name(self) -> str:
        """Such as news-2019-09-16."""
        return f"{self.family}-{self.opened:%Y-%m-%d}"


def group(
    scores: pd.DataFrame,
    days: pd.Index,
    earlier: Iterable[Incident] = (),
) -> pd.DataFrame:
    """Adds family, kind, incident and alert to scores. Only an incident's first row is an alert.

    `days` lists the trading days, and `earlier` the incidents seen before the first score.
    """
    by_name = {subject.name: subject for subject in in_order(scores["subject"])}
    latest = {each.family: each for each in sorted(earlier, key=lambda each: each.last_seen)}
    result = scores.assign(
        family=[by_name[name].family for name in scores["subject"]],
        kind=[by_name[name].kind for name in scores["subject"]],
        incident=None,
        alert=False,
    )
    for row in sorted(
        result[result["breached"].astype(bool)].reset_index().to_dict("records"),
        key=lambda row: (row["day"], list(by_name).index(row["subject"])),
    ):
        subject, day = by_name[row["subject"]], row["day"]
        is_mild = row["score"] <= subject.explained_up_to * row["threshold"]
        candidates = [
            latest[family]
            for family in (subject.family, *(subject.explained_by if is_mild else ()))
            if family in latest
            and days.searchsorted(day) - days.searchsorted(latest[family].last_seen) <= QUIET_DAYS
        ]
        incident = candidates[0] if candidates else Incident(subject.family, subject.kind, day, day)
        if incident.family == subject.family:
            incident.last_seen = day
            latest[incident.family] = incident
        result.loc[row["index"], ["kind", "incident", "alert"]] = [
            incident.kind,
            incident.name,
            not candidates,
        ]
    return result

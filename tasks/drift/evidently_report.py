"""The Evidently report: each subject's latest rows beside its reference rows."""

import html
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from models.drift.changes import Reading
from tasks.collector import uncollected
from tasks.reports.pages import write_html

with uncollected():
    from evidently import ColumnType, DataDefinition, Dataset, Report
    from evidently.legacy.calculations.stattests import StatTest, register_stattest
    from evidently.presets import DataDriftPreset

_MOST_ROWS = 2000
_MOST_CATEGORIES = 12
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)


class _DriftTable(DataDriftPreset):  # type: ignore[misc]
    """The preset's table alone: it would also draw every column twice more and show neither."""

    def generate_metrics(self, context: Any) -> list[Any]:
        return []

    def render(self, context: Any, child_widgets: Any = None) -> Any:
        # The first widget judges the whole by the share of drifted columns, as newstape does not.
        return super().render(context, child_widgets)[1:]


def write_evidently_report(
    path: Path, readings: Sequence[Reading], scores: pd.DataFrame, day: pd.Timestamp
) -> bool:
    """Reports on the subjects in `scores`, the rows of `day`. False if none has rows to show."""
    verdicts = {row["subject"]: row for row in scores.to_dict("records")}
    current, reference, methods = {}, {}, {}
    for reading in readings:
        name = reading.subject.name
        if name not in verdicts:
            continue
        latest, before = _split(reading, day)
        if len(latest) and len(before):
            current[name], reference[name] = latest, before
            methods[name] = _register(reading, verdicts[name])
    if not methods:
        return False
    numbers = [name for name, rows in current.items() if pd.api.types.is_numeric_dtype(rows)]
    definition = DataDefinition(
        numerical_columns=numbers, categorical_columns=[c for c in current if c not in numbers]
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # correlations of constant columns
        snapshot = Report([_DriftTable(per_column_method=methods)]).run(
            Dataset.from_pandas(pd.DataFrame(current), definition),
            Dataset.from_pandas(pd.DataFrame(reference), definition),
        )
    head = (
        f'<head><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>Drift on {day:%Y-%m-%d}</title>"
    )
    write_html(path, snapshot.get_html_str(as_iframe=False).replace("<head>", head, 1))
    return True


def _register(reading: Reading, verdict: dict[Any, Any]) -> str:
    """A test that gives the calibrated verdict; Evidently's own alarm on most market days."""
    subject, score, limit = reading.subject, verdict["score"], verdict["threshold"]
    against = "no limit yet" if pd.isna(limit) else f"limit {limit:.3g}"
    # The table sorts by this, so it is shown as a multiple of the limit.
    multiple = 0.0 if pd.isna(limit) else round(score / limit, 2)
    test = StatTest(
        name=f"newstape {subject.name}",
        display_name=f"{score:.3g} ({subject.unit}), {against}",
        allowed_feature_types=[ColumnType.Numerical, ColumnType.Categorical],
    )
    register_stattest(test, lambda *_: (multiple, verdict["breached"]))
    return str(test.name)


def _split(reading: Reading, day: pd.Timestamp) -> tuple[pd.Series, pd.Series]:
    subject = reading.subject
    days = reading.change.index[reading.change.index <= day]
    start = days[-subject.window :][0]
    rows = reading.rows.sort_index(kind="stable")
    rows = rows.loc[days[-subject.window - subject.reference :][0] : day]
    if not pd.api.types.is_numeric_dtype(rows):
        common = rows.value_counts().index[:_MOST_CATEGORIES]
        # Evidently pastes categories into a script element, and Plotly reads tags in them.
        rows = rows.where(rows.isin(common), "(others)").map(lambda v: html.escape(v, quote=False))
    return _thinned(rows[rows.index >= start]), _thinned(rows[rows.index < start])


def _thinned(rows: pd.Series) -> pd.Series:
    rows = rows.reset_index(drop=True)
    kept = rows.sample(min(len(rows), _MOST_ROWS), random_state=0)
    return kept.sort_index().reset_index(drop=True)

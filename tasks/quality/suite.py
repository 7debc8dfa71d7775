"""Running the built-in and the user's expectations on a frame."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from models.errors import UserError
from tasks.collector import uncollected
from tasks.files.tables import read_text
from tasks.quality.results import user_suite_path
from tasks.quality.rules import Rule
from warehouse.home import Home


@dataclass
class Check:
    """One expectation's result, summed over all the frames that a suite has seen."""

    configuration: dict[str, Any]
    reason: str
    shows: str | None
    critical: bool
    success: bool = True
    examined: int = 0
    unexpected: int = 0
    examples: list[str] = field(default_factory=list)


@cache
def _great_expectations() -> Any:
    with uncollected():
        import great_expectations
        from great_expectations.execution_engine import pandas_execution_engine
    # Below this size GX fingerprints every frame twice, which takes ten times the checks.
    pandas_execution_engine.HASH_THRESHOLD = 0
    return great_expectations


@cache
def import_meanwhile() -> None:
    """Start importing GX on another core; Arrow's work on the rows needs no interpreter lock."""
    threading.Thread(target=_great_expectations).start()


class Suite:
    """Imports Great Expectations, which takes seconds, so make one only when there are rows."""

    def __init__(self, home: Home, name: str, rules: Sequence[Rule]) -> None:
        gx = _great_expectations()
        from great_expectations.data_context.types import base

        self.name = name
        self._path = user_suite_path(home, name)
        config = base.DataContextConfig(
            store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=base.ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        )
        context = gx.get_context(project_config=config, mode="ephemeral")
        asset = context.data_sources.add_pandas("newstape").add_dataframe_asset(name)
        self._definition = asset.add_batch_definition_whole_dataframe(name)
        self.checks = [*map(_built_in, rules), *self._users_checks()]
        try:
            expectations = [
                gx.expectations.expectation_configuration.ExpectationConfiguration(
                    **check.configuration | {"meta": {"check": number}}
                ).to_domain_obj()
                for number, check in enumerate(self.checks)
            ]
        # GX raises a dozen unrelated types for a wrong name or argument.
        except Exception as error:
            raise self._mistake(str(error.__cause__ or error)) from error
        self._suite = gx.ExpectationSuite(name, expectations=expectations)

    def validate(self, frame: pd.DataFrame) -> list[tuple[Check, npt.NDArray[np.int64]]]:
        """The failed checks in order, each with the positions of the rows that fail it."""
        batch = self._definition.get_batch({"dataframe": frame.reset_index(drop=True)})
        results = batch.validate(self._suite, result_format="COMPLETE").results
        failures = []
        for result in sorted(results, key=lambda r: r.expectation_config.meta["check"]):
            check = self.checks[result.expectation_config.meta["check"]]
            if message := _exception_message(result.exception_info):
                raise self._mistake(f"{message} The columns are {', '.join(frame.columns)}")
            check.examined += len(frame)
            if not result.success:
                # An expectation of a whole column, such as of its mean, fails every row.
                rows = result.result.get("unexpected_index_list") or range(len(frame))
                check.success = False
                check.unexpected += len(rows)
                failures.append((check, np.asarray(rows, np.int64)))
        return failures

    def _users_checks(self) -> list[Check]:
        if not self._path.exists():
            return []
        try:
            suite = json.loads(read_text(self._path))
            return [*map(_users, suite["expectations"] if isinstance(suite, dict) else suite)]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._mistake(f"it is not a suite in JSON ({error!r})") from error

    def _mistake(self, cause: str) -> UserError:
        cause = " ".join(cause.split()).rstrip(".")
        return UserError(f"{self._path}: {cause}. Correct the file or remove it.")


def _built_in(rule: Rule) -> Check:
    arguments = {"column": rule.column, **rule.arguments}
    return Check(
        {"type": rule.expectation, "kwargs": arguments}, rule.reason, rule.shows, rule.critical
    )


def _users(entry: dict[str, Any]) -> Check:
    arguments = dict(entry.get("kwargs", {}))
    arguments.pop("result_format", None)
    column = arguments.get("column")
    reason = entry.get("description") or f"fails {entry['type']}" + f" on {column}" * bool(column)
    critical = entry.get("severity", "critical") == "critical"
    return Check({"type": entry["type"], "kwargs": arguments}, reason, column, critical)


def _exception_message(info: dict[str, Any] | None) -> str | None:
    """GX reports an error either directly or under the metric that raised it."""
    reports = [info] if info and "raised_exception" in info else list((info or {}).values())
    return next((r["exception_message"] for r in reports if r["raised_exception"]), None)

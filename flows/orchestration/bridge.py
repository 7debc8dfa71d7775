"""A run as Prefect sees it: steps as tasks, alerts as events, and results as artifacts."""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect import get_client, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext, TaskRunContext
from prefect.events import emit_event
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.states import Completed, Crashed

from flows.console import cell, frame_rows
from tasks.housekeeping.runs import StepRecord
from tasks.step import Outcome

ARTIFACT_ROWS = 500
SECRET_PREFIX = "newstape-"

_task_runs: list[UUID] = []


def in_flow_run() -> bool:
    return FlowRunContext.get() is not None


def run_id() -> str:
    return str(flow_run.id)


def as_task(name: str, work: Callable[[], Outcome]) -> Outcome:
    @task(name=name, cache_policy=NO_CACHE, persist_result=False)
    def step() -> Outcome:
        if context := TaskRunContext.get():
            _task_runs.append(context.task_run.id)
        outcome = work()
        logger = get_run_logger()
        for line in (outcome.summary, *outcome.notes):
            logger.info(line)
        for problem in outcome.problems:
            logger.warning(problem)
        for event in outcome.events:
            announce(event.name, event.message, event.payload)
        return outcome

    return step()


def announce(name: str, message: str, payload: Mapping[str, Any]) -> None:
    emit_event(name, {"prefect.resource.id": "newstape"}, payload={**payload, "message": message})


def final_state(name: str, message: str | None) -> State[Any]:
    return Completed(name=name.capitalize(), message=message and message[:2000])


def export_secrets() -> None:
    """Put each Secret block `newstape-some-key` in the environment as SOME_KEY, if unset."""
    for block in get_client(sync_client=True).read_block_documents_by_type("secret"):
        if block.name and block.name.startswith(SECRET_PREFIX):
            variable = block.name.removeprefix(SECRET_PREFIX).replace("-", "_").upper()
            os.environ.setdefault(variable, str(block.data["value"]))


def mark_crashed(run_ids: Iterable[str]) -> None:
    """Prefect leaves a killed run Running for ever."""
    client = get_client(sync_client=True)
    for killed in map(UUID, run_ids):
        with suppress(ObjectNotFound):
            state = client.read_flow_run(killed).state
            if state and not state.is_final():
                client.set_flow_run_state(killed, Crashed(message="Its process was killed."))


def publish_artifacts(steps: Sequence[StepRecord], outcomes: Mapping[str, Outcome]) -> None:
    _table(
        f"{flow_run.flow_name} summary",
        ["step", "seconds", "peak MB", "summary"],
        [(step.step, round(step.seconds, 1), round(step.peak_mb), step.summary) for step in steps],
    )
    for outcome in outcomes.values():
        for title, frame in outcome.tables.items():
            _table(title, list(frame.columns), frame_rows(frame.head(ARTIFACT_ROWS)))


def wait_until_recorded(seconds: float = 30) -> None:
    """Logs and task runs are sent in the background, and stored some time after that."""
    for sender in (APILogWorker, EventsWorker):
        sender.drain_all(seconds, at_exit=False)
    client = get_client(sync_client=True)
    deadline = time.monotonic() + seconds
    while _task_runs and time.monotonic() < deadline:
        with suppress(ObjectNotFound):
            state = client.read_task_run(_task_runs[-1]).state
            if state and state.is_final():
                return
        time.sleep(0.1)


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        create_table_artifact(
            [dict(zip(columns, map(cell, row), strict=True)) for row in rows],
            key=re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-"),
        )

"""What surrounds every command and flow: the settings, the record of the run, and publishing."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from types import ModuleType
from typing import ParamSpec

import psutil

from flows import clock
from flows.console import say, show_frame
from flows.settings import Settings, load_settings
from tasks.housekeeping import runs
from tasks.market import sync_market
from tasks.moment import Moment, moment_for
from tasks.step import Outcome
from warehouse.home import Home
from warehouse.lock import hold
from warehouse.store import Warehouse

P = ParamSpec("P")


class Run:
    """One command or flow in progress. Inside a Prefect flow its steps are tasks."""

    def __init__(self, wh: Warehouse, settings: Settings) -> None:
        self.wh = wh
        self.settings = settings
        self.now = clock.now()
        self.day: date | None = None
        self.outcomes: dict[str, Outcome] = {}
        self.problems: list[str] = []
        self.skipped: str | None = None
        self.steps: list[runs.StepRecord] = []
        self.prefect = _prefect_bridge()
        self.run_id: str = self.prefect.run_id() if self.prefect else str(uuid.uuid4())

    def moment(self, as_of: date | None = None) -> Moment:
        """The moment that this run is for: the day `as_of`, or else the next day to open."""
        with self.wh.read() as db:
            moment = moment_for(db, self.now, as_of)
        self.day = moment.day
        return moment

    def step(
        self, name: str, work: Callable[P, Outcome], /, *args: P.args, **kwargs: P.kwargs
    ) -> Outcome:
        def bound() -> Outcome:
            return work(*args, **kwargs)

        started = time.perf_counter()
        with _memory_samples() as samples:
            outcome: Outcome = self.prefect.as_task(name, bound) if self.prefect else bound()
        seconds = time.perf_counter() - started
        self.steps.append(runs.StepRecord(name, seconds, max(samples) / 1e6, outcome.summary))
        self.outcomes[name] = outcome
        self.problems += outcome.problems
        say(f"{name}: {outcome.summary} ({seconds:.1f} s)")
        for note in outcome.notes:
            say(f"  {note}")
        for problem in outcome.problems:
            say(f"  Problem: {problem}", color="yellow")
        return outcome

    def show_tables(self, *steps: str, most: int = 10) -> None:
        """Print the tables of the named steps, or of all."""
        for step in steps or self.outcomes:
            for title, frame in self.outcomes[step].tables.items():
                if len(frame):
                    show_frame(title, frame, most)

    def skip(self, reason: str) -> object:
        """What a flow returns when it has nothing to do."""
        say(reason)
        self.skipped = reason
        return self.state()

    def ending(self) -> tuple[str, str | None]:
        """The state and message of a run that did not fail."""
        if self.problems:
            return "degraded", "\n".join(self.problems)
        return "skipped" if self.skipped else "completed", self.skipped

    def state(self) -> object:
        """What a flow returns, so that Prefect shows a run as Degraded or Skipped too."""
        return self.prefect.final_state(*self.ending()) if self.prefect else None


@contextmanager
def start_run(command: str) -> Iterator[Run]:
    """Open the home that NEWSTAPE_HOME names; record the run and publish, however it ends."""
    home = Home.from_environment()
    run = Run(Warehouse(home), load_settings(home))
    with hold(runs.lock_of(run.wh, run.run_id), command, timeout=10):
        killed = runs.record_start(run.wh, run.run_id, command, run.now)
        try:
            if run.prefect:
                run.prefect.mark_crashed(killed)
                run.prefect.export_secrets()
            sync_market(run.wh, run.settings.market, run.now)
            yield run
        except BaseException as error:
            _finish(run, "failed", str(error) or type(error).__name__)
            raise
        _finish(run, *run.ending())


def _finish(run: Run, state: str, message: str | None) -> None:
    runs.record_end(run.wh, run.run_id, run.day, state, message, run.steps, clock.now())
    runs.forget_lock(run.wh, run.run_id)
    run.wh.publish()
    if run.prefect:
        run.prefect.publish_artifacts(run.steps, run.outcomes)


def _prefect_bridge() -> ModuleType | None:
    """The Prefect side of a run, if this is a flow run. Plain commands never import Prefect."""
    if "prefect.flow_engine" not in sys.modules:
        return None
    from flows.orchestration import bridge

    return bridge if bridge.in_flow_run() else None


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    process = psutil.Process()
    samples = [process.memory_info().rss]
    finished = threading.Event()

    def sample() -> None:
        while not finished.wait(0.1):
            samples[0] = max(samples[0], process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        finished.set()
        samples.append(process.memory_info().rss)

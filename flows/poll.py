"""Polling the feeds through the day."""

from prefect import flow

from flows import clock
from flows.console import say
from flows.orchestration import bridge
from flows.settings import load_settings
from tasks.sources import pull
from warehouse.home import Home
from warehouse.store import Warehouse


@flow(name="poll")
def poll() -> object:
    """Fetch new headlines and posts before their feeds drop them. The next run loads them."""
    # Not a recorded run: that would take the writer's lock.
    home = Home.from_environment()
    settings = load_settings(home)
    if bridge.in_flow_run():
        bridge.export_secrets()
    outcome = pull.poll(Warehouse(home), settings.sources, settings.market, clock.now())
    say(f"poll: {outcome.summary}")
    for line in (*outcome.notes, *outcome.problems):
        say(f"  {line}")
    if not bridge.in_flow_run():
        return None
    bridge.as_task("poll", lambda: outcome)
    state = "degraded" if outcome.problems else "completed"
    return bridge.final_state(state, "\n".join(outcome.problems) or None)

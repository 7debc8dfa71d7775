"""`newstape up`: the server, a worker for each pool and every deployment, kept running."""

import os
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from flows import clock
from flows.console import say
from flows.orchestration.child import Child
from flows.orchestration.server import Server, free_port
from flows.settings import load_settings
from models.errors import UserError
from tasks.market import sync_market
from warehouse.home import HOME_VARIABLE, Home
from warehouse.lock import hold
from warehouse.store import Warehouse

CHECK_SECONDS = 2.0
# Several on the CPU, so that a long backtest holds up neither the polls nor the daily run.
RUNS_AT_ONCE = {"cpu": 4, "gpu": 1}


def up(home: Home, port: int, *, gpu_worker: bool) -> None:
    """Serve until interrupted or terminated."""
    wh = Warehouse(home)
    settings = load_settings(home)
    if running := Server.running(home):
        raise UserError(f"newstape is already up for {home.root}, at {running.url}.")
    sync_market(wh, settings.market, clock.now())
    server = Server(home, free_port(port))
    os.environ.update(server.client_environment() | {HOME_VARIABLE: str(home.root)})
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop_signal != signal.SIGHUP or signal.getsignal(stop_signal) != signal.SIG_IGN:
            signal.signal(stop_signal, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(hold(home.prefect / "up.lock", "newstape up", timeout=5))
        (home.prefect / "port").write_text(str(server.port), encoding="utf-8")
        with hold(home.prefect / "run.lock", "newstape up", timeout=6 * 3600):
            children = {"server": stack.enter_context(server.serving(unattended=True))}
        names = _set_up(wh, server, children["server"])
        for pool in RUNS_AT_ONCE if gpu_worker else ["cpu"]:
            children[f"{pool} worker"] = worker = _start_worker(home, pool)
            stack.callback(worker.stop)
        say(f"Deployed {', '.join(names)}.")
        say(f"newstape is up at {server.url}. Sign in with the line in {home.prefect}/password.")
        _supervise(children)
    say("newstape has stopped.")


def _set_up(wh: Warehouse, server: Server, process: Child) -> list[str]:
    # Prefect reads its settings on import, so only now.
    from flows.orchestration import deployments, notifications

    url = notifications.notification_url()
    server.wait_until_ready(process)
    deployments.create_pools()
    notifications.set_up_notifications(url)
    if url is None:
        say(f"Alerts stay in the UI and the report. Set {notifications.URL_VARIABLE} to be told.")
    return deployments.deploy(wh, clock.now())


def _start_worker(home: Home, pool: str) -> Child:
    return Child(
        ["worker", "start", "--pool", pool, "--limit", str(RUNS_AT_ONCE[pool])],
        home.prefect / "logs" / f"{pool}-worker.log",
        # Runs share the cores, and threads that spin while they wait slow each other fivefold.
        {"PREFECT_WORKER_QUERY_SECONDS": "1", "OMP_WAIT_POLICY": "PASSIVE"},
    )


def _supervise(children: Mapping[str, Child]) -> None:
    while True:
        time.sleep(CHECK_SECONDS)
        for name, child in children.items():
            # A full disk must not end the supervisor: all resumes once there is room.
            with suppress(OSError):
                child.trim_log()
                if not child.is_alive():
                    say(f"The {name} ended; starting it again. See {child.log}.", color="yellow")
                    child.stop()
                    child.start()

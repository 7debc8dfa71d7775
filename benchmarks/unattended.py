"""Drives a real `newstape up` through its API, for the benchmarks and the tests."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

from flows.orchestration.server import Server, free_port
from warehouse.home import Home

NEWSTAPE = Path(sys.executable).with_name("newstape")

T = TypeVar("T")


def wait_for(condition: Callable[[], T], seconds: float = 600) -> T:
    """The first true value of `condition`. A server that is restarting counts as not yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.3)
    raise TimeoutError(f"{condition} was still false after {seconds} s")


class Up:
    """`newstape up` on a home whose file `clock` tells the time. Its schedules are paused."""

    def __init__(self, home: Path, environment: Mapping[str, str] | None = None) -> None:
        self.server = Server(Home(home), free_port())
        self.url = self.server.url
        self.client_environment = self.server.client_environment()
        self.environment = {
            **os.environ,
            "NEWSTAPE_HOME": str(home),
            "NEWSTAPE_CLOCK": str(home / "clock"),
            **(environment or {}),
        }
        user, password = self.server.sign_in.split(":")
        self.api = httpx.Client(base_url=f"{self.url}/api/", auth=(user, password), timeout=60)

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(
            [NEWSTAPE, "up", "--port", str(self.server.port)],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        if not any("is up" in line for line in self.process.stdout or ()):
            raise RuntimeError("newstape up did not start")
        for deployment in self.post("deployments/filter"):
            for schedule in deployment["schedules"]:
                path = f"deployments/{deployment['id']}/schedules/{schedule['id']}"
                self.api.patch(path, json={"active": False}).raise_for_status()
        return self

    def __exit__(self, *error: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def post(self, path: str, **body: object) -> Any:
        # Prefect answers 503 while its SQLite database is busy, and its own client tries again.
        while (reply := self.api.post(path, json=body)).status_code == 503:
            time.sleep(1)
        return reply.raise_for_status().json()

    def child(self, word: str) -> psutil.Process:
        """The `server`, or the worker of the pool `cpu` or `gpu`."""
        (child,) = (c for c in psutil.Process(self.process.pid).children() if word in c.cmdline())
        return child

    def deployment_id(self, name: str) -> str:
        named = {"name": {"any_": [name]}}
        return str(wait_for(lambda: self.post("deployments/filter", deployments=named))[0]["id"])

    def runs_of(self, name: str) -> Any:
        return self.post("flow_runs/filter", deployments={"name": {"any_": [name]}})

    def run(self, name: str, **parameters: object) -> Any:
        """Start a deployment, and return its final state."""
        path = f"deployments/{self.deployment_id(name)}/create_flow_run"
        return self.wait(self.post(path, parameters=parameters)["id"])

    def wait(self, run_id: str) -> Any:
        def final_state() -> Any:
            state = self.api.get(f"flow_runs/{run_id}").raise_for_status().json()["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

        return wait_for(final_state, seconds=3600)

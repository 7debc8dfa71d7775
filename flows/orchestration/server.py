"""A home's own Prefect server: on loopback, behind a password, closed to other origins."""

import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from flows.orchestration.child import Child
from models.errors import UserError
from warehouse.files import atomic_path
from warehouse.home import Home
from warehouse.lock import hold, is_held

HOST = "127.0.0.1"
START_SECONDS = 300


class Server:
    """Where a home's server listens, and how its clients sign in."""

    def __init__(self, home: Home, port: int) -> None:
        self.home = home
        self.port = port
        self.url = f"http://{HOST}:{port}"

    @classmethod
    def running(cls, home: Home) -> "Server | None":
        """The server of `newstape up`, if it is up for this home."""
        port = home.prefect / "port"
        if port.exists() and is_held(home.prefect / "up.lock"):
            return cls(home, int(port.read_text(encoding="utf-8")))
        return None

    @property
    def sign_in(self) -> str:
        """`user:password`, made on first use and readable by its owner only."""
        path = self.home.prefect / "password"
        self.home.prefect.mkdir(mode=0o700, exist_ok=True)
        with hold(self.home.prefect / "password.lock", "making the password", timeout=60):
            if not path.exists():
                self.home.prefect.chmod(0o700)
                with atomic_path(path) as partial:
                    partial.touch(mode=0o600)
                    partial.write_text(f"newstape:{secrets.token_urlsafe(24)}\n", encoding="utf-8")
        return path.read_text(encoding="utf-8").strip()

    def client_environment(self) -> dict[str, str]:
        return {
            "PREFECT_HOME": str(self.home.prefect),
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": self.sign_in,
        }

    def wait_until_ready(self, process: Child | None = None) -> None:
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False) as client:
            while time.monotonic() < deadline and (process is None or process.is_alive()):
                try:
                    client.get(f"{self.url}/api/health").raise_for_status()
                    return
                except httpx.HTTPError:
                    time.sleep(0.1)
        raise UserError(f"The Prefect server did not start. {self.home.prefect}/logs says why.")

    @contextmanager
    def serving(self, *, unattended: bool) -> Iterator[Child]:
        """Start the server. Only an `unattended` one has a UI, schedules and automations."""
        on = str(unattended)
        environment = self.client_environment() | {
            "PREFECT_SERVER_API_AUTH_STRING": self.sign_in,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": self.url,
            "PREFECT_SERVER_UI_API_URL": "/api",
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(self.home.prefect / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "False",
            # Whole seconds: Prefect rounds less than one down to a busy loop.
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1",
            "PREFECT_SERVER_SERVICES_LATE_RUNS_AFTER_SECONDS": "PT10M",
            "PREFECT_SERVER_SERVICES_LATE_RUNS_ENABLED": on,
            "PREFECT_SERVER_SERVICES_SCHEDULER_ENABLED": on,
            "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": on,
        }
        command = ["server", "start", "--host", HOST, "--port", str(self.port)]
        command.append("--ui" if unattended else "--no-ui")
        process = Child(command, self.home.prefect / "logs" / "server.log", environment)
        try:
            yield process
        finally:
            process.stop()


def free_port(wanted: int = 0) -> int:
    """`wanted` if it is free, or any free port for 0."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise UserError(
            f"Port {wanted} cannot be used: {error.strerror}. Choose another with --port."
        ) from None

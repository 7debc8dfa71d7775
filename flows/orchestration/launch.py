"""Running a flow from the command line."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pkgutil import resolve_name

from flows.orchestration.server import Server, free_port
from models.errors import UserError
from warehouse.home import Home
from warehouse.lock import hold


def run_flow(entrypoint: str, parameters: Mapping[str, object]) -> None:
    """Run it on the user's server or the home's. With neither, run its steps without Prefect."""
    home = Home.from_environment()
    home.require()
    if _connect(home):
        resolve_name(entrypoint)(**parameters)
    else:
        os.environ["PREFECT_HOME"] = str(home.prefect)
        resolve_name(entrypoint).fn(**parameters)


@contextmanager
def with_server(home: Home, entrypoint: str) -> Iterator[None]:
    """Make sure of a server, starting the home's for the time being if none is up."""
    home.require()
    if _connect(home):
        yield
        return
    server = Server(home, free_port())
    os.environ.update(server.client_environment())
    # Two servers must not migrate one database at once.
    with hold(home.prefect / "run.lock", "newstape run", timeout=6 * 3600):  # noqa: SIM117
        with server.serving(unattended=False) as process:
            resolve_name(entrypoint)  # imported while the server starts
            server.wait_until_ready(process)
            from flows.orchestration.bridge import wait_until_recorded

            try:
                yield
            finally:
                wait_until_recorded()


def _connect(home: Home) -> bool:
    """Point Prefect, which must not be imported yet, at a running server if there is one."""
    # The steps print their own results, and errors are shown once, without a traceback.
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    if os.environ.get("PREFECT_API_URL"):
        _check_users_server(os.environ["PREFECT_API_URL"])
        return True
    server = Server.running(home)
    if server:
        server.wait_until_ready()
        os.environ.update(server.client_environment())
    return server is not None


def _check_users_server(url: str) -> None:
    import httpx
    from prefect import get_client

    try:
        get_client(sync_client=True).hello()
    except httpx.HTTPError as error:
        raise UserError(
            f"The Prefect server at {url} cannot be used ({error}). Start it and check "
            "PREFECT_API_AUTH_STRING, or unset PREFECT_API_URL to use this home's own."
        ) from None

"""The job that `gpu` workers run, and the pool that sends work to them."""

from contextlib import suppress
from pathlib import Path
from uuid import UUID

from prefect import flow, get_client
from prefect.client.schemas.objects import FlowRun, StateType, WorkerStatus
from prefect.context import FlowRunContext
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling

from tasks.embedding.settings import EncoderSettings
from tasks.pool import Pool
from tasks.pool.exchange import run_job
from tasks.pool.remote import RemotePool, Status
from warehouse.home import Home

DEPLOYMENT = "gpu-job/embed"


@flow(name="gpu-job")
def gpu_job(job: str) -> None:
    """Encode one shard of texts or fit one model. Other flows start this; it opens no warehouse.

    Args:
        job: The folder or s3:// URL that holds the job's input and takes its output.
    """
    run_job(job)


def gpu_pool(home: Home, settings: EncoderSettings) -> Pool:
    """The `gpu` pool inside a flow run, and this process outside one."""
    if FlowRunContext.get() is None:
        return Pool("No Prefect server is up, so there is no gpu pool.")
    exchange = settings.exchange or str(home.state)
    if "://" not in exchange:
        exchange = str(home.root / Path(exchange).expanduser())
    return RemotePool(PrefectDispatcher(), exchange, settings.job_timeout_minutes * 60)


class PrefectDispatcher:
    """Starts runs of the deployment without waiting, since Prefect's wait hides their failure."""

    def __init__(self) -> None:
        self._client = get_client(sync_client=True)

    def workers(self) -> tuple[int, str]:
        try:
            deployment = self._client.read_deployment_by_name(DEPLOYMENT)
            pool = self._client.read_work_pool(deployment.work_pool_name or "gpu")
        except ObjectNotFound:
            return 0, "The gpu pool is not set up; `newstape up` does that."
        if pool.is_paused:
            return 0, "The gpu pool is paused."
        workers = self._client.read_workers_for_work_pool(pool.name)
        online = sum(worker.status == WorkerStatus.ONLINE for worker in workers)
        return online, "" if online else "No worker of the gpu pool is online."

    def start(self, url: str, label: str) -> str:
        run = run_deployment(DEPLOYMENT, parameters={"job": url}, flow_run_name=label, timeout=0)
        assert isinstance(run, FlowRun)
        return str(run.id)

    def status(self, run: str) -> Status:
        try:
            state = self._client.read_flow_run(UUID(run)).state
        except ObjectNotFound:
            return Status("failed", "Its run was deleted.")
        if state is None or state.is_scheduled():
            return Status("queued")
        if state.is_completed():
            return Status("done")
        if state.is_final() or state.is_cancelling():
            return Status("failed", state.message or f"It ended as {state.name}.")
        return Status("running")

    def cancel(self, run: str) -> None:
        """Otherwise a worker would run it later, for nobody."""
        with suppress(ObjectNotFound):
            state = self._client.read_flow_run(UUID(run)).state
            if state and not state.is_final():
                ending = Cancelled if state.type == StateType.SCHEDULED else Cancelling
                self._client.set_flow_run_state(UUID(run), ending())

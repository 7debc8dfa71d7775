"""Work pools and the deployments of prefect.yaml, set to a home's exchange."""

import shlex
import subprocess
import sys
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers.process import ProcessWorker

from models.errors import UserError
from warehouse.calendar import timezone
from warehouse.store import Warehouse

POOLS = ("cpu", "gpu")


def definition() -> dict[str, Any]:
    """prefect.yaml, which a wheel carries in `flows` and a checkout keeps beside it."""
    package = Path(__file__).parent.parent
    (path, *_) = (*package.glob("prefect.yaml"), *package.parent.glob("prefect.yaml"))
    return dict(yaml.safe_load(path.read_text(encoding="utf-8")))


def exchange_schedule(wh: Warehouse, now: datetime) -> dict[str, str]:
    """The exchange's usual cutoff on its trading weekdays, as cron."""
    with wh.read() as db:
        zone = timezone(db)
        rows = db.execute(
            "SELECT cutoff_at FROM sessions WHERE cutoff_at < ? ORDER BY day DESC LIMIT 60", [now]
        ).fetchall()
    cutoffs = [cutoff.astimezone(zone) for (cutoff,) in rows]
    ((usual, _),) = Counter(cutoff.time() for cutoff in cutoffs).most_common(1)
    weekdays = ",".join(sorted({f"{cutoff:%w}" for cutoff in cutoffs}))
    return {"cron": f"{usual.minute} {usual.hour} * * {weekdays}", "timezone": zone.key}


def create_pools() -> None:
    client = get_client(sync_client=True)
    template = ProcessWorker.get_default_base_job_template()
    for name in POOLS:
        try:
            client.create_work_pool(
                WorkPoolCreate(name=name, type="process", base_job_template=template)
            )
        except ObjectAlreadyExists:
            continue


def deploy(wh: Warehouse, now: datetime) -> list[str]:
    """Register every deployment, and return their names."""
    project = definition()
    for deployment in project["deployments"]:
        for schedule in deployment.get("schedules", []):
            if schedule["slug"] == "cutoff":
                schedule |= exchange_schedule(wh, now)
        if deployment["work_pool"]["name"] == "cpu":
            # A named command spares each run a process that only looks for its code.
            command = shlex.join([sys.executable, "-m", "prefect.engine"])
            deployment["work_pool"] = {"name": "cpu", "job_variables": {"command": command}}
    (wh.home.prefect / "prefect.yaml").write_text(yaml.safe_dump(project), encoding="utf-8")
    result = subprocess.run(
        [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"],
        cwd=wh.home.prefect,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise UserError(f"Prefect refused the deployments:\n{result.stdout}{result.stderr}")
    return [deployment["name"] for deployment in project["deployments"]]

"""`newstape embed` against a real Prefect server, two worker processes and a local S3 server."""

import shutil
import time
from contextlib import ExitStack

import boto3
import numpy as np
import pytest
from moto.server import ThreadedMotoServer
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from flows.gpu import DEPLOYMENT
from flows.orchestration.child import Child
from flows.orchestration.deployments import definition
from models.encoder import load_encoder
from tasks.embedding.vectors import current_encoder, read_vectors


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    client = boto3.client("s3", endpoint_url=url, region_name="us-east-1", **keys)
    client.create_bucket(Bucket="exchange")
    environment = {name.upper(): value for name, value in keys.items()}
    yield client, environment | {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    server.stop()


@pytest.fixture(scope="module")
def pool(prefect_server, s3, tmp_path_factory):
    """Gives the Prefect client, the command's environment and the workers' logs."""
    environment, folder = prefect_server | s3[1], tmp_path_factory.mktemp("workers")
    client = SyncPrefectClient(
        environment["PREFECT_API_URL"], auth_string=environment["PREFECT_API_AUTH_STRING"]
    )
    flow_name, name = DEPLOYMENT.split("/")
    (declared,) = (d for d in definition()["deployments"] if d["work_pool"]["name"] == "gpu")
    assert declared["name"] == name
    with client, ExitStack() as stack:
        template = ProcessWorker.get_default_base_job_template()
        client.create_work_pool(
            WorkPoolCreate(name="gpu", type="process", base_job_template=template), overwrite=True
        )
        stack.callback(client.delete_work_pool, "gpu")
        deployment = client.create_deployment(
            client.create_flow_from_name(flow_name),
            name,
            entrypoint=declared["entrypoint"],
            work_pool_name="gpu",
            pull_steps=[],
        )
        stack.callback(client.delete_deployment, deployment)
        # The workers have no home, as on another machine.
        remote = {"NEWSTAPE_HOME": str(folder / "none"), "PREFECT_WORKER_QUERY_SECONDS": "0.5"}
        command = ["worker", "start", "--pool", "gpu", "--limit", "1"]
        workers = [Child(command, folder / f"{n}.log", environment | remote) for n in "ab"]
        for ending in (Child.stop, Child.ask_to_stop):
            for worker in workers:
                stack.callback(ending, worker)
        while len(client.read_workers_for_work_pool("gpu")) < 2:
            assert all(worker.is_alive() for worker in workers)
            time.sleep(0.2)
        yield client, environment, [worker.log for worker in workers]


def configure(wh, encoder, exchange):
    wh.home.settings.write_text(
        f'[encoder]\nname = "{encoder}"\nexchange = "{exchange}"\npool_min_texts = 0\n'
    )


def test_two_workers_share_a_backfill_through_s3(
    warehouse, settings, add_news, newstape, pool, s3, sentences
):
    _, environment, logs = pool
    ids = add_news(*sentences)
    configure(warehouse, settings.name, "s3://exchange/team")
    result = newstape("embed", "--home", warehouse.home.root, env=environment)

    assert "Encoded on the gpu pool: 2 shards, 2 workers online." in result.stdout
    assert all("encode_shard" in log.read_text() for log in logs)
    vectors, _ = read_vectors(warehouse, current_encoder(warehouse, settings), ids)
    expected = load_encoder(settings.name).encode(sentences).vectors
    np.testing.assert_allclose(vectors, expected, atol=3e-3)
    assert s3[0].list_objects_v2(Bucket="exchange")["KeyCount"] == 0


def test_a_shard_that_fails_is_retried_and_then_fails_its_parent(
    warehouse, finbert, add_news, newstape, pool, tmp_path
):
    client, environment, _ = pool
    add_news("oil rises")
    broken = shutil.copytree(finbert, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"")
    configure(warehouse, broken, tmp_path / "exchange")
    result = newstape("embed", "--home", warehouse.home.root, env=environment, check=False)

    assert result.returncode == 1
    assert "3 times" in result.stderr and "model.safetensors is damaged" in result.stderr
    with warehouse.read() as db:
        ((run_id,),) = db.execute("SELECT run_id FROM runs WHERE state = 'failed'").fetchall()
    assert client.read_flow_run(run_id).state.is_failed()

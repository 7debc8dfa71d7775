import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tasks.market import MarketSettings, sync_market
from warehouse.home import Home
from warehouse.store import Warehouse

# Just after the cutoff of the generated market's last day.
NOW = datetime(2024, 6, 28, 13, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test reaches the user's home."""
    monkeypatch.setenv("NEWSTAPE_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def now():
    return NOW


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("NEWSTAPE_TEST_DATA")
    if not folder:
        pytest.skip("NEWSTAPE_TEST_DATA is not set")
    return Path(folder).resolve()


def copy_of(source, destination):
    shutil.copytree(source.home.root, destination)
    return Warehouse(Home(destination))


@pytest.fixture(scope="session")
def empty_warehouse(tmp_path_factory):
    """Shared by the session: do not write to it."""
    wh = Warehouse(Home(tmp_path_factory.mktemp("empty")))
    sync_market(wh, MarketSettings(), NOW)
    return wh


@pytest.fixture
def warehouse(empty_warehouse, tmp_path):
    """An empty warehouse on the NYSE's calendar."""
    return copy_of(empty_warehouse, tmp_path / "warehouse")


@pytest.fixture(scope="session")
def market():
    from models.market import generate_market

    return generate_market()


@pytest.fixture(scope="session")
def market_files(market, tmp_path_factory):
    folder = tmp_path_factory.mktemp("market")
    for kind in ("prices", "news", "posts"):
        getattr(market, kind).to_parquet(folder / f"{kind}.parquet")
    return folder


@pytest.fixture(scope="session")
def loaded_warehouse(empty_warehouse, market_files, tmp_path_factory):
    """Shared by the session: do not write to it."""
    from tasks.loading.importing import import_files

    wh = copy_of(empty_warehouse, tmp_path_factory.mktemp("loaded") / "home")
    for kind in ("prices", "news", "posts"):
        import_files(wh, kind, [market_files / f"{kind}.parquet"], MarketSettings(), NOW)
    return wh


@pytest.fixture
def loaded(loaded_warehouse, tmp_path):
    """A warehouse that holds the generated market."""
    return copy_of(loaded_warehouse, tmp_path / "loaded")


@pytest.fixture(scope="session")
def tiny_encoder(market, tmp_path_factory):
    """The folder of a random two-layer BERT with FinBERT's labels and the market's words."""
    import string

    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-encoder")
    words = {word for title in market.news.title for word in title.lower().split()[1:]}
    letters = string.ascii_lowercase + string.digits + string.punctuation
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary += sorted({*filter(str.isalpha, words), *letters, *(f"##{c}" for c in letters)})
    BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=128,
        initializer_range=0.1,
        id2label={0: "positive", 1: "negative", 2: "neutral"},
    )
    BertForSequenceClassification(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """A real server. Gives the environment that a client process needs to reach it."""
    from flows.orchestration.server import Server, free_port

    server = Server(Home(tmp_path_factory.mktemp("server")), free_port())
    with server.serving(unattended=True) as process:
        server.wait_until_ready(process)
        yield server.client_environment()


@pytest.fixture(scope="session")
def newstape():
    """Runs the command in a process of its own, as a user would."""

    def run(*arguments, check=True, env=None):
        result = subprocess.run(
            [Path(sys.executable).with_name("newstape"), *map(str, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    return run

import pytest
import torch
from threadpoolctl import threadpool_limits

from tasks.embedding.embed import embed
from tasks.embedding.settings import EncoderSettings
from tasks.embedding.vectors import current_encoder
from tests.conftest import copy_of
from tests.forecast.panels import generated_panel


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """These models are too small to gain from threads, and lose much on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def panel():
    return generated_panel(signal=2.0)


@pytest.fixture(scope="session")
def small_panel():
    return generated_panel(6, 110, signal=2.0)


@pytest.fixture(scope="session")
def embedded_warehouse(loaded_warehouse, tiny_encoder, tmp_path_factory):
    wh = copy_of(loaded_warehouse, tmp_path_factory.mktemp("embedded") / "home")
    embed(wh, EncoderSettings(name=str(tiny_encoder), precision="full"), None)
    return wh


@pytest.fixture(scope="session")
def encoder(embedded_warehouse, tiny_encoder):
    return current_encoder(embedded_warehouse, EncoderSettings(name=str(tiny_encoder)))


@pytest.fixture
def wh(embedded_warehouse, tmp_path):
    return copy_of(embedded_warehouse, tmp_path / "embedded")

import pytest

from tioc_ros.camera.simulator.game import simulate_split
from tioc_ros.files.model import read_model


@pytest.fixture(scope="session")
def short_game():
    """Two halves, of six sequences each, of a simulated game that the models have not seen."""
    return simulate_split(1, sequences=12, frames=100, rate_hz=20)


@pytest.fixture(scope="session")
def live_model(live_model_file):
    return read_model(live_model_file)


@pytest.fixture(scope="session")
def paper_model(paper_model_file):
    return read_model(paper_model_file)

import pytest

from tioc_ros.camera.simulator.game import simulate_split
from tioc_ros.workflows.train import train


@pytest.fixture(scope="session")
def short_game():
    """Six simulated sequences to train on, and six to test on."""
    return simulate_split(0, sequences=12, frames=100, rate_hz=20)


@pytest.fixture(scope="session")
def live_model(short_game):
    return train([short_game[0]], {})


@pytest.fixture(scope="session")
def paper_model(short_game):
    return train([short_game[0]], {"train.method": "paper"})

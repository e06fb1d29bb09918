import pytest

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.workflows.train import train


@pytest.fixture(scope="session")
def model():
    """Ten minutes of simulated play at 10 Hz."""
    return train([simulate_game(1, 1, 6000, 10.0)], {})

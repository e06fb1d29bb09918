import os
from contextlib import closing
from pathlib import Path

import pytest

from tioc_ros.workflows.node_processes import private_domain

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and the independent judge, which lies beside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real recordings (../shared) are absent")
    return folder


@pytest.fixture
def ros(tmp_path_factory):
    """A ROS domain of the test's own, on loopback: see ros_support.Ros."""
    pytest.importorskip("rclpy")
    from ros_support import Ros

    with private_domain() as variables, closing(Ros(variables, tmp_path_factory.mktemp("ros"))) as ros:
        yield ros

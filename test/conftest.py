import fcntl
import importlib.util
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from model_support import small_model_file

from tioc_ros.node_processes import private_domain

ROOT = Path(__file__).resolve().parents[1]
HAS_LAUNCH = importlib.util.find_spec("launch_testing") is not None

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# ROS's launch plugin makes every new logger one that does not propagate, and so one that caplog cannot hear.
logging.setLoggerClass(logging.Logger)


def pytest_configure(config):
    """Where ROS 2 can launch, put this checkout ahead of any build that is sourced. Workers inherit it."""
    if is_worker := hasattr(config, "workerinput"):
        os.setsid()  # Linux shares the cores out by session, and every node has one of its own.
    if is_worker or not HAS_LAUNCH:
        return
    prefix = tempfile.mkdtemp(prefix="tioc-install-")
    config.add_cleanup(lambda: shutil.rmtree(prefix))
    # What colcon installs, less the code, which runs from the checkout.
    steps = ["egg_info", "--egg-base", prefix]
    steps += ["install_data", "--install-dir", prefix]
    steps += ["install_scripts", "--install-dir", f"{prefix}/lib/tioc_ros"]
    subprocess.run([sys.executable, "-W", "ignore", "setup.py", "--quiet", *steps], cwd=ROOT, check=True)
    for name, first in (("AMENT_PREFIX_PATH", [prefix]), ("PYTHONPATH", [str(ROOT), prefix])):
        os.environ[name] = os.pathsep.join(filter(None, [*first, os.environ.get(name)]))


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and the independent judge, which lies beside the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the real recordings (../shared) are absent")
    return folder


@contextmanager
def taking_turns(tmp_path_factory, name):
    """Let one worker in at a time, and yield the path of that name which they all share."""
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield path


@pytest.fixture
def whole_rig(tmp_path_factory):
    """A console with its cameras and film needs most of two cores, so the tests that run one take turns."""
    with taking_turns(tmp_path_factory, "whole-rig"):
        yield


@pytest.fixture
def ros(tmp_path_factory):
    """A ROS domain of the test's own, on loopback: see ros_support.Ros."""
    pytest.importorskip("rclpy")
    from ros_support import Ros

    with private_domain() as variables, closing(Ros(variables, tmp_path_factory.mktemp("ros"))) as ros:
        yield ros


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


def model_for_all_workers(tmp_path_factory, method):
    """Train, and compile the controller's kernels, once in a run and not in every worker and node at the same time."""
    from tioc_ros.files.model import read_model
    from tioc_ros.workflows.run import make_policy

    with taking_turns(tmp_path_factory, f"{method}-model") as folder:
        if not (folder / "model.npz").exists():
            make_policy(read_model(small_model_file(folder, method)), {})
    return Path(shutil.copy(folder / "model.npz", tmp_path_factory.mktemp(method)))


@pytest.fixture(scope="session")
def live_model_file(tmp_path_factory):
    return model_for_all_workers(tmp_path_factory, "live")


@pytest.fixture(scope="session")
def paper_model_file(tmp_path_factory):
    return model_for_all_workers(tmp_path_factory, "paper")


def pytest_collection_modifyitems(items):
    """Start with the files that run the most nodes. They take longest, and would keep one worker busy at the end."""
    node_tests = Counter(item.path for item in items if "ros" in getattr(item, "fixturenames", ()))
    items.sort(key=lambda item: -node_tests[item.path])


class SkippedLaunchTests(pytest.File):
    def collect(self):
        pytest.skip("launch tests need ROS 2 proper (launch_testing)")


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.parent.name == "launch_files" and not HAS_LAUNCH:
        return SkippedLaunchTests.from_parent(parent, path=module_path)
    return None

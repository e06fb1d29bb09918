import ast
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PIP_NAMES = {"cv2": "opencv-python-headless", "yaml": "pyyaml", "onvif": "onvif-zeep-async", "PIL": "pillow"}
# What the onvif extra brings, another detector's messages, and a part of later Pythons' standard library.
UNLISTED = {"zeep", "isodate", "vision_msgs", "compression"}
# The keys of rosdep that lead to a package of Ubuntu 24.04. python3-numba, for one, does not.
IN_UBUNTU = {f"python3-{name}" for name in ("matplotlib", "numpy", "pil", "pip", "scipy", "venv", "yaml")}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.split(".")[0] for name in names)


def test_rosdep_or_pip_brings_all_that_is_imported():
    sources = [*ROOT.glob("tioc_ros/**/*.py"), *ROOT.glob("launch/*.py")]
    imported = {name for path in sources for name in imported_packages(path)}
    listed = {element.text for element in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    needed = imported - set(sys.stdlib_module_names) - UNLISTED - {"tioc_ros"}
    from_pip = set(re.findall(r'"([\w-]+)', (ROOT / "setup.py").read_text().partition("install_requires")[2]))
    assert {name for name in needed if name not in listed and PIP_NAMES.get(name, name) not in from_pip} == set()
    assert {key for key in listed if key.startswith("python3-")} <= IN_UBUNTU


def test_the_workflow_installs_on_jazzy_as_the_manual_says():
    steps = re.search(r"## With ROS 2 Jazzy.*?```sh\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)[1]
    assert steps in re.sub(r"(?m)^ +", "", (ROOT / ".github/workflows/ci.yaml").read_text())


def test_every_executable_is_there_and_the_versions_agree():
    package = distribution("tioc_ros")
    assert package.version == ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert {"tioc", "controller", "trainer"} <= package.entry_points.names
    assert all(callable(executable.load()) for executable in package.entry_points)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tioc_ros", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "demo" in result.stdout
    assert not re.findall(r"\| +(numpy|yaml|rclpy|cv2)$", result.stderr, re.MULTILINE)

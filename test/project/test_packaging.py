import ast
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
KEYS = {"cv2": "python3-opencv", "rosbags": "python3-rosbags-pip", "threadpoolctl": "python3-sklearn"}
# Extras, what rosbags brings, and the part of later Pythons' standard library that it stands for.
UNLISTED = {"onvif", "zeep", "aiohttp", "isodate", "onnxruntime", "vision_msgs", "backports", "compression"}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.split(".")[0] for name in names)


def test_package_xml_names_all_that_is_imported():
    sources = [*ROOT.glob("tioc_ros/**/*.py"), *ROOT.glob("launch/*.py")]
    imported = {name for path in sources for name in imported_packages(path)}
    listed = {element.text for element in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    needed = imported - set(sys.stdlib_module_names) - UNLISTED - {"tioc_ros"}
    assert {name for name in needed if not listed & {name, f"python3-{name}", KEYS.get(name)}} == set()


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

from pathlib import Path

from setuptools import find_packages, setup

NODES = (
    "console",
    "controller",
    "detector",
    "driver",
    "evaluator",
    "film",
    "keeper",
    "player",
    "recorder",
    "sim_camera",
    "sim_head",
    "trainer",
)
MESSAGES = (
    "diagnostic_msgs",
    "geometry_msgs",
    "lifecycle_msgs",
    "rosgraph_msgs",
    "sensor_msgs",
    "std_msgs",
    "std_srvs",
    "trajectory_msgs",
    "visualization_msgs",
)
# A community build of Jazzy, for machines without ROS 2. Unpinned, it would be a later distribution.
ROS_WHEELS = ["ros-rclpy[fastrtps]==7.1.6", *(f"ros-jazzy-{name.replace('_', '-')}" for name in MESSAGES)]


def files(pattern: str) -> list[str]:
    return sorted(map(str, Path().glob(pattern)))


setup(
    name="tioc_ros",
    version="0.3.0",
    description="Film a game with a robotic camera, live, and learn how a human does it.",
    maintainer="The tioc_ros project",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["tioc_ros*"]),
    package_data={
        "tioc_ros.files": ["builtin.npz"],
        "tioc_ros.evaluation.report": ["*.html", "*.css", "*.js"],
        "tioc_ros.console": ["page/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tioc_ros"]),
        ("share/tioc_ros", ["package.xml"]),
        ("share/tioc_ros/config", files("config/*")),
        ("share/tioc_ros/launch", files("launch/*.launch.py")),
    ],
    install_requires=[
        "aiohttp>=3.9",
        # Each major version removes something.
        "av>=17.1,<20",
        "backports.zstd; python_version < '3.14'",
        "matplotlib>=3.6",
        "numba>=0.58",
        "numpy>=1.26",
        "opencv-python-headless>=4.6",
        "pillow>=10.1",
        "pyyaml>=6",
        "rosbags>=0.11.9",
        "scipy>=1.11",
        "segno>=1.6",
        "threadpoolctl>=3.1",
    ],
    extras_require={
        "ros": [f"{wheel}; sys_platform == 'linux' and platform_machine == 'x86_64'" for wheel in ROS_WHEELS],
        # Jazzy's messages are built for numpy 1, and numba fails on import beside Ubuntu 24.04's coverage 7.4.
        "jazzy": ["numpy<2", "coverage>=7.6.1"],
        "onvif": ["onvif-zeep-async>=4.2"],
        "onnx": ["onnxruntime"],
        # Later versions of pytest crash under Jazzy's launch plugins.
        "test": ["onnx", "playwright", "pytest>=7.4,<9.1", "pytest-xdist>=3.8"],
        "lint": ["import-linter", "mypy", "ruff", "types-PyYAML"],
        "benchmarks": ["scikit-learn"],
    },
    entry_points={
        "console_scripts": [
            "tioc = tioc_ros.cli.main:main",
            *(f"{node} = tioc_ros.nodes.{node}:main" for node in NODES),
        ]
    },
)

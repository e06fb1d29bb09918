from glob import glob

from setuptools import find_packages, setup

setup(
    name="tioc_ros",
    version="0.1.0",
    packages=find_packages(include=["tioc_ros*"]),
    data_files=[("share/tioc_ros/config", glob("config/*.yaml"))],
    entry_points={"console_scripts": ["tioc = tioc_ros.cli.main:main"]},
)

"""CI runs no benchmark, so this keeps them from falling behind the package unnoticed."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_every_benchmark_imports():
    pytest.importorskip("sklearn")
    pytest.importorskip("rclpy")
    paths = sorted(ROOT.glob("benchmarks/**/[a-z]*.py"))
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    subprocess.run([sys.executable, "-c", f"import {', '.join(modules)}"], cwd=ROOT, check=True)

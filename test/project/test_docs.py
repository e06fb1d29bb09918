"""The manual against the product."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tioc_ros.cli.main import build_parser
from tioc_ros.files.config import read_config

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def test_the_settings_reference_is_current():
    page = subprocess.check_output([sys.executable, "-m", "scripts.settings_reference"], cwd=ROOT, text=True)
    assert (ROOT / "docs/settings.md").read_text() == page, "run `make docs`"


@pages_with("python")
def test_the_python_examples_run(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(blocks(page, "python")))
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=600)


@pages_with("(?:sh|bash|console)")
def test_the_commands_exist_with_those_flags(page):
    for block in blocks(page, "(?:sh|bash|console)"):
        for line in re.findall(r"^(?:\$ )?(?:\.venv/bin/)?tioc ([a-z].*)", block.replace("\\\n", ""), re.MULTILINE):
            assert build_parser().parse_args(shlex.split(line, comments=True)).run


@pages_with("yaml")
def test_the_settings_examples_are_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        if "ros__parameters" in block:
            (tmp_path / "example.yaml").write_text(block)
            assert read_config(tmp_path / "example.yaml")


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", page.read_text())]
    assert links
    assert not [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_command_line_reads_the_packaged_parameter_files(path):
    assert read_config(path)

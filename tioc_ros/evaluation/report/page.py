"""Putting the report together."""

import base64
import hashlib
import json
import logging
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from tioc_ros import progress
from tioc_ros.camera.metrics import MIN_GROUPS, MOTION_STEP_S, MOVING_DEG_S, RESTING_DEG_S
from tioc_ros.evaluation.comparison import Evaluation
from tioc_ros.evaluation.report import tables
from tioc_ros.evaluation.report.figure1 import draw_figure1
from tioc_ros.evaluation.report.findings import Findings, findings_of
from tioc_ros.evaluation.report.palette import colours_of
from tioc_ros.evaluation.report.replay import replay_data
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.config import write_config

_SCRIPTS = ("replay.js", "court.js", "charts.js", "controls.js")
_log = logging.getLogger(__name__)


def write_report(folder: Path, evaluation: Evaluation) -> None:
    """Write report.html, report.json, figure1.png and report-settings.yaml, which `--config` reads."""
    progress.report("Writing the report")
    findings = findings_of(evaluation)
    figure_png, caption = draw_figure1(evaluation)
    contents = {
        "report.json": json.dumps(findings, indent=1).encode(),
        # A file's name need not be valid Unicode.
        "report.html": _page(evaluation, findings, figure_png, caption).encode(errors="replace"),
        "figure1.png": figure_png,
    }
    for name, content in contents.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)
    write_config(folder / "report-settings.yaml", evaluation.settings.given)
    _log.info("Wrote %s and %s", folder / "report.html", folder / "figure1.png")


def _page(evaluation: Evaluation, findings: Findings, figure_png: bytes, caption: str) -> str:
    colours = colours_of(evaluation)
    script = "".join(map(_asset, _SCRIPTS))
    intervals = f"The intervals come from resampling {findings['intervals_resample']}."
    if evaluation.controller.score.mse_interval_deg2 is None:
        intervals = (
            f"There are no intervals: they need {MIN_GROUPS} sequences, or as many {findings['intervals_resample']}."
        )
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" left, no name can end the element that holds it.
        replay=json.dumps(replay_data(evaluation, findings)).replace("<", "\\u003c"),
        title=escape(", ".join(recording.name for recording in evaluation.play.recordings)),
        simulated=tables.SIMULATED * evaluation.play.simulated,
        data=escape(evaluation.describe()),
        controller=escape(evaluation.controller.name),
        notes="".join(f"<li>{escape(note)}</li>" for note in evaluation.notes),
        answer=evaluation.verdict.answer,
        verdict=evaluation.verdict.headline,
        reasons="".join(f"<li>{escape(reason)}</li>" for reason in evaluation.verdict.reasons),
        headlines=tables.headlines(findings, evaluation.settings.report.fov_deg),
        errors=tables.error_table(findings, colours),
        intervals=intervals,
        moments=tables.moments_table(findings),
        picture=tables.picture_table(findings, colours),
        motion_step=MOTION_STEP_S,
        resting=f"{RESTING_DEG_S:g}",
        moving=f"{MOVING_DEG_S:g}",
        fov=f"{evaluation.settings.report.fov_deg:g}",
        limits=tables.limits_table(findings, colours),
        figure=base64.b64encode(figure_png).decode(),
        caption=escape(caption),
        provenance=tables.provenance(findings),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")

"""A sweep as a picture, with the same figures as JSON."""

import dataclasses
import json
import logging
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tioc_ros.evaluation.report.palette import FLOOR_COLOUR, ROBOT_COLOUR
from tioc_ros.evaluation.sweep import Sweep, SweepPoint
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.config import write_config
from tioc_ros.settings.resolved import all_settings

FORMAT = "tioc_ros sweep"
VERSION = 1
_log = logging.getLogger(__name__)


def write_sweep(folder: Path, result: Sweep) -> None:
    """Write sweep.png, sweep.json and sweep-settings.yaml, which `--config` reads."""
    with atomic_path(folder / "sweep.png") as draft:
        _draw(result).savefig(draft)
    with atomic_path(folder / "sweep.json") as draft:
        draft.write_text(json.dumps({"format": FORMAT, "version": VERSION} | dataclasses.asdict(result), indent=1))
    write_config(folder / "sweep-settings.yaml", result.settings)
    _log.info("Wrote %s", folder / "sweep.png")


def _draw(result: Sweep) -> Figure:
    figure = Figure(figsize=(4.2 * len(result.curves), 4.2), dpi=130, layout="constrained")
    panels = figure.subplots(1, len(result.curves), sharey=True, squeeze=False)[0]
    for axes, (name, points) in zip(panels, result.curves.items(), strict=True):
        _draw_curve(axes, name, points)
        axes.axvline(result.settings[name], color="grey", linestyle=":", label="kept in the other panels")
    panels[0].set_ylabel("mean square error per frame (deg²)")
    panels[0].set_ylim(bottom=0)
    panels[-1].legend(frameon=False)
    figure.suptitle(f"Held out: {result.play}", fontsize=10)
    return figure


def _draw_curve(axes: Axes, name: str, points: list[SweepPoint]) -> None:
    values = [point.value for point in points]
    axes.plot(values, [point.score.mse_deg2 for point in points], "o-", color=ROBOT_COLOUR, label="controller")
    if points[0].score.mse_interval_deg2:
        low, high = zip(*(point.score.mse_interval_deg2 for point in points), strict=True)
        axes.fill_between(values, low, high, color=ROBOT_COLOUR, alpha=0.15, linewidth=0, label="95% interval")
    floor = [point.floor_mse_deg2 for point in points]
    axes.plot(values, floor, "s--", color=FLOOR_COLOUR, markersize=4, clip_on=False, label="floor (offline)")
    if values[0] > 0 and values[-1] > 5 * values[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(values, [f"{value:g}" for value in values])
    setting = all_settings()[name]
    axes.set_xlabel(f"{setting.description.rstrip('.')} ({setting.unit.replace('^2', '²')})")
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)

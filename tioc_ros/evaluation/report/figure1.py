"""The paper's Figure 1: what the operator can do, what the learner can do, and equation 3 for each method."""

import io
from textwrap import wrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tioc_ros.camera.methods.paper.learned import PaperParameters
from tioc_ros.camera.metrics import visible_motion
from tioc_ros.evaluation.comparison import Evaluation
from tioc_ros.evaluation.report.palette import OPERATOR_COLOUR, ROBOT_COLOUR, colours_of

_MAX_DOTS = 20_000


def draw_figure1(evaluation: Evaluation) -> tuple[bytes, str]:
    """Return a PNG and its caption."""
    figure = Figure(figsize=(13, 4.4), dpi=130, layout="constrained")
    operator_axes, learner_axes, result_axes = figure.subplots(1, 3, width_ratios=(1, 1, 1.35))
    games = [model.learned for model in evaluation.models if isinstance(model.learned, PaperParameters)]
    if games:
        caption = _draw_lattices(operator_axes, learner_axes, games[0], evaluation)
    else:
        caption = _draw_motion(operator_axes, learner_axes, evaluation)
    _draw_losses(result_axes, evaluation)
    figure.suptitle(evaluation.describe(), fontsize=10)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue(), f"{caption} (c) Equation 3: square error summed over a sequence, averaged over them."


def _draw_lattices(operator_axes: Axes, learner_axes: Axes, game: PaperParameters, evaluation: Evaluation) -> str:
    panels = {"(a) operator's constraint": operator_axes, "(b) learner's constraint": learner_axes}
    for (title, axes), mask in zip(panels.items(), game.transition_masks(evaluation.settings.limits), strict=True):
        axes.imshow(mask, cmap="viridis", vmin=0, vmax=1, interpolation="nearest")
        axes.set(title=f"{title}: {np.count_nonzero(mask):,} moves", xlabel="next state", ylabel="state")
    return "(a, b) Yellow marks a possible move between two states of the lattice, each a pan and a speed."


def _draw_motion(operator_axes: Axes, learner_axes: Axes, evaluation: Evaluation) -> str:
    operator = evaluation.play.operator
    top_speed, top_accel = evaluation.settings.limits.max_speed_deg_s, evaluation.settings.limits.max_accel_deg_s2
    learner_axes.sharex(operator_axes)
    learner_axes.sharey(operator_axes)
    for axes, title, tracks, colour in (
        (operator_axes, "(a) operator's motion", operator, OPERATOR_COLOUR),
        (learner_axes, "(b) learner's motion", evaluation.controller.tracks, ROBOT_COLOUR),
    ):
        speeds, accels = visible_motion(operator, tracks)
        speed, accel = np.concatenate([(one[1:] + one[:-1]) / 2 for one in speeds]), np.concatenate(accels)
        stride = len(speed) // _MAX_DOTS + 1
        axes.plot(speed[::stride], accel[::stride], ".", color=colour, markersize=5, markeredgewidth=0, alpha=0.4)
        axes.add_patch(Rectangle((-top_speed, -top_accel), 2 * top_speed, 2 * top_accel, fill=False, linestyle="--"))
        axes.set(title=title, xlabel="speed (°/s)", ylabel="acceleration (°/s²)")
    return "(a, b) The live game has no lattice: its constraint is the dashed box, and each dot is a moment of play."


def _draw_losses(axes: Axes, evaluation: Evaluation) -> None:
    methods = evaluation.methods
    names = ["\n".join(wrap(method.label, 11)) for method in methods]
    losses = [method.score.sequence_loss_deg2 for method in methods]
    bars = axes.bar(range(len(names)), losses, color=colours_of(evaluation))
    axes.set_xticks(range(len(names)), names, parse_math=False)
    for bar, method in zip(bars, methods, strict=True):
        bar.set(hatch="//" * method.offline, edgecolor="white")
    axes.bar_label(bars, [f"{loss:,.0f}" for loss in losses], padding=2)
    axes.set(title="(c) result", ylabel="average sequence square loss (deg²)")
    axes.margins(y=0.1)
    axes.tick_params(axis="x", labelsize=9, length=0)
    axes.spines[["top", "right"]].set_visible(False)

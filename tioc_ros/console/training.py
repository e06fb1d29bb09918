"""Training for a volunteer: on whichever lessons are usable, with a verdict against the model in use."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.metrics import score
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Recording, demonstrations, played_s
from tioc_ros.errors import InputError
from tioc_ros.evaluation.fingerprints import share_trained_on
from tioc_ros.evaluation.play import ScoredPlay
from tioc_ros.evaluation.verdict import SOME_OF_THE_PLAY
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.model import BUILTIN, read_model, write_model
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.evaluate import run_model
from tioc_ros.workflows.recordings import load_lessons
from tioc_ros.workflows.train import train

MIN_TEST_S = 15.0
# A smaller difference in error is called a tie.
_CLEAR_RATIO = 1.1


def dated(name: str) -> str:
    """Return the name of a lesson or a model, which is its time, as a volunteer reads it."""
    return re.sub(r"_(\d\d)-(\d\d)-(\d\d)", r" \1:\2:\3", name.removesuffix(".npz"))


def teach(paths: Sequence[Path], out: Path, in_use: Path, settings: Settings) -> None:
    """Write a model, and beside it the verdict as text."""
    lessons, left_out = _usable(paths, settings)
    model = train(lessons, settings)
    taught_s, watched_s = model.summary["training_s"], model.summary["watched_s"]
    sources = [f"{taught_s:.0f} s of lessons"] * bool(taught_s) + [f"{watched_s:.0f} s of watching"] * bool(watched_s)
    sentences = [_compared(lessons, in_use, settings), f"It learned from {' and '.join(sources)}."]
    sentences.append(str(model.summary.get("advice", "")))
    if left_out:
        sentences.append(f"Left out, as no camera follows any play there: {', '.join(left_out)}.")
    write_model(out, model)
    with atomic_path(out.with_suffix(".txt")) as draft:
        draft.write_text(" ".join(sentences), encoding="utf-8")


def _usable(paths: Sequence[Path], settings: Settings) -> tuple[list[Recording], list[str]]:
    """Return the recordings, and the names of those that are left out. Raise if all are."""
    lessons, left_out = list[Recording](), list[str]()
    for count, path in enumerate(paths):
        progress.report("Reading the lessons", count / len(paths))
        try:
            lessons += load_lessons([path], settings)[0]
        except (InputError, OSError):
            if not lessons and path == paths[-1]:
                raise
            left_out.append(dated(path.name))
    return lessons, left_out


def _compared(lessons: list[Recording], in_use: Path, settings: Settings) -> str:
    """Train again without the last third of the longest lesson that is new to the model in use, and try both on it."""
    other = "the built-in model" if in_use == BUILTIN else f"the model of {dated(in_use.name)}"
    try:
        old = read_model(in_use)
        unseen = [one for one in lessons if share_trained_on(old.fingerprints, demonstrations(one)) <= SOME_OF_THE_PLAY]
        lesson = max(unseen, key=lambda one: played_s(demonstrations(one)), default=None)
        if lesson and lesson.pan and played_s(shown := demonstrations(lesson)) >= 3 * MIN_TEST_S:
            times_s = np.concatenate([one.pan.time_s for one in shown])
            cut = int(lesson.pan.time_s.searchsorted(times_s[2 * len(times_s) // 3]))
            start, end = (replace(lesson, pan=lesson.pan.part(part)) for part in (slice(cut), slice(cut, None)))
            new, play = train([start if one is lesson else one for one in lessons], settings), ScoredPlay([end])
            new_deg, old_deg = (_error_deg(model, play, settings) for model in (new, old))
            rank = 1 + (old_deg > _CLEAR_RATIO * new_deg) - (new_deg > _CLEAR_RATIO * old_deg)
            return (
                f"It films {('worse than', 'about as well as', 'better than')[rank]} {other}: {new_deg:.1f}° off your "
                f"pan against {old_deg:.1f}°, in a trial on {play.duration_s:.0f} s that neither had learned from."
            )
    except InputError:
        return f"It could not be compared with {other}."
    return f"To compare it with {other}, record a new lesson of a minute or more."


def _error_deg(model: Model, play: ScoredPlay, settings: Settings) -> float:
    rig = model.resolve(settings)
    tracks = play.followed(run_model(model, "a trial", play.recordings, rig).commands, rig.control)
    return float(score(play.operator, tracks, rig.limits).mse_deg2 ** 0.5)

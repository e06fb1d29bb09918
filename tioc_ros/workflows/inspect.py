"""Describing a recording, a bag or a model in plain words."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.checks.recording import checked
from tioc_ros.camera.world.recording import Detections, Recording, demonstrations, played_s, sequence_slices
from tioc_ros.errors import InputError
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.recording import is_bag, read_recording
from tioc_ros.settings.recording import Checks
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.recordings import at_their_court


def describe(path: Path, settings: Settings) -> Iterator[str]:
    """Yield lines to print. An unreadable file raises InputError; a recording unfit for training gets a line."""
    if path == BUILTIN:
        yield from _model(path)
        return
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    settings = at_their_court([path], settings)
    if is_bag(path):
        yield from _bag(path, settings)
    elif path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".txt"):
        yield from _recording(read_recording(path, settings), settings)
    else:
        yield from _model(path)


def _bag(path: Path, settings: Settings) -> Iterator[str]:
    from tioc_ros.files.bag.reader import NoSuchTopic
    from tioc_ros.files.bag.stamps import NS_PER_S
    from tioc_ros.files.bag.storage import open_bag

    counts: Counter[str] = Counter()
    first_ns, last_ns = 2**63, -(2**63)
    with open_bag(path) as bag:
        for topic, received_ns, _ in bag.messages(bag.types):
            counts[topic] += 1
            first_ns, last_ns = min(first_ns, received_ns), max(last_ns, received_ns)
    yield f"Bag {path}: {counts.total()} messages read" + (
        f", over {(last_ns - first_ns) / NS_PER_S:.3f} s" * bool(counts)
    )
    width = max(map(len, bag.types), default=0)
    for topic, kind in sorted(bag.types.items()):
        yield f"  {topic:<{width}}  {counts[topic]:>8}  {kind}"
    try:
        recording = read_recording(path, settings)
    except NoSuchTopic:
        if any(name.startswith("topics.") for name in settings.given):
            raise
        yield "No players: name their topic with --players-topic or --presence-topic, if it is among these."
        return
    yield from _recording(recording, settings)


def _recording(recording: Recording, settings: Settings) -> Iterator[str]:
    players, pan = recording.players, recording.pan
    yield f"Recording {recording.name}" + " (simulated)" * recording.simulated
    yield f"  players    {_timing(players.time_s, 'frames')}"
    if not isinstance(players, Detections):
        yield f"  presence   {players.vectors.shape[1]} values a frame, {_span(players.vectors)}"
    else:
        counts = players.counts
        yield f"  people     {counts.mean():.1f} a frame, at most {counts.max()}; empty frames: {(counts == 0).sum()}"
        if counts.any():
            x_m, y_m, score = players.people.T
            yield f"  positions  x {_span(x_m)} m, y {_span(y_m)} m, score {_span(score)}"
    if (ball := recording.ball) is not None:
        counts = ball.counts
        height = "without" if np.isnan(ball.rows[:, 2]).all() else "with"
        yield f"  ball       {_timing(ball.time_s, 'frames')}"
        yield f"  candidates {counts.mean():.1f} a frame, {height} height; empty frames: {(counts == 0).sum()}"
    if pan is None:
        ball_teaches = isinstance(players, Detections) and ball and len(ball.rows)
        use = "training learns from the ball" if ball_teaches else "it can be run, but not trained on"
        yield f"  pan        none: {use}"
    else:
        shown = demonstrations(recording)
        yield f"  pan        {_timing(pan.time_s, 'samples')}"
        yield f"  angles     {_span(pan.pan_deg)} deg"
        for name, values in (("tilt", pan.tilt_deg), ("fov", pan.fov_deg)):
            if values is not None:
                yield f"  {name:<11}{_span(values)} deg"
        yield f"  both       {played_s(shown):.1f} s in {_sequences(len(shown))}"
    try:
        checked(recording, settings.court, Checks(), with_pan=True)
    except InputError as error:
        yield f"  problem    {error}"


def _timing(time_s: Floats, what: str) -> str:
    steps_s = np.diff(time_s)
    # Rounded stamps make the median step a poor measure of the rate, and pauses do the same to the mean.
    rate = f" at {1 / steps_s[steps_s < 1.5 * np.median(steps_s)].mean():.3g} Hz" if len(steps_s) else ""
    return f"{len(time_s)} {what}{rate}, {_span(time_s)} s, in {_sequences(len(sequence_slices(time_s)))}"


def _sequences(count: int) -> str:
    return f"{count} sequence{'s' * (count != 1)}"


def _span(values: Floats) -> str:
    return f"{values.min():.2f} to {values.max():.2f}"


def _model(path: Path) -> Iterator[str]:
    model = read_model(path)
    yield f"Model {path}: method {model.learned.method}" + ", trained on simulated play" * model.simulated
    facts = {
        "pan_range_deg": "{:.1f} to {:.1f}".format(*model.pan_range_deg),
        "zero_bearing_deg": model.zero_bearing_deg,
        **model.court.as_overrides(),
        **model.limits.as_overrides(),
        **model.summary,
    }
    width = max(map(len, facts))
    for name, value in facts.items():
        yield f"  {name:<{width}}  " + (f"{value:.6g}" if isinstance(value, float) else str(value))

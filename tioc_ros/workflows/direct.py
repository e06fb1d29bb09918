"""What the director would put on air for a recording: a real head's picture, or the virtual view."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.camera.director import WIDER, Director, Source
from tioc_ros.camera.model import Model
from tioc_ros.camera.policy import Policy
from tioc_ros.camera.world.recording import BallCandidates, Frame, Players, Track
from tioc_ros.camera.world.ticks import sequence_frames
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import TRACK, check_output
from tioc_ros.files.recording import TRACK_DECIMALS
from tioc_ros.files.table import write_table
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.recordings import at_their_court, load_players
from tioc_ros.workflows.run import make_policy, run_players

_OF_THE_HEAD = ("limits.", "tilt.", "zoom.", "control.delay_s", "control.axes")


def without_head(model: Model, settings: Settings) -> Settings:
    """Return the settings for a virtual view beside a real head, whose slowness and delay it does not share."""
    own = {name: value for name, value in settings.given.items() if not name.startswith(_OF_THE_HEAD)}
    for name in ("max_speed_deg_s", "max_accel_deg_s2"):
        own[f"limits.{name}"] = max(getattr(model.limits, name), getattr(Limits, name))
    return model.resolve(Settings.of(own, settings.defaults))


def direct(model: Model, settings: Settings, players: Players, ball: BallCandidates | None) -> tuple[Track, list[str]]:
    """Return the angles that are on air, and their sources. The wide camera is taken to stand beside the head."""
    policy, look_ahead_s = make_policy(model, settings), settings.film.look_ahead_s
    head = run_players(policy, players, ball)
    fixed_deg = np.full(len(head.time_s), settings.film.fov_deg or settings.report.fov_deg)
    head = Track(head.time_s, head.pan_deg, fov_deg=fixed_deg if head.fov_deg is None else head.fov_deg)
    view = make_policy(model, without_head(model, settings).changed({"control.look_ahead_s": look_ahead_s}))
    rows: list[tuple[float, float, float, str]] = []
    for ticks_s, handed in sequence_frames(players, ball, view.control.rate_hz):
        progress.report("Directing", players.time_s.searchsorted(ticks_s[0]) / len(players.time_s))
        rows += _direct_sequence(head, policy.control.delay_s, view, ticks_s, handed)
    time_s, pan_deg, fov_deg, sources = zip(*rows, strict=True)
    return Track(np.array(time_s), np.array(pan_deg), fov_deg=np.array(fov_deg)), list(sources)


def _direct_sequence(
    head: Track, delay_s: float, view: Policy, ticks_s: Floats, handed: dict[int, list[Frame]]
) -> Iterator[tuple[float, float, float, str]]:
    """Yield each tick's time, pan, field of view and source, as they are decided: the look-ahead later."""
    assert head.fov_deg is not None
    director, held = Director(), round(view.control.look_ahead_s / view.period_s)
    told_s = np.maximum(ticks_s - delay_s, ticks_s[0])
    pans_deg, fovs_deg = head.at(told_s), np.interp(told_s, head.time_s, head.fov_deg)
    view.reset()
    for tick in range(len(ticks_s) + held):
        command = view.step(ticks_s[0] + tick * view.period_s, handed.get(tick, ()))
        if command and tick in handed:
            director.watch(ticks_s[tick], pans_deg[tick], fovs_deg[tick], view, handed[tick])
        if command and (shown := tick - held) >= 0:
            if director.choose(ticks_s[shown]) is Source.HEAD:
                yield ticks_s[shown], pans_deg[shown], fovs_deg[shown], Source.HEAD.value
            else:
                yield ticks_s[shown], command.pan_deg, WIDER * fovs_deg[shown], Source.WIDE.value


def direct_files(model_path: Path, recording_path: Path, out: Path, settings: Settings) -> None:
    """Write what would be on air for a recording."""
    check_output(out, TRACK, [model_path, recording_path, *settings.files])
    model, settings = read_model(model_path), at_their_court([recording_path], settings)
    seen = load_players(recording_path, model.resolve(settings))
    track, sources = direct(model, settings, seen.players, seen.ball)
    write_table(out, {"time_s": track.time_s, **track.angles()}, TRACK_DECIMALS, words={"source": sources})

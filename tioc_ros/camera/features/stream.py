"""The one loop from frames to a model's inputs. Training gives it whole recordings, and the rig a frame at a time."""

from typing import Any, NamedTuple

import numpy as np

from tioc_ros.arrays import Bools, Floats, Floats32, Ints
from tioc_ros.camera.features.ball import CELLS, DEPTH_CELLS, track_ball
from tioc_ros.camera.features.inputs import FIRST_ELAPSED_S, FeatureSet, evaluate_features
from tioc_ros.camera.features.players import describe_person, see_detections, summarise_people, weigh_people
from tioc_ros.camera.features.presence import frame_presence, presence_of_play, summarise_presence
from tioc_ros.camera.features.signals import PERSON, empty_scene
from tioc_ros.camera.features.tracker import FILTER, MAX_PEOPLE, predict_people
from tioc_ros.camera.world.recording import BallCandidates, Frame, Players, Presences
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

_LONGEST_REPEAT_S = 2.5
_NO_PEOPLE, _NO_BALL = np.empty((0, 3)), np.empty((0, 4))


class Inputs(NamedTuple):
    """A batch of features: `scene` is (samples, features), and sample m has people[first_row[m]:first_row[m + 1]]."""

    scene: Floats32
    people: Floats32
    first_row: Ints


class FeatureStream:
    """Computes one sequence's features, frame by frame. `scene` holds its signals, and `people` its tracks."""

    def __init__(self, features: FeatureSet, court: Court, mirrored: tuple[bool, bool] = (False, False)) -> None:
        self._features, self._court = features, court
        start = empty_scene(court)
        start["mirrored_along"], start["mirrored_across"] = mirrored
        self.scene, self.people = start.copy(), np.zeros(MAX_PEOPLE, FILTER)
        ball = np.zeros(CELLS), np.zeros((CELLS, DEPTH_CELLS))
        state = start, self.scene, self.people, np.zeros(1, PERSON), *ball, np.zeros(len(features.scene))
        self._state = *state, *features.tables, features.history, features.repeats_are_stale
        self._scene_row, self._person_rows = self._room(1)

    def push(self, frame: Frame, elapsed_s: float) -> Inputs | None:
        """Return the next frame's inputs, or None if nobody is on the field. An infinite `elapsed_s` restarts."""
        values = frame.people
        if not self._features.person and frame.presence is not None:
            values = frame.presence[None]
        elif not self._features.person and values is not None:
            values = frame_presence(frame, self._court)[None]
        # Copy into the one array layout that was compiled for; any other would compile in mid-game.
        seen = _NO_PEOPLE if values is None else np.array(values, np.float64, order="C")
        ball = _NO_BALL if frame.ball is None else np.array(frame.ball, np.float64, order="C")
        count = _step(self._state, elapsed_s, values is not None, seen, ball, self._scene_row[0], self._person_rows)
        return None if count < 0 else Inputs(self._scene_row, self._person_rows[:count], np.array((0, count)))

    def run(
        self, players: Players, ball: BallCandidates | None, restarts: Bools, wanted: Bools
    ) -> tuple[Inputs, Bools]:
        """Return the inputs at the `wanted` frames that show play, and a mask of those. Masks are (frames,)."""
        if not self._features.person:
            players = Presences(players.time_s, presence_of_play(players, self._court))
        if isinstance(players, Presences):
            values, first_row = players.vectors, np.arange(len(wanted) + 1)
        else:
            values, first_row = players.people, players.first_row
        ball = ball or BallCandidates(np.empty(0), np.zeros(1, np.int64), _NO_BALL)
        scene, people = self._room(int(wanted.sum()) + 1)
        channels = (players.time_s, first_row, values), (ball.time_s, ball.first_row, ball.rows)
        frames, balls = (tuple(np.array(array, order="C") for array in channel) for channel in channels)
        counts = _run(self._state, frames, balls, restarts, wanted, scene, people)
        first_row = np.r_[0, np.cumsum(counts[counts >= 0])]
        return Inputs(scene[: len(first_row) - 1], people[: first_row[-1]].copy(), first_row), counts >= 0

    def _room(self, samples: int) -> tuple[Floats32, Floats32]:
        sizes = (samples, len(self._features.scene)), (samples * MAX_PEOPLE, len(self._features.person))
        return np.empty(sizes[0], np.float32), np.empty(sizes[1], np.float32)


@compiled
def _run(state: Any, frames: Any, balls: Any, restarts: Bools, wanted: Bools, scene: Floats32, rows: Floats32) -> Ints:
    """Step through a sequence, filling `scene` and `rows`. Return each frame's number of people, or -1 if unused."""
    (time_s, first_row, values), (ball_s, first_ball, candidates) = frames, balls
    counts = np.full(len(wanted), -1)
    sample = row = 0
    ball, last_s = np.searchsorted(ball_s, time_s[0]), -np.inf
    for frame in range(len(wanted)):
        last_s = -np.inf if restarts[frame] else last_s
        while ball < len(ball_s) and ball_s[ball] <= time_s[frame]:
            seen = candidates[first_ball[ball] : first_ball[ball + 1]]
            if ball_s[ball] == time_s[frame]:
                break
            if last_s > -np.inf:
                _step(state, ball_s[ball] - last_s, False, values[:0], seen, scene[sample], rows[row:])
                last_s = ball_s[ball]
            ball += 1
        together = int(ball < len(ball_s) and ball_s[ball] == time_s[frame])
        seen, people = candidates[first_ball[ball] : first_ball[ball + together]], values[first_row[frame] :]
        people = people[: first_row[frame + 1] - first_row[frame]]
        count = _step(state, time_s[frame] - last_s, True, people, seen, scene[sample], rows[row:])
        ball, last_s = ball + together, time_s[frame]
        if wanted[frame] and count >= 0:
            counts[frame], sample, row = count, sample + 1, row + count
    return counts


@compiled
def _step(
    state: Any, elapsed_s: float, has_people: bool, values: Floats, ball: Floats, inputs: Floats32, rows: Floats32
) -> int:
    """Take one frame, and fill `inputs` and `rows`. Return the number of rows, or -1 if nobody is on the field."""
    start, scenes, people, described, belief, spots, means, scene_table, person_table, history, skip_repeats = state
    if elapsed_s == np.inf or (has_people and not history):
        scenes[0], elapsed_s = start[0], FIRST_ELAPSED_S
        belief[:], spots[:] = 0.0, 0.0
    scene = scenes[0]
    scene.watched_s += elapsed_s
    scene.people_age_s += elapsed_s
    if len(person_table):
        predict_people(people[: int(scene.tracked)], elapsed_s)
        checksum = values.sum() + np.sum(values[:, 0] ** 2)
        repeated = skip_repeats and len(values) and checksum == scene.crowd_checksum
        if has_people and not (repeated and scene.people_age_s < _LONGEST_REPEAT_S):
            see_detections(scene, people, values)
            scene.crowd_checksum = checksum
        playing = weigh_people(scene, people[: int(scene.tracked)])
    else:
        playing = summarise_presence(scene, values[0], elapsed_s)
    if not playing:
        scene.played_s = 0.0
        return -1
    elapsed_s = elapsed_s if scene.played_s else FIRST_ELAPSED_S
    scene.played_s += elapsed_s
    people = people[: int(scene.tracked)]
    if len(people):
        summarise_people(scene, people)
        track_ball(scene, people, belief, spots, ball, elapsed_s)
    evaluate_features(scene_table, scenes.view(np.float64), means, elapsed_s, scene.played_s, inputs)
    count, signals = 0, described.view(np.float64)
    for person in people:
        describe_person(scene, person, described[0])
        if described[0].trust > 0:
            evaluate_features(person_table, signals, means[:0], 0.0, 0.0, rows[count])
            count += 1
    return count

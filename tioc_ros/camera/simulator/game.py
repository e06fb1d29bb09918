"""Simulated games. A seed fixes the play, whatever the rate at which it is sampled and however long it runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.simulator.detector import DetectorNoise, detect_ball, detect_people, varied_noise
from tioc_ros.camera.simulator.invasion import Invasion
from tioc_ros.camera.simulator.motion import TICK_S, Pitch
from tioc_ros.camera.simulator.operator import FORESIGHT_S, film
from tioc_ros.camera.simulator.rally import Rally
from tioc_ros.camera.simulator.styles import COMPACT_BASKETBALL, STYLES, PlayStyle, played_like, varied_style
from tioc_ros.camera.world.recording import Recording, Track, sequence_slices
from tioc_ros.settings.camera import Court
from tioc_ros.settings.sports import SPORTS

_STANDARD_COURT = Court()
_CLIP_LENGTH_SPREAD = 0.2
_PAUSE_S = (2.0, 10.0)
_RATES_HZ = (2.0, 5.0, 5.0, 7.5, 10.0, 10.0, 15.0, 25.0, 30.0)
_PLAY_STREAM, _CLIP_STREAM, _DETECTOR_STREAM, _VENUE_STREAM = range(4)


@dataclass(frozen=True)
class Play:
    """A game's ground truth. `people_m` is (frames, players + 2, 2): two teams, then two referees.

    `ball_m` is (frames, 3), with its height last.
    """

    time_s: Floats
    people_m: Floats
    ball_m: Floats
    pan: Track

    @property
    def players_m(self) -> Floats:
        """The people without the referees."""
        return self.people_m[:, :-2]


Rework = Callable[[Play, np.random.Generator], Play]


def simulate_play(
    seed: int,
    duration_s: float,
    rate_hz: float = 60.0,
    court: Court = _STANDARD_COURT,
    *,
    style: PlayStyle | None = None,
) -> Play:
    """Return the true play that `simulate_game` detects with the same seed, or play in another style."""
    return _play_at(seed, np.arange(round(duration_s * rate_hz)) / rate_hz, court, style)


def simulate_game(
    seed: int,
    sequences: int = 46,
    frames: int = 400,
    rate_hz: float = 60.0,
    court: Court = _STANDARD_COURT,
    *,
    ball: bool = False,
) -> Recording:
    """Return clips of one game, `frames` long on average: noisy detections, the operator's pan and, if asked, ball."""
    time_s = _clip_stamps(np.random.default_rng([seed, _CLIP_STREAM]), sequences, frames, rate_hz)
    return _detected(seed, _play_at(seed, time_s, court), court, DetectorNoise(), ball)


def varied_game(
    seed: int, sport: str, duration_s: float, rate_hz: float | None = None, rework: Rework | None = None
) -> tuple[Recording, Court, Play]:
    """Return a game whose court, camera, style and detector all depend on the seed, and the truth at its stamps.

    So does the detector's rate, from 2 to 30 Hz, unless it is given. `rework` alters the play before it is detected.
    """
    rng, usual = np.random.default_rng([seed, _VENUE_STREAM]), SPORTS[sport]
    size = min(rng.uniform(0.75, 1.25), 1.0) * rng.uniform(0.97, 1.03, 2)
    length_m, width_m = (size * (usual.length_m, usual.width_m)).tolist()
    court = Court(length_m, width_m, length_m * rng.normal(0.5, 0.06), -width_m * rng.uniform(0.3, 1.3), sport)
    drawn_hz = float(rng.choice(_RATES_HZ))
    rate_hz = rate_hz or drawn_hz
    play = simulate_play(seed, duration_s, rate_hz, court, style=varied_style(rng, STYLES[played_like(sport)]))
    play = rework(play, rng) if rework else play
    return _detected(seed, play, court, varied_noise(rng, court, rate_hz), ball=True), court, play


def simulate_split(
    seed: int,
    sequences: int = 46,
    frames: int = 400,
    rate_hz: float = 60.0,
    court: Court = _STANDARD_COURT,
    *,
    ball: bool = False,
) -> tuple[Recording, Recording]:
    """Return the first half of a game's clips, for training, and the rest, for testing: the paper's protocol."""
    game = simulate_game(seed, sequences, frames, rate_hz, court, ball=ball)
    assert game.pan is not None
    cut = sequence_slices(game.players.time_s)[sequences // 2].start
    train, test = (
        Recording(
            f"simulated {name}", game.players.part(half), game.pan.part(half), True, game.ball and game.ball.part(half)
        )
        for name, half in (("train", slice(cut)), ("test", slice(cut, None)))
    )
    return train, test


def _clip_stamps(rng: np.random.Generator, sequences: int, frames: int, rate_hz: float) -> Floats:
    shares = rng.uniform(1 - _CLIP_LENGTH_SPREAD, 1 + _CLIP_LENGTH_SPREAD, sequences)
    lengths = np.rint(frames * shares / shares.mean()).astype(np.int64)
    pauses = np.ceil(rng.uniform(*_PAUSE_S, sequences) * rate_hz)
    skipped = np.repeat(np.cumsum(pauses) - pauses[0], lengths)
    return np.asarray((np.arange(len(skipped)) + skipped) / rate_hz)


def _detected(seed: int, play: Play, court: Court, detector: DetectorNoise, ball: bool) -> Recording:
    rng = np.random.default_rng([seed, _DETECTOR_STREAM])
    players = detect_people(rng, detector, play.time_s, play.people_m, court)
    candidates = detect_ball(rng, detector, play.time_s, play.people_m, play.ball_m, court) if ball else None
    return Recording("simulated game", players, play.pan, simulated=True, ball=candidates)


def _play_at(seed: int, time_s: Floats, court: Court, style: PlayStyle | None = None) -> Play:
    rng, like = np.random.default_rng([seed, _PLAY_STREAM]), played_like(court.sport)
    style, field = style or (COMPACT_BASKETBALL if like == "basketball" else STYLES[like]), SPORTS[like]
    # Referees keep to a side line each, one on either side of the players. At a net they stand by its posts.
    ahead, inset = (np.zeros(2), -0.1) if style.net else (rng.uniform(-0.05, 0.2, 2), rng.uniform(0.0, 0.06))
    pitch = Pitch(rng, style, complex(field.length_m, field.width_m), SPORTS[court.sport].players // 2 * 2)
    match = Rally(pitch) if style.net else Invasion(pitch)
    match.play()  # Left out, so that play is under way from the first frame.
    first = pitch.ticks
    while pitch.ticks - first < (time_s[-1] + FORESIGHT_S) / TICK_S + 3:
        match.play()
    places, height_m = (path[first:] for path in pitch.paths())
    # The first attack of an odd seed goes to the left.
    shares = np.dstack([(-1) ** (seed % 2) * places.real / field.length_m, places.imag / field.width_m]) + 0.5
    along = np.clip(shares[:, :-1, :1].mean(axis=1) + ahead * (1, -1), 0.01, 0.99)
    referees = np.stack(np.broadcast_arrays(along, np.array([inset, 1 - inset])), axis=2)
    path_m = np.concatenate([shares[:, :-1], referees, shares[:, -1:]], axis=1) * (court.length_m, court.width_m)
    tick_s = np.arange(len(places), dtype=np.float64) * TICK_S
    pan = film(tick_s, path_m[:, :-3, 0], path_m[:, -1, 0], court)
    share, tick = np.modf(time_s / TICK_S)
    before = tick.astype(np.int64)
    places_m = path_m[before]
    places_m += share[:, None, None] * (path_m[before + 1] - places_m)
    ball_m = np.c_[places_m[:, -1], np.interp(time_s, tick_s, height_m)]
    return Play(time_s, places_m[:, :-1], ball_m, Track(time_s, pan.at(time_s)))

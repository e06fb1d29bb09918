"""What simulated detectors make of the people and the ball."""

from dataclasses import dataclass, replace

import numpy as np

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.camera.world.recording import BallCandidates, Detections
from tioc_ros.settings.camera import Court

_HEAD_HEIGHT_M = 1.8
_PERFECT_SHARE, _LEARNED_BALL_SHARE = 0.12, 0.3


@dataclass(frozen=True)
class DetectorNoise:
    """A simulated detector's errors. Shares are of frames; strays and clutter are means per frame, up to four."""

    jitter_m: tuple[float, float] = (0.1, 0.25)
    """Along the court and across it: a camera at the side judges depth worse than bearing."""
    flicker_share: float = 0.03
    hidden_share: float = 0.08
    hidden_s: float = 0.4
    referees: int = 2
    bench: int = 4
    bench_behind_line_m: float = 1.5
    spectators: int = 0
    strays: float = 0.2
    repeats: int = 1
    """How many frames in a row hold the same people, as from a detector slower than its camera."""
    ball_seen_share: float = 0.6
    ball_spell_s: float = 1.0
    ball_jitter_m: float = 0.1
    camera_height_m: float | None = 7.0
    """A ball is placed where the line of sight from this height meets the floor. With None, its height is known."""
    head_share: float = 0.2
    spare_balls: int = 1
    clutter: float = 0.1
    one_ball: bool = False
    """Whether a head is taken for the ball only while the ball is missed, so that a mistake looks like a find."""


def varied_noise(rng: np.random.Generator, court: Court, rate_hz: float) -> DetectorNoise:
    """Return random noise, from none to that of a poor detector. A larger field is seen from farther and higher."""
    if rng.random() < _PERFECT_SHARE:
        return DetectorNoise((0.0, 0.0), 0.0, 0.0, 1.0, 0, 0, 0.0, 0, 0.0, 1, 1.0, 1.0, 0.0, None, 0.0, 0, 0.0)
    scale = (court.width_m / Court.width_m) ** 0.7
    jitter_m = scale * rng.uniform(0.03, 0.25)
    noise = DetectorNoise(
        jitter_m=(jitter_m, jitter_m * rng.uniform(1, 2.5)),
        flicker_share=rng.uniform(0, 0.18),
        hidden_share=rng.uniform(0, 0.15),
        hidden_s=rng.uniform(0.2, 1.5),
        referees=int(rng.choice([0, 1, 2, 2, 2])),
        bench=int(rng.integers(12)),
        bench_behind_line_m=rng.uniform(0.7, 3.0),
        spectators=int(rng.choice([0, 0, 3, 10])),
        strays=rng.exponential(0.4),
        repeats=max(1, int(rate_hz * rng.uniform(0.1, 0.6))) if rng.random() < 0.12 else 1,
        ball_seen_share=min(rng.uniform(0.25, 1.1), 0.98),
        ball_spell_s=rng.uniform(0.2, 2.0),
        ball_jitter_m=scale * rng.uniform(0.03, 0.3),
        camera_height_m=scale**0.5 * rng.uniform(4, 11) if rng.random() < 0.8 else None,
        head_share=rng.uniform(0, 0.45),
        spare_balls=int(rng.integers(3)),
        clutter=rng.exponential(0.25),
    )
    if rng.random() >= _LEARNED_BALL_SHARE:
        return noise
    # The learned detector gives little but its best guess. On real games that was the ball in 67 to 87% of frames,
    # and a head, for seconds at a time, in up to 17%. A poor gym will be worse.
    learned = replace(noise, one_ball=True, spare_balls=0, clutter=0.0, ball_spell_s=rng.uniform(1.0, 4.0))
    return replace(learned, ball_seen_share=0.95 * rng.random() ** 0.6, head_share=rng.uniform(0.05, 0.4))


def detect_people(
    rng: np.random.Generator, detector: DetectorNoise, time_s: Floats, people_m: Floats, court: Court
) -> Detections:
    """Return detections of `people_m`, (frames, people, 2), whose last two are the referees."""
    repeated = np.arange(len(time_s)) // detector.repeats
    seen_s, people_m = time_s[:: detector.repeats], people_m[:: detector.repeats]
    seats_x_m = rng.uniform(0.1, 0.6) * court.length_m + 0.7 * np.arange(detector.bench)
    bench_m = np.c_[seats_x_m, np.full(detector.bench, court.width_m + detector.bench_behind_line_m)]
    bench_m = np.broadcast_to(bench_m, (len(seen_s), detector.bench, 2))
    people_m = people_m[:, : people_m.shape[1] - 2 + detector.referees]
    places_m = np.concatenate([people_m, bench_m, _beside(rng, seen_s, detector.spectators, court)], axis=1)
    seen = _spells(rng, seen_s, places_m.shape[1], detector.hidden_s) >= detector.hidden_share
    seen &= rng.random(seen.shape) >= detector.flicker_share
    places_m += rng.standard_normal(places_m.shape) * detector.jitter_m
    strays_m, stray_seen = _scattered(rng, len(seen_s), detector.strays, court)
    score = np.c_[rng.uniform(0.55, 1.0, seen.shape), rng.uniform(0.3, 0.75, stray_seen.shape)]
    rows = np.dstack([np.concatenate([places_m, strays_m], axis=1), score])
    return Detections(time_s, *_shuffled(rng, rows[repeated], np.c_[seen, stray_seen][repeated]))


def detect_ball(
    rng: np.random.Generator, detector: DetectorNoise, time_s: Floats, people_m: Floats, ball_m: Floats, court: Court
) -> BallCandidates:
    """Return candidates for `ball_m`, (frames, 3), among two people's heads, spare balls and clutter."""
    frames, spares = len(time_s), detector.spare_balls
    head = _spells(rng, time_s, 2, detector.ball_spell_s)
    whose = (head * 1e6).astype(np.int64) % people_m.shape[1]
    clutter_m, clutter_seen = _scattered(rng, frames, detector.clutter, court)
    others_m = people_m[np.arange(frames)[:, None], whose], _beside(rng, time_s, spares, court), clutter_m
    places_m = np.concatenate([ball_m[:, None, :2], *others_m], axis=1)
    heights_m = np.c_[ball_m[:, 2], np.full((frames, 2), _HEAD_HEIGHT_M), np.full((frames, spares + 4), 0.11)]
    balls_seen = _spells(rng, time_s, 1 + spares, detector.ball_spell_s) < detector.ball_seen_share
    heads_seen = (head < detector.head_share) & ~(detector.one_ball & balls_seen[:, :1])
    seen = np.c_[balls_seen[:, :1], heads_seen, balls_seen[:, 1:], clutter_seen]
    places_m += rng.standard_normal(places_m.shape) * detector.ball_jitter_m
    if detector.camera_height_m is not None:
        # The line of sight to a ball as high as the camera never meets the floor.
        below = 1 - heights_m / detector.camera_height_m
        camera_m = np.array([court.camera_x_m, court.camera_y_m])
        places_m = camera_m + (places_m - camera_m) / np.maximum(below, 0.1)[..., None]
        seen, heights_m = seen & (below > 0.1), np.full_like(heights_m, np.nan)
    score = rng.uniform(0.3, 0.9, seen.shape) + 0.1 * (np.arange(seen.shape[1]) == 0)
    return BallCandidates(time_s, *_shuffled(rng, np.dstack([places_m, heights_m, score]), seen))


def _spells(rng: np.random.Generator, time_s: Floats, count: int, mean_s: float) -> Floats:
    """Return (frames, count) uniform numbers from 0 to 1, each held for a random time with the mean `mean_s`."""
    changes = rng.random((count, len(time_s))) < -np.expm1(-np.diff(time_s, prepend=-np.inf) / mean_s)
    return rng.random(changes.sum() + 1)[np.cumsum(changes)].reshape(changes.shape).T


def _beside(rng: np.random.Generator, time_s: Floats, count: int, court: Court) -> Floats:
    """Return (frames, count, 2) places just outside the side lines. Each rests, or now and then moves along it."""
    reach_m = rng.choice([0.0, 0.0, 5.0], count)
    walk_m = reach_m * np.clip(
        2 * np.sin(time_s[:, None] / rng.uniform(6, 20, count) + rng.uniform(0, 7, count)), -1, 1
    )
    y_m = court.width_m / 2 + rng.choice([-1, 1], count) * (court.width_m / 2 + rng.uniform(0.2, 3.0, count))
    return np.stack(np.broadcast_arrays(rng.uniform(0, court.length_m, count) + walk_m, y_m), axis=2)


def _scattered(rng: np.random.Generator, frames: int, mean: float, court: Court) -> tuple[Floats, Bools]:
    return rng.random((frames, 4, 2)) * (court.length_m, court.width_m), rng.random((frames, 4)) < mean / 4


def _shuffled(rng: np.random.Generator, rows: Floats, seen: Bools) -> tuple[Ints, Floats]:
    """Return each frame's first row, and the rows that are seen. As from a real detector, they are in no order."""
    order = rng.permuted(np.arange(seen.size).reshape(seen.shape), axis=1).ravel()
    # Millimetres, as detectors write them, keep the files small.
    return np.r_[0, np.cumsum(seen.sum(axis=1))], rows.reshape(seen.size, -1)[order[seen.ravel()[order]]].round(3)

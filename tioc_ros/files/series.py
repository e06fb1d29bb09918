"""Turning raw rows, which may be unordered, repeated or blank, into a recording's time series. For CSV and bags."""

import logging

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import MAX_PEOPLE_PER_FRAME, BallCandidates, Detections, Presences, Track
from tioc_ros.errors import InputError

MAX_MAGNITUDE = 1e10
# A head that is read twice within one tick of a coarse clock has not turned further than this.
_SAME_STAMP_SPREAD_DEG = 5.0
_log = logging.getLogger(__name__)


def detections_from_rows(source: str, time_s: Floats, people: Floats) -> Detections:
    """Group (rows, 3) of x_m, y_m, score into frames by stamp. A row with no position marks an empty frame."""
    return Detections(*_frames(source, time_s, people, "people"))


def ball_from_rows(source: str, time_s: Floats, candidates: Floats) -> BallCandidates:
    """Group (rows, 4) of x_m, y_m, z_m, score into frames by stamp. An unknown height stays NaN."""
    return BallCandidates(*_frames(source, time_s, candidates, "balls"))


def _frames(source: str, time_s: Floats, rows: Floats, what: str) -> tuple[Floats, Ints, Floats]:
    time_s, rows = _in_order(time_s, rows)
    frame_rows = _first_of_each(time_s)
    first_row = np.append(frame_rows, len(time_s))
    _check_frames(source, time_s, rows[:, -1], first_row, what)
    dropped = np.union1d(np.flatnonzero(np.isnan(rows[:, 0] + rows[:, 1])), _repeated_rows(rows, first_row))
    if len(dropped):
        first_row -= np.searchsorted(dropped, first_row)
        rows = np.delete(rows, dropped, axis=0)
    rows[np.isnan(rows[:, -1]), -1] = 1.0
    _check_magnitude(source, time_s, rows)
    return time_s[frame_rows], first_row, rows


def presences_from_rows(source: str, time_s: Floats, vectors: Floats) -> Presences:
    """Sort (rows, 14) presence vectors by stamp. Of several with one stamp, keep the first, as the nodes do."""
    time_s, vectors = _in_order(*_without_holes(source, time_s, vectors))
    _check_magnitude(source, time_s, vectors)
    rows = _first_of_each(time_s)
    return Presences(time_s[rows], vectors[rows])


def track_from_rows(source: str, time_s: Floats, pan_deg: Floats, **others_deg: Floats) -> Track:
    """Sort angle samples by stamp. Several with one stamp are merged into the midpoint of their range.

    A hole in the tilt or the field of view is interpolated, so that it costs no sample of pan.
    """
    stamps_s, low_deg, high_deg = _range_at_each_stamp(source, *_without_holes(source, time_s, pan_deg))
    worst = np.argmax(high_deg - low_deg)
    if high_deg[worst] - low_deg[worst] > _SAME_STAMP_SPREAD_DEG:
        raise InputError(
            f"{source}: at {stamps_s[worst]:.3f} s the pan is both {low_deg[worst]:g} and {high_deg[worst]:g} deg; "
            "were the stamps rounded, or two clips joined? Give each clip its own recording"
        )
    angles_deg = {"pan_deg": (low_deg + high_deg) / 2}
    for name, values in others_deg.items():
        known = values > 0 if name == "fov_deg" else ~np.isnan(values)
        if (largest := np.abs(values[known]).max(initial=0)) > 180:
            _log.warning("%s: left out %s, which reaches %g; is it in other units?", source, name, largest)
        elif known.any():
            known_s, low_deg, high_deg = _range_at_each_stamp(source, time_s[known], values[known])
            angles_deg[name] = np.interp(stamps_s, known_s, (low_deg + high_deg) / 2)
    return Track(stamps_s, **angles_deg)


def _range_at_each_stamp(source: str, time_s: Floats, angle_deg: Floats) -> tuple[Floats, Floats, Floats]:
    time_s, angle_deg = _in_order(time_s, angle_deg)
    _check_magnitude(source, time_s, angle_deg)
    rows = _first_of_each(time_s)
    return time_s[rows], np.minimum.reduceat(angle_deg, rows), np.maximum.reduceat(angle_deg, rows)


def rows_from_frames(time_s: Floats, counts: Ints, people: Floats) -> tuple[Floats, Floats]:
    """Return a stamp for each row, and the rows, given each frame's row count. An empty frame gets a row of NaN."""
    if not counts.all():
        people = np.insert(people, np.cumsum(counts)[counts == 0], np.nan, axis=0)
    return np.repeat(time_s, np.maximum(counts, 1)), people


def _in_order(time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    if (time_s[1:] >= time_s[:-1]).all():
        return time_s, values
    order = np.argsort(time_s, kind="stable")
    return time_s[order], values[order]


def _first_of_each(ordered: Floats) -> Ints:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def _without_holes(source: str, time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    whole = np.isfinite(values).reshape(len(time_s), -1).all(axis=1)
    if whole.all():
        return time_s, values
    if not whole.any():
        raise InputError(f"{source}: every sample is blank or not a number")
    _log.warning("%s: left out %d of %d samples that are blank or not a number", source, (~whole).sum(), len(time_s))
    return time_s[whole], values[whole]


def _repeated_rows(people: Floats, first_row: Ints) -> Ints:
    """Return the surplus rows of frames that were written more than once.

    Every row of such a frame is there two or more times. One pair of equal rows is no sign: real trackers give
    two players who touch the same position.
    """
    counts = np.diff(first_row)
    like_first = people[:, 0] == np.repeat(people[first_row[:-1], 0], counts)
    like_first[first_row[:-1]] = False
    frames = np.unique(np.searchsorted(first_row, np.flatnonzero(like_first), side="right") - 1)
    if not len(frames):
        return frames
    frame = np.repeat(frames, counts[frames])
    rows = first_row[frame] + np.arange(len(frame)) - np.searchsorted(frame, frame)
    rows = rows[np.lexsort((people[rows, 1], people[rows, 0], frame))]
    steps = np.diff(np.column_stack([frame, people[rows, :2]]), axis=0, prepend=-1)
    starts = np.flatnonzero(steps.any(axis=1))
    alike = np.diff(np.append(starts, len(rows)))
    copies = np.gcd.reduceat(alike, np.searchsorted(frame[starts], frames))
    rank = np.arange(len(rows)) - np.repeat(starts, alike)
    return np.asarray(rows[rank * np.repeat(copies, counts[frames]) >= np.repeat(alike, alike)])


def _check_frames(source: str, time_s: Floats, scores: Floats, first_row: Ints, what: str) -> None:
    counts = np.diff(first_row)
    if counts.max() > MAX_PEOPLE_PER_FRAME:
        raise InputError(
            f"{source}: {counts.max()} {what} at {time_s[first_row[counts.argmax()]]:.3f} s, over the limit of "
            f"{MAX_PEOPLE_PER_FRAME} in a frame; were the stamps rounded?"
        )
    wrong = (scores < 0) | (scores > 1)
    if wrong.any():
        raise InputError(
            f"{source}: a score of {scores[wrong.argmax()]:g} at {time_s[wrong.argmax()]:.3f} s; "
            "scores are the detector's confidence, from 0 to 1: rescale them or leave them out"
        )


def _check_magnitude(source: str, time_s: Floats, values: Floats) -> None:
    largest = max(-time_s[0], time_s[-1], -np.nanmin(values, initial=0), np.nanmax(values, initial=0))
    if largest > MAX_MAGNITUDE:
        raise InputError(f"{source}: {largest:g} is too large for seconds, metres or degrees")

"""Validates incoming frames, and restamps them on the policy's own clock."""

import math
from collections.abc import Sequence

import numpy as np

from tioc_ros.camera.world.recording import MAX_PEOPLE_PER_FRAME, PRESENCE_SIZE, Frame
from tioc_ros.settings.camera import Control

# No detector is this slow, so a greater age means that the stamp is from another clock.
FOREIGN_CLOCK_S = 5.0
MAX_FRAMES_PER_TICK = 16
MAX_POSITION_M = 1e6


class FrameFilter:
    """Passes on frames that are finite, fresh and in order, and counts the rest."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self.rejected_frames = 0
        self.last_rejection = ""
        self.foreign_clock = False
        self.restart()

    def admit(self, frames: Sequence[Frame], now_s: float, clock_s: float) -> list[Frame]:
        """Return the valid frames among the newest few, restamped on a clock that reads `clock_s` at `now_s`.

        Stamps must increase for the players and for the ball separately. A frame that is older than the other channel's
        newest takes that stamp, and frames with equal stamps are merged.
        """
        admitted: list[Frame] = []
        for frame in frames[-MAX_FRAMES_PER_TICK:]:
            age_s = now_s - frame.time_s
            self.foreign_clock = not abs(age_s) < FOREIGN_CLOCK_S
            age_s = 0.0 if self.foreign_clock else max(age_s, 0.0)
            time_s = clock_s - age_s - self._control.input_delay_s
            ball_only = frame.people is None and frame.presence is None and frame.ball is not None
            fault = _fault_of_ball(frame) or ("" if ball_only else _fault_of_players(frame))
            if not fault and age_s > self._control.stale_after_s:
                fault = f"its stamp is {age_s:.1f} s old"
            if not fault and (
                time_s < self._newest_s[ball_only] or (time_s == self._newest_s[ball_only] and not admitted)
            ):
                fault = "its stamp is no later than the one before"
            if fault:
                self.rejected_frames += 1
                self.last_rejection = fault
                continue
            self._newest_s[ball_only] = time_s
            frame = Frame(max(self._newest_s), *frame[1:])
            if admitted and admitted[-1].time_s == frame.time_s:
                earlier = admitted.pop()
                ball = earlier.ball if frame.ball is None else frame.ball
                frame = (earlier if ball_only else frame)._replace(ball=ball)
            admitted.append(frame)
        return admitted

    def restart(self) -> None:
        self._newest_s = [-math.inf, -math.inf]


def _fault_of_ball(frame: Frame) -> str:
    ball = frame.ball
    if ball is None:
        return ""
    if ball.ndim != 2 or ball.shape[1] != 4 or len(ball) > MAX_PEOPLE_PER_FRAME:
        return f"the ball must have up to {MAX_PEOPLE_PER_FRAME} rows of x, y, z and score, not {ball.shape}"
    return "" if (abs(ball[:, :2]) < MAX_POSITION_M).all() else "a ball's position is not a finite place"


def _fault_of_players(frame: Frame) -> str:
    people, presence = frame.people, frame.presence
    if people is not None:
        if people.ndim != 2 or people.shape[1] != 3 or len(people) > MAX_PEOPLE_PER_FRAME:
            return f"it must hold up to {MAX_PEOPLE_PER_FRAME} rows of x, y and score, not {people.shape}"
        # One dot product finds NaN, infinity and absurd sizes at once.
        return "" if np.vdot(people, people) < MAX_POSITION_M**2 else "a position is not a finite place on a floor"
    if presence is None or presence.shape != (PRESENCE_SIZE,):
        return f"a presence vector has {PRESENCE_SIZE} values, not {0 if presence is None else presence.size}"
    return "" if (abs(presence) <= MAX_PEOPLE_PER_FRAME).all() else "a presence value is not a finite count of people"

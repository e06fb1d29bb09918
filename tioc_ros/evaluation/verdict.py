"""The answer in plain words: does the camera film like the operator, and as calmly?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tioc_ros.camera.control.limiter import pan_envelope
from tioc_ros.camera.metrics import Score, error_deg
from tioc_ros.camera.world.recording import Track
from tioc_ros.evaluation.play import ScoredPlay
from tioc_ros.settings.resolved import Settings

ENOUGH_PLAY_S = 60.0
SOME_OF_THE_PLAY = 0.02
# The operator must have panned over this share of the picture's width, or any parked camera would pass.
_ENOUGH_PAN = 0.4
# For "yes" and for "partly": the least share of time near the operator, the most error over a parked camera's,
# and the most acceleration over the operator's.
_NEAR_PERCENT, _OVER_PARKED, _ACCEL = (93, 80), (0.5, 0.9), (1.3, 2.0)
_SOME_OF_THE_ERROR = 0.1
_OFTEN_AT_A_LIMIT = 0.1
_MANNERS = ("at least as calmly as the operator", "nearly as calmly", "less calmly", "jerkily")
_HEADLINES = {
    "yes": "Yes: it films like the operator, and it is calm.",
    "partly": "Partly: it follows the play, but not as well as the operator.",
    "no": "No: it does not film like the operator.",
    "too little play": "Too little play to tell.",
    "trained on": "Not proven: the model was trained on this play.",
}
Answer = Literal["yes", "partly", "no", "too little play", "trained on"]


@dataclass(frozen=True)
class Judgement:
    answer: Answer
    headline: str
    reasons: list[str]
    share_near: float
    """Of the time, within a quarter of the picture's width of the operator's pan."""
    share_trained_on: float


def judge(
    play: ScoredPlay, tracks: Sequence[Track], score: Score, floor: Score, settings: Settings, trained_on: float
) -> Judgement:
    """Judge one method's `tracks`. A plain failure counts even on little play, or on the lesson itself.

    Each figure is judged as it is shown, so that rounding never puts it on the other side of a bar.
    """
    fov_deg, pan_deg = settings.report.fov_deg, np.concatenate([pan.pan_deg for pan in play.operator])
    errors_deg = np.concatenate(list(map(error_deg, play.operator, tracks)))
    near = float(np.mean(abs(errors_deg) <= fov_deg / 4))
    near_percent = int(100 * near + 1e-9)
    panned = np.ptp(pan_deg) >= _ENOUGH_PAN * fov_deg
    over_parked = round(score.mse_deg2 / pan_deg.var(), 2) if panned else 0.0
    accel = round(score.accel_over_operator or 0.0, 2) if panned else 0.0
    aim = max(sum(near_percent < bar for bar in _NEAR_PERCENT), sum(over_parked > bar for bar in _OVER_PARKED))
    shake = sum(accel > bar for bar in _ACCEL)
    reasons = [
        f"For {near_percent}% of the time, what the operator looks at is in the middle half of its picture, "
        f"which is {fov_deg:g}° wide."
    ]
    if over_parked > _OVER_PARKED[0]:
        reasons.append(f"Its error is {over_parked:.2f}× that of a parked camera.")
    if aim:
        causes = list(_causes(play, score, floor, float(errors_deg.mean()), settings))
        reasons += causes or ["The aim is off, more than the rig holds it back. Teach it for longer, on this court."]
    if accel:
        reasons.append(f"It moves {_MANNERS[shake + (accel > 1)]}, with {accel:.2f}× the operator's acceleration.")
    if not score.keeps_limits:
        reasons.append("It goes past the rig's limits.")
    answers: tuple[Answer, ...] = ("yes", "partly", "no")
    answer = answers[max(aim, shake) if score.keeps_limits else 2]
    if (seconds := round(play.duration_s)) < ENOUGH_PLAY_S:
        reasons.append(f"These are only {seconds} s. A full verdict takes a minute or more.")
    if not panned:
        reasons.append("The operator hardly pans here. A full verdict takes play that changes ends.")
    if answer != "no" and (seconds < ENOUGH_PLAY_S or not panned):
        answer = "too little play"
    if trained_on > SOME_OF_THE_PLAY:
        reasons.insert(
            0, f"It was trained on {trained_on:.0%} of this play, which flatters it. Evaluate on other play."
        )
        answer = answer if answer == "no" else "trained on"
    return Judgement(answer, _HEADLINES[answer], reasons, near, trained_on)


def _causes(play: ScoredPlay, score: Score, floor: Score, offset_deg: float, settings: Settings) -> Iterator[str]:
    """Yield each cause of the error that more teaching would not mend."""
    rig, delay_s = pan_envelope(settings.limits), settings.control.delay_s
    telling_deg2 = _SOME_OF_THE_ERROR * score.mse_deg2
    pan_deg = np.concatenate([pan.pan_deg for pan in play.operator])
    beyond_deg = pan_deg - pan_deg.clip(rig.low_deg, rig.high_deg)
    beyond_deg2 = np.mean(beyond_deg**2)
    late_deg2 = np.mean((np.concatenate([pan.at(pan.time_s - delay_s) for pan in play.operator]) - pan_deg) ** 2)
    if beyond_deg2 > telling_deg2:
        yield f"The operator pans up to {abs(beyond_deg).max():.1f}° beyond the rig's range."
    elif offset_deg**2 > 0.8 * score.mse_deg2:
        yield f"It is a steady {abs(offset_deg):.1f}° to one side. Has the tripod's zero moved since the lesson?"
    # The floor sees the future, so it can be small on a rig that holds a live camera back.
    at_limit = max(score.share_at_speed_limit, score.share_at_accel_limit)
    if floor.mse_deg2 - beyond_deg2 > telling_deg2 or at_limit > _OFTEN_AT_A_LIMIT:
        yield (
            f"The rig is too slow for this play: it is at top speed for {score.share_at_speed_limit:.1%} of the time, "
            f"and at top acceleration for {score.share_at_accel_limit:.1%}. With perfect foresight it would still be "
            f"{floor.mse_deg2**0.5:.1f}° off. tioc sweep shows what a quicker rig gains."
        )
    if late_deg2 > telling_deg2:
        yield f"The head moves {delay_s:g} s late. tioc sweep shows what a shorter delay gains."

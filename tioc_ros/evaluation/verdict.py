"""The answer in plain words: does the camera film like the operator, and as calmly?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tioc_ros.camera.metrics import Score, error_deg
from tioc_ros.camera.world.recording import Track
from tioc_ros.evaluation.play import ScoredPlay

ENOUGH_PLAY_S = 60.0
SOME_OF_THE_PLAY = 0.02
# The operator must have panned over this share of the picture's width, or any parked camera would pass.
_ENOUGH_PAN = 0.4
# For "yes" and for "partly": the least share of time near the operator, the most error over a parked camera's,
# and the most acceleration over the operator's.
_NEAR, _OVER_PARKED, _ACCEL = (0.93, 0.8), (0.5, 0.9), (1.3, 2.0)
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
    play: ScoredPlay, tracks: Sequence[Track], score: Score, floor: Sequence[Track], fov_deg: float, trained_on: float
) -> Judgement:
    """Judge one method's `tracks`. A plain failure counts even on little play, or on the lesson itself."""
    near, floor_near = (_share_near(play.operator, one, fov_deg / 4) for one in (tracks, floor))
    pan_deg, accel = np.concatenate([pan.pan_deg for pan in play.operator]), score.accel_over_operator or 0.0
    panned = np.ptp(pan_deg) >= _ENOUGH_PAN * fov_deg
    aim = max(
        sum(near < bar for bar in _NEAR), panned * sum(score.mse_deg2 > bar * pan_deg.var() for bar in _OVER_PARKED)
    )
    offset_deg = np.concatenate(list(map(error_deg, play.operator, tracks))).mean()
    shake = panned * sum(accel > bar for bar in _ACCEL)
    reasons = [f"For {near:.0%} of the time, what the operator looks at is in the middle half of its picture."]
    if aim and 1 - floor_near > (1 - near) / 3:
        reasons.append("The rig is too slow for this play: no aim could keep up. tioc sweep shows what would.")
    elif aim and offset_deg**2 > 0.8 * score.mse_deg2:
        reasons.append(
            f"It is a steady {abs(offset_deg):.0f}° to one side. Has the tripod's zero moved since the lesson?"
        )
    elif aim:
        reasons.append("The rig is quick enough, but the aim is off. Teach it for longer, on this court.")
    if panned:
        manner = ("as calmly as the operator, or more so", "less calmly than the operator", "jerkily")[shake]
        reasons.append(f"It moves {manner}.")
    if not score.keeps_limits:
        reasons.append("It goes past the rig's limits.")
    answers: tuple[Answer, ...] = ("yes", "partly", "no")
    answer = answers[max(aim, shake) if score.keeps_limits else 2]
    if play.duration_s < ENOUGH_PLAY_S or not panned:
        length = f"These are only {play.duration_s:.0f} s" if panned else "The operator hardly pans here"
        reasons.append(f"{length}. A full verdict takes a minute or more, in which the play changes ends.")
        answer = answer if answer == "no" else "too little play"
    if trained_on > SOME_OF_THE_PLAY:
        reasons.insert(
            0, f"It was trained on {trained_on:.0%} of this play, which flatters it. Evaluate on other play."
        )
        answer = answer if answer == "no" else "trained on"
    return Judgement(answer, _HEADLINES[answer], reasons, near, trained_on)


def _share_near(operator: Sequence[Track], tracks: Sequence[Track], within_deg: float) -> float:
    return float(np.mean(abs(np.concatenate(list(map(error_deg, operator, tracks)))) <= within_deg))

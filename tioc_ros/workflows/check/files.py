"""Checks of the model and of the settings, and that they fit each other."""

import math
from collections.abc import Iterator

from tioc_ros.camera.control.mount import Mounting
from tioc_ros.camera.model import Model
from tioc_ros.faults import Code
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.settings.camera import Court, Mount
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.check.finding import Finding, found, ok
from tioc_ros.workflows.run import make_policy

COURT_TOLERANCE_M = 1.0
DELAY_TOLERANCE_S = 0.05
SPEED_TOLERANCE = 0.9


def check_model(model: Model, settings: Settings) -> Iterator[Finding]:
    left_deg, right_deg = make_policy(model, settings).pan_range_deg
    yield ok(f"It loads: the {model.learned.method} method, panning from {left_deg:.0f} to {right_deg:.0f} deg.")
    if model.simulated and model.has_operator:
        yield found(Code.MODEL_SIMULATED.fault())
    mount = settings.mount
    wanted_deg = Mounting(model, settings).play_range_deg
    if wanted_deg[0] < left_deg - 1 or wanted_deg[1] > right_deg + 1:
        cause = f"The play reaches from {wanted_deg[0]:.0f} to {wanted_deg[1]:.0f} deg, beyond the pan limits."
        yield found(Code.HEAD_RANGE_SHORT.fault(cause=f"{cause} Widen limits.min_pan_deg and limits.max_pan_deg."))
    if mount == Mount():
        place = "where the operator did, with the same zero" if model.has_operator else "at court.*, facing the centre"
        yield found(Code.HEAD_PLACE_ASSUMED.fault(place=place))
    elif (
        model.has_operator
        and model.summary.get("operator_place", "assumed") == "assumed"
        and _has_default_place(model.court)
    ):
        yield _misfit(
            "The operator's place was neither stated nor estimated, so this head may aim wide or short. "
            "Train again, with court.camera_x_m and court.camera_y_m if you know them."
        )
    if model.summary.get("players_from_operators_picture"):
        yield _misfit("It learned from players in the operator's own picture. Teach it with the wide camera's.")
    learned, court = model.court, settings.court
    apart_m = abs(court.length_m - learned.length_m) + abs(court.width_m - learned.width_m)
    if model.has_operator and (court.sport != learned.sport or apart_m > COURT_TOLERANCE_M):
        yield _misfit(
            f"It learned {describe_court(learned)}, and is scaled to {describe_court(court)}. Train on this court."
        )


def _misfit(cause: str) -> Finding:
    return found(Code.MODEL_MISFIT.fault(cause=cause))


def describe_court(court: Court) -> str:
    return f"{court.sport} on {court.length_m:g} x {court.width_m:g} m"


def _has_default_place(court: Court) -> bool:
    usual = Court().overridden({"court.length_m": court.length_m, "court.width_m": court.width_m})
    return math.dist((court.camera_x_m, court.camera_y_m), (usual.camera_x_m, usual.camera_y_m)) < 0.01


def check_settings(pan: HeadAxis, settings: Settings) -> Iterator[Finding]:
    limits, head = settings.limits, settings.head
    yield ok(f"The limits are {limits.max_speed_deg_s:g} deg/s and {limits.max_accel_deg_s2:g} deg/s^2.")
    if not head.url:
        return
    if pan.top_speed_deg_s() < SPEED_TOLERANCE * limits.max_speed_deg_s:
        cause = f"The fastest step within that limit is {pan.top_speed_deg_s():g} deg/s, so the head pans no faster."
        yield found(Code.HEAD_SLOWER.fault(cause=cause))
    if limits.max_accel_deg_s2 > head.accel_deg_s2:
        cause = f"The motor manages only {head.accel_deg_s2:g} deg/s^2. Lower limits.max_accel_deg_s2."
        yield found(Code.HEAD_MISCONFIGURED.fault(cause=cause))
    if abs(settings.given.get("control.delay_s", head.delay_s) - head.delay_s) > DELAY_TOLERANCE_S:
        cause = f"control.delay_s is {settings.control.delay_s:g} s, but the head needs {head.delay_s:g} s. Set it so."
        yield found(Code.HEAD_MISCONFIGURED.fault(cause=cause))

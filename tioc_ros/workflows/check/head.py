"""The camera: it answers, and a short turn each way goes as the rig file says."""

from tioc_ros.faults import Code
from tioc_ros.rigs.address import parse_address
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.axis_settings import LIMIT_SETTINGS, driven_axes, speed_share
from tioc_ros.rigs.calibration.speeds import TOP_SPEED_DEG_S
from tioc_ros.rigs.calibration.step_response import (
    LONGEST_DELAY_S,
    MotorFit,
    fit_motor,
    record_step,
    stopped_afterwards,
)
from tioc_ros.rigs.camera_guard import holding
from tioc_ros.rigs.claim import InUseError
from tioc_ros.rigs.connect import PATIENT_TIMEOUT_S, connected, run_until_signal
from tioc_ros.rigs.link import Link, UnsupportedError
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.check.finding import Finding, Verdict, found, ok

TURN_DEG_S, TURN_S, ROOM_DEG = 4.0, 1.0, 15.0
PROBE_DEG_S, PROBE_S, PROBE_SHARE, PROBE_SPEED_RATIO = 1.0, 1.5, 0.17, 1.7
SPEED_TOLERANCE, DELAY_TOLERANCE_S = 0.15, 0.08


def check_camera_if_free(settings: Settings) -> list[Finding]:
    try:
        with holding(parse_address(settings.head.url), "tioc check", driven_axes(settings)):
            return run_until_signal(check_camera(settings))
    except InUseError as error:
        return [Finding(Verdict.WARN, f"The head is left alone, as {error}.", error.fault)]


async def check_camera(settings: Settings) -> list[Finding]:
    head, address, axes = settings.head, parse_address(settings.head.url), driven_axes(settings)
    async with connected(address, max(PATIENT_TIMEOUT_S, head.reply_timeout_s)) as link:
        findings = [ok(f"{address} answers, from a pan of {(await axes['pan'].read(link)).angle_deg:.1f} deg.")]
        async with stopped_afterwards(link, head.slow_mode):
            await link.require_slow_mode(head.slow_mode)
            share = speed_share(head, await link.position("zoom")) if head.slowing_counts else 1.0
            for name, axis in axes.items():
                try:
                    results = await _check_axis(link, axis.slowed(share).in_motor_degrees(), head.reply_timeout_s)
                except UnsupportedError as error:
                    results = [_miscalibrated(f"It cannot be driven, as {error}")]
                findings += [one._replace(text=f"{name.title()}: " * (name != "pan") + one.text) for one in results]
    return findings + [
        found(Code.AXIS_MISSING.fault(axis=one)) for one in settings.control.axis_names if one not in axes
    ]


async def _check_axis(link: Link, axis: HeadAxis, reply_timeout_s: float) -> list[Finding]:
    is_low = (await axis.read(link)).angle_deg < (axis.low_deg + axis.high_deg) / 2
    own = await axis.narrowed_to_camera(link)
    findings = await _turn(link, axis, 1 if is_low else -1, reply_timeout_s)
    if own.low_deg > axis.low_deg + 0.5 or own.high_deg < axis.high_deg - 0.5:
        ours = " to ".join(LIMIT_SETTINGS[axis.name][:2])
        findings.append(
            found(Code.HEAD_RANGE_SHORT.fault(cause=f"Its own {axis.name} limits are narrower than {ours}."))
        )
    return findings


async def _turn(link: Link, axis: HeadAxis, direction: int, reply_timeout_s: float) -> list[Finding]:
    """A low step goes first, as it is slow on any camera, however wrong the rig file or the reading may be."""
    speeds_deg_s, shares = axis.usable_steps(), link.step_shares[axis.name]
    steps = [step for step in speeds_deg_s if 0 < step <= len(shares)]
    low_steps = [step for step in steps if shares[step - 1] <= PROBE_SHARE] or steps[:1]
    step = min(low_steps, key=lambda one: abs(speeds_deg_s[one] - PROBE_DEG_S))
    duration_s = min(PROBE_S, ROOM_DEG / (shares[step - 1] * TOP_SPEED_DEG_S))
    still = found(Code.HEAD_STILL.fault(axis=axis.name))
    for one in (direction * step, -direction * step):
        probe = await record_step(link, axis, one, duration_s, ROOM_DEG, LONGEST_DELAY_S)
        if not probe.has_moved or probe.stopped_early:
            return [still]
        if not 0 < probe.mean_speed_deg_s / speeds_deg_s[one] < PROBE_SPEED_RATIO:
            return [_wrong_speed(probe.mean_speed_deg_s, speeds_deg_s[one])]

    here_deg = (await axis.read(link)).angle_deg
    step = direction * min(steps, key=lambda one: abs(speeds_deg_s[one] - TURN_DEG_S))
    stops_by_itself = await axis.fence(link, here_deg - ROOM_DEG, here_deg + ROOM_DEG)
    responses = [await record_step(link, axis, one, TURN_S, ROOM_DEG, LONGEST_DELAY_S) for one in (step, -step)]
    has_moved = all(response.has_moved and not response.stopped_early for response in responses)
    findings = [_judge_motion(fit_motor(responses), speeds_deg_s[step], axis) if has_moved else still]
    if (reply_s := max(response.longest_reply_s for response in responses)) > reply_timeout_s / 2:
        findings.append(found(Code.HEAD_REPLIES_SLOW.fault(reply_s=f"{reply_s:.2f}")))
    if not stops_by_itself and axis.name != "zoom":
        findings.append(found(Code.HEAD_UNFENCED.fault(axes=axis.name)))
    return findings


def _miscalibrated(cause: str) -> Finding:
    return found(Code.HEAD_MISCALIBRATED.fault(cause=cause))


def _wrong_speed(speed_deg_s: float, told_deg_s: float) -> Finding:
    if speed_deg_s * told_deg_s < 0:
        return _miscalibrated("Its reading goes the wrong way")
    return _miscalibrated(f"Told {abs(told_deg_s):g} deg/s, it turns at {abs(speed_deg_s):.1f}")


def _judge_motion(fit: MotorFit, told_deg_s: float, axis: HeadAxis) -> Finding:
    for speed_deg_s, wanted_deg_s in zip(fit.speeds_deg_s, (told_deg_s, -told_deg_s), strict=True):
        if abs(speed_deg_s / wanted_deg_s - 1) > SPEED_TOLERANCE:
            return _wrong_speed(speed_deg_s, wanted_deg_s)
    # So slow a turn cannot tell the delay from the ramp, so their sum is judged.
    lag_s, known_s = (one.delay_s + abs(told_deg_s) / (2 * one.accel_deg_s2) for one in (fit, axis))
    if abs(lag_s - known_s) > DELAY_TOLERANCE_S:
        return _miscalibrated(f"It responds after {1000 * lag_s:.0f} ms, not {1000 * known_s:.0f}")
    return ok("It turns and stops as the rig file says.")

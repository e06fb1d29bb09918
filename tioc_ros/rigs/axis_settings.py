"""Between settings and `HeadAxis`. Only this module knows which settings describe which axis."""

from operator import attrgetter

import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.rigs.address import parse_address
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.lens import LensCurve
from tioc_ros.settings.head import Head
from tioc_ros.settings.resolved import Settings

UNSET_LIMIT_DEG = 90.0
LIMIT_SETTINGS = {
    "pan": ("limits.min_pan_deg", "limits.max_pan_deg", "limits.max_speed_deg_s", "limits.max_accel_deg_s2"),
    "tilt": ("tilt.min_deg", "tilt.max_deg", "tilt.max_speed_deg_s", "tilt.max_accel_deg_s2"),
    "zoom": ("zoom.min_deg", "zoom.max_deg", "zoom.max_speed_deg_s", "zoom.max_accel_deg_s2"),
}


def driven_axes(settings: Settings) -> dict[str, HeadAxis]:
    """Return each axis that `control.axes` names and the head has, pan first. Refuse a head that cannot be driven."""
    head, joints = settings.head, settings.joints
    if joints.output != "none":
        if head.url:
            raise InputError("head.url and joints.output each name a head; set only one")
        has_tilt = joints.tilt_name and "tilt" in settings.control.axis_names
        return {name: read_axis(settings, name) for name in (["pan", "tilt"] if has_tilt else ["pan"])}
    if not head.url:
        raise Code.HEAD_UNCALIBRATED.error(cause="no head is set, in head.url or in joints.output")
    parse_address(head.url)
    has = {"pan": True, "tilt": head.tilt_speeds_deg_s, "zoom": head.zoom_speeds}
    axes = {name: read_axis(settings, name) for name in filter(has.get, settings.control.axis_names)}
    for name, axis in axes.items():
        if not axis.speeds_deg_s:
            raise Code.HEAD_UNCALIBRATED.error(cause=f"the head's {name} speeds and scale are not known")
        if axis.slowest_deg_s() > axis.max_speed_deg_s:
            raise too_fast(axis)
    return axes


def speed_share(head: Head, zoom_counts: float) -> float:
    """Return the share of their speeds that the pan and tilt have at a zoom reading, if the camera slows them."""
    return float(np.interp(zoom_counts, head.numbers("slowing_counts"), head.numbers("slowing_shares")))


def too_fast(axis: HeadAxis) -> InputError:
    """Return the error for an axis that has no step within its speed limit."""
    slowest = f"the head's slowest {axis.name} is {axis.slowest_deg_s():.3g} deg/s"
    return Code.HEAD_MISCONFIGURED.error(cause=f"{slowest}; {LIMIT_SETTINGS[axis.name][2]} must allow that")


def read_axis(settings: Settings, name: str) -> HeadAxis:
    """Return an axis as far as it has been calibrated."""
    low_deg, high_deg, speed_deg_s, accel_deg_s2 = attrgetter(*LIMIT_SETTINGS[name])(settings)
    axis = HeadAxis(
        name, low_deg, high_deg, speed_deg_s, accel_deg_s2, settings.head.accel_deg_s2, settings.head.delay_s
    )
    return {"pan": _pan, "tilt": _tilt, "zoom": _zoom}[name](axis, settings)


def limit_settings(axis: HeadAxis) -> dict[str, float]:
    """Return the settings that keep the commands to what the axis can do."""
    limits = axis.low_deg, axis.high_deg, axis.top_speed_deg_s(), axis.max_accel_deg_s2
    return dict(zip(LIMIT_SETTINGS[axis.name], limits, strict=True))


def _pan(axis: HeadAxis, settings: Settings) -> HeadAxis:
    head, left_deg, right_deg = settings.head, settings.limits.min_pan_deg, settings.limits.max_pan_deg
    if left_deg is None:
        left_deg = min(-UNSET_LIMIT_DEG, (right_deg or 0.0) - UNSET_LIMIT_DEG)
    if right_deg is None:
        right_deg = max(UNSET_LIMIT_DEG, left_deg + UNSET_LIMIT_DEG)
    return axis._replace(
        low_deg=left_deg,
        high_deg=right_deg,
        sign=-1 if head.reversed else 1,
        counts_per_degree=head.counts_per_degree or 1.0,
        zero_counts=head.zero_counts,
        speeds_deg_s=head.numbers("speeds_deg_s") if head.counts_per_degree else (),
    )


def _tilt(axis: HeadAxis, settings: Settings) -> HeadAxis:
    head = settings.head
    return axis._replace(
        accel_deg_s2=head.tilt_accel_deg_s2 or head.accel_deg_s2,
        sign=-1 if head.tilt_reversed else 1,
        counts_per_degree=head.tilt_counts_per_degree or 1.0,
        zero_counts=head.tilt_zero_counts or 0.0,
        speeds_deg_s=head.numbers("tilt_speeds_deg_s") if head.tilt_counts_per_degree else (),
    )


def _zoom(axis: HeadAxis, settings: Settings) -> HeadAxis:
    head = settings.head
    lens = LensCurve(head.numbers("zoom_counts"), head.numbers("zoom_fov_deg"))
    low_deg, high_deg = max(axis.low_deg, lens.tele_deg), min(axis.high_deg, lens.wide_deg)
    if low_deg >= high_deg:
        reach = f"the lens's {lens.tele_deg:g} to {lens.wide_deg:g} deg"
        raise Code.HEAD_MISCONFIGURED.error(cause=f"zoom.min_deg to zoom.max_deg misses {reach}")
    scale = abs(lens.counts_per_degree)
    return axis._replace(
        low_deg=low_deg,
        high_deg=high_deg,
        accel_deg_s2=min(max(head.zoom_accel / scale, 1), 1e4) if head.zoom_accel else head.accel_deg_s2,
        delay_s=head.delay_s if head.zoom_delay_s is None else head.zoom_delay_s,
        sign=-1,
        counts_per_degree=lens.counts_per_degree,
        zero_counts=lens.zero_counts,
        speeds_deg_s=tuple(speed / scale for speed in head.numbers("zoom_speeds")),
        lens=lens,
    )

"""Measure a PTZ camera, and write the settings file that drives it."""

import asyncio
import dataclasses
import logging
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, FaultError
from tioc_ros.files.config import write_config
from tioc_ros.files.outputs import RIG, check_output
from tioc_ros.files.points import read_points
from tioc_ros.rigs.address import Address, parse_address
from tioc_ros.rigs.axis import ACCEL_HEADROOM, SLOWEST_REFRESH_S
from tioc_ros.rigs.axis_settings import LIMIT_SETTINGS, UNSET_LIMIT_DEG, read_axis
from tioc_ros.rigs.calibration.landmarks import Alignment, LandmarkReading, align, check_landmarks
from tioc_ros.rigs.calibration.looking import Cameras, Survey
from tioc_ros.rigs.calibration.scale import Scale
from tioc_ros.rigs.calibration.slowing import Zoomer, measure_slowing
from tioc_ros.rigs.calibration.speeds import measure_head
from tioc_ros.rigs.calibration.step_response import stopped_afterwards
from tioc_ros.rigs.calibration.tilt import calibrate_tilt, keepable_limits
from tioc_ros.rigs.calibration.zoom import Asker, calibrate_zoom
from tioc_ros.rigs.camera_guard import holding
from tioc_ros.rigs.connect import PATIENT_TIMEOUT_S, connected, run_until_signal
from tioc_ros.rigs.link import DataSheet, Link, UnsupportedError
from tioc_ros.settings.camera import AXES, Court, Mount
from tioc_ros.settings.head import Head
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.live import LiveSource
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.room import Room
from tioc_ros.vision.wide_camera import WideCamera
from tioc_ros.workflows.calibrate_court import still_picture

COURT_MARGIN_DEG = 10.0
WIDEST_PAN_DEG = 170.0
# The same step, measured again, may come out this much faster.
REMEASURED_RATIO = 1.05

Landmark = tuple[float, float]
Pointer = Callable[[Landmark], None]
"""Returns once someone has pointed the camera at the landmark."""

log = logging.getLogger(__name__)


def calibrate_rig_file(
    url: str,
    out: Path,
    settings: Settings,
    landmarks: Sequence[Landmark] = (),
    point_at: Pointer | None = None,
    ask: Asker | None = None,
) -> Settings:
    """Measure the camera, and write and return the given settings updated with the results.

    With `head.picture` and no `point_at`, it finds the head's place and lens by looking.
    It reports to `progress`. Cancelled there, or by a signal, it stops the head and writes nothing.
    """
    address = parse_address(url)
    check_output(out, RIG, settings.files)
    if (points := Path(settings.video.points).expanduser()).is_file():
        settings = read_points(points).resolve(settings)
    rig = calibrate_rig(address, settings, landmarks, point_at, ask)
    write_config(out, rig)
    return Settings.of(rig)


def calibrate_rig(
    address: Address,
    settings: Settings,
    landmarks: Sequence[Landmark] = (),
    point_at: Pointer | None = None,
    ask: Asker | None = None,
    wide: Picture | None = None,
) -> dict[str, Any]:
    """Run `measure_rig` with the camera claimed, and guarded in case this program is killed.

    `wide` stands in for a picture from `video.source`.
    """
    head, cameras = dataclasses.replace(settings.head, url=str(address)), None
    with holding(address, "tioc calibrate-rig", _wanted_axes(settings)), ExitStack() as opened:
        if head.picture and not point_at:
            room = _room(settings, wide)
            source = opened.enter_context(closing(LiveSource(head.picture, head.picture_password_variable)))
            source.start()
            cameras = Cameras(room, source.take)
        return run_until_signal(measure_rig(address, settings, landmarks, point_at, ask, cameras))


def _room(settings: Settings, picture: Picture | None) -> Room:
    """Return the room as the wide camera shows it now, with any shift since its points were set."""
    if not settings.video.points or (picture is None and not settings.video.source):
        raise InputError("matching the head's picture needs --video and --points; or aim it by hand, with --sight X Y")
    points = read_points(Path(settings.video.points).expanduser())
    progress.report("Waiting for the wide camera")
    picture = still_picture(settings.video.source) if picture is None else picture
    frame = WideCamera(points, Size.of(picture), settings.court, settings.detector).locate(Capture.of(0.0, picture))
    if frame.fault:
        raise FaultError(frame.fault)
    return Room(frame.planes.picture(frame.view.size), frame.view, settings.court)


async def measure_rig(
    address: Address,
    settings: Settings,
    landmarks: Sequence[Landmark] = (),
    point_at: Pointer | None = None,
    ask: Asker | None = None,
    cameras: Cameras | None = None,
) -> dict[str, Any]:
    """Return the rig's settings. With `point_at`, it first reads `landmarks`, or else the far corners and the centre.

    With `ask`, a person measures the lens. With `cameras`, nobody has to do either.
    Every axis that can be measured is turned on, unless `control.axes` is set.
    """
    wanted, settings = _wanted_axes(settings), with_asked_limits(settings)
    # An earlier calibration's speeds must not outlive an axis that fails this one.
    earlier = ("head.tilt_speeds_deg_s", "head.zoom_speeds", "head.slowing_", "control.axes")
    settings = _without(settings, earlier).changed({"head.url": str(address)})
    court = settings.court
    # A nearer landmark tells the head's height from its slant.
    centre = (court.length_m / 2, court.width_m / 2)
    landmarks = landmarks or [(0.0, court.width_m), (court.length_m, court.width_m), *[centre] * ("tilt" in wanted)]
    if point_at:
        check_landmarks(_viewpoint(settings), landmarks)
    progress.report("Connecting to the camera")
    async with connected(address, PATIENT_TIMEOUT_S) as link:
        sheet, zoomer = await link.data_sheet(), await Zoomer.of(link) if "zoom" in wanted else None
        seen, zoom_percent = [await _landmark_reading(link, centre)], await zoomer.percent() if zoomer else 0.0
        if point_at:
            seen = await _read_landmarks(link, landmarks, point_at)
        if not (point_at or cameras or settings.head.counts_per_degree or sheet.counts_per_degree):
            raise Code.SCALE_UNKNOWN.error(cause=f"{address} does not tell its scale")
        # Speeds are measured at the wide end, where no camera slows them.
        await _zoom_to(link, zoomer, 0.0)
        if cameras:
            found, seen = await Survey(link, settings, cameras).run("tilt" in wanted, zoomer)
            settings = _without(settings, ("lens.",) if "head.zoom_counts" in found else ()).changed(found)
        rig = await _measure_pan(link, settings, sheet, seen if point_at or cameras else (), zoomer)
        axes = ["pan"]
        for name in wanted[1:]:
            try:
                if name == "tilt":
                    rig |= await calibrate_tilt(link, settings.changed(rig), _viewpoint(settings), seen)
                else:
                    rig |= await calibrate_zoom(link, settings.changed(rig), ask)
                axes.append(name)
            except (InputError, UnsupportedError) as error:
                log.warning(Code.AXIS_LEFT_OFF.fault(axis=name, cause=error))
        await _zoom_to(link, zoomer, zoom_percent)
    if axes[1:]:
        rig["control.axes"] = ",".join(axes)
    return rig


async def _measure_pan(
    link: Link, settings: Settings, sheet: DataSheet, seen: Sequence[LandmarkReading], zoomer: Zoomer | None
) -> dict[str, Any]:
    """Return the settings with the pan's. Landmarks that were `seen` give its zero, its sign and the head's place."""
    head, viewpoint = settings.head, _viewpoint(settings)
    if alignment := align(viewpoint, seen, head.counts_per_degree, sheet) if seen else None:
        scale = Scale(abs(alignment.counts_per_degree), "landmarks", sheet)
    else:
        claim = head.counts_per_degree or sheet.counts_per_degree or 0.0
        scale = Scale(abs(claim), "user" if head.counts_per_degree else "camera", sheet)
    measured = _oriented(await measure_head(link, settings, scale), alignment, head.reversed)
    rig = {**settings.given, **measured.as_overrides(), "control.delay_s": measured.delay_s}
    if alignment:
        rig |= Mount(viewpoint.x_m, viewpoint.y_m, round(viewpoint.zero_bearing_deg, 2)).as_overrides()
    court_deg = _court_range_deg(settings.court, viewpoint) if alignment else None
    limits = await _pan_limits(link, settings.changed(rig), sheet, court_deg)
    return rig | (await measure_slowing(link, settings.changed(rig), zoomer) if zoomer else {}) | limits


async def _zoom_to(link: Link, zoomer: Zoomer | None, percent: float) -> None:
    if zoomer:
        async with stopped_afterwards(link, from_slow_mode=False):
            await zoomer.go_to(percent)


def _without(settings: Settings, prefixes: tuple[str, ...]) -> Settings:
    return Settings.of(
        {name: one for name, one in settings.given.items() if not name.startswith(prefixes)}, settings.defaults
    )


def with_asked_limits(settings: Settings) -> Settings:
    """Undo a calibration's lowering of the limits to what it measured, or else each one could only lower them more.

    The speed that was asked for lay between the step that became the limit and the next step.
    """
    given, usual = dict(settings.given), Settings.of({}, settings.defaults)
    for name in ("pan", "tilt"):
        axis, default = read_axis(settings, name), read_axis(usual, name)
        speed_name, accel_name = LIMIT_SETTINGS[name][2:]
        if (top_deg_s := given.get(speed_name)) in axis.speeds_deg_s:
            next_deg_s = min((speed for speed in axis.speeds_deg_s if speed > top_deg_s), default=math.inf)
            given[speed_name] = round(min(REMEASURED_RATIO * top_deg_s, (top_deg_s + next_deg_s) / 2), 3)
            if top_deg_s <= default.max_speed_deg_s < next_deg_s:
                del given[speed_name]
        is_the_motors = axis.speeds_deg_s and given.get(accel_name) == round(axis.accel_deg_s2 / ACCEL_HEADROOM, 1)
        if is_the_motors and axis.max_accel_deg_s2 < default.max_accel_deg_s2:
            del given[accel_name]
    return Settings.of(given, settings.defaults)


def _wanted_axes(settings: Settings) -> tuple[str, ...]:
    return settings.control.axis_names if "control.axes" in settings.given else AXES


def _viewpoint(settings: Settings) -> Viewpoint:
    court, mount = settings.court, settings.mount
    x_m = court.camera_x_m if mount.x_m is None else mount.x_m
    return Viewpoint.facing_centre(court, x_m, court.camera_y_m if mount.y_m is None else mount.y_m)


async def _read_landmarks(link: Link, landmarks: Sequence[Landmark], point_at: Pointer) -> list[LandmarkReading]:
    readings: list[LandmarkReading] = []
    for landmark in landmarks:
        progress.report("Pointing at the landmarks", len(readings) / len(landmarks))
        # The camera may take one connection only, and the person's own tool may need it.
        await link.close()
        point_at(landmark)
        await link.open()
        # The reading may be an old one, from before the head came to rest.
        await asyncio.sleep(SLOWEST_REFRESH_S)
        readings.append(await _landmark_reading(link, landmark))
    return readings


async def _landmark_reading(link: Link, landmark: Landmark) -> LandmarkReading:
    counts = await link.positions(["pan"])
    return LandmarkReading(*landmark, counts["pan"], counts.get("tilt", 0.0))


async def _pan_limits(
    link: Link, settings: Settings, sheet: DataSheet, court_deg: tuple[float, float] | None
) -> dict[str, float]:
    """Unless the user has set it, the range is the court's or lies around the present pan, within the head's reach."""
    pan, given = read_axis(settings, "pan"), settings.limits
    here_deg = (await pan.read(link)).angle_deg
    reach = await pan._replace(low_deg=-WIDEST_PAN_DEG, high_deg=WIDEST_PAN_DEG).narrowed_to_camera(link)
    reach_deg = np.array([reach.low_deg, reach.high_deg])
    ends_deg = (np.array(sheet.reading_range or (-np.inf, np.inf)) - pan.zero_counts) / pan.counts_per_degree
    if abs(np.ptp(ends_deg) - 360) >= 1:  # An endless head's reading wraps round, and so has no ends.
        reach_deg = np.clip(reach_deg, *np.sort(ends_deg))
    wanted_deg = court_deg or (here_deg - UNSET_LIMIT_DEG, here_deg + UNSET_LIMIT_DEG)
    left_deg, right_deg = np.clip(wanted_deg, math.ceil(reach_deg[0]), math.floor(reach_deg[1]))
    low_deg = float(math.floor(left_deg)) if given.min_pan_deg is None else given.min_pan_deg
    high_deg = float(math.ceil(right_deg)) if given.max_pan_deg is None else given.max_pan_deg
    return keepable_limits(settings, pan._replace(low_deg=low_deg, high_deg=high_deg))


def _oriented(measured: Head, alignment: Alignment | None, said_reversed: bool) -> Head:
    """Correct the pan's sign for a head that hangs upside down, as the landmarks or else the user say."""
    own_scale = measured.counts_per_degree or 0.0
    is_reversed = alignment.counts_per_degree * own_scale < 0 if alignment else said_reversed
    return dataclasses.replace(
        measured,
        reversed=is_reversed,
        counts_per_degree=float(f"{-own_scale if is_reversed else own_scale:.6g}"),
        zero_counts=float(f"{alignment.zero_counts:.6g}") if alignment else measured.zero_counts,
    )


def _court_range_deg(court: Court, viewpoint: Viewpoint) -> tuple[float, float]:
    corners_deg = viewpoint.pan_to(np.array([0, 0, 1, 1]) * court.length_m, np.array([0, 1, 0, 1]) * court.width_m)
    return corners_deg.min() - COURT_MARGIN_DEG, corners_deg.max() + COURT_MARGIN_DEG

"""What calibration would find on the simulated head, for those who do not want to wait for it."""

from dataclasses import replace

from tioc_ros.rigs.sim.head import END_STOP_DEG, TILT_RANGE_DEG, ZOOM_COUNTS_PER_PERCENT, SimulatedHead
from tioc_ros.rigs.sim.server import picture_url
from tioc_ros.rigs.visca.frames import STEP_COUNTS
from tioc_ros.settings.head import Head, listed


def matching_head(simulated: SimulatedHead, url: str) -> Head:
    settings, build = simulated.settings, simulated.build
    speeds_deg_s = build.slow_speeds_deg_s or build.speeds_deg_s
    tilt_speeds_deg_s, zoom_speeds = speeds_deg_s[: STEP_COUNTS["tilt"]], build.zoom_speeds_percent_s
    counts_per_degree, level_counts = build.counts_per_degree, 0.0
    tilt_scale, zoom_scale = abs(counts_per_degree), ZOOM_COUNTS_PER_PERCENT
    if settings.protocol == "onvif":
        from tioc_ros.rigs.onvif.link import STEP_SHARES

        speeds_deg_s = tilt_speeds_deg_s = tuple(map(build.speed_for_share, STEP_SHARES))
        zoom_speeds = tuple(build.speed_for_share(share, "zoom") for share in STEP_SHARES)
        counts_per_degree, tilt_scale, zoom_scale = 1 / END_STOP_DEG, 2 / (TILT_RANGE_DEG[1] - TILT_RANGE_DEG[0]), 0.01
        level_counts = -1 - TILT_RANGE_DEG[0] * tilt_scale
    head = Head(
        url=url,
        counts_per_degree=-counts_per_degree if settings.ceiling else counts_per_degree,
        reversed=settings.ceiling,
        slow_mode=settings.protocol != "onvif" and bool(build.slow_speeds_deg_s),
        speeds_deg_s=listed(speeds_deg_s),
        accel_deg_s2=settings.accel_deg_s2,
        delay_s=settings.delay_s + settings.latency_s,
        picture=picture_url(settings.picture_port) if settings.picture_port else "",
        picture_delay_s=settings.picture_delay_s,
        picture_upside_down=settings.ceiling,
    )
    if "tilt" in simulated.axes:
        head = replace(
            head,
            tilt_counts_per_degree=-tilt_scale if settings.ceiling else tilt_scale,
            tilt_zero_counts=level_counts,
            tilt_reversed=settings.ceiling,
            tilt_speeds_deg_s=listed(tilt_speeds_deg_s),
        )
    if "zoom" in simulated.axes:
        head = replace(
            head,
            zoom_counts=listed(counts / ZOOM_COUNTS_PER_PERCENT * zoom_scale for counts in build.zoom_counts),
            zoom_fov_deg=listed(map(build.fov_deg, build.zoom_counts)),
            zoom_speeds=listed(speed * zoom_scale for speed in zoom_speeds),
            zoom_accel=simulated.zoom.motor.accel_deg_s2 * zoom_scale,
        )
        if settings.slowing:
            shares = listed(build.magnification(counts) ** -settings.slowing for counts in build.zoom_counts)
            head = replace(head, slowing_counts=head.zoom_counts, slowing_shares=shares)
    return head

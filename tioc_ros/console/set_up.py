"""Set-up, step by step: the sport, the cameras, the landmarks, the head and the check."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.console import simulated
from tioc_ros.console.aiming import Aiming
from tioc_ros.console.cameras import head_url, require_valid, video_source, without_path
from tioc_ros.console.earlier import change_set_up, for_another_sport, uncalibrated
from tioc_ros.console.jobs import Jobs
from tioc_ros.console.landmarks import Landmarks
from tioc_ros.console.rig import VenueRig
from tioc_ros.console.server import Content, Refusal, State, explained
from tioc_ros.console.venue import PASSWORD_VARIABLES, Venue
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.outputs import POINTS, POINTS_PICTURE, check_output
from tioc_ros.files.points import picture_path, read_points, write_points
from tioc_ros.rigs.address import parse_address
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.sim.head import TILT_RANGE_DEG
from tioc_ros.rigs.sim.server import LOOPBACK, free_port, picture_url
from tioc_ros.settings.camera import AXES
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.settings.sports import SPORTS
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.workflows.calibrate_court import still_picture
from tioc_ros.workflows.calibrate_rig import Pointer, calibrate_rig
from tioc_ros.workflows.check.checklist import Line, check_rig, conclusion
from tioc_ros.workflows.check.finding import Verdict
from tioc_ros.workflows.film import film_rig_settings
from tioc_ros.workflows.rig import has_head, mount_at, with_simulated_head, with_wide_camera

_STANDARDS = {
    name: [(rules, one.length_m, one.width_m) for rules, one in sport.standards.items()]
    for name, sport in SPORTS.items()
}


def _worded(line: Line) -> str:
    """The page only counts the lines that passed."""
    return "" if line.verdict is Verdict.OK else explained(line.fault or Code.NO_CODE.fault(cause=line.text))


class SetUp:
    def __init__(self, content: Content, rig: VenueRig, venue: Venue, jobs: Jobs) -> None:
        self._content, self._rig, self._venue, self._jobs = content, rig, venue, jobs
        self._simulated = venue.choices["simulated"]
        self._landmarks, self.aiming = Landmarks(content, self._save_points), Aiming(content, venue)
        self._summary = self._summarise()
        self._findings: list[tuple[str, str]] = []
        self._verdict = ""
        self._applied = 0
        steps = (
            self.choose_sport,
            self.set_cameras,
            self.take_picture,
            self.see_landmarks,
            self.calibrate_head,
            self.calibrate_by_looking,
            self.check,
        )
        content.add(*steps)
        if self._simulated:
            content.add(self.skip_set_up)

    @property
    def is_ready(self) -> bool:
        return all(self._summary["done"].values())

    def state(self) -> State:
        return {
            "set_up": self._summary,
            # It grows with each change that is accepted, which tells the page that it may clear its form.
            "applied": self._applied,
            "landmarks": self._landmarks.state,
            "aiming_at": self.aiming.target,
            "check": {"findings": self._findings, "verdict": self._verdict},
        }

    def apply(self) -> None:
        """Read the venue's files again, and film if they are complete."""
        os.environ.update(self._venue.passwords())
        self._summary = self._summarise()
        self._applied += 1
        self._rig.run(filming=self.is_ready)

    def choose_sport(self, sport: str, length_m: float, width_m: float) -> None:
        """A sport that is new starts with the cameras of the one in use."""
        self.require_idle()
        court = {"court.sport": sport, "court.length_m": length_m, "court.width_m": width_m}
        require_valid(court, "Choose a sport, and give its court's real length and width in metres.")
        first = None if self._venue.settings(sport).given else for_another_sport(self._venue.settings()) | court
        self._venue.choose(sport=sport)
        if first:
            self._venue.write_settings(first)
        if self._simulated and not (sim := self._venue.settings().sim).port:
            port = free_port(sim.protocol)
            court |= {"sim.port": port, "head.url": f"{sim.protocol}://{LOOPBACK}:{port}"}
        if self._simulated and not sim.picture_port:
            port = free_port("http")
            court |= {"sim.picture_port": port, "head.picture": picture_url(port)}
        self._change(court)

    def set_cameras(
        self,
        wide: str,
        wide_password: str,
        kind: str,
        host: str,
        user: str,
        password: str,
        picture: str,
        picture_password: str,
    ) -> None:
        """What is left empty stays as it is. Each password is stored for its own address alone."""
        self.require_idle()
        venue = self._venue
        if self._simulated or not venue.sport:
            raise Refusal("The cameras cannot be changed here.")
        url, pictures = head_url(kind, host, user) if kind else "", venue.choices["head_pictures"]
        wide, wide_password = video_source(wide, wide_password, venue, venue.settings().video.source)
        head = venue.settings().head
        stored = head.picture if url == head.url else pictures.get(url, "")
        if url and (picture.strip() or stored):
            picture, picture_password = video_source(picture, picture_password, venue, stored)
        else:
            picture = ""
        changes = {"video.source": wide, "head.url": url, "head.picture": picture}
        require_valid(changes, "Check the addresses. They must not hold a password, which has a box of its own.")
        for address, text in ((wide, wide_password), (url, password), (picture, picture_password)):
            if address and text:
                venue.set_password(address, text)
        venue.choose(head_pictures=pictures | {url: picture} if picture else pictures)
        self._change(changes)

    def _change(self, changes: Overrides) -> None:
        self._landmarks.close()
        change_set_up(self._venue, changes)
        self._findings, self._verdict = [], ""
        self.apply()

    def see_landmarks(self) -> None:
        """Show the saved landmarks, on the picture that they were placed on if that is known."""
        settings = self._settings_after("landmarks")
        saved = read_points(self._venue.path("points.csv"))
        if saved.picture is None:
            return self._open_landmarks(settings, saved)
        return self._landmarks.open(saved.picture, settings.court, saved)

    def take_picture(self) -> None:
        self._open_landmarks(self._settings_after("cameras"), None)

    def _open_landmarks(self, settings: Settings, saved: CourtPoints | None) -> None:
        def work() -> None:
            progress.report("Waiting for the wide camera")
            if self._simulated:
                return self._landmarks.open(simulated.empty_court(settings.court), settings.court, saved)
            with self._cameras_free() if settings.video.source.startswith("/dev/") else nullcontext():
                return self._landmarks.open(still_picture(settings.video.source), settings.court, saved)

        self._jobs.start("landmarks", work)

    def _save_points(self, points: CourtPoints) -> None:
        self.require_idle()
        path = self._venue.path("points.csv")
        check_output(path, POINTS)
        check_output(picture_path(path, points.pixels), POINTS_PICTURE)
        write_points(path, points)
        self._write({**self._venue.settings().given, "video.points": str(path)})

    def calibrate_head(self, x_m: float, y_m: float, wide_deg: float, tele_deg: float) -> None:
        """The lens's angles are 0 where they are not known."""
        before = self._settings_after("landmarks")
        kept = uncalibrated(before) | {"lens.wide_deg": wide_deg or None, "lens.tele_deg": tele_deg or None}
        said = {name: value for name, value in kept.items() if value is not None}
        advice = "Check the camera's place, in metres, and its lens's angles, of which the wide one is the larger."
        self._calibrate(require_valid(said | {"mount.x_m": x_m, "mount.y_m": y_m}, advice), self.aiming.point_at)

    def calibrate_by_looking(self) -> None:
        settings = Settings.of(uncalibrated(self._settings_after("landmarks")))
        if not settings.head.picture:
            raise Refusal("Give the PTZ camera's picture under Cameras first, or aim it by hand.")
        self._calibrate(settings, None)

    def _calibrate(self, settings: Settings, point_at: Pointer | None) -> None:
        def work() -> None:
            wide = simulated.empty_court(settings.court) if self._simulated else None
            with self._cameras_free():
                rig = calibrate_rig(parse_address(settings.head.url), settings, point_at=point_at, wide=wide)
                self._venue.write_settings(rig)

        self._findings, self._verdict = [], ""
        self._jobs.start("head", work)

    def check(self) -> None:
        settings = self._settings_after("head")
        if not has_head(settings):
            settings = film_rig_settings(with_wide_camera(settings), self._venue.model)

        def work() -> None:
            lines = []
            with self._cameras_free():
                for line in check_rig(self._venue.model, settings):
                    if line.part in ("settings", "head") and not has_head(settings):
                        continue
                    lines.append(line)
                    self._findings = [*self._findings, (line.verdict.value, _worded(line))]
            self._verdict = conclusion(lines).text

        self._findings, self._verdict = [], ""
        self._jobs.start("check", work)

    def skip_set_up(self) -> None:
        """Fill in the steps that are left with what is true of the simulated cameras."""
        self.require_idle()
        if not self._venue.sport:
            self.choose_sport("basketball", SPORTS["basketball"].length_m, SPORTS["basketball"].width_m)
        settings, done = self._venue.settings(), self._summary["done"]
        court = settings.court
        if not done["head"]:
            settings = with_simulated_head(settings)
            reach = {
                "limits.max_speed_deg_s": read_axis(settings, "pan").top_speed_deg_s(),
                "tilt.min_deg": TILT_RANGE_DEG[0],
                "control.axes": ",".join(AXES),
            }
            self._write(settings.changed(mount_at(Viewpoint.of(court)) | reach).given)
        if not done["landmarks"]:
            self._save_points(replace(simulated.gym(court).points(), picture=simulated.empty_court(court)))
        self._landmarks.close()

    def require_idle(self) -> None:
        """Refuse a change that restarts nodes, while that would spoil a job, a lesson or a film."""
        self._jobs.require_idle()
        if self._rig.lesson:
            raise Refusal("A lesson is being recorded. End it first, under Teach.")
        if self._rig.snapshot.values("film").get("filming") == "True":
            raise Refusal("That would cut the film. Stop the recording first, under Game.")

    def _settings_after(self, step: str) -> Settings:
        self.require_idle()
        done = self._summary["done"]
        if not all(list(done.values())[: list(done).index(step) + 1]):
            raise Refusal("Finish the steps above first.")
        return self._venue.settings()

    @contextmanager
    def _cameras_free(self) -> Iterator[None]:
        try:
            self._rig.run(filming=False)
            yield
        finally:
            # A job that was stopped would be cancelled again at its next report, and leave the rig off.
            with progress.reporting_to(lambda stage, done: None):
                self.apply()

    def _write(self, given: Overrides) -> None:
        self._venue.write_settings(given)
        self._findings, self._verdict = [], ""
        self.apply()

    def _summarise(self) -> State:
        settings, place_m = self._venue.settings(), None
        with suppress(InputError):
            if settings.video.points and (points := read_points(self._venue.path("points.csv"))).size:
                points.resolve(settings)
                place_m = np.round(calibrate(points, points.size).view.position_m[:2], 1).tolist()
        address = parse_address(settings.head.url) if settings.head.url else None
        courts = {name: one.court for name in SPORTS if (one := self._venue.settings(name)).given}
        return {
            "simulated": self._simulated,
            "sport": self._venue.sport,
            "standards": _STANDARDS,
            "sizes": {name: (court.length_m, court.width_m) for name, court in courts.items()},
            "wide": without_path(settings.video.source),
            "head": address
            and {"kind": address.scheme, "host": str(address).split("/")[-1].split("@")[-1], "user": address.user},
            "head_picture": without_path(settings.head.picture),
            "has_password": [bool(text) for text in map(self._venue.passwords().get, PASSWORD_VARIABLES.values())],
            "stream": without_path(self._venue.choices["stream"]),
            "place_m": place_m if settings.mount.x_m is None else (settings.mount.x_m, settings.mount.y_m),
            "keeps_games": bool(settings.keep.folder),
            "lens_deg": (settings.lens.wide_deg, settings.lens.tele_deg),
            "done": {
                "sport": bool(settings.given),
                "cameras": bool(settings.given and (self._simulated or settings.video.source)),
                "landmarks": place_m is not None,
                "head": bool(settings.head.speeds_deg_s if address else place_m),
            },
        }

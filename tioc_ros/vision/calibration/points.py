"""Points that tie a wide camera's picture to the court, and the venue that they were set for."""

from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.ball.network import LearnedBall
from tioc_ros.vision.markings import SAME_PLACE_M, court_landmarks_m

# Points that span this many courts are in feet or centimetres.
MAX_SPAN_COURTS = 2.5


@dataclass(frozen=True)
class CourtPoints:
    """Pixels and their places on the floor, (points, 2) each. Picture size, court, sport and picture are optional."""

    name: str
    pixels: Floats
    ground_m: Floats
    size: Size | None = None
    court_m: tuple[float, float] | None = None
    sport: str | None = None
    picture: Picture | None = None
    """The picture that the points were clicked on, to tell whether the camera has moved since."""
    ball: LearnedBall | None = None

    def resolve(self, settings: Settings) -> Settings:
        """Return the settings with the points' court as the default. Refuse if the user stated a different court."""
        own: dict[str, object] = dict(zip(("court.length_m", "court.width_m"), self.court_m or (), strict=False))
        if self.sport:
            own["court.sport"] = self.sport
        settings = settings.with_defaults(own)
        court, span_m = settings.court, np.ptp(self.ground_m, axis=0).max()
        if span_m > MAX_SPAN_COURTS * max(court.length_m, court.width_m):
            raise InputError(
                f"{self.name}: the points span {span_m:g} m on a court of {court.length_m:g} m; "
                "x_m and y_m are metres, not feet, and --court sets the size"
            )
        if other := self._other_court(court):
            raise InputError(
                f"{self.name}: the points are for {other}, but the court is {court.length_m:g} x {court.width_m:g} m, "
                f"for {court.sport}. Correct the court's size or sport, or set the points with tioc calibrate-court"
            )
        return settings

    def _other_court(self, court: Court) -> str | None:
        """Describe the points' court, if it is not this one."""
        if self.sport not in (None, court.sport):
            return self.sport
        if self.court_m:
            same = np.allclose(self.court_m, (court.length_m, court.width_m), rtol=0, atol=SAME_PLACE_M)
            return None if same else "a court of {:g} x {:g} m".format(*self.court_m)
        # A file that names no court may still be made of a standard one's landmarks.
        for standard in SPORTS[court.sport].standards.values():
            other = Court(standard.length_m, standard.width_m, sport=court.sport)
            if self._count_landmarks(other) >= max(self._count_landmarks(court) + 2, 0.75 * len(self.ground_m)):
                return f"a court of {other.length_m:g} x {other.width_m:g} m"
        return None

    def _count_landmarks(self, court: Court) -> int:
        apart_m = abs(self.ground_m[:, None] - np.array(list(court_landmarks_m(court).values()))).max(axis=2)
        return int((apart_m.min(axis=1) <= SAME_PLACE_M).sum())

    def pixels_in(self, size: Size) -> Floats:
        """Return the pixels scaled to a picture of `size` from the same camera."""
        if self.size is None:
            if (self.pixels < np.divide(size, 2)).all() and (self.pixels > 1).any():
                raise InputError(
                    f"all points lie in the top left quarter of the {size} picture, as if set on a smaller one; "
                    "give its size in the columns picture_width_px and picture_height_px"
                )
            return self.pixels
        if not size.has_shape_of(self.size):
            raise InputError(f"the points were set on a picture of {self.size}, and this one is {size}")
        return np.asarray((self.pixels + 0.5) * np.divide(size, self.size) - 0.5)

"""The default detector, which needs no weights: foreground, silhouettes, and a short memory of who was where."""

from dataclasses import dataclass, field

import numpy as np

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.vision.detection import silhouettes, soles
from tioc_ros.vision.detection.background import Background
from tioc_ros.vision.detection.clutter import Clutter
from tioc_ros.vision.detection.silhouettes import GAIN, KEEP_GAIN, PX_PER_M, STATURE, SUPPORT, U_PX, V_PX, X_M, Y_M
from tioc_ros.vision.detection.window import Steadied, Window
from tioc_ros.vision.view import View

# Someone new is reported after this long, unless the silhouette is plain at once.
CONFIRM_S = 0.15
PLAIN_GAIN = 0.4
# Someone behind another person or a post is reported for up to this long, while there is foreground where they were.
HIDDEN_S = 1.0
HIDDEN_SUPPORT = 0.2
# In levels of 255, summed over the channels.
MIN_SHARPNESS = 35.0
POSITION_LAG_S = 0.06
VELOCITY_LAG_S = 0.3
STATURE_LAG_S = 3.0
FEET_LAG_S = 0.2
_LONGEST_STEP_S = 1.0


@dataclass
class _Person:
    place_m: Floats
    stature: float
    velocity_m_s: Floats = field(default_factory=lambda: np.zeros(2))
    to_feet_m: Floats = field(default_factory=lambda: np.zeros(2))
    """From the silhouette to the soles. It is only reported: fed back, it would pull silhouettes off their people."""
    seen_s: float = 0.0
    hidden_s: float = 0.0
    confirmed: bool = False


class MotionDetector:
    def __init__(self, view: View, window: Window, court: Court, still_s: float) -> None:
        self._view, self._window, self._court, self._still_s = view, window, court, still_s
        self._places = silhouettes.places_table(view, window)
        self._occupied = np.zeros(self._places.shape[:2], np.uint8)
        self._background: Background | None = None
        self._people: list[_Person] = []
        self._fitted_s = 0.0
        # Children, or points that imply the wrong lens, make everyone taller or shorter than expected.
        self._stature = 1.0
        scales = self._places[..., PX_PER_M]
        if not scales.any():
            raise InputError("by these points, people are too small in the picture to be made out; are they metres?")
        self._px_per_m = float(np.median(scales[scales > 0]))
        self.clutter = Clutter(self._places, self._px_per_m, court)
        # Load the compiled code now, so that a camera's first picture does not wait for it.
        for time_s, level in ((-1.0, 128), (0.0, 160)):
            self.find(Steadied(np.full((*self._occupied.shape, 3), level, np.uint8)), time_s)
        self.restart()

    def restart(self) -> None:
        """Forget the background, and everyone."""
        self._background = None

    def find(self, steadied: Steadied, time_s: float) -> Floats | None:
        """Return (people, 3) as x_m, y_m, score; or None for a picture that tells nothing, such as a flash."""
        small = steadied.picture
        if self._background is None:
            self._people, self._occupied = [], np.zeros_like(self._occupied)
            self._background = Background(small, time_s, self._still_s, self._px_per_m)
            self.clutter = Clutter(self._places, self._px_per_m, self._court)
        covered = self._occupied | self.clutter.mask
        small = self._background.evened(small, covered)
        foreground = self._background.foreground(small, time_s, covered, steadied.unseen)
        if foreground is None:
            return None
        elapsed_s, self._fitted_s = float(np.clip(time_s - self._fitted_s, 1e-3, _LONGEST_STEP_S)), time_s
        expected = self._expected(elapsed_s)
        self.clutter.update(foreground, elapsed_s)
        hidden = self.clutter.mask
        fitted = silhouettes.fit_people(foreground, hidden, self._places, expected, self._stature, 0.2 + 2 * elapsed_s)
        sharp = silhouettes.new_edges(fitted, self._places, small, self._background.picture) > MIN_SHARPNESS
        present = sharp & (fitted[:, SUPPORT] > HIDDEN_SUPPORT)
        self._occupied = silhouettes.occupied_by(fitted[present], self._places)
        ghosts = silhouettes.occupied_by(fitted[~sharp & (fitted[:, GAIN] >= KEEP_GAIN)], self._places)
        self._background.learn(small, time_s, foreground, self._occupied, ghosts, self.clutter.before_lens)
        self._learn_stature(fitted[present], elapsed_s)
        return self._follow(fitted, soles.feet_px(foreground, self._places, fitted), present, elapsed_s)

    def _expected(self, elapsed_s: float) -> Floats:
        """Move everyone on, forget those who leave the window, and return (people, 3) as u_px, v_px, stature."""
        for person in self._people:
            person.place_m = person.place_m + elapsed_s * person.velocity_m_s
        places_m = np.array([person.place_m for person in self._people]).reshape(-1, 2)
        feet_px = np.rint(self._window.from_picture_px(self._view.pixels(places_m, silhouettes.SOLE_M)))
        inside = np.flatnonzero(((feet_px >= 0) & (feet_px < self._window.size)).all(axis=1))
        self._people = [self._people[index] for index in inside]
        return np.column_stack([feet_px[inside], [person.stature for person in self._people]])

    def _learn_stature(self, fitted: Floats, elapsed_s: float) -> None:
        plain = fitted[fitted[:, GAIN] > silhouettes.BIRTH_GAIN, STATURE]
        if len(plain):
            change = (float(np.median(plain)) - self._stature) * elapsed_s / STATURE_LAG_S
            self._stature = float(np.clip(self._stature + change, 0.5, 1.5))

    def _follow(self, fitted: Floats, feet_px: Ints, present: Bools, elapsed_s: float) -> Floats:
        u_px, v_px = np.stack([fitted[:, [U_PX, V_PX]].astype(int), feet_px]).transpose(2, 0, 1)
        places_m, feet_m = self._places[v_px, u_px][..., [X_M, Y_M]].astype(float)
        self._people += [_Person(place_m, self._stature) for place_m in places_m[len(self._people) :]]
        kept, reported = [], []
        seen = zip(self._people, places_m, feet_m - places_m, fitted.tolist(), present, strict=True)
        for person, place_m, to_feet_m, fit, is_present in seen:
            if fit[GAIN] >= KEEP_GAIN:
                _see(person, place_m, to_feet_m, fit, elapsed_s)
            else:
                person.hidden_s += elapsed_s
            if person.hidden_s <= (min(HIDDEN_S, person.seen_s / 2) if person.confirmed else 0):
                kept.append(person)
                if person.confirmed and is_present:
                    reported.append([*person.place_m + person.to_feet_m, min(1.0, 0.5 + max(fit[GAIN], 0.0))])
        self._people = kept
        return np.array(reported).reshape(-1, 3)


def _see(person: _Person, place_m: Floats, to_feet_m: Floats, fit: list[float], elapsed_s: float) -> None:
    """An alpha-beta filter whose gains follow the frame rate."""
    surprise_m = place_m - person.place_m
    trust = elapsed_s / (elapsed_s + POSITION_LAG_S)
    person.place_m = person.place_m + trust * surprise_m
    person.velocity_m_s = person.velocity_m_s + trust * surprise_m / (elapsed_s + VELOCITY_LAG_S)
    person.confirmed |= person.seen_s >= CONFIRM_S or fit[GAIN] >= PLAIN_GAIN
    person.stature, person.seen_s, person.hidden_s = fit[STATURE], person.seen_s + elapsed_s, 0.0
    person.to_feet_m += (to_feet_m - person.to_feet_m) * elapsed_s / min(person.seen_s, elapsed_s + FEET_LAG_S)

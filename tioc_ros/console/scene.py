"""What the Game page draws over the wide picture or, without one, over the court from above."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.console.landmarks import svg_path
from tioc_ros.console.rig import Angles, Layout, Snapshot
from tioc_ros.console.server import State
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.sight import seen_points_m
from tioc_ros.settings.film import Film
from tioc_ros.video.picture import Size
from tioc_ros.vision.drawing import court_path_m
from tioc_ros.vision.view import Lens, View

MAX_DRAWN = 60
USUAL_FOV_DEG = 30.0
_PLAN_MARGIN_M = 2.0
_LENS = Lens(Size(16, 9))
_EDGE_PX = np.column_stack(
    [np.interp(np.arange(33) / 8, range(5), side) - 0.5 for side in ([0, 16, 16, 0, 0], [0, 0, 9, 9, 0])]
)


def court_plan(layout: Layout) -> State:
    if layout.view:
        return {"size": layout.view.size, "lines": ""}
    size_m = np.add((layout.court.length_m, layout.court.width_m), 2 * _PLAN_MARGIN_M)
    return {"size": size_m.tolist(), "lines": svg_path(_on_screen(layout, court_path_m(layout.court)))}


def scene(layout: Layout, snapshot: Snapshot, has_head: bool, films: bool) -> State:
    """Outlines follow what the cameras report, never what they were told. Beside a head's, the film has its own."""
    head = _outline(layout, layout.viewpoint, snapshot.head)
    cut = ""
    if layout.view and (films or not has_head):
        cut = _outline(layout, VirtualHead.beside(layout.view, layout.court, Film()).viewpoint, snapshot.film)
    outlines = {"shot": head, "cut": cut} if has_head else {"shot": cut, "cut": ""}
    return outlines | {"people": _dots(layout, snapshot.people_m), "ball": _dots(layout, snapshot.ball_m)}


def _on_screen(layout: Layout, ground_m: Floats, height_m: Floats | float = 0.0) -> Floats:
    if layout.view:
        return layout.view.pixels(ground_m, height_m)
    return np.asarray(ground_m * (1, -1) + (_PLAN_MARGIN_M, layout.court.width_m + _PLAN_MARGIN_M))


def _dots(layout: Layout, ground_m: Floats) -> list[list[float]]:
    places = _on_screen(layout, ground_m[:MAX_DRAWN])
    return list(places[np.isfinite(places).all(axis=1)].round(1).tolist())


def _outline(layout: Layout, stand: Viewpoint, angles: Angles) -> str:
    """A head that reports no tilt is taken to be tilted to the court's centre."""
    if not angles:
        return ""
    court, place_m = layout.court, np.array([stand.x_m, stand.y_m, stand.z_m])
    centre_deg = np.degrees(np.arctan2(stand.z_m, np.hypot(*(place_m[:2] - (court.length_m / 2, court.width_m / 2)))))
    down_deg = -angles["tilt_deg"] - stand.zero_tilt_deg if "tilt_deg" in angles else centre_deg
    bearing_deg = stand.zero_bearing_deg + angles["pan_deg"]
    view = View.aimed(_LENS, place_m, bearing_deg, down_deg, np.clip(angles.get("fov_deg", USUAL_FOV_DEG), 0.1, 170))
    seen_m = seen_points_m(court, place_m, view.directions(_EDGE_PX))
    return svg_path(_on_screen(layout, seen_m[:, :2], seen_m[:, 2]))

"""Small graphs that find one red box, each in one family's layout; and a real network, where one is named."""

import os
from itertools import islice

import numpy as np
import pytest
from vision_support import SIZE, Pipeline, gym, matched, pipeline

from tioc_ros.errors import InputError
from tioc_ros.files.points import read_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.file import VideoFile

PLACE_M = np.array([20.0, 4.0])
INPUT_PX = 320


@pytest.fixture
def network(tmp_path):
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")

    def write(tables, red_above=0.6):
        """Each table is (constant, slopes): constant + slopes @ (left, top, right, bottom, seen), from the input."""
        steps = np.arange(INPUT_PX, dtype=np.float32)
        constants = {
            "zero": np.int64(0),
            "level": np.float32(red_above),
            "rising": steps + 1,
            "falling": INPUT_PX - steps,
        }
        constants |= {"signs": np.float32([-1, -1, 1, 1, 1]), "shift": np.float32([INPUT_PX, INPUT_PX, 0, 0, 0])}
        body = """
            red = Gather <axis = 1> (images, zero)
            bright = Greater (red, level)
            mask = Cast <to = 1> (bright)
            columns = ReduceMax <axes = [1], keepdims = 0> (mask)
            rows = ReduceMax <axes = [2], keepdims = 0> (mask)
            seen = ReduceMax <axes = [1], keepdims = 0> (rows)"""
        sides = {"l": "columns, falling", "t": "rows, falling", "r": "columns, rising", "b": "rows, rising"}
        for side, factors in sides.items():
            body += f"\n{side}s = Mul ({factors})\n{side} = ReduceMax <axes = [1], keepdims = 0> ({side}s)"
        body += (
            "\nreach = Concat <axis = 0> (l, t, r, b, seen)\nsigned = Mul (reach, signs)\nedges = Add (signed, shift)"
        )
        body += "\nbox = Mul (edges, seen)"
        for index, (constant, slopes) in enumerate(tables):
            # A lone column has no axis of its own, and YOLOv7's table has none for the batch.
            axes = {1: np.s_[None, :, 0], 7: np.s_[:]}.get(constant.shape[1])
            constants |= {f"c{index}": np.float32(constant[axes]), f"s{index}": np.float32(slopes[axes])}
            body += f"\np{index} = MatMul (s{index}, box)\nout{index} = Add (p{index}, c{index})"
        outputs = ", ".join(f"float[] out{index}" for index in range(len(tables)))
        inputs = f"float[1, 3, {INPUT_PX}, {INPUT_PX}] images" + ", int64[1, 2] orig_target_sizes" * (len(tables) == 3)
        head = f'<ir_version: 8, opset_import: ["" : 13]> g ({inputs}) => ({outputs})'
        model = onnx.parser.parse_model(f"{head} {{{body}\n}}")
        model.graph.initializer.extend(onnx.numpy_helper.from_array(np.array(v), k) for k, v in constants.items())
        onnx.save(model, tmp_path / "network.onnx")
        return str(tmp_path / "network.onnx")

    return write


CORNERS = np.eye(4, 5)
CENTRE_AND_SIZE = np.array([[0.5, 0, 0.5, 0, 0], [0, 0.5, 0, 0.5, 0], [-1, 0, 1, 0, 0], [0, -1, 0, 1, 0]])


def table(rows, columns, box=None, person=(), other=(), base=0.0, rise=0.9, scale=1.0):
    """Rows 0 and 1 are the box, as a person twice over. Row 2 is a thing of another class, in mid-court."""
    constant, slopes = np.full((rows, columns), base), np.zeros((rows, columns, 5))
    if box is not None:
        constant[2:, :4], slopes[:2, :4] = box @ (150 * scale, 30 * scale, 160 * scale, 50 * scale, 0), box * scale
    slopes[:2, person, 4], constant[2, other] = rise, base + rise
    return constant, slopes


def with_column(pair, column, rows, value):
    pair[0][rows, column] = value
    return pair


FRACTIONS = table(100, 4, CENTRE_AND_SIZE, scale=1 / INPUT_PX)
LAYOUTS = {
    "YOLOv5": [table(300, 85, CENTRE_AND_SIZE, [4, 5], [4, 9])],
    "YOLOv5, one class": [with_column(table(2100, 6, CENTRE_AND_SIZE, [4, 5]), 5, 2, 0.9)],
    "YOLOv8": [tuple(part.swapaxes(0, 1) for part in table(300, 84, CENTRE_AND_SIZE, [4], [8]))],
    "YOLOv10": [with_column(table(300, 6, CORNERS, [4], [4]), 5, 2, 32)],
    "DETR": [with_column(table(100, 92, None, [1], [0], -5.0, 15.0), 91, np.s_[:], 5.0), FRACTIONS],
    "RT-DETR": [FRACTIONS, table(100, 80, None, [0], [1], -5.0, 8.0)],
    "RT-DETR, best classes": [with_column(table(300, 6, CENTRE_AND_SIZE, [4], [4], scale=1 / INPUT_PX), 5, 2, 32)],
    "RT-DETR's own": [with_column(table(300, 1), 0, 2, 32), table(300, 4, CORNERS), table(300, 1, None, [0], [0])],
    "YOLOv7 with NMS": [
        tuple(part[:, [6, 0, 1, 2, 3, 5, 4]] for part in with_column(table(3, 7, CORNERS, [4], [4]), 5, 2, 32))
    ],
    "RT-DETR, one table": [table(300, 84, CENTRE_AND_SIZE, [4], [8], scale=1 / INPUT_PX)],
}


@pytest.mark.parametrize("family", LAYOUTS)
def test_each_layout_puts_the_feet_on_the_floor(network, family):
    # Only ImageNet's scale lifts the box's red above 1.
    detector = pipeline(onnx=network(LAYOUTS[family], red_above=1.2 if family == "DETR" else 0.6))
    picture = np.full((*SIZE[::-1], 3), 40, np.uint8)
    assert len(detector.see(picture, 0.0).people) == 0
    u_px, v_px = np.rint(gym().view.pixels(PLACE_M)).astype(int)
    picture[v_px - 60 : v_px + 1, u_px - 12 : u_px + 13] = (0, 0, 255)
    (person,) = detector.see(picture, 0.1).people
    assert person[:2] == pytest.approx(PLACE_M, abs=0.4)


@pytest.mark.parametrize(
    ("layout", "settings", "count"),
    [("YOLOv10", {}, 1), ("RT-DETR's own", {}, 1), ("YOLOv8", {}, 0), ("YOLOv8", {"ball_class": 4}, 1)],
)
def test_a_networks_ball_is_a_candidate(network, layout, settings, count):
    picture = np.full((*SIZE[::-1], 3), 40, np.uint8)
    ball = pipeline(onnx=network(LAYOUTS[layout]), **settings).see(picture, 0.0).ball
    assert ball[:, 3] == pytest.approx([0.9] * count)


def test_strange_networks_are_refused_at_the_start(network, tmp_path):
    with pytest.raises(InputError, match="neither YOLO's nor DETR's"):
        pipeline(onnx=network([table(3, 3)]))
    with pytest.raises(InputError, match="80 classes"):
        pipeline(onnx=network(LAYOUTS["YOLOv8"]), person_class=80)
    (tmp_path / "weights.pt").write_bytes(b"PK\x03\x04 not ONNX")
    with pytest.raises(InputError, match=r"weights\.pt: not an ONNX network"):
        pipeline(onnx=str(tmp_path / "weights.pt"))


@pytest.mark.skipif("TIOC_TEST_ONNX" not in os.environ, reason="TIOC_TEST_ONNX names no real detector network")
def test_a_real_network_on_real_video(shared):
    pets = shared / "data/pets"
    video, truth = VideoFile(pets / "walkers.avi"), np.loadtxt(pets / "truth.csv", delimiter=",", skiprows=1)
    settings = Detector(onnx=os.environ["TIOC_TEST_ONNX"])
    detector = Pipeline(read_points(pets / "points.csv"), video.size, Court(30, 25), settings)
    counts = []
    for time_s, picture in islice(video.frames(), 50, None, 15):
        people, true_m = detector.see(picture, time_s).people, truth[abs(truth[:, 0] - time_s) < 0.01, 1:]
        counts.append((matched(people, true_m), len(true_m), len(people)))
    hits, there, found = np.sum(counts, axis=0)
    print(f"recall {hits / there:.3f}, precision {hits / found:.3f} on {len(counts)} frames")
    assert min(hits / there, hits / found) > 0.75

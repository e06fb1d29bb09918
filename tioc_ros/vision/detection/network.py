"""A user's own ONNX detector. The layout of its outputs is recognised by their shapes.

| Family | Outputs | Picture |
|---|---|---|
| YOLOv5, v7 | (1, boxes, 5 + classes): centre, size, objectness, classes | letterboxed, 0 to 1 |
| YOLOv8, 11 | (1, 4 + classes, boxes): centre, size, classes | the same |
| YOLOv10, or with NMS | (1, up to 1000, 6): corners, score, class | the same |
| YOLOv7 with NMS | (boxes, 7): picture, corners, class, score | the same |
| DETR | logits (1, queries, classes + 1) and boxes (1, queries, 4) as fractions; softmax | stretched, normalised |
| RT-DETR | the same, with independent logits | stretched, 0 to 1 |
| Ultralytics' | (1, queries, 4 + classes or 6): centre and size as fractions; classes, or score, class | the same |
| RT-DETR's own, D-FINE | labels, corners and scores, for the size in the input orig_target_sizes | the same |
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import expit, softmax

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.errors import InputError
from tioc_ros.settings.vision import Detector
from tioc_ros.video.picture import Picture, Size, shrunk
from tioc_ros.vision.detection.window import Window

_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_COCO_91 = (91, 92)
COCO_BALL = 32
# The person and the "sports ball", by the number of classes. DETR adds one for no object.
_COCO = {80: (0, COCO_BALL), 81: (0, COCO_BALL), 91: (1, 37), 92: (1, 37)}
_FREE_SIZE_PIXELS = 800 * 800
_STRIDE_PX = 32
_MAX_FINAL_BOXES = 1000
_SAME_THING_OVERLAP = 0.6
_PADDING_LEVEL = 114
_SIZES_INPUT = "orig_target_sizes"


class NetworkDetector:
    def __init__(self, path: Path, window: Window, settings: Detector) -> None:
        self._path, self._window, self._settings = path, window, settings
        self._session = _open_session(path)
        self._size = self._input_size()
        # A grey picture shows the layout now, and so refuses an unknown network before the game and not in it.
        outputs = self._run(np.full((*self._size[::-1], 3), 0.5, np.float32))
        pair = _logits_and_boxes(outputs)
        self._softmax = pair is not None and _has_no_object_class(pair[0])
        self._imagenet = self._softmax or (pair is not None and pair[0].shape[1] in _COCO_91)
        self._fractions = pair is not None or _holds_fractions(outputs[0])
        self._stretched = self._fractions or any(one.name == _SIZES_INPUT for one in self._session.get_inputs())
        self._boxes(outputs)

    def find(self, picture: Picture) -> tuple[Floats, Floats]:
        """Return the people's and the balls' (boxes, 5): centre u, v, width and height in pixels, and score."""
        crop = self._window.crop(picture)
        scale = np.divide(self._size, Size.of(crop))
        inner = self._size if self._stretched else Size(*np.rint(np.multiply(Size.of(crop), scale.min())).astype(int))
        canvas = np.full((*self._size[::-1], 3), _PADDING_LEVEL, np.uint8)
        canvas[: inner.height_px, : inner.width_px] = shrunk(crop, inner)
        rgb = canvas[..., ::-1].astype(np.float32) / np.float32(255)
        people, balls = self._boxes(self._run((rgb - _IMAGENET_MEAN) / _IMAGENET_SPREAD if self._imagenet else rgb))
        for boxes in (people, balls):
            boxes[:, :4] *= np.tile(np.divide(Size.of(crop), inner), 2)
            boxes[:, :2] += np.array(self._window.corner_px) - 0.5
        return people, balls

    def _input_size(self) -> Size:
        shape = self._session.get_inputs()[0].shape
        if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
            raise InputError(f"{self._path}: the input must be (1, 3, height, width), not {shape}")
        if isinstance(shape[2], int) and isinstance(shape[3], int):
            return Size(shape[3], shape[2])
        extent_px = np.array(self._window.extent)
        strides = np.ceil(extent_px * np.sqrt(_FREE_SIZE_PIXELS / extent_px.prod()) / _STRIDE_PX).astype(int)
        return Size(*(strides * _STRIDE_PX).tolist())

    def _run(self, rgb: Floats32) -> list[Floats]:
        """Return the outputs that are tables, without their batch axis."""
        first, *others = self._session.get_inputs()
        kind = np.float16 if first.type == "tensor(float16)" else np.float32
        feed = {first.name: np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], kind)}
        for mask in (other for other in others if other.name == "pixel_mask"):
            sides = zip(mask.shape, (1, *rgb.shape[:2]), strict=True)
            feed[mask.name] = np.ones([fixed if isinstance(fixed, int) else free for fixed, free in sides], np.int64)
        if any(other.name == _SIZES_INPUT for other in others):
            feed[_SIZES_INPUT] = np.array([self._size], np.int64)
        try:
            outputs = self._session.run(None, feed)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise InputError(f"{self._path}: the network does not run: {' '.join(str(error).split())}") from error
        tables = [np.asarray(output[0], np.float64) for output in outputs if np.ndim(output) == 3]
        if _SIZES_INPUT in feed and [np.ndim(output) for output in outputs] == [2, 3, 2]:
            return [np.column_stack([tables[0], outputs[2][0], outputs[0][0]])]
        if np.ndim(outputs[0]) == 2 and outputs[0].shape[1] == 7:
            return [np.asarray(outputs[0][:, [1, 2, 3, 4, 6, 5]], np.float64)]
        if not tables or max(tables[0].shape) < 5:
            shapes = ", ".join(str(np.shape(output)) for output in outputs)
            raise InputError(f"{self._path}: outputs of {shapes} are neither YOLO's nor DETR's")
        return tables

    def _boxes(self, outputs: list[Floats]) -> list[Floats]:
        """Return the people's and the balls' (boxes, 5) as centre, size and score, in the input's pixels."""
        boxes, scores = self._boxes_and_scores(outputs)
        return [self._best(boxes, column) for column in scores.T]

    def _best(self, boxes: Floats, scores: Floats) -> Floats:
        sure = (scores >= self._settings.min_score) & np.isfinite(boxes).all(axis=1)
        boxes, scores = boxes[sure] * (np.tile(self._size, 2) if self._fractions else 1), scores[sure]
        from_corner = np.column_stack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])
        kept = cv2.dnn.NMSBoxes(from_corner.tolist(), scores.tolist(), 0.0, _SAME_THING_OVERLAP)
        return np.column_stack([boxes, scores])[np.array(kept, int).ravel()]

    def _boxes_and_scores(self, outputs: list[Floats]) -> tuple[Floats, Floats]:
        if pair := _logits_and_boxes(outputs):
            logits, boxes = pair
            chances = softmax(logits, axis=1) if self._softmax else expit(logits)
            return boxes, self._columns(chances)
        table = outputs[0]
        if table.shape[1] == 6 and len(table) <= _MAX_FINAL_BOXES and (table[:, 5] == np.rint(table[:, 5])).all():
            low, high = table[:, :2], table[:, 2:4]
            boxes = table[:, :4] if self._fractions else np.column_stack([(low + high) / 2, high - low])
            return boxes, table[:, 4:5] * (table[:, 5:] == self._classes(80))
        if len(table) < table.shape[1]:
            return table[:4].T, self._columns(table[4:].T)
        if self._fractions:
            return table[:, :4], self._columns(table[:, 4:])
        return table[:, :4], table[:, 4:5] * self._columns(table[:, 5:])

    def _classes(self, count: int) -> list[int]:
        """Return the numbers of a person and of the ball. That of a ball which the network does not know is -1."""
        given = self._settings.person_class, self._settings.ball_class
        return [usual if one is None else one for one, usual in zip(given, _COCO.get(count, (0, -1)), strict=True)]

    def _columns(self, chances: Floats) -> Floats:
        count, classes = chances.shape[1], self._classes(chances.shape[1])
        if max(classes) >= count:
            raise InputError(f"{self._path}: the network has {count} classes, so none is number {max(classes)}")
        return np.where(np.array(classes) < 0, -1.0, chances[:, classes])


def _open_session(path: Path) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError("an ONNX detector needs onnxruntime: pip install onnxruntime") from error
    if not path.is_file():
        raise InputError(f"{path}: there is no such network")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Spinning threads would take the controller's core between pictures.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    local = [name for name in onnxruntime.get_available_providers() if name != "AzureExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=local)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise InputError(f"{path}: not an ONNX network: {' '.join(str(error).split())}") from error


def _logits_and_boxes(outputs: list[Floats]) -> tuple[Floats, Floats] | None:
    if len(outputs) < 2 or len(outputs[0]) != len(outputs[1]):
        return None
    for logits, boxes in (outputs[:2], outputs[1::-1]):
        if boxes.shape[1] == 4 and ((boxes >= 0) & (boxes <= 1)).all():
            return logits, boxes
    return None


def _has_no_object_class(logits: Floats) -> bool:
    """On a blank picture, DETR's last class wins most queries, with a positive logit. Independent logits do not."""
    return bool(np.mean((logits.argmax(axis=1) == logits.shape[1] - 1) & (logits[:, -1] > 0)) > 0.5)


def _holds_fractions(table: Floats) -> bool:
    boxes = table[:4] if len(table) < table.shape[1] != 6 else table[:, :4]
    return bool(0 < boxes.max(initial=0) <= 1.5)

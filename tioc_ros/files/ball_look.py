"""The learned ball, beside the points: a NumPy .npz archive of plain arrays, with a picture of it for people."""

import json
import logging
from pathlib import Path

import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.model import DAMAGE, read_arrays
from tioc_ros.files.outputs import Kind
from tioc_ros.vision.ball.network import SHAPES, LearnedBall

FORMAT, VERSION = "tioc_ros ball", 1
BALL = Kind("learned ball", rb"PK\x03\x04.*ball\.npy")
_log = logging.getLogger(__name__)


def ball_path(points_path: Path) -> Path:
    return points_path.with_name(f"{points_path.stem}-ball.npz")


def write_ball_look(path: Path, ball: LearnedBall) -> None:
    header = json.dumps({"format": FORMAT, "version": VERSION, "sport": ball.sport})
    with atomic_path(path) as draft, draft.open("wb") as stream:
        # The header goes first, so that a copy which was cut short is still known for a ball, and can be replaced.
        np.savez_compressed(stream, *ball.network, ball=np.array(header), examples=ball.examples)


def read_ball_look(path: Path) -> LearnedBall:
    try:
        arrays = read_arrays(path)
        header = json.loads(arrays["ball"].item())
        if header["version"] > VERSION:
            raise InputError(f"its format is version {header['version']}, and this tioc_ros reads {VERSION}: upgrade")
        network = [arrays[f"arr_{layer}"].astype(np.float32) for layer in range(len(SHAPES))]
        examples = arrays["examples"]
        if [weights.shape for weights in network] != SHAPES or not all(abs(one).max() < 1e3 for one in network):
            raise ValueError("its weights do not fit the network")
        if examples.dtype != np.uint8 or examples.shape[3:] != (3,) or not examples.size:
            raise ValueError("its examples are no pictures")
        return LearnedBall(str(header["sport"]), network, examples)
    except (OSError, InputError) as error:
        raise InputError(f"{path}: cannot read the learned ball: {error}") from error
    except DAMAGE as error:
        raise InputError(f"{path}: not a learned ball, or a damaged one ({error})") from error


def ball_beside(points_path: Path) -> LearnedBall | None:
    """Return the ball learned for these points, if any. A game can be filmed without, so a bad file only warns."""
    path = ball_path(points_path)
    try:
        return read_ball_look(path) if path.is_file() else None
    except InputError as error:
        _log.warning("%s. It is left out", error)
        return None

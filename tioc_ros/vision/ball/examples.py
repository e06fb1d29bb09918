"""What the network is taught with. A few balls become many, as they are turned and pasted among the real players."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tioc_ros.arrays import Floats32
from tioc_ros.video.picture import Picture, pixel_grid
from tioc_ros.vision.ball.network import BALL_PX, PATCH_PX, STRIDE_PX, Batch

SAMPLE_PX = PATCH_PX + STRIDE_PX
"""The side of a sample: a patch, with room to shift it."""
# Of each batch: pasted balls, real ones, other things pasted likewise so that a seam tells nothing, and the rest.
_PASTED, _REAL, _DECOYS, _MISTAKES, _OTHERS = 24, 8, 12, 44, 40
_STICKERS = 2000
_MIDDLE_PX = (SAMPLE_PX - 1) / 2
_FROM_MIDDLE_PX = pixel_grid(*[np.linspace(-_MIDDLE_PX, _MIDDLE_PX, SAMPLE_PX)] * 2)
_RADII_PX = np.linalg.norm(_FROM_MIDDLE_PX, axis=2)
_DISC = np.clip(0.45 * BALL_PX + 0.5 - _RADII_PX, 0, 1).astype(np.float32)[..., None]
_GREY = np.full((3, 3), 1 / 3, np.float32)


def batches(
    looks: Picture, real: Picture, mistakes: Picture, others: Picture, random: np.random.Generator
) -> Iterator[Batch]:
    """All are samples. `looks` are balls to paste, `real` ones are in their place, and the last two have none."""
    balls, decoys = (
        _stickers(looks, random),
        _stickers(np.concatenate([mistakes, others[: len(mistakes) + 99]]), random),
    )

    def some(samples: Any, count: int) -> Any:
        return samples[random.integers(len(samples), size=count)] if len(samples) else samples

    while True:
        stickers = np.concatenate([some(balls, _PASTED), some(decoys, _DECOYS)])
        pasted = _pasted(stickers, some(others, len(stickers)), random)
        yes = np.concatenate([pasted[:_PASTED], some(real, _REAL)])
        samples = np.concatenate([yes, pasted[_PASTED:], some(mistakes, _MISTAKES), some(others, _OTHERS)])
        mirrored = random.random(len(samples)) < 0.5
        samples[mirrored] = samples[mirrored, :, ::-1]
        left, top = shifts_px = random.integers(STRIDE_PX + 1, size=(2, len(samples)))
        windows = sliding_window_view(samples, (PATCH_PX, PATCH_PX), (1, 2)).transpose(0, 1, 2, 4, 5, 3)
        light = np.exp(random.normal(0, 0.1, (len(samples), 1, 1, 1))).astype(np.float32)
        offsets_px = (STRIDE_PX / 2 - shifts_px.T[: len(yes)]).astype(np.float32)
        yield Batch(windows[np.arange(len(samples)), top, left] * light, offsets_px)


def _stickers(samples: Picture, random: np.random.Generator) -> Floats32:
    """Cut out the samples' middles, and turn, scale and blur them. The channels are colour × opacity, and opacity."""
    stickers = []
    for sample in samples[random.integers(len(samples), size=_STICKERS)]:
        colour = sample[..., :3] * np.exp(random.normal(0, 0.1) + random.normal(0, 0.025, 3)).astype(np.float32)
        turn = cv2.getRotationMatrix2D((_MIDDLE_PX,) * 2, random.normal(0, 50), random.uniform(0.85, 1.3))
        sticker = cv2.warpAffine(np.dstack([colour * _DISC, _DISC]), turn, (SAMPLE_PX,) * 2, flags=cv2.INTER_CUBIC)
        stickers.append(cv2.blur(sticker, random.choice([1, 1, 1, 1, 1, 3], 2).tolist()))
    return np.array(stickers, np.float32)


def _pasted(stickers: Floats32, samples: Picture, random: np.random.Generator) -> Floats32:
    """Some go behind whoever is in the sample, if half still shows. Colour bleeds, as it does in compressed video."""
    result = samples.astype(np.float32)
    picture, empty = result[..., :3], result[..., 3:]
    clear = np.clip(2 - abs(picture - empty) @ _GREY[:, :1] / 15, 0, 1)
    showing = (clear * stickers[..., 3:]).sum(axis=(1, 2, 3)) / stickers[..., 3].sum(axis=(1, 2))
    clear[(showing < 0.5) | (random.random(len(samples)) < 0.4)] = 1
    change = (clear * (stickers[..., :3] - stickers[..., 3:] * picture)).reshape(-1, SAMPLE_PX, 3)
    brightness = change @ _GREY
    picture += (brightness + cv2.blur(change - brightness, (3, 3))).reshape(picture.shape)
    return result

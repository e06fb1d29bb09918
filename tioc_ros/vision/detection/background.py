"""The background, learned as the video runs, and how much each pixel differs from it.

Three things set it apart from a running average. The light's gain is measured anew in every frame and region. Nothing
is learned under a person, so one who stands still stays. And a patch that stands still is judged by its outline: if
that is sharper in the memory than in the picture, something has left, and the memory is mended at once.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats32
from tioc_ros.compiled import njit
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.detection.lighting import BLACK, Lighting, fit_lighting, relight
from tioc_ros.vision.detection.window import Mask

LEARN_EVERY_S = 0.2
MEMORY_S = 6.0
JUDGE_AFTER_S = 0.3
# What stands still and has no person's shape becomes background after this long.
CLUTTER_S = 15.0
# When this share of the picture stays foreground, or the light stays this far off, the background is learned anew.
UPHEAVAL_SHARE = 0.4
UPHEAVAL_GAIN = 4.0
UPHEAVAL_S = 1.0

# A lamp was switched if some region's light changes by this share, and this much turns foreground in the same instant.
_SWITCH_CHANGE = 0.08
_SWITCH_M2 = 2.0
_SWITCH_CELLS = 3
_LARGEST_GROUP_M2 = 15.0

_CELL_PX = 64
_SAMPLES = 12
_PATTERN_LEFT = 0.7
# In levels of 255, over the three channels together.
_MIN_DIFFERENCE = 14.0
_MIN_RELATIVE_DIFFERENCE = 0.035
_NOISE_SIGMAS = 2.5
_STILL_DIFFERENCE = 45
# A shadow or a reflection keeps the floor's hue and at least this much of its brightness.
_SHADOW_FLOOR = 0.7
_SHADOW_WEIGHT = 0.3
_OUTLINE_RATIO = 0.5
# Of about 8 for a square that stands free.
_MIN_OUTLINE = 5.0


class Background:
    """Give each picture to `evened`, and the result to `foreground` and then to `learn`."""

    def __init__(self, first: Picture, time_s: float, still_s: float, px_per_m: float) -> None:
        self._still_s, self._px_per_m2 = still_s, px_per_m**2
        self._restart(first, time_s)

    def _restart(self, picture: Picture, time_s: float) -> None:
        self.picture = picture.astype(np.float32) + BLACK
        self._variance = np.zeros(picture.shape[:2], np.float32)
        self._still_for_s = np.zeros(picture.shape[:2], np.float32)
        self._gain = np.ones_like(self.picture)
        self._earlier, self._foreground_px = picture, 0
        self._started_s = self._learned_s = self._calm_s = time_s
        self._lighting: Lighting | None = None

    def evened(self, picture: Picture, covered: Mask) -> Picture:
        """Return the picture without bands or a change of exposure. The other methods take this one."""
        self._flickers = self._lighting is not None
        self._lighting = fit_lighting(picture, self.picture, covered)
        return self._lighting.undone(picture, self.picture) if self._lighting else picture

    def foreground(self, picture: Picture, time_s: float, occupied: Mask, unseen: Mask | None) -> Mask | None:
        """Return how surely each pixel is foreground, or None if the picture is nothing like the background."""
        gains, noise = _light(picture, self.picture, occupied if unseen is None else occupied | unseen)
        cv2.resize(gains, Size.of(picture), dst=self._gain)

        def measure() -> Mask:
            foreground = _foreground(picture, self.picture, self._gain, self._variance, noise)
            return foreground if unseen is None else foreground & ~unseen

        foreground = measure()
        foreground_px, change = cv2.countNonZero(foreground), abs(np.log(gains))
        unexplained_px = cv2.countNonZero(foreground * (occupied == 0))
        if unexplained_px > UPHEAVAL_SHARE * foreground.size or change.mean() > np.log(UPHEAVAL_GAIN):
            if time_s - self._calm_s > UPHEAVAL_S:
                self._restart(picture, time_s)
            return None
        switched = np.count_nonzero(change.max(axis=2) > _SWITCH_CHANGE) >= _SWITCH_CELLS and not self._flickers
        if switched and foreground_px - self._foreground_px > _SWITCH_M2 * self._px_per_m2:
            self._relight(picture, occupied)
            foreground = measure()
        self._calm_s, self._foreground_px = time_s, cv2.countNonZero(foreground)
        return foreground

    def _relight(self, picture: Picture, occupied: Mask) -> None:
        """Make this picture the background. Under people, scale the old one as their surroundings have changed."""
        seen, free = picture + BLACK, (occupied == 0)[..., None]
        around = (_CELL_PX // 2, _CELL_PX // 2)
        now, before = (np.asarray(cv2.blur(image * free, around)) for image in (seen, self.picture))
        nearby = (now + self._gain) / (before + 1)
        self.picture = np.where(free, seen, self.picture * nearby).astype(np.float32)
        self._gain.fill(1)

    def learn(
        self, picture: Picture, time_s: float, foreground: Mask, occupied: Mask, ghosts: Mask, before_lens: Mask
    ) -> None:
        """Blend the latest picture into the background: not under people (`occupied`), and at once at `ghosts`."""
        elapsed_s = min(time_s - self._learned_s, 1.0)
        if elapsed_s < LEARN_EVERY_S - 1e-3:
            return
        _count_stillness(self._still_for_s, picture, self._earlier, foreground, elapsed_s)
        still = (self._still_for_s > JUDGE_AFTER_S).view(np.uint8)
        count, patches = cv2.connectedComponents(still)
        self.picture *= self._gain
        largest_px = _LARGEST_GROUP_M2 * self._px_per_m2
        gone = _without_outline(picture, self.picture, foreground, np.asarray(patches), count, largest_px, before_lens)
        occupied = occupied | before_lens
        gone |= still & (ghosts > 0) & (occupied == 0)
        mend = np.asarray(cv2.dilate(gone, np.ones((3, 3), np.uint8)), np.uint8)
        rate = elapsed_s / min(MEMORY_S, time_s - self._started_s + 1.0)
        memory = self.picture, self._variance, self._still_for_s
        _learn(picture, *memory, foreground, occupied, mend, rate, self._still_s)
        if self._lighting:
            relight(self.picture, *self._lighting, elapsed_s / MEMORY_S)
        self._earlier, self._learned_s = picture, time_s


def _light(picture: Picture, background: Floats32, occupied: Mask) -> tuple[Floats32, float]:
    """Return each cell's median gain per channel, and the median squared difference that the gains leave."""
    rows, columns = (max(1, round(side_px / _CELL_PX)) for side_px in occupied.shape)

    def by_cell(image: NDArray[Any]) -> NDArray[Any]:
        samples = cv2.resize(image, (columns * _SAMPLES, rows * _SAMPLES), interpolation=cv2.INTER_NEAREST)
        cells = samples.reshape(rows, _SAMPLES, columns, _SAMPLES, -1).transpose(0, 2, 4, 1, 3)
        return cells.reshape(rows * columns, -1, _SAMPLES**2)

    seen, known, free = by_cell(picture) + BLACK, by_cell(background), by_cell(occupied) == 0
    counts = free.sum(axis=2, keepdims=True)
    gains = np.take_along_axis(np.sort(np.where(free, seen / known, np.float32(np.inf))), counts // 2, axis=2)
    measured = counts.ravel() > _SAMPLES**2 / 5
    # Light leaves the room's pattern as it was. A cell that changed alone and lost its pattern is covered.
    alone = abs(np.log(gains / np.median(gains, axis=0))).max(axis=(1, 2)) > _SWITCH_CHANGE
    for cell in np.flatnonzero(measured & alone):
        now, lit = seen[cell][:, free[cell, 0]], (gains[cell] * known[cell])[:, free[cell, 0]]
        measured[cell] = abs(now - lit).mean() < _PATTERN_LEFT * abs(now - np.median(now, axis=1)[:, None]).mean()
    if not measured.all():
        gains[~measured] = np.median(gains[measured], axis=0) if measured.any() else 1.0
    left = (seen - gains * known)[:, 1, ::5]
    return gains.reshape(rows, columns, 3), 3 * float(np.median(left * left))


@njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _foreground(picture: Picture, background: Floats32, gain: Floats32, variance: Floats32, noise: float) -> Mask:
    """Rise from 0 at the threshold to 255 at twice that. Flat indices and float32 let the loop vectorise."""
    foreground = np.empty(variance.shape, np.uint8)
    seen, known, lit = picture.ravel(), background.ravel(), gain.ravel()
    spread, out = variance.ravel(), foreground.ravel()
    f32 = np.float32
    zero, top = f32(0), f32(255) + BLACK
    least = f32(max(_MIN_DIFFERENCE**2, 2 * _NOISE_SIGMAS**2 * noise))
    for pixel in range(len(out)):
        power = along = difference = zero
        for channel in range(3):
            expected = min(known[3 * pixel + channel] * lit[3 * pixel + channel], top)
            change = f32(seen[3 * pixel + channel]) + BLACK - expected
            power += expected * expected
            along += expected * change
            difference += change * change
        brighter = along / power
        shade = min(max(brighter, f32(_SHADOW_FLOOR - 1)), zero)
        discounted = brighter - f32(1 - _SHADOW_WEIGHT) * shade
        difference += power * (discounted * discounted - brighter * brighter)
        threshold = max(least + f32(_MIN_RELATIVE_DIFFERENCE**2) * power, f32(_NOISE_SIGMAS**2) * spread[pixel])
        excess = np.sqrt(max(difference, zero) / threshold) - f32(1)
        out[pixel] = np.int32(f32(255) * min(max(excess, zero), f32(1)))
    return foreground


@njit(cache=True, nogil=True)
def _count_stillness(
    still_for_s: Floats32, picture: Picture, earlier: Picture, foreground: Mask, elapsed_s: float
) -> None:
    for v in range(foreground.shape[0]):
        for u in range(foreground.shape[1]):
            still = foreground[v, u] and contrast(picture[v, u], earlier[v, u]) < _STILL_DIFFERENCE
            still_for_s[v, u] = still_for_s[v, u] + elapsed_s if still else 0.0


@njit(cache=True, inline="always")
def contrast(one: Picture, other: Picture) -> float:
    return abs(float(one[0]) - other[0]) + abs(float(one[1]) - other[1]) + abs(float(one[2]) - other[2])


@njit(cache=True, nogil=True)
def _without_outline(
    picture: Picture,
    background: Floats32,
    foreground: Mask,
    patches: NDArray[np.int32],
    count: int,
    largest_px: float,
    before_lens: Mask,
) -> Mask:
    """Mark the still patches that stand out from their surroundings less than the background did, or are too large."""
    height, width = foreground.shape
    now, before, area, large, outline = np.zeros((5, count))
    for v in range(height):
        for u in range(width):
            patch = patches[v, u]
            if patch:
                area[patch] += 1
                large[patch] += not before_lens[v, u]
                for near_v, near_u in ((v - 2, u), (v + 2, u), (v, u - 2), (v, u + 2)):
                    if 0 <= near_v < height and 0 <= near_u < width and not foreground[near_v, near_u]:
                        outline[patch] += 1
                        now[patch] += contrast(picture[v, u], picture[near_v, near_u])
                        before[patch] += contrast(background[v, u], background[near_v, near_u])
    is_gone = np.zeros(count, np.uint8)
    for patch in range(1, count):
        faded = now[patch] < _OUTLINE_RATIO * before[patch]
        is_gone[patch] = (faded and outline[patch] > _MIN_OUTLINE * np.sqrt(area[patch])) or large[patch] > largest_px
    gone = np.empty_like(foreground)
    for v in range(height):
        for u in range(width):
            gone[v, u] = is_gone[patches[v, u]]
    return gone


@njit(cache=True, fastmath=True, nogil=True)
def _learn(
    picture: Picture,
    background: Floats32,
    variance: Floats32,
    still_for_s: Floats32,
    foreground: Mask,
    occupied: Mask,
    mend: Mask,
    rate: float,
    still_s: float,
) -> None:
    for v in range(foreground.shape[0]):
        for u in range(foreground.shape[1]):
            if mend[v, u] or still_for_s[v, u] > (still_s if occupied[v, u] else min(CLUTTER_S, still_s)):
                still_for_s[v, u] = 0.0
                for channel in range(3):
                    background[v, u, channel] = picture[v, u, channel] + BLACK
            elif not occupied[v, u] and foreground[v, u] < 255:
                difference = 0.0
                for channel in range(3):
                    change = picture[v, u, channel] + BLACK - background[v, u, channel]
                    background[v, u, channel] += rate * change
                    difference += change * change
                variance[v, u] += rate * (min(difference, 2 * variance[v, u] + _MIN_DIFFERENCE**2) - variance[v, u])

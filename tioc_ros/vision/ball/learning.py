"""Learning a venue's ball in rounds. Taps and flights teach the first, and later ones their own sure finds too."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.ball.cutouts import DIAMETER_PX, LOG_ODDS, Moment, spots_in
from tioc_ros.vision.ball.examples import SAMPLE_PX, batches
from tioc_ros.vision.ball.flights import Places, flights
from tioc_ros.vision.ball.linking import Linker
from tioc_ros.vision.ball.network import BALL_PX, EXAMPLES, PATCH_PX, Batch, LearnedBall, Network, fitted, new_network
from tioc_ros.vision.view import View

STEPS = (500, 600, 700, 800, 1400)
MIN_TAPS = 3
_MIN_FLOWN, _MIN_FLOWN_SHARE, _MIN_SURE_SHARE = 8, 0.02, 0.1
_SURE, _LIKELY, _WRONG = 0.9, 0.5, 0.1
_FOLLOW_S, _FOLLOW_M_S, _LOST_S = 1.1, 4.0, 0.25
_MAYBE, _MAYBE_FREE, _MAYBE_OF_SEVERAL, _MOST_WRONG = 2, 4, 12, 8
_OTHERS = 12000
# Beside an earlier ball, every fourth stretch of this length teaches nothing, and the two are compared on those.
_STRETCH_S = 2.0


@dataclass(frozen=True)
class Lesson:
    """Moments of one camera's `view` in rising time, and where a person tapped the ball in them."""

    moments: Sequence[Moment]
    taps: Places
    view: View
    sport: str

    @property
    def diameter_m(self) -> float:
        return SPORTS[self.sport].ball.diameter_m

    @property
    def times_s(self) -> Floats:
        return np.array([moment.time_s for moment in self.moments])


class Outcome(NamedTuple):
    """`ball` is None if it was not learned. `flown` and `sure` count moments."""

    ball: LearnedBall | None
    flown: int
    sure: int = 0
    earlier_is_better: bool = False


class _Search(NamedTuple):
    spots: list[Floats]
    chances: list[Floats]
    flown: Places
    sure: Places


def learn(lesson: Lesson, earlier: LearnedBall | None = None, seed: int = 0) -> Outcome:
    """Train a network on a lesson, going on from an `earlier` one. It gives a ball only if it then does better."""
    moments, random = lesson.moments, np.random.default_rng(seed)
    free = _search(lesson, None, {})
    taps = {at: _centred(place_px, free.spots[at]) for at, place_px in lesson.taps.items()}
    rival = _search(lesson, earlier.network, {}) if earlier else None
    shown = (rival.flown if rival else {}) | free.flown
    if len(taps) < MIN_TAPS and len(shown) < max(_MIN_FLOWN, _MIN_FLOWN_SHARE * len(moments)):
        return Outcome(None, len(shown))
    held_out = np.flatnonzero((lesson.times_s // _STRETCH_S % 4 == 3) & bool(earlier))
    taught = set(range(len(moments))) - set(held_out.tolist()) | set(taps)
    network, shown = earlier.network if earlier else new_network(random), shown | taps
    others = _moving_samples([moments[at] for at in sorted(taught)], random)
    has_several = _has_several_balls(lesson, free)
    sure, mistakes = shown, others[:0]
    for number, steps in enumerate(STEPS):
        first, real = (_samples(moments, _within(some, taught)) for some in (shown, sure))
        if not len(first):
            return Outcome(None, len(free.flown))
        looks = np.concatenate([np.resize(first, real.shape), real])
        network = fitted(network, _reported(batches(looks, real, mistakes, others, random), number), steps)
        found = _search(lesson, network, shown)
        sure = _followed(lesson, found, found.flown | shown)
        mistakes = np.concatenate(
            [mistakes[::2], _samples(moments, _wrong_places(found, free, sure, taught, has_several))]
        )
    found = _search(lesson, network, {})
    if len(found.sure) < _MIN_SURE_SHARE * len(moments):
        return Outcome(None, len(free.flown), len(found.sure))
    if rival and _merit(rival, taps, held_out) >= _merit(found, taps, held_out):
        return Outcome(None, len(free.flown), len(rival.sure), earlier_is_better=True)
    examples = _samples(moments, found.sure.items())[..., :3]
    examples = examples[np.linspace(0, len(examples) - 1, EXAMPLES).astype(int)]
    return Outcome(LearnedBall(lesson.sport, network, examples), len(free.flown), len(found.sure))


def _reported(some: Iterable[Batch], number: int) -> Iterator[Batch]:
    for step, batch in enumerate(some, sum(STEPS[:number])):
        progress.report("Learning the ball", step / sum(STEPS))
        yield batch


def _within(places: Places, taught: set[int]) -> list[tuple[int, Floats]]:
    return [(at, place_px) for at, place_px in places.items() if at in taught]


def _search(lesson: Lesson, network: Network | None, shown: Places) -> _Search:
    """Link the spots forwards and backwards. Where the ball was `shown`, no other spot is likely."""
    spots, times_s = [spots_in(moment, network) for moment in lesson.moments], lesson.times_s
    known = [own.copy() for own in spots]
    for at, place_px in shown.items():
        known[at][:, LOG_ODDS] = np.where(_is_at(known[at], place_px), 10, known[at][:, LOG_ODDS] - 4)
    forwards, backwards = Linker(lesson.diameter_m), Linker(lesson.diameter_m)
    later = [backwards.link(own, -time_s) for time_s, own in zip(times_s[::-1], known[::-1], strict=True)][::-1]
    chances = [(forwards.link(known[at], time_s) + later[at]) / 2 for at, time_s in enumerate(times_s)]
    sure = {at: spots[at][own.argmax(), :2] for at, own in enumerate(chances) if own.sum() > _SURE}
    # A network's unlikely spots are so many that some would line up by chance.
    likely = (
        [own[(chance > _WRONG) | (np.arange(len(own)) < _MAYBE)] for own, chance in zip(spots, chances, strict=True)]
        if network
        else spots
    )
    return _Search(spots, chances, flights(times_s, likely, lesson.view, lesson.diameter_m), sure)


def _has_several_balls(lesson: Lesson, free: _Search) -> bool:
    """Return whether a second ball often flies along with the first, as in a warm-up."""
    rest = [own[~_is_at(own, free.flown[at])] if at in free.flown else own for at, own in enumerate(free.spots)]
    both = flights(lesson.times_s, rest, lesson.view, lesson.diameter_m).keys() & free.flown.keys()
    return len(both) > len(free.flown) / 4


def _followed(lesson: Lesson, found: _Search, anchors: Places) -> Places:
    """Follow the ball both ways from each flight and tap. A find with no such tie may be a head, however sure it is."""
    followed, times_s = dict(anchors), lesson.times_s
    for (start, place_px), step in product(anchors.items(), (1, -1)):
        at, seen_s = start + step, times_s[start]
        while 0 <= at < len(times_s) and at not in followed and abs(times_s[at] - times_s[start]) < _FOLLOW_S:
            spots, since_s = found.spots[at][found.chances[at] > _LIKELY], abs(times_s[at] - seen_s)
            steps_m = lesson.diameter_m * np.linalg.norm(spots[:, :2] - place_px, axis=1) / spots[:, DIAMETER_PX]
            if since_s < _LOST_S and (steps_m < lesson.diameter_m + _FOLLOW_M_S * since_s).any():
                followed[at], place_px, seen_s = spots[0, :2], spots[0, :2], times_s[at]
            at += step
    return followed


def _is_at(spots: Floats, place_px: Floats) -> Bools:
    return np.asarray(np.linalg.norm(spots[:, :2] - place_px, axis=1) < 0.8 * spots[:, DIAMETER_PX])


def _centred(tap_px: Floats, spots: Floats) -> Floats:
    near = spots[_is_at(spots, tap_px)]
    return near[0, :2] if len(near) else tap_px


def _wrong_places(
    found: _Search, free: _Search, known: Places, taught: set[int], has_several: bool
) -> Iterable[tuple[int, Floats]]:
    """Where the ball is not known, it may be one of the best few spots, or of the roundest."""
    for at in sorted(taught):
        spots, chances, ball_px = found.spots[at], found.chances[at], known.get(at)
        wrong = np.argsort(-chances).argsort() >= _MAYBE if ball_px is None else ~_is_at(spots, ball_px)
        roundest = _MAYBE_OF_SEVERAL if has_several else _MAYBE_FREE * (ball_px is None)
        for place_px in free.spots[at][:roundest, :2]:
            wrong &= ~_is_at(spots, place_px)
        yield from ((at, place_px) for place_px in spots[wrong, :2][:_MOST_WRONG])


def _merit(found: _Search, taps: Places, held_out: Ints) -> float:
    """Sum the shares of moments with a flight and with a sure find, and of taps that are the best spot."""
    shares = [np.isin(held_out, list(places)).sum() / max(len(held_out), 1) for places in (found.flown, found.sure)]
    hits = sum(_is_at(found.spots[at][:1], place_px).any() for at, place_px in taps.items())
    return float(2 * shares[0] + shares[1] + hits / max(len(taps), MIN_TAPS))


def _samples(moments: Sequence[Moment], places: Iterable[tuple[int, Floats]]) -> Picture:
    samples = []
    for at, place_px in places:
        cutout = max(moments[at].cutouts, key=lambda one: one.depth_px(place_px), default=None)
        if cutout and cutout.depth_px(place_px) > BALL_PX / 2:
            samples.append(cutout.patch(place_px, SAMPLE_PX))
    return np.array(samples, np.uint8).reshape(-1, SAMPLE_PX, SAMPLE_PX, 6)


def _moving_samples(moments: Sequence[Moment], random: np.random.Generator) -> Picture:
    """Return samples from all over the cutouts, most of them on or beside something that moves."""
    cutouts = [cutout for moment in moments for cutout in moment.cutouts]
    inner_px = np.array([Size.of(cutout.picture) for cutout in cutouts]) - PATCH_PX + BALL_PX
    samples = np.empty((2 * _OTHERS, SAMPLE_PX, SAMPLE_PX, 6), np.uint8)
    chosen = random.choice(len(cutouts), len(samples), p=inner_px.prod(axis=1) / inner_px.prod(axis=1).sum())
    for sample, index in zip(samples, chosen, strict=True):
        cutout, own_px = cutouts[index], (PATCH_PX - BALL_PX) / 2 + inner_px[index] * random.random(2)
        sample[:] = cutout.patch(cutout.corner_px + cutout.step_px * own_px, SAMPLE_PX)
    middles = samples[:, BALL_PX:-BALL_PX, BALL_PX:-BALL_PX].astype(np.int16)
    change = np.minimum(abs(middles[..., :3] - middles[..., 3:]).mean(axis=(1, 2, 3)), 20) + 2
    return samples[random.choice(len(samples), _OTHERS, replace=False, p=change / change.sum())]

"""Fits one forecaster: several candidates are cross-validated, and then averaged."""

import logging
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Floats, Floats32, Ints
from tioc_ros.camera.methods.live.adam import Loss, Schedule, fit_network
from tioc_ros.camera.methods.live.examples import FOLDS, Examples
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.network import initial_weights, weight_count
from tioc_ros.camera.methods.live.recipe import HORIZONS_S, layers_for
from tioc_ros.camera.methods.live.ridge import Ridge, Term

_log = logging.getLogger(__name__)
# The near future decides the command; the far future only says when to start.
_HORIZON_WEIGHTS = 1 / (1 + (HORIZONS_S / 1.6) ** 2)
_OTHER_RIGS_WEIGHT = 0.05
_JUDGED_HORIZONS = np.flatnonzero(HORIZONS_S <= 1.4)
# What a network's output of 1 stands for.
_UNIT = 0.25
# Errors are correlated over a possession or two, so this much play counts as one independent sample.
_EVIDENCE_S = 8.0
_LEAST_SHARE = 0.04
# Seconds of play that it takes to halve the trust in an earlier model's gain, timing and zero.
_ADAPTING_S = np.array([5.0, 0.5, 1.0])
_ADAPTING_EXAMPLES = 3000


class Candidate(NamedTuple):
    name: str
    forecaster: Forecaster
    held_out: Floats
    """The cross-validated forecasts, as from `Task.held_out`."""


@dataclass(frozen=True)
class Task:
    """A regression from one kind of input to `targets`, (examples, rigs × horizons). `own_rig` indexes the user's."""

    examples: Examples
    kind: str
    targets: Floats
    crossing_s: Floats
    own_rig: int
    duration_s: float
    band: tuple[Floats, ...] = ()
    """The least and the most that a network should give, shaped like `targets`. NaN is no bound."""
    band_weight: float = 0.0

    @property
    def own(self) -> slice:
        return slice(self.own_rig * len(HORIZONS_S), (self.own_rig + 1) * len(HORIZONS_S))

    def ridge(self) -> Ridge:
        return Ridge(self.examples, self.targets, self.duration_s)

    def linear(self, weights: Floats) -> Forecaster:
        layers = layers_for(self.kind, self.targets.shape[1])
        return Forecaster(HORIZONS_S, self.crossing_s, weights, layers, np.empty((0, weight_count(layers)), np.float32))

    def held_out(self, by_fold: Sequence[Forecaster]) -> Floats:
        """Return (unmirrored examples, horizons): forecasts for `own_rig`, each by the fit that left its fold out."""
        forecasts = np.full((self.examples.true_count, len(HORIZONS_S)), np.nan)
        for fold, forecaster in enumerate(by_fold):
            held = np.flatnonzero(self.examples.fold[: len(forecasts)] == fold)
            own = forecaster.mixed(np.eye(self.targets.shape[1])[:, self.own])
            forecasts[held] = own.forecast(self.examples.inputs, held)
        return forecasts


def linear_fits(task: Task, ridge: Ridge, terms: Sequence[Term]) -> list[Forecaster]:
    """Return FOLDS + 1 forecasters: one with each fold left out, and then one fitted to all."""
    return [task.linear(np.ascontiguousarray(weights)) for weights in ridge.fit(terms)]


def adapted_fits(task: Task, earlier: Forecaster, twin: Forecaster | None = None) -> list[Forecaster]:
    """Return fits as `linear_fits` does: `earlier`, with its gain, time shift and offset fitted to this operator.

    If `twin` is given, the fitted values are applied to it instead. It reads an input that the lesson lacks.
    """
    earlier, examples = earlier.for_rigs(task.crossing_s), task.examples
    samples = np.arange(0, examples.true_count, examples.true_count // _ADAPTING_EXAMPLES + 1)
    rate = np.kron(np.eye(len(task.crossing_s)), np.gradient(np.eye(len(HORIZONS_S)), HORIZONS_S, axis=1))
    forecasts, columns = earlier.forecast(examples.inputs, samples), task.own.start + _JUDGED_HORIZONS
    terms = np.dstack([forecasts, forecasts @ rate, np.ones_like(forecasts)])[:, columns]
    residuals = (task.targets[samples] - forecasts)[:, columns]
    penalty, fits = np.diag(_ADAPTING_S * residuals.size / task.duration_s * 0.3), []
    for fold in (*range(FOLDS), None):
        used = np.isfinite(residuals) & (examples.fold[samples] != fold)[:, None]
        gain, shift_s, offset = np.linalg.solve(terms[used].T @ terms[used] + penalty, terms[used].T @ residuals[used])
        fit = (twin or earlier).for_rigs(task.crossing_s).mixed((1 + gain) * np.eye(len(rate)) + shift_s * rate, offset)
        fit.linear[list(examples.features.scene).index("mirrored_along")] -= 2 * offset
        fits.append(fit)
    return fits


def network_fits(
    task: Task, starts: Sequence[Forecaster], schedule: Schedule, rng: np.random.Generator
) -> list[Forecaster]:
    """Return one forecaster for each of `starts`, trained with that fold left out, and then their ensemble.

    Each fits a network to the residual of its start's linear part, beginning from one of the start's networks if any.
    """
    inputs, stop, outputs = task.examples.inputs, threading.Event(), task.targets.shape[1]
    rig_weights = np.where(np.arange(len(task.crossing_s)) == task.own_rig, 1.0, _OTHER_RIGS_WEIGHT)
    output_weights = np.kron(rig_weights, _HORIZON_WEIGHTS).astype(np.float32)

    def fit(fold: int, rng: np.random.Generator) -> Forecaster:
        start, count = starts[fold], len(starts[fold].networks)
        first: Floats32 = initial_weights(start.layers, rng)
        if count:
            first = start.mixed(np.eye(outputs) * count / _UNIT).networks[fold % count]
        linear = inputs.scene @ start.linear[:-1].astype(np.float32) + start.linear[-1]
        residuals = (np.array([task.targets, *task.band], np.float32) - linear.astype(np.float32)) / np.float32(_UNIT)
        loss = Loss(residuals[0], output_weights, residuals[1:], task.band_weight)
        chosen: Ints = np.flatnonzero(task.examples.fold != fold)
        weights = fit_network(first, start.layers, inputs, loss, chosen, schedule, rng, stop)
        return replace(replace(start, networks=weights[None]).mixed(np.eye(outputs) * _UNIT), linear=start.linear)

    with ThreadPoolExecutor(min(FOLDS, os.cpu_count() or 1)) as pool:
        try:
            jobs = [pool.submit(fit, fold, own) for fold, own in enumerate(rng.spawn(len(starts)))]
            while unfinished := wait(jobs, 0.5).not_done:
                progress.report(f"Learning from the {task.kind}", 1 - len(unfinished) / len(jobs))
        finally:
            # Ctrl-C must not wait for the other folds.
            stop.set()
    fits = [job.result() for job in jobs]
    return [*fits, _mean(fits, np.full(len(fits), 1 / len(fits)))]


def best_mean(task: Task, fits: Mapping[str, Sequence[Forecaster]], priors: Mapping[str, float]) -> Candidate:
    """Return the weighted mean of `fits` with the least held-out error. Short lessons keep weights near `priors`."""
    held_out = np.array([task.held_out(by_fold[:FOLDS]) for by_fold in fits.values()])
    errors = (held_out - task.targets[: task.examples.true_count, task.own])[:, :, _JUDGED_HORIZONS].reshape(
        len(fits), -1
    )
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    products, prior = errors @ errors.T + 1e-12, np.log([priors.get(name, 1.0) for name in fits])
    evidence, logits = task.duration_s / _EVIDENCE_S, prior.copy()
    # Mirror descent on evidence · log(error) / 2 + the shares' divergence from the priors.
    for _ in range(500):
        shares = np.exp(logits - logits.max())
        shares /= shares.sum()
        pull = products @ shares / (shares @ products @ shares)
        logits += (prior - evidence * pull - logits) / (1 + evidence * min(pull.max(), 5.0))
    shares[shares < min(_LEAST_SHARE, shares.max())] = 0.0
    shares /= shares.sum()
    name = ", ".join(f"{share:.0%} {name}" for share, name in zip(shares, fits, strict=True) if share)
    _log.debug("%s: %s, of errors %s", task.kind, name, (np.diag(products) / errors.shape[1]).round(5))
    return Candidate(name, _mean([by_fold[-1] for by_fold in fits.values()], shares), np.tensordot(shares, held_out, 1))


def _mean(forecasters: Sequence[Forecaster], shares: Floats) -> Forecaster:
    unit = np.eye(forecasters[0].layers.outputs)
    parts = [one.mixed(share * unit) for one, share in zip(forecasters, shares, strict=True) if share]
    linear, networks = np.sum([one.linear for one in parts], axis=0), np.concatenate([one.networks for one in parts])
    return replace(parts[0], linear=linear, networks=networks)

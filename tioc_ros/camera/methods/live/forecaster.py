"""The forecaster: from one frame's features to one axis's path over the next seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Floats32, Ints
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.inputs import FeatureSet
from tioc_ros.camera.features.stream import Inputs
from tioc_ros.camera.methods.live.network import Layers, forward, gather, weight_count, with_mixed_outputs
from tioc_ros.compiled import compiled

_CHUNK = 256


@dataclass(frozen=True)
class Forecaster:
    """A linear model plus a sum of networks. Its outputs are the path at each of `horizons_s`, rig after rig."""

    horizons_s: Floats
    crossing_s: Floats
    """The rigs that it was learned for, quickest first, as each one's `PanLimits.crossing_s`."""
    linear: Floats
    layers: Layers
    networks: Floats32
    """(count, weights). There may be none."""
    smoothing: Smoothing = Smoothing(0.1)  # noqa: RUF009  (a tuple)

    def forecast(self, inputs: Inputs, samples: Ints) -> Floats:
        """Return (samples, outputs)."""
        if len(samples) > _CHUNK:
            return np.concatenate([self.forecast(inputs, part) for part in np.array_split(samples, 2)])
        return _forecast(self.linear, self.networks, self.layers, inputs, samples)

    def mixed(self, mixing: Floats, offset: Floats | float = 0.0) -> "Forecaster":
        """Return a forecaster whose outputs are this one's outputs @ `mixing` + `offset`."""
        linear = self.linear @ mixing
        linear[-1] += offset
        networks = with_mixed_outputs(self.networks, self.layers, mixing)
        return replace(self, linear=linear, networks=networks, layers=self.layers._replace(outputs=mixing.shape[1]))

    def for_rigs(self, crossing_s: Floats) -> "Forecaster":
        """Return the forecaster for other rigs, each interpolated between the two nearest that were learned."""
        shares = np.array([np.interp(crossing_s, self.crossing_s, unit) for unit in np.eye(len(self.crossing_s))])
        return replace(self.mixed(np.kron(shares, np.eye(len(self.horizons_s)))), crossing_s=crossing_s)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        described = {"leads_s": self.horizons_s.tolist(), "crossing_s": self.crossing_s.tolist()}
        described |= {"layers": self.layers._asdict(), "smoothing": self.smoothing._asdict()}
        return described, {"linear": self.linear, "networks": self.networks}

    @classmethod
    def from_stored(cls, described: Mapping[str, Any], arrays: Mapping[str, Any], features: FeatureSet) -> "Forecaster":
        """Invert `to_stored`. Every size is validated here, because compiled code checks no bounds."""
        horizons_s, crossing_s = (np.array(described[name], float) for name in ("leads_s", "crossing_s"))
        layers = Layers(**{name: int(size) for name, size in described["layers"].items()})
        smoothing = Smoothing(**{name: float(value) for name, value in described["smoothing"].items()})
        linear, networks = np.ascontiguousarray(arrays["linear"], float), np.array(arrays["networks"], np.float32)
        people = len(features.person)
        fits = (
            0 <= min(layers) <= max(layers) < 4096
            and layers.scene <= len(features.scene)
            and (not people or max(layers.trust + 1, layers.attended) <= layers.person)
            and layers.person <= people
            and layers.outputs == len(horizons_s) * len(crossing_s) > 0
            and (linear.shape, networks.shape[1:])
            == ((len(features.scene) + 1, layers.outputs), (weight_count(layers),))
            and len(horizons_s) > 1
            and (np.diff(horizons_s) > 0).all()
            and min(smoothing) >= 0
        )
        if not fits or not all(np.isfinite(one).all() for one in (horizons_s, crossing_s, linear, networks, smoothing)):
            raise ValueError("weights that do not fit their description, or are not finite")
        return cls(horizons_s, crossing_s, linear, layers, networks, smoothing)


@compiled
def _forecast(linear: Floats, networks: Floats32, sizes: Layers, inputs: Inputs, samples: Ints) -> Floats:
    outputs, batch = np.empty((len(samples), sizes.outputs)), gather(sizes, inputs, samples)
    for place, sample in enumerate(samples):
        outputs[place] = np.dot(inputs.scene[sample].astype(np.float64), linear[:-1]) + linear[-1]
    for member in range(len(networks)):
        outputs += forward(networks[member], sizes, batch)[0]
    return outputs


@compiled
def path_at(horizons_s: Floats, path: Floats, wanted_s: Floats) -> Floats:
    """Interpolate `path` from `horizons_s` to `wanted_s` by a cubic spline. It is constant after the last horizon."""
    values, last = np.empty(len(wanted_s)), len(horizons_s) - 1
    for index in range(len(wanted_s)):
        horizon_s, k = min(wanted_s[index], horizons_s[-1]), 0
        while k < last - 1 and horizon_s > horizons_s[k + 1]:
            k += 1
        before, after = max(k - 1, 0), min(k + 2, last)
        span_s, rise = horizons_s[k + 1] - horizons_s[k], path[k + 1] - path[k]
        leaving = span_s * (path[k + 1] - path[before]) / (horizons_s[k + 1] - horizons_s[before])
        arriving = span_s * (path[after] - path[k]) / (horizons_s[after] - horizons_s[k])
        s = (horizon_s - horizons_s[k]) / span_s
        cubic = 3 * rise - 2 * leaving - arriving + s * (leaving + arriving - 2 * rise)
        values[index] = path[k] + s * (leaving + s * cubic)
    return values

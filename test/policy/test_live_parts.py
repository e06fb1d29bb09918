"""The live method's mathematics, each part against something independent."""

import numpy as np
import pytest

from tioc_ros.camera.control.limiter import Envelope, chase
from tioc_ros.camera.control.planner import KNOT_S
from tioc_ros.camera.control.projection import project_track
from tioc_ros.camera.features import tracker
from tioc_ros.camera.features.hindsight import Bearings
from tioc_ros.camera.features.stream import FeatureStream
from tioc_ros.camera.methods.live import network
from tioc_ros.camera.methods.live.forecaster import path_at
from tioc_ros.camera.methods.live.recipe import FEATURES, HORIZONS_S
from tioc_ros.camera.methods.live.style import OperatorStyle, fit_style
from tioc_ros.camera.methods.live.targets import PanLimits
from tioc_ros.camera.simulator.game import varied_game
from tioc_ros.camera.world.recording import Frame, Track
from tioc_ros.game import Game, Process, solve_game
from tioc_ros.settings.camera import Limits


@pytest.mark.parametrize("seed", range(3))
def test_the_networks_gradient_matches_finite_differences(seed):
    rng = np.random.default_rng(seed)
    sizes = network.Layers(scene=20, person=12, outputs=9, trust=11)
    weights, people = network.initial_weights(sizes, rng), rng.normal(size=(12, sizes.person)).astype(np.float32)
    people[:, sizes.trust] = rng.random(12)
    batch = rng.normal(size=(4, sizes.scene)).astype(np.float32), people, np.array([0, 5, 5, 6, 12])
    upstream = rng.normal(size=(4, sizes.outputs)).astype(np.float32)
    exact = network.gradient(weights, sizes, batch, network.forward(weights, sizes, batch), upstream)

    def loss(moved):
        return np.sum(network.forward(moved.astype(np.float32), sizes, batch)[0] * upstream, dtype=float)

    for index in range(6):
        direction, own = np.zeros_like(weights), network.layer(exact, sizes, index)
        network.layer(direction, sizes, index)[:] = own + rng.normal(size=own.shape) * own.std()
        direction /= np.linalg.norm(direction)
        numeric = (loss(weights + 1e-3 * direction) - loss(weights - 1e-3 * direction)) / 2e-3
        assert numeric == pytest.approx(exact @ direction, rel=0.03)


@pytest.mark.parametrize("rate_hz", [2, 5, 60])
def test_the_tracker_finds_velocities_without_identities(rate_hz):
    rng = np.random.default_rng(0)
    start_m, velocity_m_s = np.c_[np.full(4, 14.0), [2, 6, 10, 14]], np.c_[[-3, -1, 0, 3], np.zeros(4)]
    people, count = np.zeros(tracker.MAX_PEOPLE, tracker.FILTER), 0
    for now_s in np.arange(0, 4, 1 / rate_hz):
        seen = np.c_[rng.permutation(start_m + now_s * velocity_m_s + rng.normal(0, 0.03, (4, 2))), np.ones(4)]
        tracker.predict_people(people[:count], 1 / rate_hz)
        count = tracker.correct_people(people, count, seen, np.ones(4, bool), 1 / rate_hz)
    found = np.sort(people[:count], order="y")
    assert np.c_[found["vx"], found["vy"]] == pytest.approx(velocity_m_s, abs=0.3)


@pytest.mark.parametrize("name", FEATURES)
def test_training_and_the_rig_see_the_same_features(name):
    recording, court, _ = varied_game(3, "basketball", 20.0, 10.0)
    players, ball = recording.players, recording.ball
    everything = np.ones(len(players.time_s), bool)
    whole, used = FeatureStream(FEATURES[name], court).run(players, ball, ~everything, everything)
    stream, scenes, people = FeatureStream(FEATURES[name], court), [], []
    for index, elapsed_s in enumerate(np.diff(players.time_s, prepend=-np.inf)):
        candidates = [ball.frame(one).ball for one in np.flatnonzero(ball.time_s == players.time_s[index])]
        if inputs := stream.push(Frame(0.0, players.frame(index).people, None, *candidates), elapsed_s):
            scenes.append(inputs.scene.copy())
            people.append(inputs.people.copy())
    assert used.mean() > 0.9
    assert np.array_equal(np.vstack(scenes), whole.scene)
    assert np.array_equal(np.vstack(people), whole.people)


def test_a_forecast_passes_through_its_horizons_and_keeps_a_steady_pan_steady():
    forecast_deg = np.random.default_rng(0).normal(size=len(HORIZONS_S))
    assert path_at(HORIZONS_S, forecast_deg, HORIZONS_S) == pytest.approx(forecast_deg)
    horizons_s = np.linspace(0, HORIZONS_S[-1], 50)
    assert path_at(HORIZONS_S, 3 + 2 * HORIZONS_S, horizons_s) == pytest.approx(3 + 2 * horizons_s)


@pytest.mark.parametrize("rig", [(0.6, 0.9), (0.15, 0.15), (3.0, 0.2)])
def test_the_crossing_time_is_what_the_limiter_takes(rig):
    path = chase(np.r_[0.0, np.full(3000, 1.5)], Envelope(-9.0, 9.0, *rig), 0.01)
    assert np.argmax(path > 1.5 - 1e-4) * 0.01 == pytest.approx(PanLimits(*rig).crossing_s, abs=0.1)


def test_an_operators_style_is_recovered_from_their_pan():
    time_s = np.arange(0, 600, 0.2)
    bearings = Bearings(time_s, 0.7 * np.sin(time_s / 5), 0.9 * np.sin(time_s / 5 - 0.3) + 0.2 * np.sin(time_s))
    style = OperatorStyle(0.5, 1.4, 0.62, 0.6, 1.0, -0.1)
    assert fit_style([(bearings, style.pan(bearings))]) == pytest.approx(style, abs=0.1)


@pytest.mark.parametrize("curvature", [0.5, 2.0])
def test_the_closed_form_is_the_equilibrium_of_a_fine_lattice(curvature):
    """An adversary who may jump anywhere, against a learner with limits on speed and acceleration."""
    cell_deg, cells, top_step, top_bend = 0.25, 61, 4, 1
    pans_deg = (np.arange(cells) - cells // 2) * cell_deg
    place, step = (grid.ravel() for grid in np.meshgrid(np.arange(cells), np.arange(-top_step, top_step + 1)))
    allowed = (place - place[:, None] == step) & (abs(step - step[:, None]) <= top_bend)
    stuck = ~allowed.any(axis=1)
    allowed[stuck, stuck] = True
    learner_deg = pans_deg[place]
    game = Game(
        Process.from_successors(np.ones((cells, cells)), coordinates=np.c_[pans_deg, pans_deg**2]),
        Process.from_successors(allowed, coordinates=np.c_[learner_deg, learner_deg**2, step]),
        (pans_deg[:, None] - learner_deg) ** 2,
    )
    wanted_deg = 2.0 * np.tanh(np.arange(-8, 8) / 0.8)
    equilibrium = solve_game(game, (1 + curvature) * (2 * wanted_deg[:, None] * pans_deg - pans_deg**2), 0.001)

    limits = Limits(top_step * cell_deg / KNOT_S, top_bend * cell_deg / KNOT_S**2)
    projection_deg = project_track(Track(np.arange(len(wanted_deg)) * KNOT_S, wanted_deg), limits).pan_deg
    assert abs(projection_deg - wanted_deg).max() > 2 * cell_deg
    assert equilibrium.learner.mean(learner_deg) == pytest.approx(projection_deg, abs=cell_deg / 2)
    value = np.mean((1 + curvature) * wanted_deg**2 + (1 + 1 / curvature) * (wanted_deg - projection_deg) ** 2)
    assert equilibrium.upper == pytest.approx(value, abs=cell_deg**2)

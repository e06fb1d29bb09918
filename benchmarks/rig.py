"""Score the simulated VISCA head's own pan on the NBA test set: python -m benchmarks.rig

The head is calibrated as a user would do it. Then the policy, the driver and the head play each sequence over real
sockets, in virtual time. As in `tioc run`, each sequence starts at rest where the policy first aims.
"""

import argparse
import asyncio
import runpy
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.judge import SPLITS, judge
from benchmarks.speed.row import SHARED
from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.model import Model
from tioc_ros.camera.policy import HeadState, Policy
from tioc_ros.camera.world.recording import Players, Track
from tioc_ros.camera.world.ticks import sequence_ticks
from tioc_ros.files.recording import read_recording
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.connect import make_link
from tioc_ros.rigs.driver import CameraDriver
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.server import serving
from tioc_ros.rigs.watchdog import Watchdog
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.head import Head, HeadSimulation
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.calibrate_rig import measure_rig
from tioc_ros.workflows.run import make_policy, run_players
from tioc_ros.workflows.train import train

SIMULATION = HeadSimulation(delay_s=0.15)
# By its path, as the standard library has a package named `test` too.
VIRTUAL_TIME = Path(__file__).parents[1] / "test/rigs/virtual_time.py"
run_in_virtual_time = runpy.run_path(str(VIRTUAL_TIME))["run_in_virtual_time"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not SHARED.is_dir():
        print("Skipped: the real recordings (../shared) are absent.")
        return
    split = SPLITS["nba"]
    training, players = read_recording(split.train), read_recording(split.test).players
    print(
        "| Wanted limits | Track | Error (deg²) | Over the ideal | RMS acceleration over the operator's | Top speed |"
    )
    print("|---|---|---|---|---|---|")
    for wanted in split.rigs[:2]:
        rig = run_in_virtual_time(calibrated(wanted))
        model = train([training], rig)
        ideal = train([training], wanted.as_overrides())
        commands = run_players(make_policy(model, rig), players)
        tracks = {
            "ideal: no delay, any speed": run_players(make_policy(ideal, {}), players),
            f"no delay, {rig['limits.max_speed_deg_s']:g} °/s": run_players(make_policy(model, {}), players),
            "the commands, when due": Track(commands.time_s + rig["control.delay_s"], commands.pan_deg),
            "**the head's own pan**": head_track(model, rig, players),
        }
        verdicts = {name: judge(split.test, track, wanted) for name, track in tracks.items()}
        best = next(iter(verdicts.values()))["mse_deg2"]
        for name, verdict in verdicts.items():
            error, accel, speed = (verdict[key] for key in ("mse_deg2", "rms_accel_over_operator", "peak_speed"))
            limits = f"{wanted.max_speed_deg_s:g}, {wanted.max_accel_deg_s2:g}"
            print(
                f"| {limits} | {name} | {error:.2f} | {error / best - 1:+.1%} | {accel:.2f} | {speed:.1f} |", flush=True
            )


async def calibrated(wanted: Limits) -> dict[str, Any]:
    async with serving(SimulatedHead(SIMULATION)) as address:
        return await measure_rig(address, Settings.of({**wanted.as_overrides(), "control.axes": "pan"}))


def head_track(model: Model, rig: Overrides, players: Players) -> Track:
    policy, times_s, pans_deg = make_policy(model, rig), [], []
    for ticks_s, arrived in sequence_ticks(players.time_s, policy.control.rate_hz):
        handed = np.append(np.searchsorted(players.time_s, ticks_s[0]), arrived)
        times_s.append(ticks_s)
        pans_deg.append(run_in_virtual_time(_film(policy, Head().overridden(rig), players, ticks_s, handed)))
    return Track(np.concatenate(times_s), np.concatenate(pans_deg))


async def _film(policy: Policy, known: Head, players: Players, ticks_s: Floats, handed: Ints) -> list[float]:
    policy.reset()
    first = policy.step(ticks_s[0], [players.frame(handed[0])])
    policy.reset()
    head, readings, pans_deg = SimulatedHead(SIMULATION, pan_deg=first.pan_deg), list[tuple[float, float]](), []
    watchdog = Watchdog(known.command_timeout_s, policy.control.delay_s)
    async with serving(head) as address:
        driver = CameraDriver(
            make_link(address, known.reply_timeout_s),
            known,
            {"pan": read_axis(Settings.of(known.as_overrides() | policy.limits.as_overrides()), "pan")},
            {"pan": watchdog},
            lambda time_s, angles_deg: readings.append((time_s, angles_deg["pan"])),
        )
        running = asyncio.ensure_future(driver.run())
        while not readings:
            await asyncio.sleep(0.1)
        shift_s = ticks_s[0] - now_s()
        for tick, tick_s in enumerate(ticks_s.tolist()):
            await asyncio.sleep(tick_s - shift_s - now_s())
            seen = HeadState(readings[-1][0] + shift_s, readings[-1][1]) if readings else None
            readings.clear()
            command = policy.step(tick_s, [players.frame(one) for one in range(handed[tick], handed[tick + 1])], seen)
            watchdog.feed(now_s(), tick_s, 0.0, command.pan_deg, command.speed_deg_s)
            pans_deg.append(head.true_state(now_s())[0])
        running.cancel()
        await asyncio.wait([running])
    assert (
        not driver.link_losses
        and max(abs(told.speed_deg_s) for told in head.told) <= 1.01 * policy.limits.max_speed_deg_s
    )
    return pans_deg


if __name__ == "__main__":
    main()

"""Print the evaluation of the paper's method, on simulated and real play: python -m benchmarks.paper_table"""

import tempfile
from pathlib import Path

from benchmarks.judge import SPLITS, Split, judge
from benchmarks.speed.row import SHARED
from tioc_ros.camera.simulator.game import simulate_split
from tioc_ros.files.recording import read_track, write_folder
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.evaluate import evaluate_files
from tioc_ros.workflows.run import run_files
from tioc_ros.workflows.train import train_files

_REAL = {"gym-first-to-second": Limits(20, 30), "gym-second-to-first": Limits(20, 30), "nba": Limits(10, 15)}
_HEADING = """Equation 3, and in brackets the per-frame mean, in deg². Accel is the controller's, over the operator's.

| Data, rig (°/s, °/s²) | regression | regConst | advLearn (offline) | controller (paper) | floor (offline) | Accel |
|---|--:|--:|--:|--:|--:|--:|"""


def main() -> None:
    print(_HEADING)
    with tempfile.TemporaryDirectory() as folder:
        model, track = Path(folder, "model"), Path(folder, "track.csv")
        simulated = Split(Path(folder, "train"), Path(folder, "test"), (Limits(20, 30), Limits(10, 15)))
        for path, half in zip((simulated.train, simulated.test), simulate_split(0), strict=True):
            write_folder(path, half)
        for limits in simulated.rigs:
            _print_row("simulated", simulated, limits, model)
        if not SHARED.is_dir():
            print("Skipped the rest: the real recordings (../shared) are absent.")
            return
        for name, limits in _REAL.items():
            _print_row(name, SPLITS[name], limits, model)
            run_files(model, SPLITS[name].test, track, Settings.of())
            if not judge(SPLITS[name].test, read_track(track), limits)["valid"]:
                raise SystemExit(f"{name}: the judge calls the controller's track invalid")


def _print_row(name: str, split: Split, limits: Limits, model: Path) -> None:
    train_files([split.train], model, Settings.of(limits.as_overrides() | {"train.method": "paper"}))
    evaluation = evaluate_files([model], [split.test], Settings.of())
    scores = [method.score for method in evaluation.methods]
    cells = " | ".join(f"{one.sequence_loss_deg2:,.0f} ({one.mse_deg2:.1f})" for one in scores)
    cells += f" | {evaluation.controller.score.accel_over_operator:.2f}"
    print(f"| {name}, {limits.max_speed_deg_s:g}, {limits.max_accel_deg_s2:g} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

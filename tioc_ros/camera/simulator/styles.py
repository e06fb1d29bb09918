"""How each sport is played, as numbers.

Basketball's are fitted to the statistics that benchmarks/simulator.py prints. The others come from the rules and from
common knowledge, and were never compared with real play.
"""

from dataclasses import dataclass, replace

import numpy as np

from tioc_ros.settings.sports import SPORTS


@dataclass(frozen=True)
class PlayStyle:
    """A way of playing on the sport's usual field. The defaults are professional basketball's."""

    spots_m: tuple[complex, ...] = (9.8, 8.8 + 3.8j, 6.5 + 6.2j, 2 + 7j, 2.3 + 3.2j, 5 + 2.8j)
    """Where attackers stand: metres from the end line, plus 1j times metres from the long axis. Each is mirrored."""
    net: bool = False
    keepers: bool = False
    goal_inset_m: float = 1.6
    goal_height_m: float = 3.05
    carry_height_m: float = 1.0
    spacing: float = 0.956
    """Scales the spots' distances from the goal."""
    shift: float = 0.032
    """How far the formation drops back for each metre that the ball is short of it."""
    wander_m: float = 2.2
    accel_m_s2: float = 2.9
    # Bringing the ball up. Spreads are standard deviations of logarithms.
    restart_s: float = 2.4
    walk_up_m_s: float = 2.7
    push_up_m_s: float = 5.4
    tempo_spread: float = 0.29
    run_m_s: float = 5.2
    run_back_m_s: float = 4.8
    outlet_m: float = 3.2
    runner_spread: float = 0.25
    break_m_s: float = 7.2
    """A ball brought up faster than this goes straight to the goal."""
    forward_pass_share: float = 0.06
    settle_s: float = 3.3
    """How long the ball then waits at the front of the formation."""
    # The set attack. Shares are of each spell on the ball, which lasts about `hold_s`.
    attack_s: float = 4.2
    hold_s: float = 3.8
    cut_m_s: float = 2.2
    cut_share: float = 0.16
    drive_share: float = 0.24
    pass_m_s: float = 10.1
    pass_reach_m: float = 10.2
    steal_share: float = 0.035
    breakaway_share: float = 0.2
    """The share of steals after which one player runs off alone."""
    stoppage_share: float = 0.03
    # Shots.
    score_share: float = 0.45
    regain_share: float = 0.25
    crash_share: float = 0.17
    """The share of attackers who follow a shot in. The others start back."""
    retreat_m_s: float = 2.5
    # Defence.
    sag: float = 0.33
    """How far a defender stands from their attacker, as a share of the way to the goal."""
    ball_pull: float = 0.1
    ball_gap_m: float = 1.2
    pick_up_m: float = 9.3
    """How far from the goal the ball is met: the whole field in a press."""
    zone_m: float = 6.3
    """How far from the goal the other defenders go."""


# fmt: off
_WITH_KEEPERS = PlayStyle(
    keepers=True, goal_inset_m=0.0, goal_height_m=1.0, spacing=1.0, restart_s=4.0, settle_s=0.5, run_m_s=3.8,
    run_back_m_s=3.8, push_up_m_s=4.6, walk_up_m_s=3.2, break_m_s=5.5, hold_s=1.6, regain_share=0.2, crash_share=0.15,
)
STYLES = {
    "basketball": PlayStyle(),
    "volleyball": PlayStyle(spots_m=(8, 7.5 + 3j, 3.5 + 3j, 2.2), net=True, wander_m=0.5, restart_s=9.0, cut_m_s=2.5),
    "handball": replace(
        _WITH_KEEPERS, spots_m=(13, 11.5 + 6j, 2 + 9.2j, 6.8 + 1.5j), shift=0.3, wander_m=0.9, attack_s=20.0,
        hold_s=1.1, cut_share=0.06, forward_pass_share=0.5, pass_m_s=14.0, pass_reach_m=5.0, steal_share=0.015,
        score_share=0.55, drive_share=0.2, restart_s=3.0, run_back_m_s=4.2, sag=0.2, pick_up_m=9.0, zone_m=7.5,
    ),
    "futsal": replace(
        _WITH_KEEPERS, spots_m=(18, 13 + 7.5j, 5 + 5j), carry_height_m=0.11, shift=0.6, cut_share=0.25, attack_s=8.0,
        forward_pass_share=0.55, walk_up_m_s=2.2, steal_share=0.13, stoppage_share=0.08, score_share=0.08,
        drive_share=0.2, sag=0.2, ball_gap_m=2.0, pick_up_m=26.0, zone_m=22.0,
    ),
    "soccer": replace(
        _WITH_KEEPERS, spots_m=(32, 48 + 9j, 36 + 25j, 27 + 10j, 18 + 22j, 13 + 4j), carry_height_m=0.11, shift=0.62,
        wander_m=3.5, restart_s=12.0, walk_up_m_s=2.4, push_up_m_s=3.6, run_m_s=3.0, run_back_m_s=3.0,
        forward_pass_share=0.55, attack_s=6.0, hold_s=2.0, cut_share=0.02, drive_share=0.2, pass_m_s=14.0,
        pass_reach_m=12.0, steal_share=0.17, stoppage_share=0.05, score_share=0.1, sag=0.13, ball_pull=0.22,
        ball_gap_m=2.5, pick_up_m=80.0, zone_m=70.0,
    ),
}
COMPACT_BASKETBALL = PlayStyle(
    spacing=0.85, shift=0.7, wander_m=1.2, restart_s=1.0, walk_up_m_s=3.6, push_up_m_s=4.0, tempo_spread=0.12,
    run_m_s=3.6, run_back_m_s=3.4, runner_spread=0.12, settle_s=0.8, attack_s=9.0, hold_s=2.0, breakaway_share=0.0,
    retreat_m_s=0.8, sag=0.15, ball_pull=0.25, pick_up_m=25.0, zone_m=25.0,
)
"""Both teams stay with the ball, so the players alone show where to look. It is far easier to film than real play."""
# fmt: on

_VARIED = ("wander_m", "restart_s", "attack_s", "hold_s", "cut_share", "drive_share", "forward_pass_share", "shift")
_ALSO_VARIED = ("steal_share", "stoppage_share", "crash_share", "sag", "ball_pull", "ball_gap_m", "runner_spread")
_PACES = ("walk_up_m_s", "push_up_m_s", "run_m_s", "run_back_m_s", "break_m_s", "cut_m_s", "pass_m_s", "accel_m_s2")
_SCHOOL_SHARE = 0.35


def played_like(sport: str) -> str:
    """Return the sport itself if it has a style, or else the sport with goals whose field is nearest in length."""
    with_goals = [name for name, style in STYLES.items() if style.keepers]
    nearest = min(with_goals, key=lambda name: abs(SPORTS[name].length_m - SPORTS[sport].length_m))
    return sport if sport in STYLES else nearest


def varied_style(rng: np.random.Generator, usual: PlayStyle) -> PlayStyle:
    """Return one game's style. Some are school games: slower, closer together, and often with a press or a zone."""
    scales = {name: rng.lognormal(0, 0.18) for name in _VARIED + _ALSO_VARIED}
    pace, scales["spacing"], scales["pick_up_m"] = rng.lognormal(0, (0.04, 0.04, 0.12))
    if rng.random() < _SCHOOL_SHARE:
        pace *= rng.uniform(0.7, 1.0)
        scales["spacing"] *= rng.uniform(0.8, 1.0)
        scales["steal_share"] *= rng.uniform(1.0, 2.0)
        scales["score_share"] = rng.uniform(0.6, 1.0)
        scales["pick_up_m"], scales["zone_m"] = rng.choice([(1.0, 1.0), (2.5, 1.0), (2.5, 2.5), (0.7, 0.6)])
    scales |= {name: pace * rng.lognormal(0, 0.04) for name in _PACES}
    return replace(usual, **{name: getattr(usual, name) * scale for name, scale in scales.items()})

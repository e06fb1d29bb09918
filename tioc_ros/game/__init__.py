"""Transfer IOC for any two finite decision processes. It knows nothing of cameras or ROS."""

from tioc_ros.game.bound import Bound, loss_bound, sampling_slack
from tioc_ros.game.gradient import learn_by_gradient
from tioc_ros.game.newton import learn, solve_game
from tioc_ros.game.oracle import double_oracle
from tioc_ros.game.policy import MixedPolicy, best_response
from tioc_ros.game.problem import Example, Features, Game, Objective
from tioc_ros.game.process import Process
from tioc_ros.game.results import Equilibrium, Fit

__all__ = [
    "Bound",
    "Equilibrium",
    "Example",
    "Features",
    "Fit",
    "Game",
    "MixedPolicy",
    "Objective",
    "Process",
    "best_response",
    "double_oracle",
    "learn",
    "learn_by_gradient",
    "loss_bound",
    "sampling_slack",
    "solve_game",
]

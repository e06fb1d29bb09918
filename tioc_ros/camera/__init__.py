"""The camera problem: court, features, limits, policies, metrics and the simulator."""

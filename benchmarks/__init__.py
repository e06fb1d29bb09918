"""Measurements beside peers. None of this is installed."""

"""Recordings, bags, models and settings on disk."""

"""A seeded, simulated basketball game: script, motion, an operator and a detector."""

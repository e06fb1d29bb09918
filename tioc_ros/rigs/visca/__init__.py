"""VISCA, in Sony's UDP framing and bare over TCP or UDP."""

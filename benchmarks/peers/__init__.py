"""Causal peers, on scikit-learn: each predicts a pan per frame, and a limiter follows it."""

"""Recorded results, published figures, claims and verdicts."""

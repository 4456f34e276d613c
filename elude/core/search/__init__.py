"""Runs in which a learner searches for the vector that a problem scores highest."""

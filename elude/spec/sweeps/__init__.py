"""Sweeps: one spec that stands for many runs, in cells of equal settings, each cell on the same seeds."""

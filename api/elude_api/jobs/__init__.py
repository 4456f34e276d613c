"""Costly requests: replays, estimates, reports, charts and downloads. `admission` sets the limits for them all."""

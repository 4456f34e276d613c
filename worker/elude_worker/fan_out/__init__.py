"""Spreading a generation over idle slots, by way of Redis."""

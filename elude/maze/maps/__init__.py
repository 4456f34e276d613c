"""Mazes themselves: read or generated, turned into look-up tables, and solved."""

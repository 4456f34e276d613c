"""Animats that search a maze, seeing only their eight neighbours."""

from elude.maze.animat import Animat
from elude.maze.learner import Animats, MazeLearner

__all__ = ["Animat", "Animats", "MazeLearner"]

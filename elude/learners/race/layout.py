"""What `race` remembers, as the records that its kernel reads. Positions are scaled so that the bounds are 0 and 1."""

from typing import Any, NamedTuple

import numpy as np

from elude.core.contracts import Floats
from elude.learners.race.tuning import Tuning

MAX_TRACKERS = 300
MAX_SURVEY = 256
CENTRE, PATH, ANCHOR, SUMMIT = range(4)
"""A tracker's vectors: its mean, its evolution path, its last precise centre, and its best point since the change."""
LOW, HIGH, BEST, WITNESS = range(4)
"""The rows of `marks`, in the problem's own coordinates."""
PROBE, GENERATION, SURVEY = range(3)
"""What a round is for."""

INT, FLOAT = np.int64, np.float64

TRACKER = np.dtype(
    [
        ("probed", INT),  # whether it has been evaluated since the change
        ("generations", INT),  # since the change
        ("retries", INT),  # since the change
        ("age", INT),  # environments between this one and that of its anchor
        ("trust", INT),  # above 0 once its peak has outlasted a change
        ("radius", FLOAT),  # at which it samples, which is about its distance from the peak
        ("spread", FLOAT),  # the standard deviation of a generation's fitness
        ("slope", FLOAT),  # the usual spread for each unit of radius
        ("height", FLOAT),  # the estimate of the peak's
        ("variance", FLOAT),  # of that estimate
        ("top", FLOAT),  # its best fitness since the change or a retry
        ("summit", FLOAT),  # its best fitness since the change
        ("anchor_height", FLOAT),
        ("cone", FLOAT),  # the least slope of a cone at its height that passes under every surveyed point
    ],
    align=True,
)
SEARCH = np.dtype(
    [
        ("trackers", INT),
        ("scout", INT),  # which tracker has yet to reach a peak, or -1
        ("job", INT),  # of the planned round
        ("subject", INT),  # its tracker
        ("planned", INT),  # its size
        ("told", INT),  # whether its fitness has come
        ("idle", INT),  # whether the race is over for now
        ("surveyed", INT),
        ("seed", INT),
        ("random", INT),  # how many numbers have been drawn
        ("clock", INT),  # evaluations so far
        ("began", INT),  # the clock at the last change
        ("changed", INT),  # whether there is a change to deal with
        ("changes", INT),
        ("measured", INT),  # how many moves of peaks lie behind `shift` and `swing`
        ("best", FLOAT),  # since the change
        ("period", FLOAT),  # the usual evaluations in an environment
        ("shift", FLOAT),  # the usual move of a peak
        ("swing", FLOAT),  # the usual change of its height
        ("slope", FLOAT),  # the leaders' usual one
        ("roughness", FLOAT),
        ("finding", FLOAT),  # the share of recent scouts that became trackers
        ("explored", FLOAT),  # recent evaluations spent on finding peaks
        ("kept", FLOAT),  # and on keeping up with them
    ],
    align=True,
)
WATCH = np.dtype(
    [
        ("checking", INT),  # whether the round that was asked for is the witness
        ("checked", INT),  # the clock at the last check
        ("earliest", INT),  # the last change came no sooner than this
        ("latest", INT),  # and no later than this
        ("shortest", INT),  # the range of periods that fit the recent changes
        ("longest", INT),
        ("streak", INT),  # how many changes have fitted it
        ("fitness", FLOAT),  # the witness's
    ],
    align=True,
)
SWITCHES = ("blind", "racing", "surveying", "polishing", "maintaining", "predicting")
BY_SPACE = ("more_pairs", "more_lift", "more_decay", "largest_radius", "margin")
RULES = np.dtype([(name, FLOAT) for name in (*SWITCHES, *BY_SPACE, *Tuning._fields)], align=True)


class Memory(NamedTuple):
    search: Any
    watch: Any
    trackers: Any
    vectors: Floats
    marks: Floats
    points: Floats
    directions: Floats
    fitness: Floats
    weights: Floats
    survey: Floats

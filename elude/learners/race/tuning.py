"""The constants of `race`, for 5 dimensions and 5,000 evaluations in an environment; the powers scale them from there.

None has a unit of the problem's. `benchmarks/race_tuning.py` searches for them, on seeds above 1000.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    # A generation
    pairs: float = 4.3  # of mirrored points in a tracker's generation
    scout_pairs: float = 4.4  # and in a scout's
    polish_pairs: float = 7.6  # and in a retry's
    pairs_power: float = 0.58  # of the dimensions, by which all three grow
    selection: float = 1.5  # how much more the best ranks weigh
    stride: float = 0.56  # the step of the mean, in radii
    scout_stride: float = 0.68
    path_rate: float = 0.56  # how fast the evolution path forgets
    path_pull: float = 0.78  # of the path's length on the radius
    decay: float = 0.16  # of the radius's logarithm in each generation
    scout_decay: float = 0.12
    decay_power: float = 0.02  # of the dimensions
    spread_pull: float = 0.17  # on the radius, of a spread that is above or below the usual
    slope_rate: float = 0.18  # how fast the slope follows
    spread_rate: float = 0.42  # how fast the spread follows

    # The estimate of a peak's height
    lift: float = 2.2  # how many spreads it lies above a generation's mean
    lift_power: float = 0.3  # of the dimensions
    smooth_lift: float = 0.9  # the share that a smooth landscape adds to it
    top_lift: float = 0.57  # how many it lies at least above the best point
    doubt: float = 1.1  # its standard deviation, in spreads
    forgetting: float = 0.39  # the share of that variance which each generation adds
    probe_lift: float = 1.4  # as `lift`, for the centre's fitness
    probe_doubt: float = 0.96

    # The race
    probe_worth: float = 4.0  # how much cheaper a probe counts than a generation
    tail: float = 0.42  # the scale of the belief about a height, in standard deviations
    far: float = 3.9  # the radius, in shifts, at which a generation counts double
    tolerance: float = 0.01  # the least improvement worth a round, as a share of the spread at one shift
    tolerance_power: float = 0.99  # of the period, by which that falls

    # A change
    first_shift: float = 0.015  # the guess at the shift before any is measured
    reach: float = 1.1  # what it adds to a radius, in shifts
    swing: float = 1.3  # what it adds to the doubt about a height, in swings
    reversion: float = 0.13  # of a height toward the mean of all
    surprise: float = 1.8  # the standard deviations of a fall that need no explanation
    widening: float = 0.41  # the share of a greater fall that is put down to distance
    reject: float = 3.4  # how many usual falls end a tracker that is not trusted

    # Retries
    retries: float = 2.0  # in each environment
    retry_radius: float = 0.69  # in shifts
    verify: float = 0.034  # the least radius for a tracker that is not trusted
    retry_margin: float = 1.3  # how far a rival is behind, in spreads at one shift, for each retry fewer

    # Keeping up with peaks that lost the race
    upkeep: float = 0.36  # its share of the spare evaluations
    upkeep_cut: float = 0.46  # how much of that goes to scouts while they all find something
    upkeep_range: float = 3.3  # the swings below the best over which the need falls by a factor e
    upkeep_radius: float = 0.35  # at which it stops, in shifts

    # Scouts
    survey: float = 36.0  # points behind each scout
    survey_power: float = 0.57  # of the period, by which that grows
    survey_depth: float = 0.57  # the power of a point's depth that counts against it
    survey_distance: float = 0.72  # the power of its distance from all trackers that counts for it
    smooth: float = 0.33  # the roughness up to which a landscape counts as smooth
    scout_radius: float = 0.13  # the first radius, as a share of the distance to the nearest tracker
    rough_radius: float = 0.32  # what a rugged landscape adds to that
    scout_variety: float = 0.44  # how far its logarithm varies
    spread_floor: float = 0.64  # the least radius, as a share of the one that the spread implies
    depth_floor: float = 0.18  # and of the one that the depth implies
    depth_margin: float = 3.0  # how many swings below the best a peak may lie
    patience: float = 32.0  # generations over which those floors fall by a factor e
    abort: float = 0.62  # how many radii from a trusted tracker it gives up
    explained: float = 0.95  # the tenths of a swing by which it must beat the known peaks' flanks
    settle: float = 1.4  # the radius, in shifts, at which it has arrived
    stuck: float = 4.5  # how many times the usual spread shows that it has arrived in a ripple
    merge: float = 2.9  # the distance, in shifts, within which two trackers are one

"""A small study, and groups made from numbers with no run behind them."""

from elude.core.charts import Measure
from elude.statistics.measures import Measures
from elude.statistics.table import Group, Member

STUDY = {
    "seed": 1,
    "problem": {"kind": "moving-peaks", "environments": 2, "change_every": 200},
    "sweep": {"grid": {"problem.shift": [1, 3], "learner": ["pso", "mqso"]}, "seeds": 2},
}


def cell(instance, learner, values, better="lower", scale="unit", first_seed=0):
    members = [
        Member("", "finished", Measures([Measure("error", "error", value, better)], scale), seed)
        for seed, value in enumerate(values, first_seed)
    ]
    return Group(f"{learner} on {instance}", {}, members, instance, learner)


def cells(means, learners, seeds=12, **options):
    """A row of `means` for each instance. Seeds differ more than learners do."""
    return [
        cell(instance, learner, [mean + 10 * seed for seed in range(seeds)], **options)
        for instance, row in means.items()
        for learner, mean in zip(learners, row, strict=True)
    ]

"""A plug-in file whose kinds fail wherever and however their settings say."""

import ctypes
import os
import resource
import sys
import time
from typing import Literal

import numpy as np

import elude


class Fault(elude.Settings):
    at: str = ""
    how: Literal["raise", "crash", "hang", "sleep", "quit", "hoard", "wrong", "nan"] = "raise"


def misbehave(fault, place, proper=None):
    if fault.at != place:
        return proper
    if fault.how == "raise":
        return 1 / 0  # raise
    if fault.how == "crash":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)  # crash
    if fault.how == "hang":
        sum(range(10**15))  # hang
    if fault.how == "sleep":
        time.sleep(1e6)  # sleep
    if fault.how == "hoard":
        np.empty(3 * 10**9, np.uint8)  # hoard
    if fault.how == "quit":
        sys.exit("enough")  # quit
    return np.zeros((2, 2, 2)) if fault.how == "wrong" else proper


class Shaky(elude.Problem):
    """A bowl."""

    kind = "shaky"
    counts = ("reach",)

    class Settings(elude.Settings):
        iterations: int = 20
        fault: Fault = Fault()

        def model_post_init(self, _):
            misbehave(self.fault, "settings")

    def bounds(self):
        return misbehave(self.settings.fault, "bounds", ([-1, -2], [3, 4]))

    def evaluate(self, batch):
        fitness = -(batch.candidates**2).sum(axis=1)
        if self.settings.fault.how == "nan":
            first = batch.candidates[:, 0]
            fitness = np.select([first < -0.5, first > 2.5, first > 2], [np.nan, np.inf, -np.inf], fitness)
        scores = elude.Scores(fitness, {"reach": np.abs(batch.candidates).max(axis=1)})
        if batch.iteration == 3:
            print("a plug-in may print")
            return misbehave(self.settings.fault, "evaluate", scores)
        return scores

    def summarize(self, record):
        mine = {"rows": np.int64(len(record.metrics["best"])), "unknown": np.nan, "process": os.getpid()}
        return misbehave(self.settings.fault, "summarize", super().summarize(record) | mine)

    def charts(self, spec):
        return misbehave(self.settings.fault, "charts", super().charts(spec))


class Guesser(elude.Learner):
    """Guesses."""

    kind = "guesser"

    class Settings(elude.Settings):
        fault: Fault = Fault()

    @classmethod
    def check(cls, settings, problem):
        misbehave(settings.fault, "check")
        if problem.space.dimension > 50:
            raise elude.SpecError.at("learner", "too many dimensions to guess")

    def ask(self):
        self.asked = self.space.sample(self.rng, 8)
        return misbehave(self.settings.fault, "ask", self.asked)

    def tell(self, fitness):
        self.best = self.asked[fitness.argmax()]
        return elude.Report(events=[{"kind": "guess", "worst": fitness.min()}])

    def recommend(self):
        return self.best

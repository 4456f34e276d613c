"""How each iteration's evaluations are spent: on the search, or on a few strategies scored many times."""

import math
from typing import Any

import numpy as np

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Json
from elude.core.errors import SpecError
from elude.core.search.learner import Learner, Report, Space
from elude.core.settings import Settings
from elude.core.state import State
from elude.learners.recall.detector import HISTORY, RECENT, Detector, settled
from elude.learners.recall.evidence import level, spread
from elude.learners.recall.memory import Entry, Strategy, store
from elude.learners.recall.search import POPULATION, STEP, Search

EVALUATIONS = 32
MAX_DIMENSION = 1000
DUEL_EVERY = 10
FAMILIAR = 0.8
"""The share of its old lead over the witness that a strategy must keep for its task to count as returned."""


class RecallSettings(Settings):
    detection: bool = True
    """For ablations: whether it looks for changes. If not, nothing is ever archived."""
    archive: bool = True
    """For ablations: whether it keeps strategies from before a change."""
    restarts: bool = True
    """For ablations: whether a stalled search starts anew."""
    covariance: bool = True
    """For ablations: whether the search learns in which directions to step."""


class Recall(Learner):
    """Our extension: notices changes, archives what worked and recalls what works again, with nothing to tune."""

    kind = "recall"
    Settings = RecallSettings
    settings: RecallSettings
    columns = ("champion", "step_size", "archive_size")

    def __init__(self, settings: RecallSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng)
        self.archive: dict[int, Entry] = {}
        self.detector = Detector()
        self.champion = Strategy(self._middle())
        """The best strategy proven on the present task."""
        self.witness = Strategy(self._middle())
        """Never replaced and seldom good, so it shows changes to which a champion at the ceiling is blind."""
        self.contenders: list[Strategy] = []
        """If there are any, they share the next iteration, for the purpose that `stage` names."""
        self.stage = ""
        self.age = self.last_duel = self.stalls = self.recalled = 0
        self.outgoing = -math.inf
        """The level of the champion before the latest change."""
        self._start(self._middle())

    @classmethod
    def check(cls, settings: Any, problem: Any) -> None:
        if (dimension := problem.space.dimension) > MAX_DIMENSION:
            message = f"'recall' searches at most {MAX_DIMENSION:,} dimensions, but this problem has {dimension:,}"
            raise SpecError.at("learner.kind", f"{message}; make it smaller or use 'elude'")

    @classmethod
    def evaluations_per_iteration(cls, settings: Any) -> int:
        return EVALUATIONS

    @classmethod
    def charts(cls, settings: Any) -> list[Chart]:
        return [
            Chart("champion", "The champion's mean score", (Series("champion", "champion"),), "fitness"),
            Chart("step_size", "Step size of the search", (Series("step_size", "step size"),), "share of the bounds"),
        ]

    def ask(self) -> Floats:
        if self.contenders:
            return np.resize([each.weights for each in self.contenders], (EVALUATIONS, self.space.dimension))
        return np.concatenate([self.search.sample(self.space, self.rng), [each.weights for each in self._probes()]])

    def tell(self, fitness: Floats) -> Report:
        self.age += 1
        contenders, self.contenders = self.contenders, []
        for place, contender in enumerate(contenders):
            contender.scores = fitness[place :: len(contenders)][: 2 if self.detector.shared_luck else None].tolist()
            if contender.entry:
                self.archive[contender.entry].scores = contender.scores[-RECENT:]
        stages = {"check": self._check, "duel": self._duel, "audition": self._audition, "final": self._final}
        events = stages[self.stage](contenders) if contenders else self._explore(fitness)
        metrics = (level(self.champion.scores), self.search.step, len(self.archive))
        return Report(dict(zip(self.columns, metrics, strict=True)), events)

    def recommend(self) -> Floats:
        return (self._rival() or self.champion).weights

    def _middle(self) -> Floats:
        return self.space.low / 2 + self.space.high / 2

    def _start(self, centre: Floats, step: float = STEP) -> None:
        self.search = Search.around(centre, step)
        self.centre = Strategy(centre)

    def _others(self) -> list[Strategy]:
        return [entry for entry in self.archive.values() if entry.entry != self.champion.entry]

    def _probes(self) -> list[Strategy]:
        """What is scored beside the search's population. The archive's entries take turns."""
        others = self._others() or [self.centre]
        return [*[self.champion, self.witness, self.centre] * 2, others[self.age % len(others)]]

    def _rival(self) -> Strategy | None:
        """The search's centre or an entry, if its latest scores beat the champion's by more than their error."""
        rival = max([self.centre, *self._others()], key=lambda each: level(each.scores))
        lead = level(rival.scores) - level(self.champion.scores)
        if lead > 0 and (lead == math.inf or lead > spread(self.champion.scores) / math.sqrt(len(rival.scores))):
            return rival
        return None

    def _call(self, stage: str, contenders: list[Strategy]) -> None:
        self.stage, self.contenders = stage, [each.unscored() for each in contenders]

    def _explore(self, fitness: Floats) -> list[Json]:
        for probe, score in zip(self._probes(), fitness[POPULATION:].tolist(), strict=True):
            probe.note([score], HISTORY if probe is self.champion or probe is self.witness else RECENT)
        self.search.update(self.space, fitness[:POPULATION], self.settings.covariance)
        self.centre.weights = self.search.centre
        stalled = self.settings.restarts and self.search.stalled()
        for watched in (self.champion, self.witness):
            self.detector.observe(watched.scores)
        if self.settings.detection and any(map(self.detector.suspects, (self.champion.scores, self.witness.scores))):
            self._call("check", [self.champion, self.witness])
        elif (stalled or self.age >= self.last_duel + DUEL_EVERY) and (rival := self._rival()):
            self._call("duel", [self.champion, rival])
        return [self._restart()] if stalled else []

    def _restart(self) -> Json:
        origin = ("middle", "champion", "random")[self.stalls % 3]
        self.stalls += 1
        if origin == "champion":
            self._start(self.champion.weights, STEP / 2)
        else:
            self._start(self._middle() if origin == "middle" else self.space.sample(self.rng, 1)[0])
        return {"kind": "restart", "origin": origin}

    def _check(self, fresh: list[Strategy]) -> list[Json]:
        pairs = list(zip((self.champion, self.witness), fresh, strict=True))
        if any(self.detector.confirms(old.scores, new.scores) for old, new in pairs):
            return self._change(fresh[0])
        for old, new in pairs:
            old.note(new.scores, HISTORY)
        return []

    def _duel(self, contenders: list[Strategy]) -> list[Json]:
        champion, rival = contenders
        if self.settings.detection and self.detector.confirms(self.champion.scores, champion.scores):
            self._call("check", [self.champion, self.witness])
            return []
        self.last_duel = self.age
        self.champion.note(champion.scores, HISTORY)
        if level(rival.scores) > max(level(champion.scores), level(self.champion.scores)):
            if self.detector.shared_luck and not self.detector.confirms(self.champion.scores, rival.scores):
                rival.scores = self.champion.scores  # or changes would go unseen until it had scores of its own
            return self._crown(rival)
        if not rival.entry:
            self.centre.scores = []
        return []

    def _change(self, champion: Strategy) -> list[Json]:
        self.outgoing = level(settled(self.champion.scores))
        levels = {"before": self.outgoing, "after": level(champion.scores)}
        events = [{"kind": "change_detected"} | {name: at for name, at in levels.items() if math.isfinite(at)}]
        if self.settings.archive:
            events += store(self.archive, self.champion, self.witness, self.recalled, self.age)
        for stale in (self.centre, *self.archive.values()):
            stale.scores = []
        self.champion = champion
        self._call("audition", [*self.archive.values(), self.centre, self.witness])
        return events

    def _audition(self, contenders: list[Strategy]) -> list[Json]:
        self.witness = contenders[-1]
        finalists = sorted(contenders, key=lambda each: -level(each.scores))[:2]
        self.champion = finalists[0]
        self._call("final", finalists)
        return []

    def _final(self, finalists: list[Strategy]) -> list[Json]:
        """The search carries on from the winner if its task has returned, and otherwise starts afresh."""
        winner = max(finalists, key=lambda each: level(each.scores))
        promised = self.archive[winner.entry].fitness if winner.entry else self.outgoing
        if level(winner.scores) >= promised - (1 - FAMILIAR) * max(0, promised - level(self.witness.scores)):
            self.recalled = winner.entry
            self._start(winner.weights, STEP / 2)
        else:
            self.recalled = 0
            self._start(self._middle())
        self.stalls, self.last_duel = 0, self.age
        return self._crown(winner)

    def _crown(self, winner: Strategy) -> list[Json]:
        self.champion, winner.crowned = winner, self.age
        if not winner.entry:
            return []
        self.archive[winner.entry].wanted = self.age
        return [{"kind": "archive_recall", "entries": [winner.entry]}]

    def save(self) -> State:
        return super().save() | {
            **{name: vars(getattr(self, name)) for name in ("search", "detector", "centre", "champion", "witness")},
            "contenders": [vars(each) for each in self.contenders],
            "archive": [vars(entry) for entry in self.archive.values()],
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        self.search, self.detector = Search(**state["search"]), Detector(**state["detector"])
        self.centre, self.champion, self.witness = (Strategy(**state[n]) for n in ("centre", "champion", "witness"))
        self.contenders = [Strategy(**each) for each in state["contenders"]]
        self.archive = {entry["entry"]: Entry(**entry) for entry in state["archive"]}

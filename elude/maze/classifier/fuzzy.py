"""The paper's case 10: fuzzy rules turn the animat toward the resultant of its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Series
from elude.core.contracts import Floats, Json
from elude.core.style import COLOURS, NEUTRAL, axis, layout, tint
from elude.maze.classifier.kernel.layout import DOMINANT, FULL_MEMBERSHIP, Sets
from elude.maze.classifier.knowledge import Kernel, Layout
from elude.maze.classifier.rewarded import Values
from elude.maze.classifier.settings import ClassifierSettings, Fuzzy
from elude.maze.learner import MOVES
from elude.maze.maps.grid import Maze
from elude.maze.picture import points

_BLUE, _, _GREEN, _RED = COLOURS[:4]


class Resultants(Values):
    columns = (*Values.columns, "dominant")
    balance = (Series("dominant", "membership of 'dominant'"), *Values.balance)

    @property
    def direction_and_adaptiveness(self) -> tuple[int, str]:
        return self.settings.fuzzy.direction, self.settings.fuzzy.adaptiveness

    @classmethod
    def layout(cls, settings: ClassifierSettings, maze: Maze) -> Layout:
        return super().layout(settings, maze) | {
            "values": (np.float64, 8 * maze.searching),
            "resultants": (np.float64, 2 * maze.searching),  # by percept: experience and bearing
            "dominance": (np.uint32, maze.searching),
            "decisions": (np.uint8, 8 * maze.searching),  # by percept and heading: the moves that the rules chose, or 0
        }

    def kernel(self) -> Kernel:
        from elude.maze.classifier.kernel import fuzzy

        return fuzzy.play, self.rules(fuzzy_sets(self.settings.fuzzy)), fuzzy.Knowledge

    def metrics(self, tallies: NDArray[Any]) -> Mapping[str, Floats]:
        return {**super().metrics(tallies), "dominant": tallies[:, DOMINANT] / FULL_MEMBERSHIP / tallies[:, MOVES]}

    def favourites(self) -> NDArray[np.intp]:
        experience, bearing = self.knowledge["resultants"][0].reshape(-1, 2).T
        nearness = -abs((np.arange(8) - bearing[:, None] + 4) % 8 - 4)
        return self._best_moves(nearness, experience >= self.settings.fuzzy.tie)

    def pictures(self) -> dict[str, Json]:
        return {"memberships": _membership_picture(self.settings.fuzzy)}


def fuzzy_sets(sets: Fuzzy) -> Sets:
    turns = np.array([sets.turns_if_weak, sets.turns_if_strong, sets.turns_if_dominant]) + 3
    return Sets(**sets.model_dump(include=set(Sets._fields)), turns=turns.astype(np.uint8))


def _membership_picture(sets: Fuzzy) -> Json:
    end, top, base = 1.25 * max(sets.weak[1], sets.strong[3], sets.dominant[1]), sets.angle_top, sets.angle_base
    experience = {
        "weak": [0, 0, *sets.weak],
        "strong": list(sets.strong),
        "dominant": [*sets.dominant, end, end],
    }
    angles = {f"angle {j}": [j - base, j - top, j + top, j + base] for j in range(-3, 4)}
    angles["angle -3"][:2], angles["angle 3"][2:] = [-4, -4], [4, 4]
    turns = {f"turn {j}": [j - sets.turn_base, j, j, j + sets.turn_base] for j in range(-3, 4)}
    panels = {
        "experience: length of the resultant": experience,
        "angle from the heading to the resultant, in steps of 45°": angles,
        "turn, in steps of 45°": turns,
    }

    data, frame = [], dict[str, Any]()
    for panel, (title, shapes) in enumerate(panels.items()):
        suffix, ceiling = str(panel + 1) if panel else "", 1 - 0.39 * panel
        frame[f"xaxis{suffix}"] = axis(title, anchor=f"y{suffix}", range=[-4, 4] if panel else [0, end])
        frame[f"yaxis{suffix}"] = axis(
            "membership", anchor=f"x{suffix}", domain=[max(ceiling - 0.22, 0), ceiling], range=[0, 1.08], dtick=1
        )
        for index, (name, corners) in enumerate(shapes.items()):
            # The seven sets mirror each other, and so do their colours.
            colour = (NEUTRAL, _BLUE, _GREEN, _RED)[abs(index - 3)] if panel else (_BLUE, _GREEN, _RED)[index]
            look = {"line": {"color": colour, "width": 1.5}, "fill": "tozeroy", "fillcolor": tint(colour, 0.15)}
            where = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not panel}
            data.append(points(name, corners, [0, 1, 1, 0], "lines", **look, **where))
    return {"data": data, "layout": layout("Membership functions", height=480, **frame)}

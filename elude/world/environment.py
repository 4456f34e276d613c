"""The world as a PettingZoo parallel environment, on the kernel that scores elude's own runs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray
from pettingzoo import ParallelEnv

from elude.core.errors import InputError
from elude.core.validation import validate
from elude.world.episode import Episode
from elude.world.kernel.layout import KINDS
from elude.world.problem import WorldProblem
from elude.world.settings import GRID
from elude.world.simulation import Simulation
from elude.world.tasks import read_tasks
from elude.world.world import World, read_seeds

ByAgent = dict[str, Any]
NO_EPISODE = "no episode is under way; call `reset` first"


class WorldEnv(ParallelEnv):  # type: ignore[misc]
    """Takes the tasks and any settings of `elude.World`.

    An agent observes a controller's inputs, and its action is a heading and a stride, each cut to [0, 1]. All agents
    get the same reward: the change in the fitness of the counts so far, so an episode's rewards add up to its fitness.
    An agent that dies reappears; the episode is truncated after `steps` steps.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": f"elude_world_v{WorldProblem.version}", "render_modes": []}

    def __init__(self, tasks: str | Iterable[str] = "grazing", render_mode: None = None, **settings: Any) -> None:
        if render_mode is not None:
            self.render()
        self.render_mode = render_mode
        self.world = validate(World, settings)
        self._simulation = Simulation(self.world, read_tasks(tasks))
        self._rng = np.random.default_rng()
        self._episode: Episode | None = None
        self.agents: list[str] = []
        self.possible_agents = [f"agent_{number}" for number in range(self.world.agents)]
        senses = self.world.nearest * self._simulation.kinds
        low, high = (np.tile(np.array(ends, np.float32), senses) for ends in ([0, -1], [math.sqrt(2), 1]))
        self.observation_spaces = {agent: Box(low, high) for agent in self.possible_agents}
        self.action_spaces = {agent: Box(0, 1, (2,)) for agent in self.possible_agents}
        self.state_space = Box(0, self.world.size, (sum(self._simulation.plan(worlds=1).population), 2))

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[ByAgent, ByAgent]:
        """A seed gives the world that `World.simulate` gives it, and decides those of later resets without one."""
        if seed is None:
            seed = int(self._rng.integers(2**63))
        else:
            self._rng = np.random.default_rng(seed := int(read_seeds(seed)[0]))
        self._episode, self._rewarded = Episode(self._simulation, seed), 0.0
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, ArrayLike]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise InputError(NO_EPISODE)
        episode = self._begun()
        episode.act(self._outputs(actions))
        before, self._rewarded = self._rewarded, episode.fitness
        over = episode.step == self.world.steps
        shared = (dict.fromkeys(self.agents, value) for value in (self._rewarded - before, False, over))
        rewards, terminations, truncations = shared
        self.agents = [] if over else self.agents
        return self._observations(), rewards, terminations, truncations, self._infos()

    def state(self) -> NDArray[np.float32]:
        """The (x, y) of the food, the agents, the carnivores and the obstacles."""
        places = np.concatenate([self._begun().places(kind) for kind in range(KINDS)])
        return (places * (self.world.size / GRID)).astype(np.float32)

    def render(self) -> NoReturn:
        raise InputError("this environment does not render; draw its `state()` instead")

    def _begun(self) -> Episode:
        if self._episode is None:
            raise InputError(NO_EPISODE)
        return self._episode

    def _outputs(self, actions: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
        try:
            outputs = np.array([actions[agent] for agent in self.agents], np.float64)
            if outputs.shape == (len(self.agents), 2) and not np.isnan(outputs).any():
                return outputs.clip(0, 1)
        except KeyError as error:
            raise InputError(f"there is no action for {error}") from None
        except (TypeError, ValueError):
            pass
        raise InputError("each agent's action must be two numbers in [0, 1], and neither may be NaN")

    def _observations(self) -> ByAgent:
        space = self.observation_spaces["agent_0"]
        return dict(zip(self.possible_agents, self._begun().inputs.clip(space.low, space.high), strict=True))

    def _infos(self) -> ByAgent:
        counts = {name: count.item() for name, count in self._begun().counts._asdict().items()}
        return {agent: dict(counts) for agent in self.possible_agents}


parallel_env = WorldEnv

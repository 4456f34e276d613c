"""The manual's own controller, against a scalar statement of it."""

import copy
from pathlib import Path

import numpy as np
import pytest

import elude
from elude import kinds
from elude.kernels.fingerprint import fingerprint
from elude.plugins import load_files
from elude.plugins.conformance import assert_conforms
from elude.world.episode import Episode
from elude.world.kernel.layout import AGENTS
from elude.world.simulation import Simulation
from tests.manual import DOCS, blocks
from tests.plugins.conftest import untouched_registries  # noqa: F401

PLUGIN = Path(__file__).with_name("steer.py")
SPEC = {
    "seed": 1,
    "problem": {"kind": "world", "controller": "steer", "phases": [{"tasks": "grazing", "iterations": 40}]},
}


@pytest.fixture
def plugin():
    load_files([PLUGIN])


def test_it_is_the_manuals():
    (code,) = (code for code in blocks(DOCS / "world.md", "python") if "(Controller)" in code)
    assert code in PLUGIN.read_text()


def test_it_senses_remembers_and_forgets_as_its_scalar_statement_does(plugin):
    world = elude.World(controller=" Steer", size=15, species=[{"count": 40}, {"count": 3, "senses": "carnivores"}])
    weights = np.random.default_rng(0).uniform(-1, 1, world.dimension)
    own, memory = weights.reshape(2, 13).repeat([40, 3], axis=0), np.zeros(43)
    episode = Episode(Simulation(world, ("survival",)), 5, weights)
    for step in range(world.steps):
        heading = 1 / (1 + np.exp(-(own * np.column_stack([episode.inputs, memory])).sum(axis=1)))
        before = episode.places(AGENTS).copy()
        episode = copy.deepcopy(episode) if step == 7 else episode
        episode.advance()
        alive = ~np.isin(np.arange(43), episode.reappeared(AGENTS, step))
        x, y = (episode.places(AGENTS) - before).view(np.int16).T / 65536 * 15
        assert (x + 1j * y)[alive] == pytest.approx(np.exp(1j * np.pi * (2 * heading - 1))[alive], abs=1e-3)
        memory = (heading - 0.5) * alive
    assert episode.counts.deaths > 100
    together = world.simulate([weights] * 19, [5] * 19, "survival")
    assert (np.array(together) == np.array(episode.counts)).all()


def test_it_is_trained_replayed_and_checked(plugin):
    result = elude.run(SPEC)
    assert result.strategies[40].shape == (13,)
    assert result.metrics["mean"][-5:].mean() > 2 * result.metrics["mean"][0]
    counts = elude.World(controller="steer").simulate(result.strategies[40], 3)
    assert result.replay({"seed": "3"})["counts"]["food"] == counts.food[0] > 0
    assert not (result.spec.is_ours or result.spec.portable)
    assert_conforms("steer")


def test_a_sweep_compares_it_with_the_network(plugin):
    result = elude.run(SPEC | {"sweep": {"grid": {"problem.controller": ["steer", "network"]}, "seeds": 2}}, threads=1)
    assert sorted(len(run.strategies[40]) for run in result.runs) == [13, 13, 77, 77]


def test_it_says_where_learners_start_and_its_sizes_are_checked(plugin):
    steer = kinds.controllers.get("steer")
    kinds.controllers.add(type("Near", (steer,), {"kind": "near", "bounds": lambda _: (0, range(1, 14))}))
    space = elude.Spec.parse({"problem": {"kind": "world", "controller": "near", "species": [{}, {}]}}).problem.space
    assert (space.low.tolist(), space.high.tolist()) == ([0] * 26, [*range(1, 14)] * 2)
    kinds.controllers.add(type("Near", (steer,), {"kind": "near", "states": -1}))
    with pytest.raises(elude.SpecError, match=r"problem\.controller: it has 13 parameters and -1 states"):
        elude.Spec.parse({"problem": {"kind": "world", "controller": "near"}})


def test_the_default_is_stored_as_it_was_before_there_was_a_choice():
    stored = elude.Spec.parse({"problem": {"kind": "world", "controller": "Network"}}).to_dict()
    assert "controller" not in stored["problem"]
    with pytest.raises(elude.SpecError, match=r"problem\.controller: .*did you mean 'network'"):
        elude.Spec.parse({"problem": {"kind": "world", "controller": "netwrk"}})


def test_the_cache_key_follows_all_that_a_stage_reads():
    source = """
from elude.kernels.compiling import stage
from elude.kernels.lanes import minimum as pick
GAIN = 2

@stage
def helper(x):
    return pick(x * GAIN, 1.0)

def make(offset):
    return lambda x: helper(x) + offset

think = make(3)
"""

    def key(text):
        exec(text, names := {})
        return repr(fingerprint(names["think"]))

    edits = [("minimum", "maximum"), ("= 2", "= 4"), ("x * ", "x / "), ("1.0", "0.5"), ("(3)", "(5)")]
    assert key(source) == key(source)
    assert len({key(source), *(key(source.replace(*edit)) for edit in edits)}) == 1 + len(edits)

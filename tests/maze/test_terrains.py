import numpy as np
import pytest

from elude.maze.maps.optimum import optimum_with_memory
from elude.maze.maps.reading import OBSTACLE, TARGET
from tests.maze.helpers import CORRIDOR, maze, run


def test_the_built_in_terrain_has_the_papers_statistic():
    terrain = maze()
    assert (terrain.obstacles_around, terrain.optimum, len(terrain.percepts)) == (198 / 133, 675 / 133, 40)


def test_edges_join_unless_wrap_is_off():
    assert maze(map="F...").shortest.tolist() == [1, 2, 1]
    assert maze(map="F...", wrap=False).shortest.tolist() == [1, 2, 3]


def test_a_diagonal_passes_between_two_obstacles():
    assert maze(map=[".O", "OF"], wrap=False).optimum == 1


def test_cells_that_look_alike_raise_the_optimum():
    # The two cells at distance 2 look alike. One guess suits one of them and costs the other two moves more.
    aliased = maze(map=["OOOOOOOOO", "O...F...O", "OOOOOOOOO"])
    assert (aliased.optimum, optimum_with_memory(aliased)) == (12 / 6, 14 / 6)
    assert optimum_with_memory(maze(map=CORRIDOR)) == 3
    assert optimum_with_memory(maze(terrain=100)) is None


def test_a_random_terrain_has_the_size_density_and_targets_asked_for():
    grid = maze(terrain={"size": 20, "columns": 30, "density": 0.2, "targets": 3}).grid
    assert grid.shape == (22, 32)
    assert (np.sum(grid[1:-1, 1:-1] == OBSTACLE), np.sum(grid == TARGET)) == (120, 3)


def test_a_random_terrain_follows_its_own_seed_only():
    first, same, other = (maze(terrain={"seed": own}, seed=seed).grid for own, seed in ((1, 1), (1, 2), (2, 1)))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("size", [2, 3, 5, 30])
def test_the_densest_random_terrains_are_playable(size):
    for seed in range(25):
        assert maze(terrain={"size": size, "density": 0.5, "seed": seed}).shortest.min() == 1


def test_the_summary_warns_of_cells_out_of_reach():
    assert run(map=CORRIDOR, blocks=1, max_moves=5).summary["warnings"] == []
    assert "2 of 5 free cells" in run(map=CORRIDOR, blocks=1, max_moves=3).summary["warnings"][0]

import gymnasium
import pytest


@pytest.fixture
def register(monkeypatch):
    def register(creator, **options):
        recipe = gymnasium.envs.registration.EnvSpec("Outside-v0", creator, max_episode_steps=5, **options)
        monkeypatch.setitem(gymnasium.registry, recipe.id, recipe)
        return recipe.id

    return register

"""What a problem lets the reader of a run's page choose. It is plain data, so that pages need know no kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReplayOption:
    """A key of a replay's request. Its value is one of `choices`, or a whole number if there are none."""

    name: str
    label: str
    default: str = ""
    """In words, what is shown if the key is left out."""
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Controls:
    replay_from: int | None = None
    """The first iteration at which there is a replay, or None if there never is one."""
    replay_options: tuple[ReplayOption, ...] = ()
    phase_choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The settings of a new phase that are lists, and the values from which each is picked."""
    extension_note: str = ""
    """What **Extend** says, if a run does not grow by just the iterations that are asked for."""

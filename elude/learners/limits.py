"""How large a swarm may be."""

from elude.core.errors import SpecError

MAX_COORDINATES = 20_000_000


def check_size(field: str, candidates: int, dimension: int) -> None:
    if (coordinates := candidates * dimension) > MAX_COORDINATES:
        message = f"candidates times dimensions is {coordinates:,}, past the limit of {MAX_COORDINATES:,}"
        raise SpecError.at(f"learner.{field}", message)

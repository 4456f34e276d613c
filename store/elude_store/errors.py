"""Why the store refused a request."""

from collections.abc import Iterator
from contextlib import contextmanager

from elude.core.errors import EludeError, InputError


class NotFound(InputError):
    """There is no such run, sweep or other item."""


class Conflict(InputError):
    """The request does not fit the item's present status."""


@contextmanager
def unless_faulty() -> Iterator[None]:
    """A run whose plug-in is gone or faulty should still be shown, unlike one that has just been deleted."""
    try:
        yield
    except NotFound:
        raise
    except EludeError:
        pass

"""The operator's plug-in files. They are listed in the environment, so that child processes find them too."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from elude.core.blame import explain
from elude.core.contracts import Kind
from elude.core.errors import InputError
from elude.core.sources import loaded
from elude.core.sources.files import Text

VARIABLE = "ELUDE_PLUGINS"


def paths() -> list[Path]:
    listed = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    return list(dict.fromkeys(Path(name).expanduser().resolve() for name in listed))


@contextmanager
def adding(more: Iterable[Path]) -> Iterator[None]:
    """Lists `more` too, unless the block fails."""
    before = paths()
    _list([*before, *(path.expanduser().resolve() for path in more)])
    try:
        yield
    except BaseException:
        _list(before)
        raise


def _list(files: list[Path]) -> None:
    if odd := next((path for path in files if os.pathsep in str(path)), None):
        raise InputError(f"a plug-in's path cannot hold '{os.pathsep}', as {odd} does; move or rename it")
    os.environ[VARIABLE] = os.pathsep.join(map(str, files))


class PluginFile(NamedTuple):
    kinds: dict[type[Any], bool]
    """Each with whether it was imported from elsewhere."""
    source: str


@cache
def load(path: Path) -> PluginFile:
    """Runs the file, once."""
    name = f"elude_plugin_{crc32(os.fsencode(path)):08x}"
    recipe = importlib.util.spec_from_file_location(name, path)
    if not (path.is_file() and recipe and recipe.loader):
        raise InputError(f"plug-in {path} {'is not a .py file' if path.exists() else 'does not exist'}")
    if name in sys.modules:
        raise InputError('it looks up a kind or runs a spec while loading; put that under `if __name__ == "__main__":`')
    module = sys.modules[name] = importlib.util.module_from_spec(recipe)
    # As for a script, its neighbours can be imported; unlike there, they hide no installed module.
    sys.path.append(str(path.parent))
    try:
        # The very text that is hashed. Python's own cache would miss an edit within a second of the last.
        exec(compile(content := path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(f"plug-in {path} failed to load: {explain(error)}") from error
    (text := Text()).add_file(path, content)

    found = (vars(value).get("problem") if inspect.isfunction(value) else value for value in vars(module).values())
    kinds = [value for value in found if isinstance(value, type) and issubclass(value, Kind)]
    # Base classes are left out. A class that lacks its name is not, so that its author is told.
    offered = {
        kind: kind.__module__ != name
        for kind in kinds
        if "kind" in vars(kind) or (kind.__module__ == name and not kind.__subclasses__())
    }
    return PluginFile(offered, loaded.note(text, name))

"""Finding the line of outside code that a failure came from."""

import re
import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from elude.core.errors import EludeError

LONGEST_MESSAGE = 1000
OURS = Path(__file__).parents[1]
STANDARD_LIBRARY = sysconfig.get_path("stdlib")
BYSTANDERS = {"numba", "llvmlite", "numpy", "scipy", "pydantic"}
"""Libraries that elude itself calls, whose frames say nothing about a plug-in."""


class PluginError(EludeError):
    """Outside code raised an exception, crashed or ran out of time."""


class PluginTimeout(PluginError):
    """Outside code ran out of time."""


class Frame(NamedTuple):
    file: str
    line: int
    function: str

    @property
    def package(self) -> str | None:
        """The installed package that it belongs to."""
        installed = re.search(r"[/\\](?:site|dist)-packages[/\\]([^/\\]+)", self.file)
        return installed[1] if installed else None

    @property
    def ours(self) -> bool:
        return Path(self.file).is_relative_to(OURS)

    @property
    def foreign(self) -> bool:
        standard = self.file.startswith(("<", STANDARD_LIBRARY)) and not self.package
        return not (self.ours or standard or self.package in BYSTANDERS)


def explain(error: BaseException) -> str:
    """One line with the cause and, where there is one, the file and line in outside code."""
    if isinstance(error, EludeError):
        return str(error)
    frames = [Frame(f.filename, f.lineno or 0, f.name) for f in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        frames, text = [*frames, Frame(error.filename, error.lineno or 0, "<module>")], error.msg
    return ": ".join(filter(None, [type(error).__name__, text[:LONGEST_MESSAGE]])) + _place(frames)


def place_in_dump(dump: str) -> str:
    """The place of a crash or hang, from what `faulthandler` wrote. It lists the main thread last."""
    threads = dump.split("\n\n")
    crashed = [thread for thread in threads if "Current thread" in thread]
    stacks = [re.findall(r'File "(.*)", line (\d+) in (.*)', thread) for thread in [*threads, *crashed]]
    places = (_place([Frame(file, int(line), name) for file, line, name in stack[::-1]]) for stack in stacks[::-1])
    return next(filter(None, places), "")


def _place(frames: Sequence[Frame]) -> str:
    """The innermost frame of a loose file or else of the package that elude called. `frames` go from the outside in."""
    entry = next((index for index, frame in enumerate(frames) if frame.ours), 0)
    foreign = [frame for frame in frames[entry:] if frame.foreign]
    if not foreign:
        return ""
    suspects = [f for f in foreign if not f.package] or [f for f in foreign if f.package == foreign[0].package]
    return " ({}, line {}, in {})".format(*suspects[-1])

"""A plug-in file with settings that may be given by reference, and others that merely sound so."""

from typing import Annotated

import elude


class Word(elude.Settings):
    text: Annotated[str, elude.FromFile] | None = None


class Reader(elude.Problem):
    """Has a file of its own to be read."""

    kind = "reader"

    class Settings(elude.Settings):
        iterations: int = 10
        words: tuple[Word, ...] = ()
        starts: Annotated[list[list[float]], elude.FromRuns] = []  # noqa: RUF012

    def bounds(self):
        return [0], [1]

    def evaluate(self, batch):
        return batch.candidates[:, 0]


class Namesake(Reader):
    """Its settings have the names of references."""

    kind = "namesake"

    class Settings(elude.Settings):
        iterations: int = 10
        map_file: str = ""
        from_runs: int = 0
        strategies: int = 0

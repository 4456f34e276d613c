"""The hash of code by the text of its files: a plug-in file or a package, with all that it imports."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec
from pathlib import Path

from elude.core.blame import Frame

UNDER_EVERY_KIND = {"elude", "llvmlite", "numba", "numpy", "pydantic"}
"""The built-in kinds run on these too, so they are no part of what makes outside code differ."""


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def hash_of_file(path: Path) -> str | None:
    try:
        return hash_of(path.read_bytes())
    except OSError:
        return None


def is_library(module: str) -> bool:
    """Whether it is ours, installed or Python's own. Any other is loose, and may be edited at any time."""
    file = getattr(sys.modules.get(top := module.partition(".")[0]), "__file__", None)
    if file and top != "__main__":
        return _is_installed(file) or not Frame(file, 0, "").foreign
    return top in sys.builtin_module_names or any(map(_is_installed, getattr(sys.modules.get(top), "__path__", ())))


def _is_installed(file: str | Path) -> bool:
    return bool(Frame(str(file), 0, "").package)


@cache
def hash_of_library(top: str) -> str:
    """A release is known by its version. What was installed from a folder or a repository keeps that through edits."""
    if top in UNDER_EVERY_KIND or top in sys.stdlib_module_names:
        return ""
    with suppress(PackageNotFoundError):
        if not (package := distribution(top)).read_text("direct_url.json"):
            return package.version
    sizes_or_texts = [hash_of_file(file) if file.suffix == ".py" else file.stat().st_size for file in _files_of(top)]
    return hash_of(repr(sizes_or_texts).encode())


class Text:
    """Some files, the loose modules that they import, however indirectly, and the libraries that any of them import.

    No path is part of the hash, so a copy on another machine has the same one.
    """

    def __init__(self) -> None:
        self.files: dict[Path, str] = {}
        """The hash of each."""
        self.modules: set[str] = set()
        """The top-level names of those that were read."""
        self._libraries: dict[str, str] = {}

    @property
    def hash(self) -> str:
        return hash_of(repr([*self.files.values(), *self._libraries.items()]).encode())

    def add_file(self, path: Path, content: bytes) -> None:
        self.files[path] = hash_of(content)
        for module in _imported_by(content) if path.suffix == ".py" else ():
            self.add_import(module)

    def add_import(self, module: str) -> None:
        if (top := module.partition(".")[0]) in UNDER_EVERY_KIND or top in self.modules or top in self._libraries:
            return
        if places := [place for place in _places_of(top) if Frame(place, 0, "").foreign or _is_installed(place)]:
            if _is_installed(places[0]):
                self._libraries[top] = hash_of_library(top)
            else:
                self.add_package(top)

    def add_package(self, top: str) -> None:
        """All of its files, since it may import any of them in any way."""
        self.modules.add(top)
        for file in _files_of(top):
            if file not in self.files:
                self.add_file(file, file.read_bytes())


def _places_of(top: str) -> list[str]:
    """Its file or its folders. Nothing is imported to find them."""
    try:
        recipe = find_spec(top)
    except (ImportError, ValueError):  # such as `__main__`
        return []
    if recipe and recipe.submodule_search_locations:
        return list(recipe.submodule_search_locations)
    return [recipe.origin] if recipe and recipe.origin and recipe.has_location else []


def _files_of(top: str) -> Iterator[Path]:
    for place in map(Path, _places_of(top)):
        for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
            importable = all(map(str.isidentifier, file.relative_to(place).parts[:-1])) and file.name[0] != "."
            if importable and file.suffix != ".pyc" and file.name.endswith(tuple(all_suffixes())) and file.is_file():
                yield file.resolve()


def _imported_by(content: bytes) -> Iterator[str]:
    """Inside functions too, and by `import_module` with a name that is written out."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # then it cannot be imported either
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(str(module), _, 0):
                yield module
            case ast.Call(ast.Name("import_module") | ast.Attribute(_, "import_module"), [ast.Constant(str(name)), *_]):
                yield name

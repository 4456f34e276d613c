import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core.errors import SpecError
from elude.maze.maps.reading import FREE, MAX_SIDE, OBSTACLE, TARGET, Legend, read_grid, write_grid
from elude.spec.model import Spec
from tests.maze.helpers import ROOMS, maze, run, spec

SMALL = ["OOOOO", "O..FO", "O.O.O", "OOOOO"]


def spaced(separator, rows=SMALL):
    return [separator.join(row) for row in rows]


def swapped(symbols):
    return [row.translate(str.maketrans(".OF", symbols)) for row in SMALL]


DIGITS = np.array([list(map(int, row)) for row in swapped("019")])


@pytest.mark.parametrize(
    "written",
    [
        "\r\n".join(SMALL) + "\r\n",
        "\r".join(SMALL),
        "\r\r\n".join(SMALL),
        "\ufeff\n\n" + "  \n    ".join(SMALL) + "\n \n\x20",
        "\n".join(SMALL).lower(),
        "\n".join(swapped("*#G")),
        "\n".join(spaced(" ", swapped("019"))),
        "\n".join(spaced(",")),
        "\n".join(spaced(", ")),
        "\n".join(spaced("\t")),
        "sep=;\n" + ";\n".join(spaced(";")) + ";\n;;;;;\n",
        "\n".join(f'"{row}"' for row in spaced('","')),
        "\n".join(" ".join(f"{int(cell):.18e}" for cell in row) for row in swapped("019")),
        "\n".join(",".join(f"{int(cell):.1f}" for cell in row) for row in swapped("019")),
        " ".join(SMALL),
        "type octile\r\nheight 4\r\nwidth 5\r\nmap\r\n@@TTW\r\n@GSF@\r\n@.T.@\r\n@@@@@\r\n",
        str(DIGITS.tolist()),
        str(DIGITS),
        str(DIGITS.astype(float)),
        repr(DIGITS.astype(np.uint8)),
        str(np.array(list(map(list, SMALL)))),
        str(tuple(map(tuple, swapped(".#F")))),
        "maze = [  # rows\n" + "".join(f"    {row!r},\n" for row in swapped(".#F")) + "]\n",
        "maze = np.array([\n" + "".join(f"    {row},  # [a]\n" for row in DIGITS.tolist()) + "])\n",
        SMALL,
        tuple(SMALL),
        np.array([list(row) for row in swapped("019")]).astype(float),
        [list(map(int, row)) for row in swapped("019")],
    ],
)
def test_a_maze_reads_the_same_however_it_was_saved(written):
    assert write_grid(maze(map=written).grid) == SMALL


@pytest.mark.parametrize(
    ("legend", "symbols"),
    [({"free": " ", "obstacle": "x"}, " XF"), ({"target": "t"}, ".OT"), ({"free": 1, "obstacle": [0]}, "10F")],
)
def test_a_legend_overrides_the_usual_symbols(legend, symbols):
    parsed = spec(map=swapped(symbols), legend=legend)
    assert write_grid(parsed.problem.settings.maze.grid) == SMALL
    assert write_grid(Spec.parse(parsed.to_dict()).problem.settings.maze.grid) == SMALL


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"map": "OOOO\nO.F\nOOOO"}, "problem.map: row 2, column 4: this row has 3 cells and row 1 has 4"),
        ({"map": "OOOOO\nO.FO\nOOOO"}, "row 1, column 5: this row has 5 cells"),
        ({"map": "OOOO\nO?FO\nOOOO"}, "row 2, column 2: unknown symbol '?'"),
        ({"map": "O,O,O\nO,,F"}, "row 2, column 2: this cell is empty"),
        ({"map": "O.F\n\nO.F"}, "row 2, column 1: this row is empty"),
        ({"map": "#####\n#  F#\n#####"}, "row 2, column 2: only some of this row's symbols have spaces"),
        ({"map": "#####\n# F #\n#####"}, "row 1 has 5; if a space is a free cell"),
        ({"map": "type octile\nheight 3\nwidth 2\nmap\n.F\n.."}, "the heading says 3 rows of 2 cells, but 2 rows"),
        ({"map": "type octile\nheight 2\nwidth 2\nmap\n.@\nG."}, "there is no target"),
        ({"map": "[[0 9]\n ...\n [0 0]]"}, "a Python list, but not a whole one"),
        ({"map": "[[0, 9],\n [0, 0],\n [0, "}, "a Python list, but not a whole one"),
        ({"map": "maze4.txt"}, "a file's name goes in 'map_file'"),
        ({"map": "####\n#SG#\n####"}, "every run starts on a random free cell"),
        (
            {"map_file": "maze4.txt"},
            "problem.map_file: unknown setting; only the command line, elude.run and the client read files",
        ),
        ({"iterations": 20}, "problem.iterations: unknown setting; a maze counts its iterations in 'runs'"),
        ({"map": "OOOO\nO..O\nOOOO"}, "no target from row 1, column 1 to row 3, column 4"),
        ({"map": "OF\nOO"}, "no free cell"),
        (
            {"map": "OOOOOOO\nO.FO..O\nOOOOOOO"},
            "row 2, column 5: this free cell cannot reach a target (nor can 1 more)",
        ),
        ({"map": "F.O.", "wrap": False}, "row 1, column 4: this free cell cannot reach"),
        ({"map": " \n"}, "the map is empty"),
        ({"map": SMALL, "terrain": 10}, "not both"),
        ({"legend": {"free": "x", "target": "X"}}, "two meanings"),
        ({"terrain": {"size": 4, "targets": 5}}, "use at most 4"),
        ({"runs": 10**6, "max_moves": 1000}, "problem.runs: runs x max_moves is 1,000,000,000"),
        ({"runs": 10**5, "blocks": 10**6}, "the limit is 1,000,000,000,000"),
        ({"blocks": 10**6}, "problem.blocks: on this maze each block"),
    ],
)
def test_a_faulty_maze_is_refused_with_its_place(problem, message):
    with pytest.raises(SpecError, match=re.escape(message)):
        spec(**problem)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["", "####", "#.F#", "####"], "starts a comment"),
        (["", "- 1111", "- 0091"], "row 1 was not read as text"),
        (["", "- O.FO", "- #..#"], "row 2 was not read as text"),
        ([">", "O O O", "O . F"], "all on one line"),
    ],
)
def test_a_map_that_yaml_has_mangled_is_refused(tmp_path, lines, message):
    path = tmp_path / "spec.yaml"
    path.write_text("problem:\n  kind: maze\n  map: " + "\n    ".join(lines) + "\n")
    with pytest.raises(SpecError, match=message):
        elude.run(path)


@pytest.mark.parametrize("text", ["   \n F \n   \n", ",,\n,F,\n,,\n"])
def test_blank_cells_count_at_the_edges_too(text):
    assert write_grid(maze(map=text, legend={"free": " "}).grid) == ["...", ".F.", "..."]


def test_a_map_file_gives_the_same_run_as_its_rows(tmp_path):
    (tmp_path / "rooms.csv").write_text("\r\n".join(spaced(",", ROOMS)), encoding="utf-8-sig")
    (tmp_path / "spec.yaml").write_text("seed: 1\nproblem: {kind: maze, map_file: rooms.csv, blocks: 5}\n")
    assert elude.run(tmp_path / "spec.yaml").digest == run(map=ROOMS, blocks=5).digest


@pytest.mark.parametrize("text", ["F" + "." * MAX_SIDE, "F.\n" * (MAX_SIDE + 1), "." * 10**7, "\r" * 10**6], ids=len)
def test_an_oversized_map_is_refused(text):
    with pytest.raises(SpecError, match=r"the limit is 512 rows|the map is empty"):
        spec(map=text)


grids = st.integers(1, 6).flatmap(
    lambda width: st.lists(
        st.lists(st.sampled_from([FREE, OBSTACLE, TARGET]), min_size=width, max_size=width), min_size=2
    )
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(grids, st.sampled_from(["", " ", ",", " , ", ";", "\t"]), st.sampled_from(["\n", "\r\n", "\r"]), st.randoms())
def test_any_grid_survives_being_written_down(grid, separator, line_end, rng):
    symbols = {FREE: ".*0", OBSTACLE: "OoQqTt#1", TARGET: "FfGg9"}
    text = line_end.join(separator.join(rng.choice(symbols[cell]) for cell in row) for row in grid)
    assert read_grid(text, Legend()).tolist() == grid


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('..OOF \n\n\r,;"\t?ß', max_size=30) | st.text(max_size=20), st.booleans())
def test_any_text_is_a_playable_maze_or_a_clear_refusal(text, wrap):
    try:
        read = maze(map=text, wrap=wrap)
    except SpecError as error:
        assert [fault.field for fault in error.faults] == ["problem.map"]
    else:
        assert read.grid.size == sum(symbol in ".*0OQT#1FG9" for symbol in text.upper())
        assert np.all(read.shortest >= 1)

"""The maze with the learned move in each cell, as a Plotly figure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Json
from elude.core.style import COLOURS, NEUTRAL, axis, layout, tint
from elude.maze.learner import DEPENDS, NO_MOVE
from elude.maze.maps.grid import MOVES, OFFSETS, Maze, as_flags
from elude.maze.maps.reading import OBSTACLE, TARGET

LARGEST_WITH_ARROWS = 40
"""Beyond this many cells a side an arrow is too small to read, and a colour shows the move."""

_BLUE, _AMBER, _, _RED, _PINK = COLOURS[:5]
_COMPASS = ("#1f7fc9", "#56c4d9", "#009e73", "#9bc53d", "#e6b800", "#e07b39", "#cc5f9c", "#8a6fd1")
_FLOOR = tint(NEUTRAL, 0.1)
_ARROW = np.array([[-0.3, 0], [0.3, 0], [np.nan, np.nan], [0.08, -0.17], [0.3, 0], [0.08, 0.17], [np.nan, np.nan]])
"""Its strokes in cells, along and across the move."""


def maze_picture(maze: Maze, favourites: NDArray[np.intp], title: str) -> Json:
    """`favourites` is the learned move for each percept that shows no target."""
    height, width = maze.grid.shape
    captures = as_flags(maze.captures[maze.searching :]).argmax(axis=1)
    moves = np.concatenate([favourites, captures])[maze.percept_of[maze.free]]
    with_arrows = max(height, width) <= LARGEST_WITH_ARROWS

    fills = {"nothing learned": _FLOOR, "obstacle": tint(NEUTRAL, 0.75)}
    shades = (maze.grid == OBSTACLE).astype(np.uint8)
    if not with_arrows:
        fills |= {move: tint(colour, 0.7) for move, colour in zip(MOVES, _COMPASS, strict=True)}
        shades.flat[maze.free] = np.where(moves >= 0, moves + 2, 0)
    if (moves == DEPENDS).any():
        shades.flat[maze.free[moves == DEPENDS]] = len(fills)
        fills["depends on the last move"] = tint(_PINK, 0.35)
    listed = [name for name in fills if name != "nothing learned" or (moves == NO_MOVE).any()]

    data = [_cells(shades, fills, gap=int(with_arrows))]
    data += _arrows(maze, moves) if with_arrows else []
    rows, columns = np.nonzero(maze.grid == TARGET)
    star = {"symbol": "star", "size": 15 if len(rows) <= 100 else 7, "color": _AMBER if with_arrows else "white"}
    outline = {"line": {"color": "#222", "width": 1 if with_arrows else 1.5}}
    data.append(points("target", columns + 1, rows + 1, "markers", marker=star | outline, hoverinfo="x+y+name"))
    data += [
        points(name, [None], [None], "markers", marker={"symbol": "square", "size": 11, "color": fills[name]})
        for name in listed
    ]
    plain: Json = {"showgrid": False, "constrain": "domain", "tickformat": "~g", "nticks": min(height, width, 8)}
    frame = {
        "xaxis": axis("column", range=[0.5, width + 0.5], **plain),
        "yaxis": axis("row", range=[height + 0.5, 0.5], scaleanchor="x", **plain),
        "height": int(np.clip(140 + 560 * height / width, 260, 480 if max(height, width) <= 20 else 680)),
    }
    return {"data": data, "layout": layout(title, **frame)}


def _cells(shades: NDArray[np.uint8], fills: dict[str, str], gap: int) -> Json:
    colours = list(fills.values())
    steps = [[(index + edge) / len(colours), colour] for index, colour in enumerate(colours) for edge in (0, 1)]
    return {
        "type": "heatmap",
        "z": shades.tolist(),
        "x0": 1,
        "y0": 1,
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "colorscale": steps,
        "showscale": False,
        "xgap": gap,
        "ygap": gap,
        "hovertemplate": "row %{y}, column %{x} %{text}<extra></extra>",
        # Where colours stand for moves, the pointer names them too.
        "text": np.array([name if name in MOVES else "" for name in fills])[shades].tolist(),
    }


def _arrows(maze: Maze, moves: NDArray[np.intp]) -> list[Json]:
    cells, moves = maze.free[moves >= 0], moves[moves >= 0]
    distances = np.zeros(maze.grid.size, int)
    distances[maze.free] = maze.shortest
    nearer = distances[maze.leads_to[cells, moves]] < distances[cells]

    along = np.array(OFFSETS)[moves] / np.sqrt(1 + moves % 2)[:, None]
    middles = np.stack(np.divmod(cells, maze.grid.shape[1]), axis=1) + 1
    strokes = middles[:, None] + _ARROW @ np.stack([along, along[:, ::-1] * [1, -1]], axis=1)
    traces = []
    for name, chosen, colour in (("move on a shortest path", nearer, _BLUE), ("other move", ~nearer, _RED)):
        rows, columns = np.where(np.isnan(strokes), np.array(None), strokes.round(2))[chosen].reshape(-1, 2).T
        traces.append(points(name, columns, rows, "lines", line={"color": colour, "width": 1.6}, hoverinfo="skip"))
    return traces


def points(name: str, x: Any, y: Any, mode: str, **look: Any) -> Json:
    return {
        "type": "scatter",
        "name": name,
        "x": np.asarray(x).tolist(),
        "y": np.asarray(y).tolist(),
        "mode": mode,
    } | look

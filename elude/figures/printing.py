"""Figures as PDF and SVG, one column wide. Matplotlib draws the same dicts as Plotly does, with no browser."""

import html
import io
import math
import re
import threading
from collections.abc import Sequence
from textwrap import fill
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from elude.core.contracts import Json

WIDTH = 3.4
"""In inches: a column of IEEE's and ACM's two."""
POINTS_PER_PIXEL = 0.55
LETTERS, LINE_HEIGHT = 58, 0.135
STYLE = {
    "font.size": 7,
    "axes.titlesize": 8,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "ytick.minor.width": 0.3,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "elude",
}
FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Hiragino Sans GB", "Microsoft YaHei", "Arial Unicode MS")
"""The first comes with Matplotlib. Any of the others that is installed fills in for other scripts."""
DASHES = {"dash": "--", "dot": ":", "dashdot": "-.", "longdash": (0, (8, 3))}

_lock = threading.Lock()  # Matplotlib's style is global


def printed(figures: Sequence[Json], form: str) -> bytes:
    """A PDF has a page for each figure, and an SVG has one beneath the other."""
    file, installed = io.BytesIO(), font_manager.get_font_names()
    fonts = {"font.family": [*(name for name in FONTS if name in installed), "sans-serif"]}
    with _lock, matplotlib.style.context(["default", STYLE | fonts]):
        if form == "svg":
            _sheet(figures).savefig(file, format="svg", metadata={"Date": None})
        else:
            with PdfPages(file, metadata={"CreationDate": None}) as pages:
                for figure in figures:
                    pages.savefig(_sheet([figure]))
    return file.getvalue()


def _sheet(figures: Sequence[Json]) -> Figure:
    heights = list(map(_height, figures))
    sheet = Figure((WIDTH, sum(heights)), dpi=300, layout="constrained")
    parts = sheet.subfigures(len(figures), squeeze=False, height_ratios=heights, hspace=0)
    for figure, part in zip(figures, parts.flat, strict=True):
        _draw(figure, part)
    return sheet


def _height(figure: Json) -> float:
    if not figure["layout"]["yaxis"].get("visible", True):
        return float(figure["layout"]["height"] * POINTS_PER_PIXEL / 72)
    names, columns = _legend(figure)
    return 2.3 + LINE_HEIGHT * math.ceil(sum(name.count("\n") + 1 for name in names) / columns)


def _legend(figure: Json) -> tuple[list[str], int]:
    """The names of its lines, and how many fit side by side."""
    named = [trace for trace in figure["data"] if "name" in trace and figure["layout"].get("showlegend")]
    names = [_text(trace["name"], LETTERS - 8) for trace in named]
    return names, max(1, LETTERS // (8 + max(map(len, names), default=0)))


def _draw(figure: Json, part: Any) -> None:
    frame, axes = figure["layout"], part.subplots()
    part.suptitle(_text(frame["title"]["text"], LETTERS - 6), fontsize=8)
    if frame["yaxis"].get("type") == "log":
        axes.set_yscale("log")
    drawn = [(trace, (_heat_map if trace["type"] == "heatmap" else _scatter)(axes, trace)) for trace in figure["data"]]
    _frame_axes(axes, frame["xaxis"], frame["yaxis"])
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    for shape in frame.get("shapes", ()):
        _shape(axes, shape)
    for note in frame.get("annotations", ()):
        _note(axes, note)
    axes.set(**limits)
    names, columns = _legend(figure)
    if names:
        lines = [line for trace, line in drawn if "name" in trace]
        part.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False, columnspacing=1.2)


def _scatter(axes: Any, trace: Json) -> Any:
    x, y = trace["x"], trace["y"]
    if "fill" in trace:
        return axes.fill(x, y, color=_colour(trace["fillcolor"]), linewidth=0)
    if "line" not in trace:  # it only makes room
        return axes.plot(x, y, alpha=0)
    style, marker = trace["line"], "o" if "markers" in trace["mode"] else ""
    look = {"color": style["color"], "linewidth": style["width"] * POINTS_PER_PIXEL, "alpha": trace.get("opacity")}
    look |= {"linestyle": DASHES.get(style.get("dash"), "-"), "zorder": 2 + trace.get("zorder", 0)}
    return axes.plot(x, y, marker=marker, markersize=3, solid_capstyle="butt", **look)[0]


def _heat_map(axes: Any, trace: Json) -> None:
    cells, scale = np.array(trace["z"], np.float64), trace["colorscale"]
    if not cells.size:  # the view lies past the run's end
        return
    colours = (
        matplotlib.colormaps[scale.lower()] if isinstance(scale, str) else LinearSegmentedColormap.from_list("", scale)
    )
    colours = colours.reversed() if trace.get("reversescale") else colours
    rows, named = range(len(cells)), isinstance(trace["x"], list)
    x = range(len(trace["x"])) if named else trace["x"]
    mesh = axes.pcolormesh(x, rows, cells, cmap=colours, shading="nearest", rasterized=not named)
    axes.figure.colorbar(mesh, ax=axes, aspect=30).outline.set_visible(False)
    axes.set_yticks(rows, [_text(name, 20) for name in trace["y"]])
    if named:
        crowded = len(x) * max(map(len, trace["x"])) > LETTERS / 2
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axes.set_xticks(x, [_text(name, 20) for name in trace["x"]], **slant)
    for (row, column), text in np.ndenumerate(trace.get("text", [[]]) if max(cells.shape) <= 12 else [[]]):
        ink = "white" if sum(mesh.to_rgba(cells[row, column])[:3]) < 1.5 else "black"
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=min(6, 45 / len(x)))


def _frame_axes(axes: Any, across: Json, up: Json) -> None:
    axes.set(xlabel=_text(across["title"]["text"]), ylabel=_text(up["title"]["text"], 30))
    axes.set_xmargin(0 if len(axes.lines) and axes.dataLim.width else axes.get_xmargin())
    if "tickvals" in across:
        axes.set_xticks(across["tickvals"])
    elif across.get("type") != "category":
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(5, integer=True))
    low, high = axes.get_ylim()
    near = up.get("autorangeoptions", {})
    axes.set_ylim(up.get("range") or (max(low, near.get("clipmin", low)), min(high, near.get("clipmax", high))))
    axes.set_xlim(across.get("range"))
    if across.get("side") == "top":
        axes.xaxis.tick_top()
        axes.spines["top"].set_visible(True)
        axes.spines[["bottom", "left"]].set_visible(False)
    axes.yaxis.set_visible(up.get("visible", True))
    if up.get("showgrid", True):
        axes.grid(axis="y", color="0.9", linewidth=0.4)
        axes.set_axisbelow(True)


def _shape(axes: Any, shape: Json) -> None:
    """A phase or a level."""
    if shape["type"] == "rect":
        axes.axvspan(shape["x0"], shape["x1"], color=_colour(shape["fillcolor"]), linewidth=0, zorder=0)
    else:
        axes.axhline(shape["y0"], color=shape["line"]["color"], linestyle="--", linewidth=0.6)
        place = {"transform": axes.get_yaxis_transform(), "va": "bottom", "fontsize": 6}
        axes.text(0.01, shape["y0"], _text(shape["label"]["text"]), **place)


def _note(axes: Any, note: Json) -> None:
    axes.annotate(
        _text(note["text"]),
        (note["x"], note["y"]),
        (note.get("xshift", 0) * POINTS_PER_PIXEL, int("yanchor" in note)),
        xycoords=("data", "axes fraction" if note.get("yref") == "paper" else "data"),
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "center"),
        fontsize=note.get("font", {}).get("size", 12) * POINTS_PER_PIXEL,
        annotation_clip=False,
    )


def _text(label: str, letters: int = LETTERS) -> str:
    """What `style.label` made safe for Plotly, made safe for Matplotlib and for XML instead."""
    lines = ("".join(filter(str.isprintable, " ".join(html.unescape(line).split()))) for line in label.split("<br>"))
    return "\n".join(fill(line, letters, max_lines=3, placeholder="…") for line in lines).replace("$", r"\$")


def _colour(rgba: str) -> tuple[float, ...]:
    *channels, opacity = map(float, re.findall(r"[\d.]+", rgba))
    return *(channel / 255 for channel in channels), opacity

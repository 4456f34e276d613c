"""What all figures share. Their colours read on light and dark pages alike, so a page sets only its ink."""

import html
from typing import Any

from elude.core.contracts import Json

COLOURS = ("#1f7fc9", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8a8f98")
"""After Okabe and Ito: distinct under every common colour blindness."""
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
NEUTRAL = COLOURS[-1]
RULE = "rgba(128,134,145,0.18)"
FONT = "Inter, -apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, Arial, sans-serif"
HEAT = "Viridis"
BLUES = [[0, "#e3effa"], [0.5, "#6aaee3"], [1, "#0d4a86"]]


def label(text: object) -> str:
    """Text that Plotly shows as written, not as markup, a template or a formula."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def line_style(index: int, width: float) -> Json:
    dash = DASHES[index // len(COLOURS) % len(DASHES)]
    return {"color": COLOURS[index % len(COLOURS)], "dash": dash, "width": width}


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str, **overrides: Any) -> Json:
    heading = {"text": label(title), "standoff": 8, "font": {"size": 12}}
    return {"title": heading, "gridcolor": RULE, "linecolor": RULE, "zeroline": False, "automargin": True} | overrides


def layout(title: str, **overrides: Any) -> Json:
    return {
        "title": {"text": label(title), "x": 0, "xref": "paper", "font": {"size": 15}},
        "font": {"family": FONT, "size": 12},
        "colorway": list(COLOURS),
        "margin": {"l": 56, "r": 24, "t": 52, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {"namelength": 60},
        "height": 340,
    } | overrides


def colour_bar(title: str = "") -> Json:
    return {"thickness": 10, "outlinewidth": 0, "title": {"text": label(title), "side": "right"}}

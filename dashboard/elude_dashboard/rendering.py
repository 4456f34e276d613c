"""The templates, with their filters."""

from importlib.util import find_spec
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elude.core.version import VERSION
from elude.figures.tables import cell_text
from elude.spec.labels import as_text
from elude.statistics.estimates import in_words
from elude_api.access import MOST_COMPARED
from elude_api.views.times import moment
from elude_dashboard.assets import asset_url, own_assets


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    if seconds < 99.5:
        return f"{seconds:.0f} s"
    if seconds < 5970:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:,.0f} days"


def has_parquet() -> bool:
    return find_spec("pyarrow") is not None


templates = Environment(
    loader=PackageLoader("elude_dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {"cell": cell_text, "duration": duration, "moment": moment}
templates.filters |= {"estimate": in_words, "setting": as_text, "zip": zip}
templates.globals |= {"asset": asset_url, "assets": own_assets, "version": VERSION, "most_compared": MOST_COMPARED}
templates.globals["has_parquet"] = has_parquet


def fragment(name: str, **context: Any) -> str:
    return templates.get_template(name).render(context)

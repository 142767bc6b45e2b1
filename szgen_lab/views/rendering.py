"""Charts in forms that need no network: Altair's own renderers load Vega from a CDN."""

import base64
from typing import Any

import altair as alt
import vl_convert

_PNG_SCALE = 2


def as_svg(chart: alt.TopLevelMixin) -> str:
    """With no background, so that the page's theme shows through."""
    return vl_convert.vegalite_to_svg(chart.to_dict() | {"background": None})


def as_bundle(chart: alt.TopLevelMixin) -> tuple[dict[str, Any], dict[str, Any]]:
    """Display data and its metadata: JupyterLab draws the specification, and every other viewer shows the PNG."""
    specification = chart.to_dict()
    png = vl_convert.vegalite_to_png(specification, scale=_PNG_SCALE)
    width = int.from_bytes(png[16:20]) // _PNG_SCALE  # the first field of the PNG's header
    title = specification["title"]
    data = {
        # nbformat rejects the type of version 6, and these charts use nothing newer than 5.
        "application/vnd.vegalite.v5+json": specification,
        "image/png": base64.b64encode(png).decode(),
        "text/plain": "\n".join([title["text"], *title["subtitle"]]),
    }
    return data, {"image/png": {"width": width}}

"""Widgets with the lab's style classes, which templates/lab.css describes."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as widgets

from szgen_lab.views.html import render


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(f"sz-{name}")
    return widget


def row(*children: Any) -> Any:
    return styled(widgets.HBox(children), "row")


def columns(left: Any, right: Any) -> Any:
    return styled(widgets.HBox([left, right]), "columns")


def button(text: str, action: Callable[[], None], **settings: str) -> Any:
    made = widgets.Button(description=text, **settings)
    made.on_click(lambda _: action())
    return made


def set_visible(widget: Any, is_visible: bool) -> None:
    widget.layout.display = None if is_visible else "none"


def notes(toned: Iterable[tuple[str, str]]) -> str:
    """Each is a tone (`bad`, `caution` or `info`) and plain text."""
    return render("notes", notes=toned)

"""What figures and listings share: one object that shows itself in the book and in Jupyter."""

import os
from dataclasses import dataclass, field
from typing import Any

WIDGET = "application/vnd.jupyter.widget-view+json"


def building_book() -> bool:
    """Whether the output is bound for a page that will have no kernel behind it."""
    return os.environ.get("LECTUREKIT_MODE") == "static"


@dataclass(frozen=True, repr=False, eq=False)
class Display:
    """An output in several formats, all made beforehand.

    Jupyter would swallow an error raised while displaying, and the cell would pass.
    """

    text: str
    formats: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    widget: Any = None

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = {"text/plain": self.text, **self.formats}
        if self.widget is not None:
            # Written out, because ipywidgets 7 has no method that gives it.
            view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
            bundle[WIDGET] = view
        return bundle, self.metadata

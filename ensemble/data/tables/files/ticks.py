"""Tick boxes, which forms save as one mark or as nothing."""

import pandas as pd

from ..frames import DESCRIPTIONS
from .header import JOINT

_MARKS = ("x", "y", "yes", "1", "true", "checked", "selected", "on", "✓", "✔", "☑", "ja", "oui", "sí")
_GLANCE = 50  # rows, which tell most columns from a tick box


def _is_tick(value: object, name: str, description: str) -> bool:
    """A ticked box holds a usual mark, the text of its option, or the number of that option."""
    mark = (f"{value:g}" if isinstance(value, float) else str(value)).casefold()
    is_option = any(text.casefold().rstrip("])").endswith(mark) for text in (name, description))
    return mark in _MARKS or is_option or (JOINT in name and mark.isdigit())


def with_ticks(frame: pd.DataFrame) -> pd.DataFrame:
    """Each tick box becomes a column of yes and no."""
    descriptions = frame.attrs.get(DESCRIPTIONS, {})
    for place, (name, cells) in enumerate(frame.items()):
        if cells.dtype.kind != "f" and not isinstance(cells.dtype, pd.StringDtype):
            continue
        if len({cell for cell in cells.array[:_GLANCE].tolist() if pd.notna(cell) and cell != ""}) > 1:
            continue
        is_ticked = cells.notna() & (cells != "")
        values = cells[is_ticked].unique()
        if len(values) == 1 and not is_ticked.all() and _is_tick(values[0], str(name), descriptions.get(name, "")):
            frame.isetitem(place, is_ticked.map({True: "yes", False: "no"}).astype("str").array)
    return frame

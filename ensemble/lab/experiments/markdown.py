"""Tables of results as Markdown."""

import math

import pandas as pd


def markdown_table(frame: pd.DataFrame, digits: int = 3) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{round(value, digits):.10g}"
        return "" if value is None else str(value).replace("|", "\\|")

    rows = [
        list(map(str, frame.columns)),
        ["---"] * frame.shape[1],
        *(map(cell, row) for row in frame.astype(object).values),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n"

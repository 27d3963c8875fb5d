"""From a table to a knowledge file for the user to review."""

from collections.abc import Mapping
from typing import Any

from ...data.tables.options import TableOptions
from ...data.tables.reading import as_frame, read_every_row
from ...errors import InputError, require_range
from ...files import Location, exists, opened
from ...progress import say
from ..names.codebook import Codebook, take_descriptions
from ..names.model import Heading
from .draft import draft_text
from .from_names import from_names
from .language_model import from_language_model


def _headings(data: Any, reading: TableOptions, codebook: Codebook | None) -> list[Heading]:
    """The headings of the variables that a run would have, so that the file fits that run."""
    frame = as_frame(data, reading)
    descriptions = take_descriptions(frame, codebook)
    columns = read_every_row(frame, reading).columns
    return [Heading(column.name, descriptions.get(column.name, ""), column.categories) for column in columns]


def write_suggestion(
    data: Any,
    out: Location,
    *,
    model_url: str | None = None,
    model: str | None = None,
    timeout: float = 600.0,
    codebook: Codebook | None = None,
    table_options: Mapping[str, Any] | None = None,
) -> None:
    if (model_url is None) != (model is None):
        raise InputError("a language model needs both --model-url and --model")
    require_range("timeout", timeout, 0.1, 86_400)
    if exists(out):
        raise InputError(f"{out} already exists, and may hold your edits; name another file")
    headings = _headings(data, TableOptions(**table_options or {}), codebook)
    draft = from_language_model(headings, model_url, model, timeout) if model_url and model else from_names(headings)
    with opened(out, "write") as (filesystem, path):
        filesystem.pipe_file(path, draft_text(draft).encode())
    rules = draft.knowledge
    counts = f"{len(rules.tiers)} tiers, {len(rules.exogenous)} exogenous columns and {len(rules.beliefs)} beliefs"
    say(f"wrote {out}, with {counts}; review it before use")

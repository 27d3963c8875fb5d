"""Messages name an option by its flag. A page that has no command line names it as the app's setting instead."""

import re
from collections.abc import Callable
from dataclasses import fields

from markupsafe import Markup, escape

from ...data.designs.options import DesignOptions
from ...data.tables.options import TableOptions
from ...effects.question import Question
from ...options import Options
from ...settings import FitOptions, KnownColumns, VoteOptions

# The app's view on which each group is set.
VIEWS: dict[type[Options], str] = {
    TableOptions: "table",
    DesignOptions: "design",
    KnownColumns: "knowledge",
    FitOptions: "table",
    VoteOptions: "table",
}
_LABELS = {
    "drop": "Leave out",
    "missing": "Missing-value codes",
    "not_missing": "Real values",
    "names": "Column names",
    "columns": "Only these columns",
    "ordinal": "Ordered",
    "continuous": "Numeric",
    "design": "Recognition",
    "without": "Ignore",
    "group": "Unit",
    "steady": "Detrending",
    "codebook": "Meaning",
    "between": "Compare",
    "by": "For each",
    "adjust": "Adjust for",
    "level": "Outcome's category",
}
_SETTINGS = {
    (option.flag or f"--{option.name.replace('_', '-')}"): (view, option.name)
    for group, view in VIEWS.items()
    for option in group.declared()
} | {f"--{item.name}": ("questions", item.name) for item in fields(Question)}
_FLAG = re.compile(rf"(?<![\w-])({'|'.join(_SETTINGS)})(?![\w-])(=?)")

Advice = Callable[[object], Markup]


def label_of(option: str) -> str:
    return _LABELS.get(option) or option.replace("_", " ").capitalize()


def as_written(message: object) -> Markup:
    """Names in backticks become bold."""
    return Markup(re.sub(r"`([^`]+)`", r"<b>\1</b>", str(escape(str(message)))))


def _with_settings(message: object, form: str) -> Markup:
    def setting(found: re.Match[str]) -> str:
        view, name = _SETTINGS[found[1]]
        return form.format(view=view, name=name, label=escape(label_of(name))) + " " * bool(found[2])

    return Markup(_FLAG.sub(setting, str(as_written(message))))


def in_words(message: object) -> Markup:
    return _with_settings(message, "the app's setting “{label}”")


def with_links(message: object) -> Markup:
    return _with_settings(message, 'the setting <a href="{view}#option-{name}">“{label}”</a>')

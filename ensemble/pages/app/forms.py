"""The declared options as the fields of a form, and the changes that a field makes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...errors import InputError, require_known
from ...options import Option
from ...settings import KnownColumns
from ..report.advice import VIEWS, label_of

Settings = dict[str, Any]

# These have better places: each column's own row, and the view of what the user knows.
_ELSEWHERE = {"codebook", *vars(KnownColumns())}
_FOR_DEVELOPERS = {"expert_options", "estimator_file"}
_OPTIONS = {option.name: (group, option) for group in VIEWS for option in group.declared()}
_LISTS = ("columns", "drop", "categorical", "continuous", "ordinal", "context", "time", "survival")
_TEXT_LISTS = ("missing", "not_missing", "names", "without")
_NAMED_LISTS = {"scales": "the scale's name", "targets": "a condition"}
_HELP = {
    "group": "the column that names the person, firm or place, if each has several rows",
    "time": "the column that holds the time; or several, such as a date and then an hour",
    "survival": "first the column of follow-up times, and then the one that says whether the event happened",
    "ordinal": "treat these columns as ordered",
    "without": "kinds of design, or single findings, that are not used",
    "targets": "the columns that each condition of the one context acts on",
    "lags": "how many steps back causes are sought: a number, a list such as 1,7, or auto",
    "step": "average a series to longer steps: a time such as 3h or 7D, a number of rows, or auto",
    "experts": "the algorithms that vote, with commas between them; or default, paper or linear",
    "time_format": "how the times are written, if that is ambiguous, such as %d/%m/%Y",
}


class Field(NamedTuple):
    name: str
    label: str
    help: str
    kind: str  # choice, flag, column, number, text, columns, texts or named
    value: Any  # for the last three, a list of (key, entry)
    choices: tuple[str, ...]
    default: str

    @property
    def is_common(self) -> bool:
        return self.name in ("group", "context", "time", "survival", "scales")


def _kind(option: Option) -> str:
    lists = (
        dict.fromkeys(_LISTS, "columns") | dict.fromkeys(_TEXT_LISTS, "texts") | dict.fromkeys(_NAMED_LISTS, "named")
    )
    if option.name in lists:
        return lists[option.name]
    if option.choices:
        return "choice"
    if option.annotation is bool:
        return "flag"
    return "column" if option.metavar == "NAME" else "number" if option.bounds else "text"


def _entries(value: Any) -> list[tuple[str, str]]:
    if isinstance(value, Mapping):
        return [(key, entry) for key, entries in value.items() for entry in entries]
    return [("", entry) for entry in ([value] if isinstance(value, str) else value or ())]


def _field(option: Option, settings: Settings) -> Field:
    kind, value = _kind(option), settings.get(option.name)
    if kind in ("columns", "texts", "named"):
        value = _entries(value)
    elif isinstance(value, list):
        value = ",".join(map(str, value))
    default = _NAMED_LISTS.get(option.name) or ("" if option.is_optional else str(option.default))
    described = _HELP.get(option.name, option.description)
    return Field(option.name, label_of(option.name), described, kind, value, option.choices, default)


def fields_of(settings: Settings, *groups: type) -> list[Field]:
    return [
        _field(option, settings)
        for name, (group, option) in _OPTIONS.items()
        if group in groups and name not in _ELSEWHERE | _FOR_DEVELOPERS
    ]


def _option(name: str) -> Option:
    require_known("option", [name], _OPTIONS.keys() - _FOR_DEVELOPERS - _ELSEWHERE)
    return _OPTIONS[name][1]


def with_setting(settings: Settings, name: str, value: Any) -> Settings:
    """An empty value means the default."""
    others = {other: kept for other, kept in settings.items() if other != name}
    return others if value is False or value in (None, "", [], {}) else others | {name: value}


def with_value(settings: Settings, name: str, text: str | bool) -> Settings:
    option, value = _option(name), text
    if _kind(option) == "number" and text != "":
        try:
            return with_setting(settings, name, int(text) if option.is_whole else float(text))
        except ValueError:
            kind = "a whole number" if option.is_whole else "a number"
            raise InputError(f"“{label_of(name)}” takes {kind}; got {text!r}") from None
    return with_setting(settings, name, value)


def with_entry(settings: Settings, name: str, entry: str, key: str = "", *, is_wanted: bool = True) -> Settings:
    """Adds one entry to a list, or takes it away. `key` names the list, where the option has several."""
    entries = _entries(settings.get(_option(name).name))
    if is_wanted and name in _NAMED_LISTS and not key.strip():
        raise InputError(f"type {_NAMED_LISTS[name]} first")
    wanted = dict.fromkeys([*entries, (key, entry)] if is_wanted else (own for own in entries if own != (key, entry)))
    if name not in _NAMED_LISTS:
        return with_setting(settings, name, [entry for _, entry in wanted])
    return with_setting(
        settings, name, {key: [entry for own, entry in wanted if own == key] for key, _ in wanted if key}
    )

"""Declared options as flags. One that is not given is absent, so defaults live in the declaration alone."""

import argparse
import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...options import Option


class _ExpertOption(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, text: Any, _: str | None = None) -> None:
        try:
            key, value = text.rsplit("=", 1)
            expert, option = key.rsplit(".", 1)
            vars(namespace).setdefault(self.dest, {}).setdefault(expert, {})[option] = float(value)
        except ValueError:
            parser.error(f"--expert-option takes EXPERT.OPTION=NUMBER; got {text!r}")


class _Scale(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, text: Any, _: str | None = None) -> None:
        name, _, items = text.partition("=")
        scales = vars(namespace).setdefault(self.dest, {})
        if not items or name in scales:
            parser.error(f"--scale takes NAME=COL,COL, with a new name each time; got {text!r}")
        scales[name] = [item.strip() for item in next(csv.reader([items]))]


_WHOLE = {"type": int, "metavar": "N"}
_NUMBER = {"type": float, "metavar": "X"}
_LIST = {"nargs": "+", "action": "extend"}
# How each type is written on the command line. Any other is one word.
_SYNTAX: dict[Any, dict[str, Any]] = {
    int: _WHOLE,
    int | None: _WHOLE,
    float: _NUMBER,
    float | None: _NUMBER,
    bool: {"action": argparse.BooleanOptionalAction},
    Sequence[str]: _LIST,
    str | Sequence[str] | None: _LIST,
    Sequence[int]: _LIST | _WHOLE,
    Mapping[str, Any]: {"type": json.loads},
    Mapping[str, Mapping[str, float]]: {"action": _ExpertOption},
    Mapping[str, Sequence[str]]: {"action": _Scale},
}


def add_flags(parser: argparse.ArgumentParser, title: str, options: Iterable[Option]) -> None:
    group = parser.add_argument_group(title)
    for option in options:
        syntax = _SYNTAX.get(option.annotation, {}).copy()
        if option.name.startswith("no_"):  # a flag that is negative already
            syntax["action"] = "store_true"
        if option.metavar:
            syntax["metavar"] = option.metavar
        if option.choices:
            syntax["choices"] = option.choices
        flag = option.flag or "--" + option.name.replace("_", "-")
        group.add_argument(flag, dest=option.name, help=option.help.replace("%", "%%"), **syntax)

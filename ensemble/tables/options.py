"""How to read a table, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, require_choice

MIN_ROWS = 20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_LEVELS = 1000
TRANSFORMS = ("none", "log", "rank")
_LISTS = ("columns", "drop", "categorical", "continuous", "missing", "not_missing", "names")


@dataclass(frozen=True)
class TableOptions:
    columns: Sequence[str] = ()  # use only these
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    continuous: Sequence[str] = ()
    missing: Sequence[str] = ()  # marks besides the usual ones
    not_missing: Sequence[str] = ()  # usual marks that are values here
    names: Sequence[str] = ()  # for a file without a header
    transform: str = "none"
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for option in _LISTS:
            given = getattr(self, option)
            items = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, option, tuple(str(item) for item in items))
        if len(self.names) == 1:
            object.__setattr__(self, "names", tuple(self.names[0].split(",")))
        require_choice("transform", self.transform, TRANSFORMS)
        if self.decimal is not None:
            require_choice("decimal", self.decimal, (".", ","))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not (len(self.separator) == 1 and self.separator.isascii()):
            raise InputError(f"separator must be one character, or 'tab'; got {self.separator!r}")
        for name in set(self.categorical) & set(self.continuous):
            raise InputError(f"column {name!r} cannot be both categorical and continuous")


def refuse_oversize(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the table has {rows:,} rows; the limit is {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Choose with --columns")

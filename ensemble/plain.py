"""Between dataclasses and what JSON can hold."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_plain(value: Any) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json", by_alias=True)


def from_plain(kind: type[T], plain: Any) -> T:
    """Raises `pydantic.ValidationError`, a `ValueError`, for a missing key or a value of another type."""
    return _adapter(kind).validate_python(plain)

"""The templates of this folder. They escape everything that they are given."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..text import printable


@cache
def _environment() -> Environment:
    loader = PackageLoader("causal_ensemble.report", ".")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(template: str, **values: object) -> str:
    return printable(_environment().get_template(template).render(values))

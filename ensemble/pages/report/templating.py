"""The templates of this folder. They escape every value."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ...plain import to_plain
from ...runs.results.verdict import MEANINGS
from ...text import number, percent, printable


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(name, ".") for name in (package, __package__)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": number, "plain": to_plain, "percent": percent}
    environment.globals["meanings"] = MEANINGS
    return environment


def render(template: str, package: str = __package__, **values: object) -> str:
    """The templates of another `package` may extend and include these."""
    return printable(_environment(package).get_template(template).render(values))

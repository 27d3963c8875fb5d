"""A few centres, batches or blocks, each with many rows."""

from collections.abc import Iterator

from ...designs.cells import labels_of
from ...designs.contexts import is_context
from ..glance import Glance, Recogniser
from ..names import any_of, is_named
from ..structure import Finding
from .units import NUMBERED

_SITE = any_of("site batch cent(?:er|re) clinic hospital hosp inst institution lab laboratory plate block blk")
# With only two values, these are as likely to be a contrast that the study is about.
_PLACE = any_of(
    "lot expt experiment run study village farm factory facility branch campus loc location regime replicate"
)


def _fewest_labels(name: str) -> int | None:
    """None unless it is named like a site."""
    for fewest, pattern in ((2, _SITE), (3, _PLACE)):
        if is_named(name, rf"(?:\w+ )?{pattern}(?: ?{NUMBERED})?"):
            return fewest
    return None


class Sites(Recogniser):
    kind = "site"

    def declared(self, glance: Glance) -> Iterator[Finding]:
        for name in glance.declared.context:
            yield self.as_declared("--context", name)

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        if glance.declared.targets is not None or glance.design.weights:
            return
        for name in glance.may_describe_rows:
            if not (fewest := _fewest_labels(name)) or name in glance.design.columns or glance.is_left_out(name):
                continue
            labels = labels_of(glance.sample[name], glance.reading)
            # "Was in hospital" is an outcome, and a lot's size is a measurement.
            is_flag = labels.str.fullmatch("(?i)0|1|yes|no|y|n|true|false|").all()
            if (
                labels.nunique() >= fewest
                and is_context(labels)
                and not is_flag
                and not labels.str.contains(r"^\d+\.\d*[1-9]").any()
            ):
                evidence = f"{name} labels {labels.nunique()} sites or batches"
                consequence = "differences between them are allowed for"
                yield Finding(self.kind, (name,), evidence, consequence, {"context": [name]})

"""A run under the user's rules."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...data.knowledge.constraints import Constraints
from ...data.knowledge.editing import Fitting, fitting, without
from ...data.knowledge.rules import Knowledge
from ...data.recognition.rules import implied_by, split_implied
from ...data.tables.table import Table
from ...errors import InputError
from ...runs.contest import original_table, prepare_contest
from ...runs.job import Discovery
from ...runs.preparing import read_terms
from ...runs.results.findings import Findings
from ...runs.results.record import Provenance
from ...runs.running import run_job
from ...settings import VoteOptions
from .history import Run, Step

_RECENT = 4  # results that are kept, with their answers, for Undo


def stated_in(run: Findings) -> Knowledge:
    """Its rules, apart from those that follow from the design."""
    return split_implied(run.knowledge, run.implied)[1]


def run_entry(run: Findings, options: dict[str, Any]) -> Run:
    record = run.run
    size = len(run.variables) - len(record.design.past)
    rows = f"{record.data.rows:,} rows and " if record.data else ""
    return Run(options, f"{rows}{size} columns" + f", on {record.date}" * bool(record.date))


class Frame:
    """The variables and the design that rules must fit: those of a run, or of a table that is ready to be run."""

    def __init__(
        self,
        variables: Sequence[str],
        record: Provenance,
        options: VoteOptions,
        table: Table | None,
        of_design: Knowledge | None = None,
    ) -> None:
        self.variables = variables
        self.record = record
        self.table = table
        self._options = options
        self._of_design = implied_by(record.structure, record.design, variables) if of_design is None else of_design

    @classmethod
    def of(cls, job: Discovery) -> "Frame":
        return cls(job.table.variables, job.record, job.terms.options, job.table)

    @property
    def present(self) -> list[str]:
        return [name for name in self.variables if name not in self.record.design.past]

    def design_rules(self, step: Step) -> Knowledge:
        rules = self._of_design
        for words in step.withdrawn:
            with suppress(InputError):  # it may belong to another run
                rules = without(rules, words)
        return rules

    def constraints(self, step: Step, rules: Knowledge) -> Constraints:
        """Raises `InputError` if they contradict each other."""
        standing = self.design_rules(step).overruled_by(rules)[0]
        return read_terms(self.variables, self.record, self._options, [standing, rules], None, self.table).constraints

    def fitting(self, step: Step) -> Fitting:
        items = [item for parts in self.record.design.parts.values() for item in parts]
        return fitting(step.knowledge, dict.fromkeys([*self.variables, *items]), partial(self.constraints, step))


class Workbench:
    def __init__(self, run: Findings, data: str | None) -> None:
        """`data` is where the run's table should be."""
        self._data = data
        if run.table is None:
            with suppress(InputError):
                run = replace(run, table=original_table(run, data))
        self.run = run
        self._of_design = split_implied(run.knowledge, run.implied)[0]
        self.frame = Frame(run.variables, run.run, run.options, run.table, self._of_design)
        self._results: dict[str, Findings] = {}
        self._is_its_table: dict[object, bool] = {}

    def is_its_table(self, stamp: object) -> bool:
        """Whether the file is still the run's table. It is read once for each `stamp` of its size and time."""
        if stamp not in self._is_its_table:
            self._is_its_table[stamp] = False
            with suppress(InputError):
                self._is_its_table[stamp] = original_table(replace(self.run, table=None), self._data) is not None
        return self._is_its_table[stamp]

    def _counted(self, step: Step) -> Findings:
        stated, standing = self.frame.fitting(step).knowledge, self.frame.design_rules(step)
        if standing == self._of_design and set(stated.in_words()) == set(stated_in(self.run).in_words()):
            return self.run
        return run_job(prepare_contest(self.run, stated, standing=standing))

    def result(self, step: Step) -> Findings:
        """Always counted from the stored run, so it is that of one `contest`, whatever the order of the steps."""
        key = repr((step.knowledge, step.withdrawn))
        found = self._results.pop(key, None) or self._counted(step)
        self._results = dict(list(self._results.items())[1 - _RECENT :]) | {key: found}
        return found

    def lacks_votes(self, step: Step) -> bool:
        """Whether the rules now allow an edge that the experts were not allowed to find."""
        if self.run.run.contest is not None:  # its rules are not those of its fits
            return False
        allowed = self.frame.constraints(step, self.frame.fitting(step).knowledge).allowed
        return bool((allowed & ~self.run.constraints.allowed).any())

    def warm_up(self) -> None:
        """The first count loads libraries, which would hold up the first answer."""
        run_job(prepare_contest(self.run, Knowledge(), standing=self.run.knowledge))

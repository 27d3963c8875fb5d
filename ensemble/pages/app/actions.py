"""What the user can do. Each action is one step in the history, and says only what it changes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from ...data.knowledge.design import NOW
from ...data.knowledge.editing import rules_of, with_tiers, without
from ...data.knowledge.rules import PAIR_RULES, Knowledge
from ...data.tables.options import with_order
from ...errors import InputError, require_choice, require_known
from ...plain import to_plain
from ...runs.results.questions import answers_to
from ...vote.names.codebook import read_codebook
from ..answers.queries import Query
from .draft import USES, column_of
from .forms import Settings, with_entry, with_setting, with_value
from .history import History, Step
from .session import Session

_OUT_OF_DATE = "another window has changed this meanwhile, so nothing was done. This is how it stands now"


class Actions:
    """Its public methods are the app's requests."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def _step(self, changed: Callable[[Step], Step]) -> None:
        self._session.history.change(lambda history: history.then(changed(history.now)))

    def _set(self, changed: Callable[[Settings], Settings]) -> None:
        self._step(lambda step: replace(step, options=changed(step.options)))

    def _know(self, changed: Callable[[Step], Step]) -> None:
        """Nothing changes if a rule contradicts the others."""

        def checked(history: History) -> History:
            step = changed(history.now)
            if (frame := self._session.frame(history)) is None:
                raise InputError("the table cannot be read yet")
            before, after = frame.fitting(history.now), frame.fitting(step)
            for words, reason in (after.lacking | after.refused).items():
                if words not in before.lacking | before.refused:
                    raise InputError(reason)
            return history.then(step)

        self._session.history.change(checked)

    def _add(self, rules: Knowledge, *passed: tuple[str, str]) -> None:
        def added(step: Step) -> Step:
            step = step.knowing(step.knowledge.overruled_by(rules)[0].merged(rules))
            return replace(step, passed=tuple(dict.fromkeys([*step.passed, *passed])))

        self._know(added)

    def _move(self, count: int, revision: int) -> None:
        """The user must have seen what they undo."""

        def moved(history: History) -> History:
            if history.revision != revision:
                raise InputError(_OUT_OF_DATE)
            return history.moved(count)

        self._session.history.change(moved)

    def undo(self, revision: int) -> None:
        self._move(-1, revision)

    def redo(self, revision: int) -> None:
        self._move(1, revision)

    def set_option(self, name: str, value: str | bool) -> None:
        self._set(lambda settings: with_value(settings, name, value))

    def add_entry(self, name: str, value: str, key: str = "") -> None:
        self._set(lambda settings: with_entry(settings, name, value, key))

    def remove_entry(self, name: str, value: str, key: str = "") -> None:
        self._set(lambda settings: with_entry(settings, name, value, key, is_wanted=False))

    def use(self, column: str, value: str, order: list[str] | None = None) -> None:
        """Ordered text gets its likeliest order, unless `order` gives one, for all columns with those labels."""
        require_choice("use", value, tuple(USES))
        draft = self._session.draft(self._session.history.read())
        require_known("column", [column], draft.examples)
        labels = (order or draft.order_of(column)) if value == "ordinal" else []
        alike = [name for name, own in draft.orders.items() if order and set(own) == set(order)]

        def used(settings: Settings) -> Settings:
            for name in dict.fromkeys([column, *alike]):
                for use in filter(None, USES):
                    for earlier in settings.get(use, ()):
                        if column_of(earlier, draft.examples) == name:
                            settings = with_entry(settings, use, earlier, is_wanted=False)
                if value:
                    settings = with_entry(settings, value, with_order(name, labels) if labels else name)
            return settings

        self._set(used)

    def describe(self, column: str, value: str) -> None:
        names = list(self._session.draft(self._session.history.read()).examples)
        require_known("column", [column], names)

        def described(settings: Settings) -> Settings:
            given = settings.get("codebook")
            texts = (given if isinstance(given, dict) else read_codebook(given, names)) | {column: value.strip()}
            return with_setting(settings, "codebook", {name: text for name, text in texts.items() if text})

        self._set(described)

    def confirm(self, key: str) -> None:
        """Yes to a doubt about the design."""
        frame = self._session.frame(self._session.history.read())
        doubts = {doubt.key: doubt for doubt in frame.record.structure.questions} if frame else {}
        require_known("doubt", [key], doubts)
        if doubts[key].options:
            self._set(lambda settings: settings | to_plain(doubts[key].options))
        else:
            self._add(Knowledge(**doubts[key].rules))

    def sort(self, tiers: list[list[str]], unlinked: list[int], seen: list[list[str]]) -> None:
        """`seen` are the tiers that the window started from."""

        def sorted_anew(step: Step) -> Step:
            if list(map(list, step.knowledge.tiers)) != seen:
                raise InputError(_OUT_OF_DATE)
            return step.knowing(with_tiers(step.knowledge, tiers, unlinked))

        self._know(sorted_anew)

    def mark(self, kind: Literal["randomised", "exogenous"], column: str, is_on: bool) -> None:
        """A column has at most one of the two marks."""

        def marked(step: Step) -> Step:
            marks: dict[str, Any] = {
                key: [name for name in getattr(step.knowledge, key) if name != column]
                + [column] * (is_on and key == kind)
                for key in ("randomised", "exogenous")
            }
            return step.knowing(replace(step.knowledge, **marks))

        self._know(marked)

    def answer(self, a: str, b: str, value: str) -> None:
        """To one of our questions. An empty answer means "don't know"."""
        meanings = answers_to(a, b) | {"": Knowledge()}
        require_choice("answer", value, tuple(meanings))
        self._add(meanings[value], (a, b))

    def rule(self, kind: str, a: str, b: str) -> None:
        require_choice("kind", kind, PAIR_RULES)
        pairs: dict[str, Any] = {kind: [(a, b)]}
        self._add(Knowledge(**pairs))

    def lift(self, kind: str, a: str, b: str) -> None:
        """Withdraws a rule on a pair, whether it is the user's or the design's."""
        require_choice("kind", kind, PAIR_RULES)
        step = self._session.history.read().now
        workbench = self._session.workbench(step)
        of_design = workbench.frame.design_rules(step) if workbench else Knowledge()
        for rules in (step.knowledge, of_design):
            for key, place, words in rules_of(rules):
                if key == kind and [name.removesuffix(NOW) for name in getattr(rules, key)[place]] == [a, b]:
                    return self.withdraw(words, rules is of_design)

    def withdraw(self, words: str, of_design: bool = False) -> None:
        def withdrawn(step: Step) -> Step:
            if of_design:
                return replace(step, withdrawn=(*step.withdrawn, words))
            is_there = any(rule.words == words for rule in rules_of(step.knowledge))
            return step.knowing(without(step.knowledge, words)) if is_there else step

        self._step(withdrawn)

    def ask(self, query: Query) -> None:
        """The newest question comes first."""
        self._step(lambda step: replace(step, queries=(query, *_others(step, query))))

    def forget(self, query: Query) -> None:
        self._step(lambda step: replace(step, queries=_others(step, query)))

    def show_run(self, folder: str) -> None:
        def shown(history: History) -> History:
            require_known("run", [folder], history.runs)
            return history.then(replace(history.now, run=folder, options=history.runs[folder].options))

        self._session.history.change(shown)

    def start(self) -> None:
        self._session.start()


def _others(step: Step, query: Query) -> tuple[Query, ...]:
    return tuple(other for other in step.queries if to_plain(other) != to_plain(query))

"""The tools. Their docstrings are what the assistant reads."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ...data.designs.options import DesignOptions
from ...data.knowledge.rules import Knowledge
from ...data.tables.options import TableOptions
from ...effects.question import Question
from ...errors import InputError, RunError, require_known
from ...runs.contest import prepare_contest
from ...runs.job import Discovery
from ...runs.observer import Observer
from ...runs.preparing import prepare_discovery
from ...runs.results.explanation import explain
from ...runs.running import run_job
from ...settings import FitOptions, VoteOptions
from ..answers.links import claim_of, links_of
from ..answers.queries import Query, answer_to
from ..app.background import discovered
from ..app.views import draft_tiers
from ..app.workbench import Frame
from .folder import Folder
from .privacy import RareCells
from .summaries import answer_summary, run_summary, table_summary

Summary = dict[str, Any]
Names = list[str] | None
Pairs = list[tuple[str, str]] | None
Value = str | float

# No option here can name a file or a program.
_OPTIONS = [
    *TableOptions.declared(),
    *(option for option in DesignOptions.declared() if option.name != "targets"),
    *FitOptions.declared("resamples"),
    *VoteOptions.declared("seed", "threshold"),
]
_INSTRUCTIONS = """Finds what causes what in a table, and how large the effects are. Begin with `describe`. Data often
cannot show which of two linked columns comes first, but you may know from their meaning. So give `discover` the tiers
that you are sure of, and tell the user which you assumed, since the data cannot overrule them. Then ask with `effect`,
and pass on its assumption and warnings. Each run is a new folder, with findings.html and report.html for the user.
Where a message names a flag such as --header-rows, give it as an argument or in `options`, as header_rows. The options:
""" + "\n".join(f"{option.name}: {option.description}" for option in _OPTIONS)


class Tools:
    """Its public methods are the tools."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def _job(self, table: str, options: Summary | None, knowledge: Knowledge, **more: Any) -> Discovery:
        options = options or {}
        require_known("option", options, [option.name for option in _OPTIONS])
        if TableOptions.among(options).header_rows is not None:
            self._require_in_doubt(table, options)
        path = self._folder.table(table, TableOptions.among(options))
        return prepare_discovery(path, None, knowledge, options | more)

    def _require_in_doubt(self, table: str, options: Summary) -> None:
        """Any other height of the header would turn rows into the columns' names."""
        try:
            self._job(table, options | {"header_rows": None}, Knowledge())
        except InputError as error:
            if re.search(rf"--header-rows {int(options['header_rows'])}\b", str(error)):
                return
        raise InputError("header_rows takes only a number that a message has offered")

    def _answer(self, run: str, kind: Literal["effect", "drivers", "segments"], question: Question) -> Summary:
        found = self._folder.read(run)
        return answer_summary(answer_to(found, Query(kind, question)))

    def files(self) -> Summary:
        """List the tables and runs in the folder."""
        return {"files": self._folder.names()}

    def describe(self, table: str, options: Summary | None = None) -> Summary:
        """How a table's file is read: its columns, the design that was recognised, and a draft of tiers."""
        job = self._job(table, options, Knowledge())
        return table_summary(job.record, job.table) | {"draft_tiers": draft_tiers(Frame.of(job))}

    def discover(
        self,
        table: str,
        tiers: list[list[str]] | None = None,
        randomised: Names = None,
        exogenous: Names = None,
        descriptions: dict[str, str] | None = None,
        options: Summary | None = None,
    ) -> Summary:
        """Estimate the causal graph of a table, in seconds to minutes. The other tools take the `run` that it returns.

        `tiers` go from earliest to latest, and a later one cannot cause an earlier one. Leave out columns that you are
        unsure of. `randomised` columns were assigned by chance. Nothing in the table causes `exogenous` ones.
        `descriptions` say what columns with coded names mean.
        """
        knowledge = Knowledge(tiers or (), randomised=randomised or (), exogenous=exogenous or ())
        found = discovered(self._job(table, options, knowledge, codebook=descriptions), None, Observer())
        return run_summary(found, self._folder.write(found, f"{self._folder.path(table).name.split('.')[0]}-run"))

    def explain(self, run: str, a: str, b: str) -> Summary:
        """Why the graph has a link between two columns or not, with each algorithm's votes."""
        found = self._folder.read(run)
        explanation = explain(found, a, b)
        claims = [claim_of(found, link) for link in links_of(found) if {link.cause, link.outcome} == {a, b}]
        chances = dict(zip(("p_a_causes_b", "p_b_causes_a", "p_no_edge"), explanation.probabilities))
        return {"answer": " ".join(claims) or explanation.verdict, **chances, "votes": str(explanation)}

    def contest(
        self,
        run: str,
        tiers: list[list[str]] | None = None,
        forbid: Pairs = None,
        require: Pairs = None,
        separate: Pairs = None,
        randomised: Names = None,
        exogenous: Names = None,
    ) -> Summary:
        """Count the votes again under more knowledge, and return a new `run`. The old one stays.

        Pairs are [cause, effect]. `separate` means that neither causes the other. New `tiers` replace the old.
        """
        rules = Knowledge(
            tiers=tiers or (),
            forbidden=forbid or (),
            required=require or (),
            forbidden_adjacencies=separate or (),
            randomised=randomised or (),
            exogenous=exogenous or (),
        )
        if not rules:
            raise InputError("nothing is contested; give tiers, forbid, require, separate, randomised or exogenous")
        found = run_job(prepare_contest(self._folder.read(run), rules))
        return run_summary(found, self._folder.write(found, self._folder.path(run).name.rstrip("-0123456789")))

    def effect(
        self,
        run: str,
        cause: str,
        outcome: str,
        between: tuple[Value, Value] | None = None,
        level: Value | None = None,
        population: Literal["all", "treated"] = "all",
        by: str | None = None,
        instrument: str | None = None,
        adjust: Names = None,
        horizon: float | None = None,
        through: Names = None,
    ) -> Summary:
        """What changing `cause` would do to `outcome`, in the table's units, with a 95% interval from `low` to `high`.

        The design chooses the method, and the graph the covariates, unless `adjust` names them. `between` has two
        values of the cause, `level` a category of the outcome, `by` a column of subgroups, `through` mediators, and
        `horizon` the time by which the risk of an event is taken.
        """
        question = Question(cause, outcome, between, level, population, by, instrument, adjust, horizon, through or ())
        return self._answer(run, "effect", question)

    def drivers(self, run: str, outcome: str, level: Value | None = None) -> Summary:
        """The causes of one column, strongest first."""
        return self._answer(run, "drivers", Question("", outcome, level=level))

    def segments(self, run: str, cause: str, outcome: str) -> Summary:
        """For whom an effect is larger or smaller."""
        return self._answer(run, "segments", Question(cause, outcome))


def _guarded(tool: Callable[..., Summary], rare_cells: RareCells) -> Callable[..., Summary]:
    """The SDK hides the text of any error but its own from the assistant."""

    @wraps(tool)
    def guarded(**arguments: Any) -> Summary:
        try:
            return dict(rare_cells.withheld_from(tool(**arguments)))
        except (InputError, RunError) as error:
            raise ToolError(rare_cells.withheld_from(str(error))) from error

    return guarded


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK passes over an unknown argument, and a misplaced option would be lost in silence."""
        known = inspect.signature(vars(Tools)[name]).parameters if name in _TOOLS else arguments
        if unknown := [argument for argument in arguments if argument not in known]:
            raise ToolError(f"{name} has no argument {unknown[0]!r}; those of reading and design go into `options`")
        return await super().call_tool(name, arguments, context)


_TOOLS = [name for name in vars(Tools) if not name.startswith("_")]


def serve_tools(location: str) -> None:
    """On standard input and output, until the client leaves."""
    folder = Folder(location)
    tools = Tools(folder)
    server = _Server("causal-ensemble", instructions=_INSTRUCTIONS, version=version("causal-ensemble"))
    for name in _TOOLS:
        server.add_tool(_guarded(getattr(tools, name), folder.rare_cells))
    server.run("stdio")

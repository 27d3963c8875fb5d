"""The command line's grammar."""

import argparse
from typing import Any, NoReturn

from ...data.designs.options import DesignOptions
from ...data.tables.options import TableOptions
from ...errors import InputError
from ...lab.experiments.grid import Grid, TableOneSize
from ...lab.simulation.options import Simulation
from ...options import Options
from ...settings import Execution, FitOptions, KnownColumns, VoteOptions
from .flags import add_flags

_TITLES: dict[type[Options], str] = {
    KnownColumns: "prior knowledge of single columns",
    TableOptions: "reading the table",
    DesignOptions: "the study's design",
    FitOptions: "fitting",
    VoteOptions: "voting",
    Execution: "where work runs",
}
_DISCOVERY = (KnownColumns, TableOptions, DesignOptions, FitOptions, VoteOptions)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Without abbreviations, a new flag can never break an old script.
        super().__init__(**options, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _pair(group: Any, flag: str, text: str) -> None:
    group.add_argument(flag, nargs=2, action="append", metavar=("A", "B"), help=text)


def _out(parser: _Parser, text: str = "the run folder to write") -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help=text)


def _positionals(parser: _Parser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, metavar=name.upper())


def _moved_table(parser: _Parser) -> None:
    parser.add_argument("--data", help="the run's table, if it has moved")


def _change_options(parser: _Parser, of_horizon: str = "") -> None:
    parser.add_argument("--between", nargs=2, metavar=("FROM", "TO"), help="two values of the cause to compare")
    text = f"for a survival outcome, the time by which the risk is taken{of_horizon}"
    parser.add_argument("--horizon", type=float, metavar="TIME", help=text)


def _outcome_options(parser: _Parser) -> None:
    parser.add_argument("--level", help="for a categorical outcome, estimate the probability of this category")
    _moved_table(parser)
    parser.add_argument("--json", action="store_true")


def _options(parser: _Parser, *groups: type[Options], only: tuple[str, ...] = ()) -> None:
    for group in groups:
        add_flags(parser, _TITLES[group], group.declared(*only))


def _truth_and_knowledge(parser: _Parser) -> None:
    parser.add_argument("--truth", metavar="GRAPH", help="a true graph to evaluate against")
    parser.add_argument("--knowledge", metavar="FILE", help="tiers, forbidden and required edges: TOML or Tetrad")


def _discovery(parser: _Parser) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, xlsx, Parquet, Feather, Stata, SPSS or SAS; a path or a URL")
    _truth_and_knowledge(parser)
    _options(parser, *_DISCOVERY, Execution)


def _add_run_commands(add: Any) -> None:
    parser = add("discover", "estimate a causal DAG from a table, by a vote of many algorithms")
    _out(parser)
    parser.add_argument("--keep-history", action="store_true", help="write a new folder inside DIR, and report drift")
    parser.add_argument("--no-server", action="store_true", help="run without Prefect, with the same cache and result")
    _discovery(parser)

    parser = add("open", "go from a table or a run to its findings, in the browser")
    parser.add_argument("source", metavar="RUN_OR_DATA", help="a run folder, or a table to discover from")
    parser.add_argument("--out", metavar="DIR", help="new runs are saved inside; default: beside the run, or here")
    _moved_table(parser)
    parser.add_argument("--port", type=int, metavar="N", help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--knowledge", metavar="FILE", help="prior knowledge: tiers, forbidden and required edges")
    _options(parser, *_DISCOVERY)
    _options(parser, Execution, only=("cache",))

    parser = add("mcp", "serve the app's steps to an assistant, by the Model Context Protocol on standard input")
    parser.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="all that it may touch; default: here")

    parser = add("aggregate", "vote on graphs that are already fitted")
    parser.add_argument("votes", metavar="VOTES", help="votes.npz, a run, or a folder of graph files per expert")
    _out(parser)
    parser.add_argument("--data", help="the table, which is used to estimate each expert's competence")
    _truth_and_knowledge(parser)
    _options(parser, KnownColumns, VoteOptions, TableOptions)

    parser = add("evaluate", "compare a graph with the truth; prints JSON")
    parser.add_argument("graph", metavar="GRAPH")
    parser.add_argument("--truth", required=True, metavar="GRAPH")

    parser = add("explain", "say why an edge is there or not")
    _positionals(parser, "run", "a", "b")
    parser.add_argument("--json", action="store_true")

    parser = add("effect", "estimate the total effect of one variable on another")
    _positionals(parser, "run", "cause", "outcome")
    _change_options(parser, "; in a series, the impulse response up to this lag")
    parser.add_argument(
        "--population", choices=("all", "treated"), help="the rows to average the effect over; default all"
    )
    parser.add_argument("--by", metavar="NAME", help="also estimate within each value, or tertile, of this column")
    parser.add_argument("--instrument", metavar="NAME", help="a column that affects the outcome only through the cause")
    parser.add_argument("--adjust", nargs="*", action="extend", metavar="NAME", help="adjust for exactly these columns")
    text = "also split the effect into the part through these mediators, and the rest"
    parser.add_argument("--through", nargs="+", action="extend", metavar="NAME", help=text)
    _outcome_options(parser)

    parser = add("segments", "find for whom an effect is larger or smaller")
    _positionals(parser, "run", "cause", "outcome")
    _change_options(parser)
    _outcome_options(parser)

    parser = add("changes", "find the variables whose dependence on their causes has changed in new data")
    _positionals(parser, "run", "data")
    parser.add_argument("--json", action="store_true")

    parser = add("drivers", "rank the causes of one variable")
    _positionals(parser, "run", "outcome")
    _outcome_options(parser)

    parser = add("audit", "check a DAG that you drew against the data and the vote")
    parser.add_argument("graph", metavar="GRAPH", help="dagitty, an edge list, a matrix, GraphML, GML or Tetrad text")
    parser.add_argument("data", metavar="DATA")
    _out(parser)
    text = "compare this effect under both graphs; default: dagitty's exposure and outcome"
    parser.add_argument("--effect", nargs=2, metavar=("CAUSE", "OUTCOME"), help=text)
    _options(parser, *_DISCOVERY)

    parser = add("questions", "list the most useful questions for someone who knows the subject, or ask them")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("-n", type=int, default=5, metavar="N", help="the number of questions, at most; default 5")
    parser.add_argument("--out", metavar="DIR", help="ask them in turn, and write the new run with its knowledge here")
    parser.add_argument("--json", action="store_true")

    parser = add("suggest", "draft a knowledge file from the columns' names, to review")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--out", required=True, metavar="FILE", help="the knowledge file to write; never replaced")
    parser.add_argument("--model-url", metavar="URL", help="ask a language model at this OpenAI-compatible endpoint")
    parser.add_argument("--model", metavar="NAME", help="that model's name; any key comes from $OPENAI_API_KEY")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="how long to wait for it; default 600")
    _options(parser, VoteOptions, only=("codebook",))
    _options(parser, TableOptions)

    parser = add("contest", "count the votes again with more prior knowledge")
    parser.add_argument("run", metavar="RUN")
    _out(parser)
    _pair(parser, "--forbid", "A does not cause B")
    _pair(parser, "--require", "A causes B")
    _pair(parser, "--separate", "neither causes the other")
    _truth_and_knowledge(parser)
    parser.add_argument(
        "--replace-knowledge", action="store_true", help="discard the run's rules, and use only new ones"
    )
    parser.add_argument("--threshold", type=float, metavar="P", help="a new threshold for keeping an edge")
    parser.add_argument("--refit", action="store_true", help="run the experts again under the knowledge")
    _moved_table(parser)
    _options(parser, KnownColumns, Execution)

    parser = add("network", "train or contest a neural network whose weights are a graph")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--target", required=True, metavar="NAME", help="a numeric or binary column")
    _out(parser, "the folder for the model")
    parser.add_argument("--resume", metavar="DIR", help="continue from this model folder")
    parser.add_argument("--inject", metavar="GRAPH", help="allow only the edges of this graph or run")
    parser.add_argument("--knowledge", metavar="FILE", help="allow only what this knowledge allows")
    parser.add_argument("--threshold", type=float, metavar="TAU", help="allow only edges with a weight above this")
    _pair(parser, "--forbid", "remove the edge from A to B")
    parser.add_argument("--epochs", type=int, metavar="N", help="the number of epochs, at most; default 200")
    add_flags(parser, "training", VoteOptions.declared("seed", "device"))
    _options(parser, TableOptions)


def _add_service_commands(add: Any) -> None:
    port = {"type": int, "default": 4200, "help": "the UI's port, if no PREFECT_API_URL is set; default 4200"}
    parser = add("serve", "run discovery on a schedule, and report drift")
    parser.add_argument("--cron", required=True, help="such as '0 6 * * *', in UTC")
    parser.add_argument("--out", default="runs", metavar="DIR", help="each run gets a folder inside; default runs")
    parser.add_argument("--name", help="the deployment's name; default: the table's")
    parser.add_argument("--port", **port)
    _discovery(parser)

    parser = add("ui", "open the Prefect UI on the history of runs")
    parser.add_argument("--port", **port)
    parser.add_argument("--no-browser", action="store_true")

    parser = add("cache", "show the cache's size, or prune it")
    parser.add_argument("action", nargs="?", default="info", choices=("info", "prune", "clear"))
    parser.add_argument("--older-than", type=float, metavar="DAYS", help="prune entries unused for this long")
    parser.add_argument("--max-size", type=float, metavar="MB", help="prune the least recently used beyond this")
    _options(parser, Execution, only=("cache",))

    parser = add("check-gpu", "run all that can use a GPU on it and on the CPU, compare the results, and time both")
    parser.add_argument("--variables", type=int, default=20, metavar="N", help="of the simulated table; default 20")

    add("experts", "list the experts, the data that they take and their options")


def _add_experiment_commands(add: Any) -> None:
    parser = add("simulate", "make a table with a known graph")
    _out(parser, "the folder for data.csv and truth.csv")
    parser.add_argument("--network", metavar="BIF", help="sample this Bayesian network")
    add_flags(parser, "the random model", Simulation.declared())

    parser = add("simulate-votes", "the voting paper's simulation of noisy experts")
    _out(parser, "the folder for tables and plots")
    add_flags(parser, "sizes", Grid.declared())
    _options(parser, VoteOptions, only=("restarts", "seed", "device"))
    _options(parser, Execution, only=("cache",))

    parser = add("benchmark", "the voting paper's Table 1")
    text = "holds NAME/data.csv and NAME/truth.csv; default: Sachs, and fresh draws of six of the paper's tables"
    parser.add_argument("data", nargs="?", default=None, metavar="FOLDER", help=text)
    _out(parser, "the folder for the tables")
    text = "default: the paper's nine if all are there, else every one"
    parser.add_argument("--tables", nargs="+", action="extend", metavar="NAME", help=text)
    add_flags(parser, "fitting", TableOneSize.declared())
    _options(parser, VoteOptions, only=("restarts", "seed", "device"))
    _options(parser, Execution)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(version("causal-ensemble"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="causal-ensemble", description="Many causal discovery algorithms, one voted DAG.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text)

    for add_commands in (_add_run_commands, _add_service_commands, _add_experiment_commands):
        add_commands(add)
    return parser

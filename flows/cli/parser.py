"""The command line's grammar. An option that is not given is absent, so defaults live in one place."""

import argparse
import json
from typing import Any, NoReturn

from ...errors import InputError
from ...settings import DEVICES, ESTIMATORS, REDUCTIONS, RESAMPLINGS, RULES, FitOptions, VoteOptions
from ...tables.options import TRANSFORMS


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Without abbreviations, a new flag can never break an old script.
        super().__init__(**options, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _ExpertOption(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, text: Any, _: str | None = None) -> None:
        try:
            key, value = text.rsplit("=", 1)
            expert, option = key.rsplit(".", 1)
            vars(namespace).setdefault(self.dest, {}).setdefault(expert, {})[option] = float(value)
        except ValueError:
            parser.error(f"--expert-option takes EXPERT.OPTION=NUMBER; got {text!r}")


def _list(group: Any, flag: str, metavar: str, text: str, **options: Any) -> None:
    group.add_argument(flag, nargs="+", action="extend", metavar=metavar, help=text, **options)


def _pair(group: Any, flag: str, text: str) -> None:
    group.add_argument(flag, nargs=2, action="append", metavar=("A", "B"), help=text)


def _out(parser: _Parser, text: str = "the run folder to write") -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help=text)


def _truth_and_knowledge(parser: _Parser) -> None:
    parser.add_argument("--truth", metavar="GRAPH", help="a true graph to evaluate against")
    parser.add_argument("--knowledge", metavar="FILE", help="tiers, forbidden and required edges: TOML or Tetrad")


def _reading(parser: _Parser) -> None:
    group = parser.add_argument_group("reading the table")
    _list(group, "--columns", "NAME", "use only these columns")
    _list(group, "--drop", "NAME", "leave these columns out")
    _list(group, "--categorical", "NAME", "treat as categories")
    _list(group, "--continuous", "NAME", "treat as quantities")
    _list(group, "--missing", "MARK", "further marks of a missing value, such as -200")
    _list(group, "--not-missing", "MARK", "usual marks that are values here, such as NA")
    _list(group, "--names", "NAME", "column names, for a file without a header")
    group.add_argument("--transform", choices=TRANSFORMS, help="applied to every quantity")
    group.add_argument("--separator", metavar="CHAR")
    group.add_argument("--decimal", metavar="CHAR", help="the decimal mark, . or ,")
    group.add_argument("--encoding", help="needed unless UTF-8, UTF-16 or Windows-1252")
    group.add_argument("--sheet", help="the sheet of an xlsx workbook")


def _fitting(parser: _Parser) -> None:
    group = parser.add_argument_group("fitting")
    group.add_argument("--experts", metavar="NAME,NAME", help="or default, paper, linear; see the experts command")
    group.add_argument("--expert-option", dest="expert_options", action=_ExpertOption, metavar="EXPERT.OPTION=NUMBER")
    group.add_argument("--resamples", type=int, metavar="N", help=f"default {FitOptions.resamples}")
    group.add_argument("--resampling", choices=RESAMPLINGS, help=f"default {FitOptions.resampling}; block for series")
    group.add_argument("--max-rows", type=int, metavar="N", help=f"of one resample; default {FitOptions.max_rows}")


def _seed_and_device(group: Any) -> None:
    group.add_argument("--seed", type=int, metavar="N", help="default 0")
    group.add_argument("--device", choices=DEVICES, help="default auto")


def _voting(parser: _Parser) -> None:
    group = parser.add_argument_group("voting")
    group.add_argument("--estimator", choices=ESTIMATORS, help=f"default {VoteOptions.estimator}")
    group.add_argument("--rule", choices=RULES, help="default bayes, or linear with the ot estimator")
    group.add_argument("--within-experts", choices=REDUCTIONS, help="first reduce each expert's graphs to one")
    group.add_argument("--across-profiles", choices=REDUCTIONS, help="vote on each profile, then combine")
    group.add_argument("--profiles", type=int, metavar="N", help=f"default {VoteOptions.profiles}")
    group.add_argument("--restarts", type=int, metavar="N", help=f"of the ot estimator; default {VoteOptions.restarts}")
    group.add_argument("--threshold", type=float, metavar="P", help="keep edges more probable than this; default 0.5")
    group.add_argument("--fdr", type=float, metavar="Q", help="instead, the expected share of false edges")
    _seed_and_device(group)


def _cache(group: Any) -> None:
    group.add_argument("--cache", metavar="DIR", help="default: $CAUSAL_ENSEMBLE_CACHE, or the user's cache folder")


def _execution(parser: _Parser) -> None:
    group = parser.add_argument_group("where work runs")
    group.add_argument("--workers", type=int, metavar="N", help="default: one per core")
    group.add_argument("--scheduler", metavar="ADDRESS", help="join this Dask cluster")
    group.add_argument("--cluster-class", metavar="CLASS", help="start this kind, such as dask_jobqueue.SLURMCluster")
    group.add_argument("--cluster-options", type=json.loads, metavar="JSON", help="that class's arguments")
    _cache(group)
    group.add_argument("--fit-timeout", type=float, metavar="SECONDS", help="stop one fit after this; default 900")
    group.add_argument("--time-budget", type=float, metavar="SECONDS", help="stop fitting, and vote on what is done")


def _discovery(parser: _Parser) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, TSV, Parquet or xlsx; a path or a URL")
    for add in (_truth_and_knowledge, _reading, _fitting, _voting, _execution):
        add(parser)


def _add_run_commands(add: Any) -> None:
    parser = add("discover", "from a table to a voted causal DAG")
    _out(parser)
    parser.add_argument("--keep-history", action="store_true", help="write a new folder inside DIR, and report drift")
    _discovery(parser)

    parser = add("aggregate", "vote on graphs that are already fitted")
    parser.add_argument("votes", metavar="VOTES", help="votes.npz, a run, or a folder of graph files per expert")
    _out(parser)
    parser.add_argument("--data", help="the table, so that it can say whom to trust")
    for add_options in (_truth_and_knowledge, _voting, _reading):
        add_options(parser)

    parser = add("evaluate", "compare a graph with the truth; prints JSON")
    parser.add_argument("graph", metavar="GRAPH")
    parser.add_argument("--truth", required=True, metavar="GRAPH")

    parser = add("explain", "say why an edge is there or not")
    for name in ("run", "a", "b"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("--json", action="store_true")

    parser = add("contest", "vote again under more knowledge")
    parser.add_argument("run", metavar="RUN")
    _out(parser)
    _pair(parser, "--forbid", "A does not cause B")
    _pair(parser, "--require", "A causes B")
    _pair(parser, "--separate", "neither causes the other")
    _truth_and_knowledge(parser)
    parser.add_argument("--threshold", type=float, metavar="P")
    parser.add_argument("--refit", action="store_true", help="run the experts again under the knowledge")
    parser.add_argument("--data", help="the run's table, if it has moved")
    _execution(parser)

    parser = add("network", "train or contest a neural network whose weights are a graph")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--target", required=True, metavar="NAME", help="a quantity, or a column with two values")
    _out(parser, "the folder for the model")
    parser.add_argument("--resume", metavar="DIR", help="continue from this model folder")
    parser.add_argument("--inject", metavar="GRAPH", help="allow only the edges of this graph or run")
    parser.add_argument("--knowledge", metavar="FILE", help="allow only what this knowledge allows")
    parser.add_argument("--threshold", type=float, metavar="TAU", help="allow only edges heavier than this")
    _pair(parser, "--forbid", "remove the edge from A to B")
    parser.add_argument("--epochs", type=int, metavar="N", help="at most; default 200")
    _seed_and_device(parser)
    _reading(parser)


def _add_service_commands(add: Any) -> None:
    port = {"type": int, "default": 4200, "help": "of the UI, if no PREFECT_API_URL is set; default 4200"}
    parser = add("serve", "run discovery on a schedule, and report drift")
    parser.add_argument("--cron", required=True, help="such as '0 6 * * *', in UTC")
    parser.add_argument("--out", default="runs", metavar="DIR", help="each run gets a folder inside; default runs")
    parser.add_argument("--name", help="of the deployment; default: the table's")
    parser.add_argument("--port", **port)
    _discovery(parser)

    parser = add("ui", "open the Prefect UI on the history of runs")
    parser.add_argument("--port", **port)
    parser.add_argument("--no-browser", action="store_true")

    parser = add("cache", "show the cache's size, or prune it")
    parser.add_argument("action", nargs="?", default="info", choices=("info", "prune", "clear"))
    parser.add_argument("--older-than", type=float, metavar="DAYS", help="prune entries unused for this long")
    parser.add_argument("--max-size", type=float, metavar="MB", help="prune the least recently used beyond this")
    _cache(parser)

    add("experts", "list the experts, the data that they take and their options")


def _add_experiment_commands(add: Any) -> None:
    parser = add("simulate", "make a table with a known graph")
    _out(parser, "gets data.csv and truth.csv")
    parser.add_argument("--network", metavar="BIF", help="sample this Bayesian network")
    for flag in ("--variables", "--rows", "--batches", "--seed"):
        parser.add_argument(flag, type=int, metavar="N")
    for flag in ("--edges-per-variable", "--strength", "--categorical-share", "--skew"):
        parser.add_argument(flag, type=float, metavar="X")
    parser.add_argument("--graph", help="er or sf")
    parser.add_argument("--mechanism", help="linear, nearly-linear, gp, gp-add, mlp, mim, interaction or uneven-noise")
    parser.add_argument("--noise", help="gauss, exp, gumbel, uniform or laplace")

    parser = add("simulate-votes", "the voting paper's simulation of noisy experts")
    _out(parser, "gets tables and plots")
    _list(parser, "--variables", "D", "default 10 20 30 40 50", type=int)
    _list(parser, "--graphs", "P", "per expert; default 10 30 50", type=int)
    _list(parser, "--experts", "N", "default 3 5 7 9", type=int)
    parser.add_argument("--restarts", type=int, metavar="N", help="default 30")
    _seed_and_device(parser)
    _cache(parser)

    parser = add("benchmark", "the voting paper's Table 1, on a folder of tables")
    parser.add_argument("data", metavar="FOLDER", help="holds NAME/data.csv and NAME/truth.csv")
    _out(parser, "gets the tables")
    _list(parser, "--tables", "NAME", "default: the paper's nine if all are there, else every one")
    parser.add_argument("--resamples", type=int, metavar="N", help="default 50")
    parser.add_argument("--restarts", type=int, metavar="N", help="default 30")
    _seed_and_device(parser)
    _execution(parser)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        import causal_ensemble

        print(causal_ensemble.__version__)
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

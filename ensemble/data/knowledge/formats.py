"""Knowledge files: our TOML, and Tetrad's text format."""

import json
import re
import tomllib
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product

import tomli_w

from ...errors import InputError, require_known
from ...files import Location, read_text
from ...graphs.graph import MAX_PAIRS
from ...text import lagged, split_tetrad_lag
from .design import NOW, Design
from .rules import Knowledge

_TETRAD_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_STRING_OR_COMMENT = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'""")


def read_knowledge(source: Knowledge | Location | None, design: Design | None = None) -> Knowledge:
    """In a series, `design` gives Tetrad's lagged names their meaning."""
    if source is None or isinstance(source, Knowledge):
        return source or Knowledge()
    text = re.sub(r"\r\n?", "\n", read_text(source))
    if not text.strip():
        raise InputError(f"{source} is empty")
    is_tetrad = re.search(rf"^\W*(/knowledge|{'|'.join(_TETRAD_SECTIONS)})\W*$", text, re.M | re.I)
    if not is_tetrad:
        return _from_toml(text, source)
    knowledge = _from_tetrad(text, source)
    return _with_tetrad_lags(knowledge, design) if design else knowledge


def to_toml(knowledge: Knowledge) -> str:
    return tomli_w.dumps(knowledge.as_dict())


def _from_toml(text: str, source: Location) -> Knowledge:
    # tomllib's time grows with the square of a key's depth.
    if re.search(r"(?:\.[\w \t-]*){10}", _STRING_OR_COMMENT.sub("", text)):
        raise InputError(f"{source} has a key of many dotted parts, but the keys of a knowledge file have one")
    try:
        written = tomllib.loads(text)
        require_known("key", written, Knowledge().as_dict())
        knowledge = Knowledge(**written)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is neither TOML nor a Tetrad knowledge file: {error}") from error

    return replace(knowledge, origins=dict(_origins(knowledge, text, source)))


def _origins(knowledge: Knowledge, text: str, source: Location) -> Iterator[tuple[tuple[str, tuple[str, ...]], str]]:
    """tomllib keeps no positions, so each rule is looked for among the strings that follow the rule before it."""
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    for key, rules in groupby(knowledge.names_in_rules(), lambda rule: rule[0]):
        start = re.search(rf"^[ \t]*[\"']?{key}[\"']?\s*=", text, re.M)
        place = start.end() if start else 0
        strings = (found for found in _STRING_OR_COMMENT.finditer(text, place) if found[0][0] != "#")
        for _, names in rules:
            wanted = [json.dumps(name, ensure_ascii=False)[1:-1] for name in names]
            latest: list[str] = []
            for found in strings:
                latest = [*latest, found[0][1:-1]][-len(names) :]
                if latest == wanted:
                    place = found.start()
                    break
            yield (key, names), f"{source}, line {bisect(line_starts, place)}"


def _tetrad_lines(text: str, source: Location) -> Iterator[tuple[str, list[str], str]]:
    section = None
    for number, line in enumerate(text.splitlines(), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^\s,]+)', line)]
        if not words or words[0].startswith("//") or words[0].lower() == "/knowledge":
            continue
        # A column may be named #kids, so # opens a comment only where the line could not be a rule.
        can_be_rule = (section or "").endswith("group") or (len(words) == 2 and (section or "").endswith("direct"))
        if words[0].startswith("#") and not (can_be_rule and words[0].strip("#")):
            continue
        if words[0].lower() in _TETRAD_SECTIONS:
            section = words[0].lower()
        elif section is None:
            raise InputError(f"{source}, line {number}: expected one of {', '.join(_TETRAD_SECTIONS)}")
        else:
            yield section, words, f"{source}, line {number}"


def _from_tetrad(text: str, source: Location) -> Knowledge:
    tiers: dict[int, list[str]] = {}
    flags: dict[int, str] = {}
    origins: dict[tuple[str, tuple[str, ...]], str] = {}
    sources: list[str] = []
    groups: list[tuple[str, list[str], list[str], str]] = []  # the kind of rule, its causes and effects, and its line
    for section, words, where in _tetrad_lines(text, source):
        key = "required" if section.startswith("require") else "forbidden"
        if section == "addtemporal":
            tier = re.fullmatch(r"(\d{1,9})([*-]*)", words[0])
            if not tier:
                raise InputError(f"{where}: a tier starts with its number, as in '1 a b' or '2* c d'")
            number = int(tier[1])
            tiers.setdefault(number, []).extend(words[1:])
            flags[number] = flags.get(number, "") + tier[2]
            origins.update({("tiers", (name,)): where for name in words[1:]})
        elif section.endswith("group"):  # a line of sources, then a line of targets
            groups.append((key, sources, words, where))
            sources = [] if sources else words
        elif len(words) == 2:
            groups.append((key, words[:1], words[1:], where))
        else:
            raise InputError(f"{where}: an edge is two names, a cause and its effect; got {len(words)}")
    if sources:
        raise InputError(f"{source}: the group {' '.join(sources)} lacks its line of effects")
    numbers = sorted(number for number, names in tiers.items() if names)
    for place, number in enumerate(numbers):
        if "-" in flags[number]:  # this tier may cause only the next one
            distant = [name for later in numbers[place + 2 :] for name in tiers[later]]
            groups += [("forbidden", [name], distant, origins["tiers", (name,)]) for name in tiers[number]]
    if (count := sum(len(causes) * len(effects) for _, causes, effects, _ in groups)) > MAX_PAIRS:
        raise InputError(f"{source} has rules for {count:,} pairs; the limit is {MAX_PAIRS:,}")
    for key, causes, effects, where in groups:
        origins.update({(key, pair): where for pair in product(causes, effects)})
    return Knowledge(
        [tiers[number] for number in numbers],
        [place for place, number in enumerate(numbers, 1) if "*" in flags[number]],
        forbidden=[(names[0], names[1]) for kind, names in origins if kind == "forbidden"],
        required=[(names[0], names[1]) for kind, names in origins if kind == "required"],
        origins=origins,
    )


def _with_tetrad_lags(knowledge: Knowledge, design: Design) -> Knowledge:
    """Translate Tetrad's lagged names. In a file that has names such as `x:1`, a bare `x` means lag 0 alone."""
    series = design.lags
    moments = {name: split_tetrad_lag(name) for _, names in knowledge.origins for name in names}
    moments = {name: moment for name, moment in moments.items() if moment[0] in series and name not in series}
    if not moments:
        return knowledge

    def renamed(name: str) -> str:
        return lagged(*moments[name]) if name in moments else name + NOW * (name in series)

    def is_in_run(name: str) -> bool:
        return name not in moments or renamed(name) in design.past

    def into_the_present(a: str, b: str) -> tuple[str, str]:
        (cause, lag), (effect, shift) = (moments.get(name, (name, 0)) for name in (a, b))
        return (lagged(cause, lag - shift) if lag > shift else renamed(cause), effect) if lag >= shift else (a, b)

    return replace(
        knowledge,
        tiers=[[renamed(name) for name in tier if is_in_run(name)] for tier in knowledge.tiers],
        # Nothing causes a lagged variable, and a lag that the run lacks has no edges.
        forbidden=[(renamed(a), b) for a, b in knowledge.forbidden if is_in_run(a) and b not in moments],
        required=[into_the_present(a, b) for a, b in knowledge.required],
    )

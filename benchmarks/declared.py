"""What declaring the time and the unit does on real tables, beside reading their rows as independent.

python benchmarks/declared.py DATA

DATA holds `working/labels.csv` with its tables, and the series with a known graph in `real` and `suite`.
It also holds `studies/gas-turbine.csv`.
"""

import argparse
import logging
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd
from cases import in_parallel
from designs import pcmci_graph
from series import Links, f1, pcmci_links, var_links

import causal_ensemble as ce
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.text import split_lag

WITH_A_GRAPH = ("suite/arctic", "real/alarms-18", "real/lathe-probe", "real/danube-daily")
logging.disable(logging.WARNING)


def links_in(graph: ce.Graph) -> Links:
    """Its edges between different columns, at any lag."""
    links = {(split_lag(source)[0], target) for source, target in graph.edges}
    return {(source, target) for source, target in links if source != target}


def counts(labels: dict[str, str], found: Links) -> dict[str, int]:
    """A plain link is shown if the graph has a directed path for it."""
    tier = {name: number for number, names in enumerate(labels["tiers"].split("|")) for name in names.split(";")}
    plain = [link.split(">") for link in labels["links"].split(";")]
    absent = {frozenset(pair.split(">")) for pair in labels["absent"].split(";")}
    paths = nx.transitive_closure(nx.DiGraph(found))
    between_tiers = [tier[b] - tier[a] for a, b in found if a in tier and b in tier and tier[a] != tier[b]]
    return {
        "edges": len(found),
        "shown": sum(paths.has_edge(*link) for link in plain),
        "forward": sum(step > 0 for step in between_tiers),
        "backward": sum(step < 0 for step in between_tiers),
        "absent": sum(frozenset(link) in absent for link in found),
    }


def working_table(folder: Path, labels: dict[str, str]) -> dict:
    path = folder / f"{labels['name']}.csv"
    row: dict = {"table": labels["name"], "plain links": labels["links"].count(">")}
    independent = links_in(ce.discover(path, design="none").graph)
    row |= {f"{name}, independent": count for name, count in counts(labels, independent).items()}
    try:
        found = links_in(
            ce.discover(path, time=labels["time"] or None, group=labels["unit"] or None, design="none").graph
        )
    except ce.InputError as error:
        print(f"{labels['name']} is refused, and counts as the empty graph: {error}")
        found = set()
    return row | {f"{name}, declared": count for name, count in counts(labels, found).items()}


def working(folder: Path) -> pd.DataFrame:
    labels = pd.read_csv(folder / "labels.csv", keep_default_na=False)
    with_design = labels[(labels.time != "") | (labels.unit != "")].to_dict("records")
    frame = pd.DataFrame(in_parallel(partial(working_table, folder), with_design))
    frame.loc[len(frame)] = ["all", *frame.iloc[:, 1:].sum()]
    return frame


def with_a_graph(folder: Path) -> dict:
    frame = pd.read_csv(folder / "data.csv")
    truth = set(pd.read_csv(folder / "truth.csv").itertuples(index=False, name=None))
    by_var, order = var_links(frame)
    lags = min(max(order, 2), 8)
    declared = ce.discover(frame, lags="auto", design="none")
    probable = declared.links.query("probability > 0.5")
    # PCMCI+ leaves some links undirected. It gets the better of counting them one way and both ways.
    by_pcmci = pcmci_links(frame, lags), links_in(pcmci_graph(frame.to_numpy(float)[None], list(frame), lags))
    scores = {
        "declared": f1(truth, links_in(declared.graph)),
        "its links above 0.5": f1(truth, set(zip(probable.source, probable.target))),
        "independent": f1(truth, links_in(ce.discover(frame, design="none").graph)),
        "PCMCI+": max(f1(truth, found) for found in by_pcmci),
        "VAR": f1(truth, by_var),
    }
    return {"series": folder.name, "true links": len(truth)} | {name: round(score, 2) for name, score in scores.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print(markdown_table(working(data / "working")), end="\n\n", flush=True)
    print(markdown_table(pd.DataFrame(in_parallel(with_a_graph, [data / name for name in WITH_A_GRAPH]))))
    turbine = ce.discover(data / "studies/gas-turbine.csv", lags="auto", design="none")
    probability = turbine.links.set_index(["source", "target"]).probability["AT", "NOX"]
    print(f"gas turbine: AT -> NOX has {probability:.2f}; drawn: {('AT', 'NOX') in links_in(turbine.graph)}")

"""Total SHD on the tuning tables when one default is changed at a time. 20 resamples keep it affordable."""

import pandas as pd
from stored_votes import Case, in_parallel, simulated
from tables import tuning_tables

from causal_ensemble.evaluation.metrics import shd
from causal_ensemble.experiments.markdown import markdown_table
from causal_ensemble.experts.registry import COMMITTEES
from causal_ensemble.voting.decision import decide

RESAMPLES = 20


def measure(case: Case) -> dict[str, int]:
    default = COMMITTEES["default"][case.table.kind]
    votes = {"default": case.votes(count=RESAMPLES), "bootstrap": case.votes(resampling="bootstrap", count=RESAMPLES)}
    votes["50 resamples"] = case.votes()
    for names in (("shapley-pc",), ("ges", "hc"), ("boss",), ("anm",)):
        votes[f"without {', '.join(names)}"] = case.votes([e for e in default if e not in names], count=RESAMPLES)
    for names in (("cam",), ("score",), ("ica-lingam", "direct-lingam")):
        votes[f"with {', '.join(names)}"] = case.votes([*default, *names], count=RESAMPLES)
    errors = {name: shd(case.truth, decide(case.posterior(own)).dag) for name, own in votes.items()}
    for threshold in (0.3, 0.7):
        errors[f"threshold {threshold}"] = shd(
            case.truth, decide(case.posterior(votes["default"]), None, threshold).dag
        )
    errors["no anchor"] = shd(case.truth, decide(case.posterior(votes["default"], anchored=False)).dag)
    return errors


if __name__ == "__main__":
    cases = [case for case in simulated(tuning_tables()) if not case.name.startswith("messy")]
    totals = pd.DataFrame(in_parallel(measure, cases)).sum()
    print(markdown_table(totals.rename_axis("change").reset_index(name="total SHD")))

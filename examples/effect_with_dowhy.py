"""From a table to an effect: discover the graph, export it, and let DoWhy adjust for confounding."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from dowhy import CausalModel

import causal_ensemble

# Rain raises both the fertiliser used and the crop. The true effect of fertiliser is 2.
noise = np.random.default_rng(0).uniform(-1, 1, (3, 3000))
rain = noise[0]
fertiliser = 1.5 * rain + noise[1]
table = pd.DataFrame({"rain": rain, "fertiliser": fertiliser, "crop": 2 * fertiliser + 3 * rain + noise[2]})

with tempfile.TemporaryDirectory() as folder:
    causal_ensemble.discover(table, resamples=10).save(folder)
    graph = Path(folder, "graph.gml").read_text()

model = CausalModel(table, treatment="fertiliser", outcome="crop", graph=graph)
estimate = model.estimate_effect(model.identify_effect(), method_name="backdoor.linear_regression")
print(f"unadjusted slope: {np.polyfit(table.fertiliser, table.crop, 1)[0]:.2f}")
print(f"estimated effect: {estimate.value:.2f}")

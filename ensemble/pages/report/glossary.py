"""The terms that the pages use, each with its meaning."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str  # finds it in a text
    meaning: str


# fmt: off
TERMS = (
    Term("Graph, edge", r"\bgraph|\bedge|DAG",
         "The graph, or DAG, is the picture of what affects what. An edge, or link, is one of its arrows: a direct "
         "cause. A dotted line is a link whose direction is open."),
    Term("Probability", r"\(probability",
         "How sure the analysis is. Of links that get 90%, about nine in ten should be right."),
    Term("Effect", r"\beffect",
         "What would happen if the cause were changed, by all paths together. A direct effect is the part that goes "
         "through no other column."),
    Term("Plausible range", r"plausibl|95%",
         "A 95% confidence interval: the sizes that fit the table, if the assumptions hold."),
    Term("Percentage points", r"percentage points", "From 10% to 13% is a rise of 3 percentage points."),
    Term("Hidden cause", r"hidden|confound",
         "An unmeasured confounder: something outside the table that affects two columns, so that they move together."),
    Term("Adjusting, covariate", r"adjust|covariate",
         "To compare only rows that are alike in some other columns. Those columns are the covariates."),
    Term("Tier", r"\btier", "A step in an order of the columns. A later tier cannot cause an earlier one."),
    Term("Randomised", r"randomised", "Assigned by chance, as in an experiment."),
    Term("Exogenous", r"exogenous", "Set from outside, so that nothing in the table causes it."),
    Term("Independent", r"independen", "Two columns are independent if one tells nothing about the other."),
    Term("Imputed", r"imput", "Missing values were filled in with likely ones, drawn from the other columns."),
    Term("Slope, nonlinear", r"slope|nonlinear|spline",
         "A slope is the change in the outcome for one more unit of the cause. A nonlinear effect is a curve, whose "
         "slope varies. A spline is a flexible curve."),
    Term("Standard deviation", r"standard deviation|variance",
         "How far values typically lie from their mean. The variance is its square."),
    Term("Overlap, propensity score", r"overlap|propensity",
         "A row's propensity score is its chance of being treated. With poor overlap, treated and untreated rows are "
         "too unlike to be compared well."),
    Term("Doubly robust, cross-fitted", r"doubly robust",
         "A method that models both who is treated and the outcome, and works if either model is right. No row is "
         "predicted by a model that has seen it."),
    Term("Arm", r"\barms?\b", "One of the groups that are compared, such as a treatment or a placebo."),
    Term("Censoring, survival", r"censor|survival|follow-up",
         "A row's follow-up can end before its event happens. A survival curve shows the share still without it."),
    Term("Panel, fixed effects", r"panel|fixed effects|clustered",
         "A panel follows the same units over time. With fixed effects, each unit is compared only with itself. "
         "Clustered errors allow for a unit's rows being alike."),
    Term("Difference in differences", r"difference in differences|event study|parallel",
         "Compares the change in units that adopted a policy with the change in those that had not, assuming parallel "
         "trends. An event study shows that gap for each period before and after."),
    Term("Synthetic control", r"synthetic", "A blend of other units that matched the treated one until the change."),
    Term("Cutoff", r"cutoff|discontinuity", "Compares rows just below and just above the threshold of a treatment."),
    Term("Instrument", r"instrument|complier",
         "A column that moves the cause, and the outcome only through it. Compliers are the rows that it moves."),
    Term("Mediator", r"mediat", "A column that lies on the path from a cause to its outcome."),
    Term("Scale", r"\bscales?\b",
         "Several questions or sensors that measure one thing, and are averaged. Cronbach's alpha says how well they "
         "agree, from 0 to 1."),
    Term("Wave", r"\bwaves?\b", "One of several occasions on which the same thing was measured."),
    Term("Lag", r"\blag|\[t-",
         'The number of time steps from a cause to its effect. x[t-1] is x one step earlier. The voter "all lags" '
         "judges a link over all its lags together."),
    Term("Detrending", r"detrend", "Removing slow trends and seasons from a series, which would make all look linked."),
    Term("p", r"\bp [=<]|significan",
         "How often chance alone would give a pattern this clear. A small p means that it is hardly chance."),
    Term("Expert, resample", r"expert|resample|subsample",
         "An expert is one of the algorithms that vote. Each is fitted many times, on random parts of the rows."),
)
# The rows of an edge's votes.
VOTERS = {
    "Prior, posterior": "A pair's probabilities before any vote, from the table's statistics alone; and after all.",
    "Anchor": "Our own search, which recombines the experts' best graphs.",
    "Tree": "The fewest and strongest links that join all columns.",
    "Strong edges": "A search that keeps only the edges that the data show very clearly.",
    "Partial correlations": "Whether two columns move together after adjusting for all the others.",
    "FCI, mixed graphs": "Two searches that allow for hidden causes.",
    "Independence tests": "Whether two columns stay related once their causes in the graph are allowed for.",
    "All rows, as observed": "A search of the whole table; and in a series, the vote without lags or detrending.",
    "Causal order": "Whether a column's other links show it to be early or late.",
    "Implied, beliefs": "A direction that follows from your knowledge about other edges; and one that you lean to.",
    "Names": "What the columns' names suggest about the direction.",
    "Log-odds": "Weight of evidence. Each unit multiplies the odds by 2.7, so 3 make them 20 times as high.",
}
# fmt: on


def terms_in(text: str) -> list[Term]:
    return [term for term in TERMS if re.search(term.pattern, text, re.IGNORECASE)]

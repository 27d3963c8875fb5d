"""Contestable networks on Adult: does knowledge cost accuracy, and how many edges does it save?

python benchmarks/adult.py ADULT_FILE [ROWS...]

ADULT_FILE is `adult.data` from https://archive.ics.uci.edu/dataset/2/adult, or a copy with a header.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from itertools import product

import pandas as pd
from cases import WORKERS
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from causal_ensemble import ContestableClassifier, Knowledge
from causal_ensemble.lab.experiments.markdown import markdown_table

FOLDS = 5
COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation", "relationship"),
    *("race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country", "income"),
]


def partial_knowledge(columns: list[str]) -> Knowledge:
    forbidden = list(product(["*"], ["age", "sex", "race", "native-country"])) + [("income", "*")]  # noqa: RUF005
    forbidden += product(["capital-gain", "capital-loss"], [name for name in columns if name != "income"])
    forbidden += product(
        ["occupation", "hours-per-week"], ["education", "education-num", "fnlwgt", "relationship", "marital-status"]
    )
    return Knowledge(forbidden=forbidden)


def balanced(path: str) -> pd.DataFrame:
    """All high earners and as many others. Drawing without replacement keeps a row out of two folds."""
    has_header = not pd.read_csv(path, nrows=0).columns[0].isdigit()
    frame = pd.read_csv(path, names=COLUMNS, skiprows=int(has_header), na_values="?", skipinitialspace=True)
    return (
        frame.groupby("income").sample(frame.income.value_counts().min(), random_state=0).sample(frac=1, random_state=0)
    )


def one_fold(train: pd.DataFrame, test: pd.DataFrame) -> list[dict]:
    """The test rows reach nothing but the final score: scaling and early stopping use training rows."""
    X = train.drop(columns="income")
    y = train.income
    knowledge = partial_knowledge(list(train.columns))
    patience = max(5, min(50, 20_000 // len(train)))
    castle = ContestableClassifier(max_epochs=1000, min_epochs=patience, patience=patience).fit(X, y)
    models = {
        "CASTLE": castle,
        "Injected": deepcopy(castle).contest(X, y),
        "Partial": deepcopy(castle).inject(X, y, knowledge=knowledge),
    }
    models["Contested"] = deepcopy(models["Partial"]).contest(X, y)
    models["Injected and Partial"] = deepcopy(castle).contest(X, y, knowledge=knowledge)
    return [
        {
            "rows": len(train),
            "model": name,
            "edges": len(model.allowed_.edges),
            "AUC": roc_auc_score(test.income, model.predict_proba(test)[:, 1]),
        }
        for name, model in models.items()
    ]


if __name__ == "__main__":
    frame = balanced(sys.argv[1])
    sizes = [int(size) for size in sys.argv[2:]] or [200, 2000, 12_500]
    folds = list(StratifiedKFold(FOLDS).split(frame, frame.income))
    splits = [(frame.iloc[train[:size]], frame.iloc[test]) for size in sizes for train, test in folds]
    with ProcessPoolExecutor(WORKERS) as pool:
        rows = pd.DataFrame([row for fold in pool.map(one_fold, *zip(*splits)) for row in fold])
    summary = rows.groupby(["rows", "model"], sort=False, as_index=False).agg(
        edges=("edges", "mean"), AUC=("AUC", "mean"), deviation=("AUC", "std")
    )
    summary["gain over CASTLE"] = summary.AUC - summary.groupby("rows").AUC.transform("first")
    print(markdown_table(summary))

"""Contestable neural networks (Russo and Toni 2023), as scikit-learn estimators."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..data.graph_files import read_graph
from ..data.knowledge.formats import read_knowledge
from ..data.knowledge.rules import Pair
from ..data.tables.options import MIN_ROWS
from ..devices import gpu_trouble, resolve_device
from ..errors import InputError, require_known, require_range
from ..experts.castle import JointNetwork, Training, threshold_to_dag, train
from ..files import read_bytes
from ..graphs.graph import Graph
from ..runs.folder import MARKER, read_run
from ..runs.results.findings import Findings
from .encoding import Encoding, named_frame

MODEL_FORMAT = 1
MAX_VARIABLES = 200


class _ContestableNetwork(BaseEstimator):
    """A network whose input weights form a graph, which can be read, and contested by masking edges."""

    def __init__(
        self,
        *,
        threshold: float | None = None,
        learning_rate: float = 0.001,
        batch_size: int = 32,
        max_epochs: int = 200,
        min_epochs: int = 20,
        patience: int = 20,
        validation_share: float = 0.2,
        random_state: int = 0,
        device: str = "auto",
    ) -> None:
        self.threshold = threshold
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.min_epochs = min_epochs
        self.patience = patience
        self.validation_share = validation_share
        self.random_state = random_state
        self.device = device

    def _learn_target(self, y: pd.Series) -> dict[str, Any]:
        raise NotImplementedError

    def _encode_target(self, y: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def _build(self) -> None:
        self.variables_ = (*self.encoding_.names, self.target_["name"])
        self.n_features_in_ = len(self.encoding_.names)
        owners = np.append(self.encoding_.owners, self.n_features_in_)
        network = JointNetwork(owners, self.target_.get("share"), self.random_state)
        if self.device == "auto" and gpu_trouble():
            warnings.warn(f"{gpu_trouble()}, so the CPU is used", stacklevel=2)
        self.network_ = network.to(resolve_device(self.device))

    def _tensor(self, X: Any, y: Any = None) -> torch.Tensor:
        frame = named_frame(X)
        if not isinstance(X, pd.DataFrame) and frame.shape[1] == self.n_features_in_:
            frame = frame.set_axis(self.encoding_.names, axis=1)
        target = np.zeros(len(frame)) if y is None else self._encode_target(_target_series(y, len(frame)))
        columns = np.column_stack([self.encoding_.apply(frame), target])
        return torch.tensor(columns, dtype=torch.float32, device=self.network_.mask.device)

    def _train(self, X: Any, y: Any) -> Self:
        for option in ("batch_size", "max_epochs", "patience"):
            require_range(option, getattr(self, option), 1, 10**9, whole=True)
        require_range("learning_rate", self.learning_rate, 1e-9, 1)
        require_range("validation_share", self.validation_share, 0.05, 0.9)
        rows = self._tensor(X, y)
        if len(rows) < MIN_ROWS:
            raise InputError(f"training needs at least {MIN_ROWS} rows, and has {len(rows)}")
        rows = rows[np.random.default_rng(self.random_state).permutation(len(rows))]
        held = round(self.validation_share * len(rows))
        training = Training(self.learning_rate, self.batch_size, self.max_epochs, self.min_epochs, self.patience)
        self.epochs_ = train(self.network_, rows[held:], rows[:held], training, self.random_state)
        return self

    def _allowed_by(self, graph: Any, knowledge: Any) -> np.ndarray:
        set_aside = self.target_["set_aside"]
        allowed = read_knowledge(knowledge).constraints(self.variables_, set_aside).allowed
        return allowed if graph is None else allowed & _allowed_by_graph(graph, self.variables_, set_aside)

    def fit(self, X: Any, y: Any, *, graph: Any = None, knowledge: Any = None, set_aside: Iterable[str] = ()) -> Self:
        """Train with every edge allowed. Given a graph or knowledge, then `inject` it.

        `set_aside` lists columns that the graph or knowledge may mention although X lacks them.
        """
        require_range("random_state", self.random_state, 0, 2**32 - 1, whole=True)
        frame = named_frame(X)
        target = _target_series(y, len(frame))
        name = "y" if target.name is None else str(target.name)
        has_repeated_name = len({*frame.columns, name}) <= frame.shape[1]
        if has_repeated_name or not 1 <= frame.shape[1] < MAX_VARIABLES:
            raise InputError(f"X needs 1 to {MAX_VARIABLES - 1} columns with distinct names, none of them {name!r}")
        self.encoding_ = Encoding.learn(frame)
        self.target_ = {"name": name, "set_aside": list(set_aside), **self._learn_target(target)}
        self._build()
        self._allowed_by(graph, knowledge)  # refuses bad names before the long part
        self._train(X, y)
        if graph is None and knowledge is None:
            return self
        return self.inject(X, y, graph=graph, knowledge=knowledge)

    def inject(self, X: Any, y: Any, *, graph: Any = None, knowledge: Any = None) -> Self:
        """Allow only the edges of a graph or run, and of knowledge, and continue training from the current weights.

        An undirected or unresolved edge is allowed both ways. A mask forbids edges; it never forces one.
        """
        check_is_fitted(self)
        self.network_.allow(self._allowed_by(graph, knowledge))
        return self._train(X, y)

    def contest(
        self, X: Any, y: Any, *, forbid: Iterable[Pair] = (), threshold: float | None = None, knowledge: Any = None
    ) -> Self:
        """Allow only the edges of `graph(threshold)` that are not in `forbid`, and continue training."""
        removed = {tuple(edge) for edge in forbid}
        require_known("variable", (name for edge in removed for name in edge), self.variables_)
        kept = [edge for edge in self.graph(threshold).edges if edge not in removed]
        return self.inject(X, y, graph=Graph.from_edges(kept, self.variables_), knowledge=knowledge)

    @property
    def weights_(self) -> pd.DataFrame:
        """The weighted graph: the input weight of each row's variable in each column's subnetwork."""
        return pd.DataFrame(self.network_.weights(), self.variables_, self.variables_)

    @property
    def allowed_(self) -> Graph:
        return Graph(self.variables_, self.network_.mask.cpu().numpy())

    @property
    def threshold_(self) -> float:
        """`threshold`, or by default a quarter of the heaviest edge into the target.

        No fixed value serves, because input weights keep shrinking as training lets later layers grow.
        """
        return float(self.network_.weights()[:, -1].max()) / 4 if self.threshold is None else self.threshold

    def graph(self, threshold: float | None = None) -> Graph:
        """The DAG of the edges heavier than the threshold."""
        check_is_fitted(self)
        threshold = self.threshold_ if threshold is None else threshold
        require_range("threshold", threshold, 0, 10**6)
        return Graph(self.variables_, threshold_to_dag(self.network_.weights(), threshold))

    def _output(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with torch.no_grad():
            outputs = [self.network_(part)[:, -1] for part in self._tensor(X).split(2048)]
            return torch.cat(outputs).double().cpu().numpy()

    def save(self, path: str | Path) -> None:
        """One safetensors file, with no pickle."""
        check_is_fitted(self)
        model = {
            "format_version": MODEL_FORMAT,
            "kind": type(self).__name__,
            "parameters": self.get_params() | {"device": "auto"},
            "encoding": asdict(self.encoding_),
            "target": self.target_,
        }
        weights = {name: value.cpu() for name, value in self.network_.state_dict().items()}
        metadata = {"model": json.dumps(model, default=lambda number: number.item())}
        Path(path).write_bytes(save(weights, metadata))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            content = read_bytes(path)
            weights = load(content)
            # The library reads metadata from local files only. The format opens with the length of its JSON header.
            header_length = int.from_bytes(content[:8], "little")
            header = json.loads(content[8 : 8 + header_length])
            model = json.loads(header["__metadata__"]["model"])
            if model["format_version"] > MODEL_FORMAT or model["kind"] != cls.__name__:
                raise ValueError(f"it holds a {model['kind']} of format {model['format_version']}")
            estimator = cls(**model["parameters"])
            estimator.encoding_ = Encoding(**model["encoding"])
            estimator.target_ = model["target"]
            estimator._build()
            estimator.network_.load_state_dict(weights)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot load a {cls.__name__} from {path}: {error}") from error
        return estimator


def _allowed_by_graph(source: Any, variables: Sequence[str], set_aside: Iterable[str]) -> np.ndarray:
    """A graph that lists its variables is partial: it allows every edge at any other variable."""
    if isinstance(source, str | Path) and Path(source, MARKER).exists():
        source = read_run(source)
    graph, lists_all = read_graph(source)
    if isinstance(source, Findings):
        graph = Graph(graph.variables, graph.matrix | source.decision.unresolved.T)
    require_known("variable", graph.variables, [*variables, *set_aside], "the graph does not fit the model: ")
    unmentioned = np.array([lists_all and name not in graph.variables for name in variables])
    return (graph.among(variables).matrix > 0) | unmentioned[:, None] | unmentioned


def _target_series(y: Any, rows: int) -> pd.Series:
    target = y if isinstance(y, pd.Series) else pd.Series(np.asarray(y).ravel())
    if len(target) != rows or target.isna().any():
        raise InputError(f"y must have a value for each of the {rows} rows of X; it has {target.count()}")
    return target


class ContestableRegressor(RegressorMixin, _ContestableNetwork):
    """A contestable network for a numeric target."""

    def _learn_target(self, y: pd.Series) -> dict[str, Any]:
        if y.dtype.kind not in "iufb" or np.isinf(y.to_numpy(float)).any():
            raise InputError("a regression target must hold finite numbers")
        return {"centre": float(y.mean()), "scale": float(y.std(ddof=0)) or 1.0}

    def _encode_target(self, y: pd.Series) -> np.ndarray:
        return (y.to_numpy(float) - self.target_["centre"]) / self.target_["scale"]

    def predict(self, X: Any) -> np.ndarray:
        return self._output(X) * self.target_["scale"] + self.target_["centre"]


class ContestableClassifier(ClassifierMixin, _ContestableNetwork):
    """A contestable network for a target with two classes."""

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.target_["classes"])

    def _learn_target(self, y: pd.Series) -> dict[str, Any]:
        if y.nunique() != 2:
            raise InputError(f"the target must have 2 classes, and has {y.nunique()}")
        classes = sorted(y.unique().tolist())
        return {"classes": classes, "share": float((y == classes[1]).mean())}

    def _encode_target(self, y: pd.Series) -> np.ndarray:
        if not y.isin(self.target_["classes"]).all():
            raise InputError(f"the target has values besides the model's classes, {self.target_['classes']}")
        share = self.target_["share"]
        is_second = (y == self.target_["classes"][1]).to_numpy(float)
        return (is_second - share) / (share * (1 - share)) ** 0.5

    def predict_proba(self, X: Any) -> np.ndarray:
        second = np.exp(-np.logaddexp(0, -self._output(X)))
        return np.column_stack([1 - second, second])

    def predict(self, X: Any) -> np.ndarray:
        is_second = self._output(X) > 0
        return self.classes_[is_second.astype(int)]

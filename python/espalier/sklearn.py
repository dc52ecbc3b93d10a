"""scikit-learn estimators backed by Espalier. Each column of X is an option."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ._model import train
from ._native import Error

_TARGET = "espalier_target"


def _to_frame(X: Any) -> Any:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")


class BudgetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier. The greater label of y means acceptable, and is predicted only for an accept."""

    def __init__(self, cutoff: Any = None, max_leaves: int | None = None, extrapolate: bool = False, seed: int = 0):
        self.cutoff = cutoff
        self.max_leaves = max_leaves
        self.extrapolate = extrapolate
        self.seed = seed

    def fit(self, X: Any, y: Any) -> "BudgetClassifier":
        self.classes_, labels = np.unique(np.asarray(y), return_inverse=True)
        if len(self.classes_) != 2:
            raise Error(f"y must have two labels, and has {len(self.classes_)}")
        table = _to_frame(X).assign(**{_TARGET: labels + 1})
        self.n_features_in_ = table.shape[1] - 1
        self.model_ = train(
            table, f"{_TARGET} == 2", option="*", cutoff=self.cutoff, max_leaves=self.max_leaves, seed=self.seed
        )
        return self

    def _check_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.model_.check(_to_frame(X), extrapolate=self.extrapolate)

    def predict(self, X: Any) -> Any:
        accepted = (self._check_rows(X).verdict == "accept").to_numpy(dtype=int)
        return self.classes_[accepted]

    def predict_proba(self, X: Any) -> Any:
        """Returns class probabilities. Where no rule is supported, the probability of acceptable is 0."""
        acceptable = self._check_rows(X).probability.fillna(0).to_numpy()
        return np.column_stack([1 - acceptable, acceptable])


class MetricRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor for the metric y. It extrapolates by default, because scoring needs a value for every row."""

    def __init__(self, extrapolate: bool = True, seed: int = 0):
        self.extrapolate = extrapolate
        self.seed = seed

    def fit(self, X: Any, y: Any) -> "MetricRegressor":
        table = _to_frame(X).assign(**{_TARGET: np.asarray(y, dtype=float)})
        self.n_features_in_ = table.shape[1] - 1
        self.model_ = train(table, metric=_TARGET, option="*", failed_value=[], seed=self.seed)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.model_.predict(_to_frame(X), extrapolate=self.extrapolate)[_TARGET].to_numpy()

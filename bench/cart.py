"""The accuracy baseline: the method of Martin et al. on scikit-learn's trees, tuned on the training rows only."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ErrorFunction = Callable[[Any, Any], float]  # Takes the true labels and the predicted labels.


@dataclass
class Hyperparameters:
    options: Any  # The columns that the tree may test.
    strategy: str
    min_split: int

    def fit_and_predict(self, x: Any, y: Any, limit: float, test_x: Any) -> Any:
        """Fits a tree on `x` and `y`, and returns whether it accepts each row of `test_x`."""
        tree_parameters = {"min_samples_split": self.min_split, "random_state": 0}
        x, test_x = x[:, self.options], test_x[:, self.options]
        if self.strategy.endswith("classification"):
            weights = "balanced" if self.strategy.startswith("weighted") else None
            tree = DecisionTreeClassifier(criterion="entropy", class_weight=weights, **tree_parameters)
            return tree.fit(x, y <= limit).predict(test_x)
        if self.strategy == "specialized":
            y = np.where(y > limit, y + y.mean() / 4, y)
        return DecisionTreeRegressor(**tree_parameters).fit(x, y).predict(test_x) <= limit

    def predict_out_of_fold(self, x: Any, y: Any, limit: float) -> Any:
        folds = KFold(5).split(x)  # Unshuffled, so the concatenated predictions are in row order.
        return np.concatenate(
            [
                self.fit_and_predict(x[train_indices], y[train_indices], limit, x[test_indices])
                for train_indices, test_indices in folds
            ]
        )


def build_grid(x: Any, y: Any) -> list[Hyperparameters]:
    """Returns the search grid: each strategy on all options, and on the half that a random forest ranks highest."""
    forest = RandomForestRegressor(20, max_depth=12, min_samples_split=5, random_state=0).fit(x, y)
    ranked = np.argsort(-forest.feature_importances_)
    return [
        Hyperparameters(ranked[:count], strategy, min_split)
        for count in (len(ranked), len(ranked) // 2 + 1)
        for strategy in ("regression", "specialized", "classification", "weighted classification")
        for min_split in (2, 5, 20, 100)
    ]


def predict_with_tuning(
    x: Any, y: Any, limit: float, test_x: Any, error_functions: Iterable[ErrorFunction]
) -> list[Any]:
    """For each error function, predicts `test_x` with the hyperparameters that minimize its out-of-fold value."""
    trials = [(candidate, candidate.predict_out_of_fold(x, y, limit)) for candidate in build_grid(x, y)]
    best_candidates = (
        min(trials, key=lambda trial: error_function(y <= limit, trial[1]))[0] for error_function in error_functions
    )
    return [candidate.fit_and_predict(x, y, limit, test_x) for candidate in best_candidates]

"""Compares Espalier's error with that of the paper's method, on the same rows and for the same objective."""

import itertools
from typing import Any

import cart
import numpy as np
import pandas as pd
from accuracy import split_rows
from harness import (
    ERROR_FLOOR,
    PAPER_TABLES,
    QUANTILES,
    BenchmarkContext,
    compute_balanced_error,
    compute_error_rate,
    print_table,
    time_call,
)
from systems import read_untuned_tables

# Maps each error function to the --cutoff that minimizes it.
CUTOFFS: dict[cart.ErrorFunction, str] = {compute_balanced_error: "balanced", compute_error_rate: "0.5"}
FIRST_SEED = 1000  # No hyperparameter was tuned on these splits.


def compare_learners(context: BenchmarkContext, train: Any, test: Any, limit: float) -> list[list[float]]:
    """Returns [balanced error, plain error, seconds] for the peer and for Espalier. Unknown counts as reject."""
    x, test_x = (test_path.iloc[:, :-1].to_numpy(float) for test_path in (train, test))
    peer_predictions, peer_seconds = time_call(
        lambda: cart.predict_with_tuning(x, train.iloc[:, -1].to_numpy(), limit, test_x, CUTOFFS)
    )
    train_path, test_path = context.save_table("train.csv", train), context.save_table("test.csv", test.iloc[:, :-1])
    espalier_predictions = []
    for cutoff in CUTOFFS.values():
        seconds = time_call(
            lambda: context.train_model(train_path, f"{train.columns[-1]} <= {limit!r}", "--cutoff", cutoff)
        )[1]
        espalier_predictions.append(context.check_table(test_path) == "accept")
    truth = test.iloc[:, -1].to_numpy() <= limit
    return [
        [*(error(truth, accepted) for error, accepted in zip(CUTOFFS, predictions)), elapsed]
        for predictions, elapsed in [(peer_predictions, peer_seconds), (espalier_predictions, seconds)]
    ]


def compare_at_limits(context: BenchmarkContext, table: Any, train_fraction: float, seed: int) -> Any:
    train, test = split_rows(table, train_fraction, seed)
    limits = [float(limit) for limit in table.iloc[:, -1].quantile(QUANTILES)]
    two_class_limits = [limit for limit in limits if (train.iloc[:, -1] <= limit).nunique() == 2]
    return np.mean([compare_learners(context, train, test, limit) for limit in two_class_limits], axis=0)


def compute_ratios(cells: list[Any]) -> Any:
    """Returns the Espalier/peer ratios as geometric means over `cells`. Each cell has one result per split."""
    means = np.maximum([cell.mean(axis=0) for cell in cells], ERROR_FLOOR)
    return np.exp(np.log(means[:, 1] / means[:, 0]).mean(axis=0))


def compare_tables(context: BenchmarkContext, tables: dict[str, Any], split_count: int) -> None:
    cells = {}
    for (name, table), train_fraction in itertools.product(tables.items(), (0.1, 0.7)):
        seeds = range(FIRST_SEED, FIRST_SEED + split_count * (4 if len(table) < 300 else 1))
        cells[name, f"{train_fraction:.0%}"] = np.array(
            [compare_at_limits(context, table, train_fraction, seed) for seed in seeds]
        )
    print_table(
        f"Error in %, over {split_count} splits",
        ["system", "training", "CART, balanced", "Espalier, balanced", "CART, plain", "Espalier, plain"],
        [[*key, *(100 * cell.mean(axis=0)[:, :2].T.ravel())] for key, cell in cells.items()],
    )
    rng = np.random.default_rng(0)
    resampled = [compute_ratios([rng.choice(cell, len(cell)) for cell in cells.values()]) for _ in range(1000)]
    worst = np.max([compute_ratios([cell]) for cell in cells.values()], axis=0)
    print_table(
        "Espalier over CART; the interval is from resampling the splits",
        ["", "ratio", "2.5%", "97.5%", "worst cell"],
        zip(
            ["balanced error", "plain error", "training time"],
            compute_ratios(list(cells.values())),
            *np.quantile(resampled, [0.025, 0.975], axis=0),
            worst,
        ),
    )


def benchmark_untuned_systems(context: BenchmarkContext) -> None:
    compare_tables(context, read_untuned_tables(), split_count=10)


def benchmark_tuned_systems(context: BenchmarkContext) -> None:
    compare_tables(context, {path.stem: pd.read_csv(path) for path in PAPER_TABLES}, split_count=3)

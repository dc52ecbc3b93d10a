"""Benchmarks accuracy on public measurements, and the calibration of the scores that `train` reports."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import (
    DATA,
    ERROR_FLOOR,
    PAPER_TABLES,
    QUANTILES,
    BenchmarkContext,
    compute_balanced_error,
    compute_geometric_mean,
    print_table,
    run_command,
)
from sklearn.tree import DecisionTreeClassifier


def split_rows(table: Any, train_fraction: float, seed: int) -> tuple[Any, Any]:
    order = np.random.default_rng(seed).permutation(len(table))
    return table.iloc[order[: int(train_fraction * len(table))]], table.iloc[order[int(train_fraction * len(table)) :]]


def generate_trials(path: Path, train_fraction: float) -> Iterator[tuple[Any, Any, float]]:
    """Yields (training rows, test rows, limit) for each quantile. Small tables get more splits."""
    table = pd.read_csv(path)
    for seed, quantile in itertools.product(range(4 if len(table) < 300 else 1), QUANTILES):
        train, test = split_rows(table, train_fraction, seed)
        limit = float(table.perf.quantile(quantile))
        if (train.perf <= limit).nunique() == 2:
            yield train, test, limit


def benchmark_busybox_accuracy(context: BenchmarkContext) -> None:
    shutil.copy(DATA / "busybox/sizes.csv", context.scratch_directory)
    run_command("tar", "-xzf", DATA / "busybox/configs.tar.gz", "-C", context.scratch_directory)
    table = pd.read_csv(context.scratch_directory / "sizes.csv")
    scores = np.zeros((3, len(QUANTILES)))
    for seed, (column, quantile) in itertools.product(range(3), enumerate(QUANTILES)):
        train, test = split_rows(table, 0.7, seed)
        context.train_model(
            context.save_table("train.csv", train),
            f"size <= {table['size'].quantile(quantile)}",
            "--config-column",
            "config",
            "--cutoff",
            "balanced",
        )
        scores[seed, column] = 100 * context.evaluate_model(context.save_table("test.csv", test))["balanced_accuracy"]
    print_table("BusyBox, balanced accuracy in %", [*map(str, QUANTILES), "mean"], [[*scores.mean(0), scores.mean()]])


def benchmark_small_trees(context: BenchmarkContext) -> None:
    ratios = []
    for path, train_fraction in itertools.product(PAPER_TABLES, (0.1, 0.7)):
        errors = []
        for train, test, limit in generate_trials(path, train_fraction):
            truth = (test.perf <= limit).to_numpy()
            row = []
            for weights, cutoff, rate in [("balanced", "balanced", "balanced_accuracy"), (None, "0.5", "accuracy")]:
                tree = DecisionTreeClassifier(max_leaf_nodes=16, class_weight=weights, random_state=0)
                accepted = tree.fit(train.iloc[:, :-1], train.perf <= limit).predict(test.iloc[:, :-1])
                context.train_model(
                    context.save_table("train.csv", train), f"perf <= {limit!r}", "--max-leaves", 16, "--cutoff", cutoff
                )
                row += [
                    1 - context.evaluate_model(context.save_table("test.csv", test))[rate],
                    compute_balanced_error(truth, accepted) if weights else np.mean(truth != accepted),
                ]
            errors.append(row)
        means = np.maximum(np.mean(errors, axis=0), ERROR_FLOOR)
        ratios.append(means[::2] / means[1::2])
    print_table(
        "16 leaves, error against scikit-learn's",
        ["balanced", "plain"],
        [[compute_geometric_mean(column) for column in np.transpose(ratios)]],
    )


def benchmark_default_settings(context: BenchmarkContext) -> None:
    """Weights each (table, training fraction) pair equally, regardless of its number of splits."""
    runs = []
    for path, train_fraction in itertools.product(PAPER_TABLES, (0.1, 0.7)):
        for train, test, limit in generate_trials(path, train_fraction):
            entry: dict[str, Any] = {"cell": (path.stem, train_fraction)}
            profile = context.train_model(context.save_table("train.csv", train), f"perf <= {limit!r}")
            if profile:
                entry |= context.evaluate_model(context.save_table("test.csv", test))
                entry["size"] = profile["nodes"] + profile["tally_terms"]
                if len(train) >= 200:
                    reported_accuracy = profile["training"]["estimate"]["balanced_accuracy"]["value"]
                    entry["optimism"] = reported_accuracy - entry["balanced_accuracy"]
            runs.append(entry | {"declined": profile is None})
    table = pd.DataFrame(runs)
    rates = ["safety", "flexibility", "unknown", "declined", "optimism"]
    print_table(
        "Default settings, in %",
        [*rates, "most nodes and terms"],
        [[*(100 * table.groupby("cell")[rates].mean().mean()), int(table["size"].max())]],
    )


def benchmark_certificates(context: BenchmarkContext) -> None:
    """Samples rows with replacement, so a model's safety on the full table is its true safety."""
    tables = [path for path in PAPER_TABLES if path.stem in ("BerkeleyC", "Dune", "HIPAcc", "HSMGP", "LLVM")]
    certified = []
    for seed in range(200):
        path = tables[seed % len(tables)]
        table = pd.read_csv(path)
        limit = float(table.perf.quantile((0.2, 0.5, 0.8)[seed % 3]))
        sample = context.save_table("train.csv", table.sample(1000, replace=True, random_state=seed))
        if context.train_model(sample, f"perf <= {limit!r}", "--safety", 0.95, "--seed", seed):
            certified.append(context.evaluate_model(path))
    print_table(
        "--safety 0.95, 200 samples of 1,000 rows",
        ["certified", "of those, under 0.95", "flexibility"],
        [
            [
                len(certified),
                sum(rates["safety"] < 0.95 for rates in certified),
                float(np.mean([rates["flexibility"] for rates in certified])),
            ]
        ],
    )


def benchmark_shuffled_metric(context: BenchmarkContext) -> None:
    model_written = []
    for path, seed in itertools.product(PAPER_TABLES, range(10)):
        table = pd.read_csv(path).sample(frac=1, random_state=seed).head(100 * (1 + seed))
        table["perf"] = np.random.default_rng(seed).permutation(table.perf)
        model_written.append(
            bool(context.train_model(context.save_table("train.csv", table), f"perf <= p{100 * QUANTILES[seed % 5]}"))
        )
    print_table("A shuffled metric", ["runs", "models written"], [[len(model_written), sum(model_written)]])

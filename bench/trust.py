"""Benchmarks the reliability of accepts: the cost of guards, biased samples, and repeated runs."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from accuracy import split_rows, generate_trials
from harness import DATA, PAPER_TABLES, QUANTILES, BenchmarkContext, print_table, run_command


def count_accepts(context: BenchmarkContext, test: Any, *flags: object) -> list[int]:
    """Returns three counts: accepts with --extrapolate, rows that a guard stops, and accepts without the flag."""
    command = [
        context.program,
        "check",
        context.model,
        "--table",
        context.save_table("test.csv", test),
        "--format",
        "csv",
        *flags,
    ]
    guarded_output = run_command(*command)
    return [
        run_command(*command, "--extrapolate").count(",accept,"),
        guarded_output.count("far_from_measured"),
        guarded_output.count(",accept,"),
    ]


def count_uniform_accepts(context: BenchmarkContext, train_fraction: float) -> Iterator[tuple[str, list[int]]]:
    for path in PAPER_TABLES:
        for train, test, limit in generate_trials(path, train_fraction):
            if context.train_model(context.save_table("train.csv", train), f"perf <= {limit!r}"):
                yield path.stem, count_accepts(context, test)
    table = pd.read_csv(DATA / "busybox/sizes.csv")
    for seed, quantile in enumerate(QUANTILES):
        train, test = split_rows(table, train_fraction, seed)
        objective = f"size <= {table['size'].quantile(quantile)}"
        if context.train_model(context.save_table("train.csv", train), objective, "--config-column", "config"):
            yield "BusyBox", count_accepts(context, test, "--config-column", "config")


def benchmark_guards(context: BenchmarkContext) -> None:
    """The rows are sampled uniformly, so every accept that becomes unknown counts as a loss."""
    run_command("tar", "-xzf", DATA / "busybox/configs.tar.gz", "-C", context.scratch_directory)
    for train_fraction in (0.1, 0.7):
        counts = [[name, *accepts] for name, accepts in count_uniform_accepts(context, train_fraction)]
        sums = pd.DataFrame(counts, columns=["table", "unguarded", "stopped", "guarded"]).groupby("table").sum()
        lost_percent = 100 * pd.DataFrame(
            {"by a guard": sums.stopped / sums.unguarded, "for any reason": 1 - sums.guarded / sums.unguarded}
        )
        lost_percent.loc["mean"] = lost_percent.mean()
        print_table(
            f"Accepts made unknown after training on {train_fraction:.0%}, in %",
            ["table", *lost_percent],
            lost_percent.itertuples(),
        )


def generate_biased_samples(seed_count: int) -> Iterator[tuple[str, Any, Any, float]]:
    """Yields (name, sample, full table, limit)."""
    for name, seed in itertools.product(("HIPAcc", "Dune"), range(seed_count)):
        table = pd.read_csv(DATA / f"splc2021/{name}.csv")
        best = table[table.perf <= table.perf.quantile(0.22)].sample(270, random_state=seed)
        sample = pd.concat([best, table.drop(best.index).sample(30, random_state=seed)])
        yield name, sample, table, float(table.perf.quantile(0.2))
    table = pd.read_csv(DATA / "splc2021/LLVM.csv")
    options = table.drop(columns="perf")
    sparse = table[options.loc[:, options.nunique() > 1].sum(axis=1) <= 3]
    yield "LLVM", sparse, table, float(table.perf.quantile(0.3))


def benchmark_biased_samples(context: BenchmarkContext) -> None:
    runs = []
    for name, sample, table, limit in generate_biased_samples(seed_count=10):
        profile = context.train_model(context.save_table("train.csv", sample), f"perf <= {limit!r}")
        rates = context.evaluate_model(context.save_table("test.csv", table)) if profile else {"flexibility": 0}
        runs.append({"table": name, "safety": rates.get("safety"), "flexibility": rates["flexibility"]})
    means = pd.DataFrame(runs).groupby("table").mean()
    means.loc["mean"] = means.mean()
    print_table("Biased samples, scored on the whole table", ["table", *means], means.itertuples())


def benchmark_repeated_runs(context: BenchmarkContext) -> None:
    """Adds 2% noise to each run. The reference is the model's score on the noise-free test rows."""
    tables = [pd.read_csv(path) for path in PAPER_TABLES if path.stem in ("BerkeleyC", "Dune", "HIPAcc", "HSMGP")]
    rows = []
    for run_count in (1, 5, 30):
        safeties, coverage = [], []
        for seed in range(72):
            table = tables[seed % 4]
            objective = f"perf <= {float(table.perf.quantile((0.2, 0.5, 0.8)[seed % 3]))!r}"
            train, test = split_rows(table, (60, 200, 600)[seed // 12 % 3] / len(table), seed)
            train = train.loc[train.index.repeat(run_count)]
            noise = np.random.default_rng(seed).normal(1, 0.02, len(train))
            sample = context.save_table("train.csv", train.assign(perf=train.perf * noise))
            test_path = context.save_table("test.csv", test)
            if context.train_model(sample, objective, "--safety", 0.95, "--seed", seed):
                safeties.append(context.evaluate_model(test_path).get("safety", 1))
            if profile := context.train_model(sample, objective, "--seed", seed):
                reported, truth = profile["training"]["estimate"], context.evaluate_model(test_path)
                coverage += [
                    reported[rate].get("low", 0) <= truth[rate] <= reported[rate]["high"]
                    for rate in ("safety", "flexibility", "unknown", "balanced_accuracy")
                    if rate in truth and "high" in reported.get(rate, {})
                ]
        rows.append(
            [run_count, len(safeties), sum(safety < 0.95 for safety in safeties), 100 * float(np.mean(coverage))]
        )
    print_table(
        "72 samples of 60, 200 and 600 configurations",
        ["runs of each", "certified at 0.95", "of those, under 0.95", "intervals that hold the truth, in %"],
        rows,
    )

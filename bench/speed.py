"""Compares Espalier's speed with its peers' on synthetic tables. Each peer gets both cores and its fastest input."""

from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import lightgbm
import numpy as np
import pyarrow.csv
import synthetic
import xgboost
from harness import BenchmarkContext, compute_balanced_error, print_table, run_command, time_call, measure_usage
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

MAX_DEPTH, MIN_SPLIT = 16, 20
FIXED_TREE_FLAGS: list[object] = [
    "--strategy",
    "regression",
    "--max-depth",
    MAX_DEPTH,
    "--min-split",
    MIN_SPLIT,
    "--folds",
    0,
    "--cutoff",
    0.5,
]
ROW_COUNT, OPTION_COUNT, TEST_ROW_COUNT = 64_793, 9_467, 10_000
# A peer's median time over its N runs is compared with Espalier's median over its first N runs.
RUN_COUNTS = {"scikit-learn": 1, "XGBoost": 5, "LightGBM": 5}
# The boosters have no minimum split size; the closest equivalent is a minimum leaf size of half of it.
XGBOOST_PARAMETERS = {
    "tree_method": "hist",
    "max_depth": MAX_DEPTH,
    "min_child_weight": MIN_SPLIT // 2,
    "eta": 1,
    "lambda": 0,
    "nthread": 2,
}
LIGHTGBM_PARAMETERS = {
    "objective": "regression",
    "max_depth": MAX_DEPTH,
    "min_data_in_leaf": MIN_SPLIT // 2,
    "num_leaves": 1 << 13,
    "learning_rate": 1,
    "num_threads": 2,
    "verbose": -1,
    "force_row_wise": True,
}


def time_tree_growth(
    context: BenchmarkContext, table: Path, limit: float, threads: int = 2
) -> dict[str, tuple[list[float], int]]:
    """Returns the seconds of each run and the leaf count, for each step that grow_tree times."""
    arguments = [table, "size", limit, threads, MAX_DEPTH, MIN_SPLIT, max(RUN_COUNTS.values())]
    lines = map(str.split, run_command(context.build_directory / "bench/grow_tree", *arguments).splitlines())
    return {name: ([*map(float, seconds)], int(leaf_count)) for name, leaf_count, *seconds in lines}


def measure_process(*command: object) -> tuple[float, int]:
    """Returns the elapsed seconds and peak MiB of `command`."""
    usage = measure_usage(*command)
    return usage.seconds, int(usage.peak_mebibytes)


def measure_training(context: BenchmarkContext, table: Path, limit: Any, *flags: object) -> tuple[float, int]:
    return measure_process(
        context.program, "train", table, "--accept", f"size <= {limit}", "--option=*", "-o", context.model, *flags
    )


def compute_error_percent(context: BenchmarkContext, test_path: Path) -> float:
    return 100 * (1 - context.evaluate_model(test_path)["balanced_accuracy"])


def benchmark_first_tree(context: BenchmarkContext) -> None:
    x, y = synthetic.generate_kernel_table(20_000, 5_000, seed=1)
    table = context.scratch_directory / "table.csv"
    synthetic.write_boolean_table(table, x, y)
    floats = np.asfortranarray(x, np.float32)
    tree, peer_seconds = time_call(
        lambda: DecisionTreeRegressor(max_depth=MAX_DEPTH, min_samples_split=MIN_SPLIT).fit(floats, y)
    )
    (espalier_seconds, *_), leaf_count = time_tree_growth(context, table, float(np.median(y)))["regression"]
    print_table(
        "One regression tree on 20,000 x 5,000",
        ["", "seconds", "leaves", "times as long"],
        [
            ["Espalier", espalier_seconds, leaf_count, 1],
            ["scikit-learn", peer_seconds, tree.get_n_leaves(), peer_seconds / espalier_seconds],
        ],
    )


def prepare_peers(x: Any, test_x: Any) -> tuple[dict[str, float], dict[str, Callable[[Any], tuple[Any, float]]]]:
    """Returns each peer's seconds to bin `x`, and its fit function.

    A fit function takes the targets, and returns the predictions for `test_x` and the seconds to grow the tree.
    """
    floats, conversion_seconds = time_call(lambda: np.asfortranarray(x, np.float32))
    matrix, xgboost_binning = time_call(lambda: xgboost.QuantileDMatrix(x, np.zeros(len(x)), nthread=2))
    dataset, lightgbm_binning = time_call(
        lambda: lightgbm.Dataset(floats, np.zeros(len(x)), params=LIGHTGBM_PARAMETERS).construct()
    )

    def fit_sklearn(targets: Any) -> tuple[Any, float]:
        tree_class = DecisionTreeClassifier if set(targets) == {0, 1} else DecisionTreeRegressor
        tree, seconds = time_call(
            lambda: tree_class(max_depth=MAX_DEPTH, min_samples_split=MIN_SPLIT).fit(floats, targets)
        )
        return tree.predict(test_x), seconds

    def fit_xgboost(targets: Any) -> tuple[Any, float]:
        matrix.set_label(targets)
        booster, seconds = time_call(lambda: xgboost.train(XGBOOST_PARAMETERS, matrix, 1))
        return booster.inplace_predict(test_x), seconds

    def fit_lightgbm(targets: Any) -> tuple[Any, float]:
        booster = lightgbm.Booster(LIGHTGBM_PARAMETERS, dataset.set_label(targets))
        seconds = time_call(booster.update)[1]
        return booster.predict(test_x), seconds

    return (
        {
            "scikit-learn": conversion_seconds,
            "XGBoost": xgboost_binning,
            "LightGBM": conversion_seconds + lightgbm_binning,
        },
        {"scikit-learn": fit_sklearn, "XGBoost": fit_xgboost, "LightGBM": fit_lightgbm},
    )


def benchmark_linux(context: BenchmarkContext) -> None:
    x, y = synthetic.generate_kernel_table(ROW_COUNT + TEST_ROW_COUNT, OPTION_COUNT, seed=3)
    table, test_path, packed = (context.scratch_directory / name for name in ("table.csv", "unseen.csv", "table.pb"))
    synthetic.write_boolean_table(table, x[:ROW_COUNT], y[:ROW_COUNT])
    synthetic.write_boolean_table(test_path, x[ROW_COUNT:], y[ROW_COUNT:])
    limit = float(np.quantile(y, 0.2))
    run_command(context.program, "pack", table, "-o", packed)
    steps, single_thread_steps = (
        time_tree_growth(context, packed, limit),
        time_tree_growth(context, packed, limit, threads=1),
    )
    print_table(
        "Espalier's steps on 64,793 x 9,467, from the packed table",
        ["", "seconds", "on one thread", "leaves"],
        [
            [name, median(seconds), median(single_thread_steps[name][0]), leaf_count]
            for name, (seconds, leaf_count) in steps.items()
        ],
    )
    runs: list[tuple[str, Path, list[object]]] = [
        ("one tree, from CSV", table, FIXED_TREE_FLAGS),
        ("one tree, packed", packed, FIXED_TREE_FLAGS),
        ("default settings, packed", packed, []),
        ("--cutoff balanced, packed", packed, ["--cutoff", "balanced"]),
    ]
    end_to_end: list[list[Any]] = [
        [name, *measure_training(context, source, limit, *flags), compute_error_percent(context, test_path)]
        for name, source, flags in runs
    ]
    print_table("espalier train", ["", "seconds", "peak MiB", "balanced error %"], end_to_end)

    options = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(synthetic.make_option_names(OPTION_COUNT), "uint8"))
    read_seconds = time_call(
        lambda: np.column_stack(
            pyarrow.csv.read_csv(table, pyarrow.csv.ReadOptions(block_size=1 << 26), convert_options=options).columns[
                :-1
            ]
        )
    )[1]
    binning, peers = prepare_peers(x[:ROW_COUNT], x[ROW_COUNT:])
    is_over_limit = (y[:ROW_COUNT] > limit).astype(float)
    gap = y[:ROW_COUNT].mean() / 4
    strategy_targets = {
        "classification": (is_over_limit, 0.5),
        "regression": (y[:ROW_COUNT], limit),
        "specialized": (y[:ROW_COUNT] + gap * is_over_limit, limit + gap / 2),
    }
    rows = []
    for strategy, (targets, boundary) in strategy_targets.items():
        measure_training(context, packed, limit, "--strategy", strategy, *FIXED_TREE_FLAGS[2:])
        rows.append([strategy, "Espalier", median(steps[strategy][0]), 1, compute_error_percent(context, test_path)])
        for peer, fit_peer in peers.items():
            predictions, times = zip(*(fit_peer(targets) for _ in range(RUN_COUNTS[peer])))
            predicted, seconds = predictions[0], median(times)
            rows.append(
                [
                    strategy,
                    peer,
                    seconds,
                    round(seconds / median(steps[strategy][0][: RUN_COUNTS[peer]])),
                    100 * compute_balanced_error(y[ROW_COUNT:] <= limit, predicted <= boundary),
                ]
            )
            binning[peer] += times[0] * (strategy == "regression")
    print_table("Growing one tree", ["strategy", "", "seconds", "times as long", "balanced error %"], rows)
    print_table(
        "CSV to regression tree, read with pyarrow",
        ["", "seconds", "times as long"],
        [
            [peer, read_seconds + seconds, (read_seconds + seconds) / end_to_end[0][1]]
            for peer, seconds in binning.items()
        ],
    )


def benchmark_scaling(context: BenchmarkContext) -> None:
    results = []
    for row_count, option_count in [
        (ROW_COUNT // 10, OPTION_COUNT),
        (ROW_COUNT, OPTION_COUNT // 10),
        (ROW_COUNT, OPTION_COUNT),
    ]:
        x, y = synthetic.generate_kernel_table(row_count, option_count, seed=4)
        synthetic.write_boolean_table(context.scratch_directory / "table.csv", x, y)
        results.append(
            [
                f"{row_count} x {option_count}",
                *measure_training(context, context.scratch_directory / "table.csv", np.median(y), *FIXED_TREE_FLAGS),
            ]
        )
    print_table("CSV to one tree, by size", ["", "seconds", "peak MiB"], results)


def benchmark_config_files(context: BenchmarkContext) -> None:
    x, y = synthetic.generate_kernel_table(10_000, OPTION_COUNT, seed=5)
    table = synthetic.write_config_files(context.scratch_directory, x, y)
    cat_seconds = min(
        measure_process("sh", "-c", f"cat {context.scratch_directory}/*.config >/dev/null")[0] for _ in range(2)
    )
    espalier_seconds = min(
        measure_training(context, table, np.median(y), "--config-column", "config", *FIXED_TREE_FLAGS)[0]
        for _ in range(2)
    )
    print_table(
        "10,000 .config files to one tree",
        ["cat, seconds", "Espalier, seconds", "ratio"],
        [[cat_seconds, espalier_seconds, espalier_seconds / cat_seconds]],
    )


def benchmark_tall_table(context: BenchmarkContext) -> None:
    x, y = synthetic.generate_tall_table(1_000_000, seed=6)
    table = context.save_table("table.csv", x.assign(size=y))
    limit = float(np.quantile(y, 0.2))
    matrix = xgboost.QuantileDMatrix(x, y, enable_categorical=True, nthread=2)
    peer_seconds = median(
        time_call(lambda: xgboost.train(XGBOOST_PARAMETERS, matrix, 1))[1] for _ in range(RUN_COUNTS["XGBoost"])
    )
    espalier_seconds = median(time_tree_growth(context, table, limit)["regression"][0])
    print_table(
        "One regression tree on 1,000,000 x 30",
        ["Espalier, seconds", "XGBoost, seconds", "times as long"],
        [[espalier_seconds, peer_seconds, peer_seconds / espalier_seconds]],
    )
    output_path = context.scratch_directory / "out"
    commands: dict[str, list[object]] = {
        "check": [context.model, "--table", table],
        "evaluate": [context.model, table],
        "pack": [table, "-o", output_path.with_suffix(".pb")],
        "rules": [context.model],
        "compile": [context.model, "-o", output_path],
        "--version": [],
    }
    print_table(
        "Each command on that table",
        ["", "seconds", "peak MiB"],
        [
            ["train, one tree", *measure_training(context, table, limit, *FIXED_TREE_FLAGS)],
            ["train, default settings", *measure_training(context, table, limit)],
            *([name, *measure_process(context.program, name, *arguments)] for name, arguments in commands.items()),
        ],
    )

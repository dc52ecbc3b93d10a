"""Benchmarks the overhead of `measure`, and the number of measurements that `specialize` saves."""

import io
import itertools
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cart
import numpy as np
import pandas as pd
from harness import (
    DATA,
    ERROR_FLOOR,
    QUANTILES,
    ROOT,
    BenchmarkContext,
    compute_balanced_error,
    run_hyperfine,
    print_table,
    run_command,
    time_call,
)
from systems import read_conqueror_table, read_video_table

BUDGETS = (50, 100, 200)
SEED_COUNT = 20


def benchmark_overhead(context: BenchmarkContext) -> None:
    run_count = 3000
    output_path = context.scratch_directory / "out.csv"

    def time_measure_command(configuration_count: int, repeat_count: int, *command: object) -> float:
        shutil.rmtree(f"{output_path}.journal", ignore_errors=True)
        output_path.unlink(missing_ok=True)
        table = context.save_table("in.csv", pd.DataFrame({"n": range(configuration_count)}))
        return time_call(
            lambda: run_command(
                context.program,
                "measure",
                table,
                "-o",
                output_path,
                "--min-runs",
                repeat_count,
                "--max-runs",
                repeat_count,
                "--",
                *command,
            )
        )[1]

    espalier_seconds, hyperfine_seconds = np.min(
        [
            [
                time_measure_command(run_count // 3, 3, "true"),
                time_call(lambda: run_command("hyperfine", "-N", "--runs", run_count, "true"))[1],
            ]
            for _ in range(5)
        ],
        axis=0,
    )
    print_table(
        "Each of 3,000 runs of `true`, in ms",
        ["Espalier", "hyperfine -N", "ratio"],
        [
            [
                1000 * espalier_seconds / run_count,
                1000 * hyperfine_seconds / run_count,
                espalier_seconds / hyperfine_seconds,
            ]
        ],
    )
    command: list[object] = ["gzip", "-k", "-f", shutil.copy(context.program, context.scratch_directory)]
    time_measure_command(1, 20, *command)
    espalier_seconds, hyperfine_seconds = pd.read_csv(output_path).time[0], run_hyperfine(context, command)[0]
    print_table(
        "The mean time of gzip, in seconds",
        ["Espalier", "hyperfine -N", "ratio"],
        [[espalier_seconds, hyperfine_seconds, espalier_seconds / hyperfine_seconds]],
    )


def read_systems() -> dict[str, tuple[Path, Any]]:
    """Returns each system's space file and its measurements, with the metric in the last column."""
    directories = sorted((DATA / "conqueror").iterdir())
    systems = {
        directory.name: (directory / "FeatureModel.xml", read_conqueror_table(directory)) for directory in directories
    }
    for path, metric in zip(sorted((DATA / "x264").glob("*.csv")), itertools.cycle(["etime", "size"])):
        systems[path.stem] = ROOT / "examples/x264/space.txtpb", read_video_table(path, metric)
    return systems


def evaluate_tuned_cart(table: Any) -> Any:
    x, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)
    rows = []
    for quantile, seed, budget in itertools.product(QUANTILES, range(SEED_COUNT), BUDGETS):
        train, limit = np.random.default_rng(seed).permutation(len(y))[: 4 * budget], np.quantile(y, quantile)
        (accepted,) = cart.predict_with_tuning(x[train], y[train], limit, x, [compute_balanced_error])
        rows.append([quantile, seed, "CART", 4 * budget, compute_balanced_error(y <= limit, accepted)])
    return rows


def benchmark_learning_curves(context: BenchmarkContext) -> None:
    """If ESPALIER_SYSTEMS is set to N, uses only the first N systems."""
    systems = dict(list(read_systems().items())[: int(os.environ.get("ESPALIER_SYSTEMS", 99))])
    columns = ["quantile", "seed", "method", "rows", "error"]
    results = [
        pd.read_csv(
            io.StringIO(
                run_command(
                    context.build_directory / "bench/replay",
                    space,
                    context.save_table("table.csv", table),
                    table.columns[-1],
                    0,
                    SEED_COUNT,
                )
            ),
            sep=" ",
            names=columns,
        ).assign(system=name)
        for name, (space, table) in systems.items()
    ]
    with ProcessPoolExecutor() as pool:
        results += [
            pd.DataFrame(rows, columns=columns).assign(system=name)
            for name, rows in zip(systems, pool.map(evaluate_tuned_cart, [table for _, table in systems.values()]))
        ]
    means = pd.concat(results).groupby(["system", "quantile", "method", "rows"]).error.mean()
    curves = 100 * np.exp(np.log(np.maximum(means, ERROR_FLOOR)).groupby(["method", "rows"]).mean())
    print_table(
        f"Balanced error in %, over {len(systems)} systems",
        ["n", "specialize, n", "uniform, n", "uniform, 2n", "tuned CART, 4n"],
        [
            [n, curves["specialize", n], curves["uniform", n], curves["uniform", 2 * n], curves["CART", 4 * n]]
            for n in BUDGETS
        ],
    )

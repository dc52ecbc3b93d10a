"""Reproduces the experiments of both papers with `espalier study`."""

import io
from typing import Any

import pandas as pd
from harness import DATA, PAPER_TABLES, BenchmarkContext, print_table, run_command, time_call

# Martin et al., Table 2: all strategies, then each of the six.
TABLE_2 = {
    "Apache": [95.3, 94.3, 92.3, 93.1, 93.3, 92.8, 93.5],
    "BerkeleyC": [99.9, 99.8, 99.9, 99.8, 99.8, 99.5, 99.6],
    "BerkeleyJ": [93.3, 92.9, 92.4, 92.1, 92.4, 90.0, 91.2],
    "Dune": [93.6, 92.8, 92.2, 91.2, 91.9, 92.7, 92.9],
    "HIPAcc": [97.6, 96.6, 97.1, 95.5, 95.6, 94.9, 94.9],
    "HSMGP": [97.3, 96.5, 96.9, 96.7, 97.2, 96.4, 97.0],
    "LLVM": [94.6, 93.8, 94.0, 91.8, 93.2, 93.2, 93.7],
    "SQLite": [74.9, 73.7, 73.4, 70.2, 70.6, 70.1, 70.6],
}


def run_study(context: BenchmarkContext, *arguments: object) -> Any:
    return pd.read_csv(io.StringIO(run_command(context.program, "study", *arguments, "--format", "csv")))


def benchmark_strategies(context: BenchmarkContext) -> None:
    for flags in (["--tune-on-test", "--splits=20"], list[str]()):
        cells = run_study(
            context, "strategies", *PAPER_TABLES, "--metric", "perf", "--option=*", "--shares", 0.7, *flags
        )
        table = 100 * cells.pivot(index=["workload", "quantile"], columns="strategy", values="balanced_accuracy")
        table = table[cells.strategy.unique()]
        if flags:
            table.insert(0, "all", table.max(axis=1))
        print_table(
            f"Balanced accuracy in %, tuned on {cells.tuned_on[0]}" + ", with the paper's" * bool(flags),
            ["system", *table],
            [
                [
                    name,
                    *(
                        f"{accuracy:.1f}" + f" ({published})" * bool(flags)
                        for accuracy, published in zip(row, TABLE_2[name])
                    ),
                ]
                for name, row in table.groupby("workload").mean().iterrows()
            ],
        )


def benchmark_sampling(context: BenchmarkContext) -> None:
    cells = run_study(context, "sampling", DATA / "conqueror/x264/measurements.xml", "--metric", "Performance")
    videos, seconds = time_call(
        lambda: run_study(
            context,
            "sampling",
            *sorted(DATA.glob("x264/*.csv")),
            "--metric",
            "etime,size",
            "--ignore",
            "frames,cpu,fps,kbs",
        )
    )
    for title, table in [("SPL Conqueror's x264", cells), (f"17 videos, in {seconds:.0f} s", videos)]:
        for value in ("mre", "balanced_accuracy"):
            means = 100 * table.pivot_table(value, ["metric", "t"], "sampler", sort=False)
            print_table(
                f"{title}: {value} in %", ["metric", "t", *means], [[*key, *row] for key, row in means.iterrows()]
            )

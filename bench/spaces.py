"""Benchmarks `count`, `sample` and `fix` on published configuration spaces."""

import json
import shutil

import pandas as pd
from harness import DATA, BenchmarkContext, run_hyperfine, print_table, run_command, time_call

DIMACS = DATA / "spaces/dimacs"
BUSYBOX = DIMACS / "busybox_1_28_0.dimacs"


def benchmark_counts(context: BenchmarkContext) -> None:
    published = pd.read_csv(DATA / "spaces/counts.csv", dtype=str).itertuples(index=False)
    results = [
        (count, *time_call(lambda: run_command(context.program, "count", DATA / "spaces" / file).strip()))
        for file, count in published
    ]
    print_table(
        "Published counts",
        ["spaces", "exact", "slowest, seconds"],
        [
            [
                len(results),
                sum(expected == actual for expected, actual, _ in results),
                max(seconds for *_, seconds in results),
            ]
        ],
    )


def benchmark_samplers(context: BenchmarkContext) -> None:
    output_path = context.scratch_directory / "sample.csv"
    espalier_seconds, solver_seconds = run_hyperfine(
        context, [context.program, "sample", BUSYBOX, "-n", 10_000, "-o", output_path], ["cadical", "-q", BUSYBOX]
    )
    print_table(
        "10,000 uniform BusyBox samples",
        ["seconds", "100 runs of cadical", "ratio"],
        [[espalier_seconds, 100 * solver_seconds, espalier_seconds / solver_seconds / 100]],
    )
    rows = []
    linux = DIMACS / "linux-2.6.33.3.dimacs"
    for space, flags in [(BUSYBOX, "covering"), (linux, "covering"), (linux, "diversified-distance -n 1000")]:
        seconds = time_call(
            lambda: run_command(context.program, "sample", space, "-o", output_path, "--strategy", *flags.split())
        )[1]
        rows.append([space.stem, flags, len(output_path.read_text().splitlines()) - 1, seconds])
    print_table("Other strategies", ["space", "strategy", "rows", "seconds"], rows)


def benchmark_fix(context: BenchmarkContext) -> None:
    table = shutil.copy(DATA / "busybox/sizes.csv", context.scratch_directory)
    run_command("tar", "-xzf", DATA / "busybox/configs.tar.gz", "-C", context.scratch_directory)
    context.train_model(table, "size <= p20", "--config-column", "config")
    sizes = pd.read_csv(table)
    rows = []
    for name, flags in {"measured": list[str](), "published": [f"--space={BUSYBOX}"]}.items():
        runs = pd.DataFrame(
            [
                time_call(
                    lambda: json.loads(
                        run_command(
                            context.program,
                            "fix",
                            context.model,
                            context.scratch_directory / config,
                            "--absent-is-off",
                            "--format",
                            "json",
                            *flags,
                        )
                    )
                )
                for config in sizes[sizes["size"] > sizes["size"].median()].config[:30]
            ],
            columns=["result", "seconds"],
        )
        rows.append(
            [
                name,
                runs.seconds.median(),
                runs.seconds.max(),
                runs.result.map(lambda result: len(result["changes"])).median(),
                sum(result["proven"] for result in runs.result),
            ]
        )
    print_table(
        "Fixing 30 large BusyBox configurations",
        ["space", "median seconds", "most", "median changes", "proven fewest"],
        rows,
    )

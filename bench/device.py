"""Compares the generated header and the runtime with m2cgen's C code and with grep."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import m2cgen
import numpy as np
import pandas as pd
import synthetic
from accuracy import split_rows
from harness import (
    DATA,
    PAPER_TABLES,
    ROOT,
    BenchmarkContext,
    compute_geometric_mean,
    run_hyperfine,
    compute_error_rate,
    print_table,
    run_command,
    time_call,
)
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

CORTEX_M0 = ["-mcpu=cortex-m0plus", "-mthumb", "-Os", "-c"]
LEAF_COUNTS = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 2000)
# Takes the training rows, the test rows, a limit and a leaf count.
AccuracyFunction = Callable[[Any, Any, float, int], float]


def measure_flash(compiler: str, source: Path) -> int:
    """Returns the Cortex-M0 code size of `source`, excluding the floating-point library that m2cgen's C calls."""
    run_command(compiler, *CORTEX_M0, source, "-o", source.with_suffix(".o"))
    return int(run_command("arm-none-eabi-size", source.with_suffix(".o")).split()[6])


def make_folds(train: Any) -> list[tuple[Any, Any]]:
    return [(train.iloc[fold_train], train.iloc[fold_test]) for fold_train, fold_test in KFold(5).split(train)]


def fit_peer_tree(train: Any, limit: float, leaf_count: int) -> Any:
    return DecisionTreeClassifier(max_leaf_nodes=leaf_count, random_state=0).fit(
        train.iloc[:, :-1], train.perf <= limit
    )


def compute_peer_accuracy(train: Any, test: Any, limit: float, leaf_count: int) -> float:
    return float(fit_peer_tree(train, limit, leaf_count).score(test.iloc[:, :-1], test.perf <= limit))


def compute_espalier_accuracy(context: BenchmarkContext, train: Any, test: Any, limit: float, leaf_count: int) -> float:
    context.train_model(
        context.save_table("train.csv", train), f"perf <= {limit!r}", "--cutoff", 0.5, "--max-leaves", leaf_count
    )
    accepted = context.check_table(context.save_table("test.csv", test.iloc[:, :-1])) == "accept"
    return 1 - compute_error_rate((test.perf <= limit).to_numpy(), accepted)


def find_min_leaf_counts(context: BenchmarkContext, train: Any, limit: float) -> list[int]:
    """Returns the minimum leaf counts, of the peer and of Espalier, that reach the target accuracy.

    The target is half a percentage point below the peer's best cross-validated accuracy.
    """

    def cross_validate(accuracy: AccuracyFunction, leaf_count: int) -> float:
        return float(
            np.mean([accuracy(fold_train, fold_test, limit, leaf_count) for fold_train, fold_test in make_folds(train)])
        )

    target_accuracy = max(cross_validate(compute_peer_accuracy, leaf_count) for leaf_count in LEAF_COUNTS) - 0.005
    learners: list[AccuracyFunction] = [compute_peer_accuracy, partial(compute_espalier_accuracy, context)]
    return [
        next((size for size in LEAF_COUNTS if cross_validate(accuracy, size) >= target_accuracy), LEAF_COUNTS[-1])
        for accuracy in learners
    ]


def time_checks(context: BenchmarkContext, rows: Any, rules_only: bool) -> list[float]:
    """Returns the nanoseconds per check for m2cgen's C, the predicate and the runtime."""
    fields = re.findall(
        r'^  (Boolean|Integer) \w+; +// "(\w+)"', (context.scratch_directory / "predicate.h").read_text(), re.M
    )
    columns = [rows.columns.get_loc(name) for _, name in fields]
    values = ", ".join(
        f"row[{c}] != 0" if kind == "Boolean" else f"static_cast<long>(row[{c}])"
        for c, (kind, _) in zip(columns, fields)
    )
    if not rules_only:
        columns = list(range(rows.shape[1]))
    (context.scratch_directory / "shape.h").write_text(
        f"#define WIDTH {rows.shape[1]}\n#define FIELDS {values}\n#define COLUMNS {str(columns)[1:-1]}\n"
    )
    np.savetxt(context.scratch_directory / "rows.txt", rows)
    run_command("gcc", "-O2", "-c", context.scratch_directory / "theirs.c", "-o", context.scratch_directory / "host.o")
    run_command(
        "g++",
        "-O2",
        "-I",
        context.scratch_directory,
        "-I",
        ROOT / "runtime/include",
        ROOT / "bench/generated/time_checks.cc",
        context.scratch_directory / "ours.cc",
        context.scratch_directory / "host.o",
        "-o",
        context.scratch_directory / "time_checks",
    )
    return [
        float(token)
        for token in run_command(
            context.scratch_directory / "time_checks", context.scratch_directory / "rows.txt"
        ).split()
    ]


def measure_size_and_time(context: BenchmarkContext, rows: Any, flags: list[str]) -> list[float]:
    """Returns the flash sizes of the peer's C and of `context.model`, followed by the result of time_checks()."""
    run_command(context.program, "compile", context.model, *flags, "-o", context.scratch_directory / "predicate.h")
    run_command(
        context.program,
        "compile",
        context.model,
        *flags,
        "--emit",
        "bytes",
        "-o",
        context.scratch_directory / "bytes.h",
    )
    (context.scratch_directory / "ours.cc").write_text(
        '#include "predicate.h"\nbool Accepts(const predicate::Config& c) { return predicate::Accepts(c); }\n'
    )
    return [
        measure_flash("arm-none-eabi-gcc", context.scratch_directory / "theirs.c"),
        measure_flash("arm-none-eabi-g++", context.scratch_directory / "ours.cc"),
        *time_checks(context, rows, rules_only=bool(flags)),
    ]


def benchmark_predicate(context: BenchmarkContext) -> None:
    """m2cgen's C has no guards, so --rules-only is the equivalent comparison."""
    sys.setrecursionlimit(10_000)
    accuracies = []
    results: dict[str, list[list[Any]]] = {"": [], "--rules-only": []}
    for path in PAPER_TABLES:
        table = pd.read_csv(path)
        train, test = split_rows(table, 0.7, seed=0)
        limit = float(table.perf.quantile(0.2))
        peer_leaf_count, espalier_leaf_count = find_min_leaf_counts(context, train, limit)
        scores = (
            compute_peer_accuracy(train, test, limit, peer_leaf_count),
            compute_espalier_accuracy(context, train, test, limit, espalier_leaf_count),
        )
        accuracies.append([path.stem, peer_leaf_count, espalier_leaf_count, *(100 * score for score in scores)])
        (context.scratch_directory / "theirs.c").write_text(
            m2cgen.export_to_c(fit_peer_tree(train, limit, peer_leaf_count))
        )
        if "accept" not in context.check_table(context.scratch_directory / "test.csv"):
            continue  # A constant predicate is tiny, and would bias the ratios.
        for flags, rows in results.items():
            rows.append([path.stem, *measure_size_and_time(context, test.iloc[:, :-1], flags.split())])
    print_table("On the unseen rows", ["table", "CART's leaves", "ours", "CART's accuracy %", "ours"], accuracies)
    for flags, rows in results.items():
        print_table(
            f"The predicate beside m2cgen's C {flags}",
            ["table", "m2cgen flash", "ours", "m2cgen ns", "predicate ns", "runtime ns"],
            rows,
        )
        print_table(
            "Geometric means",
            ["flash, ours / m2cgen", "time, predicate / m2cgen", "time, runtime / predicate"],
            [[compute_geometric_mean(row[a] / row[b] for row in rows) for a, b in [(2, 1), (4, 3), (5, 4)]]],
        )


def benchmark_small_program(context: BenchmarkContext) -> None:
    """The model has every option in the file, so espalier-check looks up and parses every line."""
    config = DATA / "kconfig/linux-allyes.config"
    lines = config.read_text().splitlines(keepends=True)
    rng = np.random.default_rng(0)
    sizes = []
    for number in range(60):
        selected_lines = [line for line in lines if not line.endswith("=y\n") or number == 0 or rng.random() < 0.7]
        (context.scratch_directory / f"{number}.config").write_text("".join(selected_lines))
        sizes.append({"config": f"{number}.config", "size": 1 + ("CONFIG_KASAN=y\n" in selected_lines)})
    context.train_model(context.save_table("sizes.csv", pd.DataFrame(sizes)), "size > 1", "--config-column", "config")
    grep_ms, espalier_ms = (
        1000 * seconds
        for seconds in run_hyperfine(
            context,
            ["grep", "-c", "=y", config],
            [context.build_directory / "runtime/espalier-check", context.model, config],
        )
    )
    print_table(
        "espalier-check on linux-allyes.config",
        ["grep -c =y, ms", "espalier-check, ms", "ratio"],
        [[grep_ms, espalier_ms, espalier_ms / grep_ms]],
    )


def benchmark_large_header(context: BenchmarkContext) -> None:
    x, _ = synthetic.generate_kernel_table(40_000, 60, seed=2)
    table = pd.DataFrame(x, columns=synthetic.make_option_names(60)).assign(
        size=np.random.default_rng(0).random(len(x))
    )
    profile = context.train_model(
        context.save_table("table.csv", table),
        "size <= 0.5",
        "--strategy",
        "classification",
        "--folds",
        0,
        "--max-leaves",
        5000,
        "--cutoff",
        0.5,
    )
    run_command(context.program, "compile", context.model, "-o", context.scratch_directory / "large.h")
    field_count = (context.scratch_directory / "large.h").read_text().count("\n  Boolean ")
    (context.scratch_directory / "large.cc").write_text(
        f'#include "large.h"\nconstexpr large::Verdict kVerdict = large::Check({{{"true, " * field_count}}});\n'
    )
    (context.scratch_directory / "regex.cc").write_text("#include <regex>\n")

    def time_compilation(compiler: str, name: str) -> float:
        command = [
            compiler,
            "-std=c++23",
            "-O2",
            "-c",
            context.scratch_directory / name,
            "-o",
            context.scratch_directory / "out.o",
        ]
        return min(time_call(lambda: run_command(*command))[1] for _ in range(3))

    print_table(
        f"Compiling a header of {2 * sum(profile['rule_counts'].values()) - 1} nodes, in seconds",
        ["compiler", "the header", "<regex>"],
        [
            [name, time_compilation(name, "large.cc"), time_compilation(name, "regex.cc")]
            for name in ("g++", "clang++-22")
        ],
    )

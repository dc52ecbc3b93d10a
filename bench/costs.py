"""Benchmarks additive cost models on generated projects whose true sizes are known."""

import io
import random

import numpy as np
import pandas as pd
from generated_project import Project
from harness import BenchmarkContext, print_table, run_command, measure_usage

CONFIG_COLUMN_FLAGS = ["--config-column", "config"]


def benchmark_totals(context: BenchmarkContext) -> None:
    """Scores 500 edits on each of ten projects of about 250 options, with a budget 2% above the product.

    An unknown verdict counts as incorrect.
    """
    counts = []
    for seed in range(10):
        project, rng = Project(125, seed), random.Random(seed)
        product = project.sample_configuration(rng, 0.5)
        limit = int(1.02 * project.compute_size(product))
        edits = [project.sample_edit(rng, product) for _ in range(500)]
        test_table = project.write_builds(context.scratch_directory / "edit", edits)
        is_acceptable = np.array([project.compute_size(edit) <= limit for edit in edits])

        def toggle_option(name: str) -> set[str]:
            return project.resolve_dependencies((product | {project.parents[name] or name}) ^ {name})

        single_changes = {
            name: toggle_option(name) if project.parents[name] else project.resolve_dependencies(product ^ {name})
            for name in project.parents
        }
        # Least squares sums the single changes, and separates a feature's cost from its parent applet's.
        names = list(project.parents)
        rows = [
            [[(name in enabled) - (name in product) for name in names] for enabled in configurations]
            for configurations in (single_changes.values(), edits)
        ]
        costs = np.linalg.lstsq(
            rows[0],
            [project.compute_size(enabled) - project.compute_size(product) for enabled in single_changes.values()],
        )[0]
        predictions = [np.where(project.compute_size(product) + np.array(rows[1]) @ costs <= limit, "accept", "reject")]
        random_edits = [project.sample_edit(rng, product) for _ in range(119)]
        single_change_builds = list(single_changes.values())
        variants: list[tuple[list[set[str]], list[str]]] = [
            (random_edits, []),
            (single_change_builds, []),
            (single_change_builds, ["--cutoff=0.5"]),
        ]
        for builds, flags in variants:
            table = project.write_builds(context.scratch_directory / "build", [product, *builds])
            run_command(
                context.program,
                "train",
                table,
                *CONFIG_COLUMN_FLAGS,
                f"--accept=flash <= {limit}",
                *flags,
                "-o",
                context.model,
            )
            predictions.append(context.check_table(test_table, *CONFIG_COLUMN_FLAGS))
        expected = np.where(is_acceptable, "accept", "reject")
        counts.append(
            [
                [
                    np.sum(verdicts == expected),
                    np.sum(verdicts == "unknown"),
                    np.sum(verdicts[~is_acceptable] == "accept"),
                    np.sum(~is_acceptable),
                ]
                for verdicts in predictions
            ]
        )
    methods = ["single changes added up", "120 builds", "each option once", "each option once, --cutoff 0.5"]
    print_table(
        "Totals alone",
        ["method", "right, of 5,000", "unknown", "over budget and accepted", "over budget"],
        [[method, *map(int, row)] for method, row in zip(methods, np.sum(counts, axis=0))],
    )


def benchmark_large_project(context: BenchmarkContext) -> None:
    """Trains on 10,000 options, 200,000 parts and 200 builds."""
    project, rng = Project(5000, extra_function_count=187_500), random.Random(0)
    builds = [
        project.sample_configuration(rng, 0.5),
        *(project.sample_configuration(rng, rng.uniform(0.15, 0.8)) for _ in range(199)),
    ]
    table = project.write_builds(context.scratch_directory / "build", builds, with_parts=True)
    train = [
        context.program,
        "train",
        table,
        *CONFIG_COLUMN_FLAGS,
        "--parts=flash=parts",
        "--accept=flash <= p50",
        "-o",
        context.model,
    ]
    usage = measure_usage(*train)
    edits = project.write_builds(
        context.scratch_directory / "edit", [project.sample_edit(rng, builds[0]) for _ in range(50)]
    )
    estimates = pd.read_csv(
        io.StringIO(
            run_command(
                context.program, "predict", context.model, "--table", edits, *CONFIG_COLUMN_FLAGS, "--format=csv"
            )
        )
    )
    errors = (estimates.iloc[:, 1] - pd.read_csv(edits).flash).abs()
    print_table(
        "A project of Linux's size",
        ["options", "parts", "seconds", "MiB", "edits with an estimate, of 50", "their mean error, B"],
        [
            [
                len(project.parents),
                len({part[0] for part in project.parts}),
                usage.seconds,
                usage.peak_mebibytes,
                int(errors.count()),
                float(errors.mean()),
            ]
        ],
    )

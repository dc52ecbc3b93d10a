"""Benchmarks estimates and the features that depend on them: conjunctions, changed limits, priors and `fix`."""

import io
import itertools
import json
import os
import xml.etree.ElementTree as ElementTree
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import split_rows, generate_trials
from harness import (
    DATA,
    PAPER_TABLES,
    QUANTILES,
    VERDICT_STATUSES,
    BenchmarkContext,
    compute_geometric_mean,
    run_hyperfine,
    print_table,
    run_command,
    time_call,
)

SEED_COUNT = int(os.environ.get("ESPALIER_SEEDS", 30))
MAX_TEST_ROWS = 2000


def predict_table(context: BenchmarkContext, table: Path, *flags: object) -> Any:
    output = run_command(
        context.program, "predict", context.model, "--table", table, "--extrapolate", "--format=csv", *flags
    )
    return pd.read_csv(io.StringIO(output))


def get_accept_mask(context: BenchmarkContext, table: Path, *flags: object) -> Any:
    return context.check_table(table, *flags) == "accept"


def benchmark_prediction(context: BenchmarkContext) -> None:
    """Reports the median over seeds of the mean relative error, as the DaL paper does."""
    rows = []
    for cell in pd.read_csv(DATA / "prediction/published.csv").itertuples():
        table = pd.read_csv(DATA / f"prediction/{cell.table}.csv")
        metric = table.columns[-1]
        table = table[table[metric] != 0]
        errors, coverage = [], []
        for seed in range(SEED_COUNT):
            shuffled = table.sample(frac=1, random_state=seed)
            train, test = context.save_table("train.csv", shuffled[: cell.rows]), shuffled[cell.rows :][:MAX_TEST_ROWS]
            run_command(context.program, "train", train, "--metric", metric, "--option=*", "-o", context.model)
            value, low, high = predict_table(context, context.save_table("test.csv", test)).to_numpy().T
            truth = test[metric].to_numpy()
            errors.append(100 * np.mean(np.abs(value - truth) / truth))
            coverage.append(100 * np.mean((low <= truth) & (truth <= high)))
        error = float(np.median(errors))
        rows.append([cell.table, cell.rows, error, cell.dal, error / cell.dal, float(np.mean(coverage))])
    print_table("Relative error in %", ["table", "rows", "ours", "DaL", "ratio", "intervals that hold, %"], rows)
    print_table(
        "Over all cells",
        ["ratio", "intervals that hold, %", "the worst cell from 30 rows"],
        [
            [
                compute_geometric_mean(row[4] for row in rows),
                float(np.mean([row[5] for row in rows])),
                min(row[5] for row in rows if row[1] >= 30),
            ]
        ],
    )


def benchmark_agreement(context: BenchmarkContext) -> None:
    """Reports the fraction of accepted test rows whose estimate exceeds the limit, with default settings."""
    rows: list[list[Any]] = []
    for path, train_fraction in itertools.product(PAPER_TABLES, (0.1, 0.7)):
        accept_count = miss_count = 0
        for train, test, limit in generate_trials(path, train_fraction):
            if context.train_model(context.save_table("train.csv", train), f"perf <= {limit}"):
                test_path = context.save_table("test.csv", test)
                accepted_estimates = predict_table(context, test_path).perf[get_accept_mask(context, test_path)]
                accept_count, miss_count = (
                    accept_count + len(accepted_estimates),
                    miss_count + int((accepted_estimates > limit).sum()),
                )
        rows.append([path.stem, train_fraction, accept_count, 100 * miss_count / max(accept_count, 1)])
    rows.append(["mean", "", "", float(np.mean([row[3] for row in rows]))])
    print_table("Accepts whose estimate misses the limit", ["table", "share", "accepts", "misses, %"], rows)


def benchmark_conjunction(context: BenchmarkContext) -> None:
    """Trains on zstd's six clauses with the 300 rows that `specialize` selected."""
    budget = "memory_* <= 20MiB and ratio_src >= 4.5 and ratio_logs >= 7.6 and ratio_bin >= 1.85"
    rows = []
    for seed in range(10):
        flags = ["--space", DATA / "zstd/space.txtpb", "--accept", budget, "--seed", seed]
        run_command(context.program, "train", DATA / "zstd/train.csv", *flags, "-o", context.model)
        result = json.loads(
            run_command(context.program, "evaluate", context.model, DATA / "zstd/uniform.csv", "--format=json")
        )
        scores = result["profiles"][0]["scores"]
        rows.append([scores["acceptable"]["accept"], scores["unacceptable"]["accept"]])
    header = ["seed", "good ones accepted, of 51", "bad ones"]
    print_table("zstd", header, [[0, *rows[0]], ["mean of 10", *map(float, np.mean(rows, axis=0))]])


def benchmark_moved_limits(context: BenchmarkContext) -> None:
    """Compares a model trained for the median and queried with --limit against one trained for that limit."""
    rows = []
    for path in PAPER_TABLES:
        table = pd.read_csv(path)
        train, test = split_rows(table, max(0.1, 100 / len(table)), 0)
        train_path, test_path = context.save_table("train.csv", train), context.save_table("test.csv", test)
        limits = [float(table.perf.quantile(quantile)) for quantile in QUANTILES if quantile != 0.5]
        context.train_model(train_path, "perf <= p50")
        moved = [get_accept_mask(context, test_path, "--limit", limit) for limit in limits]
        trained = [
            bool(context.train_model(train_path, f"perf <= {limit}")) & get_accept_mask(context, test_path)
            for limit in limits
        ]
        is_acceptable = np.array([test.perf <= limit for limit in limits])
        row: list[Any] = [path.stem]
        for accepts in map(np.array, (moved, trained)):
            row += [100 * float(is_acceptable[accepts].mean()), 100 * float(accepts[is_acceptable].mean())]
        rows.append(row)
    rows.append(["mean", *map(float, np.mean([row[1:] for row in rows], axis=0))])
    print_table("In %", ["table", "moved: safety", "flexibility", "trained: safety", "flexibility"], rows)


def benchmark_priors(context: BenchmarkContext) -> None:
    """Each video's prior is a model trained on all rows of the next video in alphabetical order."""
    videos = [pd.read_csv(path).dropna() for path in sorted(DATA.glob("x264/*.csv"))]
    prior = context.scratch_directory / "prior.espl"
    rows = []
    for metric in ("size", "etime"):

        def train_estimator(table: Any, output: Path, *flags: object, metric: str = metric) -> None:
            path = context.save_table("train.csv", table[[*table.columns[2:12], metric]])
            run_command(context.program, "train", path, "--metric", metric, "--option=*", "-o", output, *flags)

        errors = []
        for seed, (video, next_video) in enumerate(zip(videos, videos[1:] + videos[:1])):
            table = video.sample(frac=1, random_state=seed)
            test_path, truth = (
                context.save_table("test.csv", table[80:][table.columns[2:12]]),
                table[metric][80:].to_numpy(),
            )
            shuffled = next_video.assign(**{metric: np.random.default_rng(seed).permutation(next_video[metric])})
            row = []
            for count, prior_table in [(80, None), (20, None), (20, next_video), (20, shuffled)]:
                if prior_table is not None:
                    train_estimator(prior_table, prior)
                train_estimator(table[:count], context.model, *([] if prior_table is None else ["--prior", prior]))
                row.append(100 * np.mean(np.abs(predict_table(context, test_path)[metric] - truth) / truth))
            errors.append(row)
        rows.append([metric, *(compute_geometric_mean(column) for column in zip(*errors))])
    columns = ["metric", "80 rows", "20 rows", "20 and a prior", "20 and a shuffled one"]
    print_table("Relative error in %", columns, rows)


def read_exhaustive_tables() -> dict[str, Any]:
    """Returns tables that contain every valid configuration. The last column is the metric."""
    systems = {"HIPAcc": pd.read_csv(DATA / "splc2021/HIPAcc.csv")}
    for directory in sorted(DATA.glob("conqueror/*")):
        if (directory / "measurements.csv").exists():
            systems[directory.name] = pd.read_csv(directory / "measurements.csv", sep=";").drop(columns="energy")
            continue
        rows, values = [], []
        for row in ElementTree.parse(directory / "measurements.xml").iter("row"):
            cells = {next(iter(cell.attrib.values())): (cell.text or "").strip() for cell in row}
            options = {name.strip(): 1.0 for name in cells.pop("Configuration").split(",") if name.strip()}
            numbers = (pair.split(";") for pair in cells.pop("Variable Features", "").split(",") if pair.strip())
            rows.append(options | {name.strip(): float(value) for name, value in numbers})
            values.append(np.mean([float(value) for value in cells["Performance"].split(",")]))
        systems[directory.name] = pd.DataFrame(rows).fillna(0).assign(perf=values)
    return systems


def benchmark_fixes(context: BenchmarkContext) -> None:
    """Runs `fix` on over-budget test configurations, with a model trained on 10% of the rows."""
    input_path = context.scratch_directory / "in.json"
    rows = []
    for name, table in read_exhaustive_tables().items():
        *options, metric = table.columns
        table = table.astype({option: int for option in options})
        truth = table.groupby(options)[metric].mean()
        attempt_count = already_accepted_count = fixed_count = within_limit_count = unmeasured_count = change_count = 0
        for seed, quantile in itertools.product(range(2), (0.2, 0.5, 0.8)):
            train, test = split_rows(table, 0.1, seed)
            limit = float(table[metric].quantile(quantile))
            if not context.train_model(context.save_table("train.csv", train), f"{metric} <= {limit}"):
                continue
            for configuration in test[test[metric] > limit][options][:25].to_dict("records"):
                input_path.write_text(json.dumps(configuration))
                result = json.loads(
                    run_command(
                        context.program, "fix", context.model, input_path, "--format=json", statuses=VERDICT_STATUSES
                    )
                )
                attempt_count += 1
                already_accepted_count += bool(result.get("found") and "changes" not in result)
                if "changes" not in result:
                    continue
                for change in result["changes"]:
                    configuration[change["option"]] = int({"on": 1, "off": 0}.get(change["to"], change["to"]))
                value = truth.get(tuple(configuration.values()), np.nan)
                fixed_count, change_count = fixed_count + 1, change_count + len(result["changes"])
                within_limit_count, unmeasured_count = (
                    within_limit_count + int(value <= limit),
                    unmeasured_count + int(np.isnan(value)),
                )
        rows.append(
            [
                name,
                attempt_count,
                already_accepted_count,
                fixed_count,
                unmeasured_count,
                100 * within_limit_count / max(fixed_count, 1),
                change_count / max(fixed_count, 1),
            ]
        )
    header = ["system", "tried", "accepted as they were", "changed", "not in the table", "truly fit, %", "mean changes"]
    print_table("fix", header, rows)


def benchmark_predict_speed(context: BenchmarkContext) -> None:
    """Reports the time of `predict` relative to `check`, for several training set sizes."""
    table = pd.read_csv(DATA / "splc2021/HIPAcc.csv")
    config_path = context.scratch_directory / "one.config"
    config_path.write_text("".join(f"{name}={value}\n" for name, value in table.iloc[0][:-1].astype(int).items()))
    table_path = context.save_table("many.csv", table.sample(100_000, replace=True, random_state=0))
    inputs: list[list[object]] = [[config_path], ["--table", table_path, "--format=csv"]]
    rows = []
    for count in (100, 300, 10_000):
        context.train_model(context.save_table("train.csv", table.sample(count, random_state=0)), "perf <= p50")
        row: list[object] = [count]
        for input_arguments in inputs:
            commands = (
                [context.program, subcommand, context.model, *input_arguments] for subcommand in ("check", "predict")
            )
            check_seconds, predict_seconds = run_hyperfine(context, *commands)
            row += [1000 * predict_seconds, predict_seconds / check_seconds]
        rows.append(row)
    print_table("predict", ["rows learned", "one file, ms", "over check", "100,000 rows, ms", "over check"], rows)


def benchmark_parts(context: BenchmarkContext) -> None:
    """Learns BusyBox's 889 options from the parts of a few builds. An edit is scored on its change in size."""
    run_command("tar", "-xJf", DATA / "busybox-parts/builds.tar.xz", "-C", context.scratch_directory)
    builds = pd.read_csv(context.scratch_directory / "train.csv")
    config_flags = ["--config-column", "config"]
    rows = []
    for count in (30, 60, 100):
        command = [
            context.program,
            "train",
            context.save_table("some.csv", builds[:count]),
            *config_flags,
            "--parts",
            "flash=parts",
        ]
        seconds = time_call(partial(run_command, *command, "-o", context.model))[1]
        errors, coverage = [], []
        for name, base in [("random", None), ("large-edits", 0), ("small-edits", 1)]:
            table = context.scratch_directory / f"{name}.csv"
            flags = [] if base is None else ["--from", context.scratch_directory / builds.config[base]]
            value, low, high = predict_table(context, table, *config_flags, *flags).to_numpy().T
            truth = pd.read_csv(table).flash.to_numpy() - (0 if base is None else builds.flash[base])
            errors.append(np.mean(np.abs(value - truth) / (truth / 100 if base is None else 1)))
            coverage += list((low <= truth) & (truth <= high))
        rows.append([count, float(errors[0]), float(np.mean(errors[1:])), 100 * float(np.mean(coverage)), seconds])
    print_table("Parts", ["builds", "random, %", "edits, B", "intervals that hold, %", "seconds"], rows)

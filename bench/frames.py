"""Benchmarks the Python package's `check` on a large DataFrame."""

import io
import os
import shutil
import subprocess
from functools import partial

import numpy as np
import pandas as pd
from harness import PAPER_TABLES, ROOT, BenchmarkContext, print_table, run_command, time_call
from xgboost import XGBClassifier

ROW_COUNT = 100_000
RUN_COUNT = 7
# The package is built for the system's Python, while the benchmarks run in the peers' environment.
TIMER_SCRIPT = f"""
import espalier, pandas, sys, timeit
model, frame = espalier.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
print(min(timeit.repeat(lambda: model.check(frame), number=1, repeat={RUN_COUNT})))
"""


def benchmark_frames(context: BenchmarkContext) -> None:
    """Both learners train on 70% of a table, with the median as the limit. `--cutoff 0.5` matches XGBoost."""
    package = shutil.copytree(ROOT / "python/espalier", context.scratch_directory / "espalier")
    shutil.copy(next(context.build_directory.glob("python/_native.*.so")), package)
    rows = []
    for path in PAPER_TABLES:
        table = pd.read_csv(path).sample(frac=1, random_state=0)
        metric, train_count = table.columns[-1], len(table) * 7 // 10
        limit, options = table[metric].median(), table.drop(columns=metric)
        is_acceptable = (table[metric] <= limit).to_numpy()
        context.train_model(
            context.save_table("train.csv", table[:train_count]), f"{metric} <= {limit}", "--cutoff=0.5"
        )
        peer = XGBClassifier().fit(options[:train_count], is_acceptable[:train_count])
        check = [context.program, "check", context.model, "--format=csv", "--table"]
        accepted = (
            pd.read_csv(
                io.StringIO(run_command(*check, context.save_table("unseen.csv", options[train_count:])))
            ).verdict
            == "accept"
        )
        large = options[train_count:].sample(ROW_COUNT, replace=True, random_state=0)
        large_path = context.save_table("large.csv", large)
        timer = ["/usr/bin/python3", "-c", TIMER_SCRIPT, str(context.model), str(large_path)]
        package_seconds = float(
            subprocess.check_output(timer, env={**os.environ, "PYTHONPATH": str(context.scratch_directory)})
        )
        command = partial(subprocess.run, [*map(str, check), large_path], stdout=subprocess.DEVNULL, check=True)
        baseline_seconds = [
            min(time_call(function)[1] for _ in range(RUN_COUNT))
            for function in (command, partial(peer.predict, large))
        ]
        accuracies = [
            100 * float(np.mean(predictions == is_acceptable[train_count:]))
            for predictions in (accepted, peer.predict(options[train_count:]))
        ]
        rows.append(
            [
                path.stem,
                1000 * package_seconds,
                package_seconds / baseline_seconds[0],
                package_seconds / baseline_seconds[1],
                *accuracies,
            ]
        )
    header = ["system", "ms", "against check --table", "against XGBoost", "accuracy, %", "XGBoost's, %"]
    print_table("Python's check", header, rows)

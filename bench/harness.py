"""Shared support for the benchmarks: running and timing programs, data paths, error metrics and table output."""

import io
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("ESPALIER_DATA", ROOT.parent / "shared/data"))
PAPER_TABLES = sorted(DATA.glob("splc2021/*.csv"))
QUANTILES = (0.1, 0.2, 0.5, 0.8, 0.9)
ERROR_FLOOR = 0.001  # Keeps one near-zero error from dominating a geometric mean.
VERDICT_STATUSES = (0, 1, 3)  # The exit statuses for accept, reject and unknown.
SATISFIABLE_STATUS = 10  # A SAT solver's exit status for a satisfiable formula.
# The errors of `train` for measurements that support no model. Any other failure aborts the benchmark.
INSUFFICIENT_DATA_ERROR = re.compile(
    r"error: (learned nothing|cannot certify|none of the \d+ rows meets|--safety \S+ needs at least)"
)


def try_command(*command: object) -> subprocess.CompletedProcess[str]:
    """Runs `command` and captures its output, whatever its exit status."""
    return subprocess.run([str(argument) for argument in command], capture_output=True, text=True, check=False)


def get_stdout(process: subprocess.CompletedProcess[str], statuses: Iterable[int] = (0,)) -> str:
    """Returns the standard output of `process`. Exits if its exit status is not in `statuses`."""
    if process.returncode not in statuses:
        raise SystemExit(f"{process.args} exited {process.returncode}: {process.stdout}{process.stderr}")
    return process.stdout


def run_command(*command: object, statuses: Iterable[int] = (0,)) -> str:
    return get_stdout(try_command(*command), statuses)


@dataclass
class Usage:
    seconds: float
    peak_mebibytes: float
    output_bytes: int  # Standard output plus the file passed to -o.


def measure_usage(*command: object, statuses: Iterable[int] = (0,)) -> Usage:
    """Runs `command` and returns its resource usage.

    It runs under `time`, because the peak memory of a direct child process would include Python's.
    """
    with tempfile.TemporaryFile() as output:
        arguments = ["time", "-f", "peak %M", *map(str, command)]
        process, seconds = time_call(
            lambda: subprocess.run(arguments, stdout=output, stderr=subprocess.PIPE, text=True)
        )
        get_stdout(process, statuses)
        file_size = Path(arguments[arguments.index("-o") + 1]).stat().st_size if "-o" in arguments else 0
        return Usage(seconds, int(re.findall(r"peak (\d+)", process.stderr)[-1]) / 1024, output.tell() + file_size)


def time_call(function: Callable[[], Any]) -> tuple[Any, float]:
    """Returns the result of `function()` and the elapsed seconds."""
    start_time = time.perf_counter()
    return function(), time.perf_counter() - start_time


def compute_balanced_error(truth: Any, accepted: Any) -> float:
    return float(np.mean([np.mean(accepted[truth == label] != label) for label in (True, False) if label in truth]))


def compute_error_rate(truth: Any, accepted: Any) -> float:
    return float(np.mean(accepted != truth))


def compute_geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    names = list(header)
    print(f"\n### {title}\n\n| {' | '.join(names)} |\n|{' --- |' * len(names)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


@dataclass
class BenchmarkContext:
    """Runs Espalier's commands for one benchmark, with all files in `scratch_directory`."""

    build_directory: Path
    scratch_directory: Path

    @property
    def program(self) -> Path:
        return self.build_directory / "trainer/espalier"

    @property
    def model(self) -> Path:
        return self.scratch_directory / "model.espl"

    def save_table(self, name: str, table: Any) -> Path:
        table.to_csv(self.scratch_directory / name, index=False)
        return self.scratch_directory / name

    def train_model(self, table: Path, objective: str, *flags: object) -> Any:
        """Trains `self.model` and returns its profile summary, or None if the data support no model."""
        self.model.unlink(missing_ok=True)
        arguments = ["--accept", objective, "--option=*", "-o", self.model, "--format=json", *flags]
        process = try_command(self.program, "train", table, *arguments)
        if process.returncode == 2 and INSUFFICIENT_DATA_ERROR.search(process.stderr):
            return None
        return json.loads(get_stdout(process))["profiles"][0]

    def check_table(self, table: Path, *flags: object) -> Any:
        """Returns the verdict of `self.model` for each row of `table`."""
        output = run_command(self.program, "check", self.model, "--table", table, "--format=csv", *flags)
        return pd.read_csv(io.StringIO(output)).verdict.to_numpy()

    def evaluate_model(self, table: Path, *flags: object) -> dict[str, float]:
        """Returns the scores of `self.model` on `table`, keyed by name."""
        result = json.loads(run_command(self.program, "evaluate", self.model, table, "--format", "json", *flags))
        scores = result["profiles"][0]["scores"]
        return {name: rate["value"] for name, rate in scores.items() if isinstance(rate, dict) and "value" in rate}


def run_hyperfine(context: BenchmarkContext, *commands: list[object]) -> list[float]:
    """Returns the mean duration of each command, in seconds."""
    results_path = context.scratch_directory / "times.json"
    run_command(
        "hyperfine",
        "-N",
        "--warmup",
        10,
        "--ignore-failure",
        "--output",
        "pipe",
        "--export-json",
        results_path,
        *(shlex.join(map(str, command)) for command in commands),
    )
    results = json.loads(results_path.read_text())["results"]
    for result in results:
        if not set(result["exit_codes"]) <= {*VERDICT_STATUSES, SATISFIABLE_STATUS}:
            raise SystemExit(f"{result['command']} exited {set(result['exit_codes'])}")
    return [result["mean"] for result in results]

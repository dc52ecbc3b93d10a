"""Runs small `measure` campaigns on in.csv. Their commands log each run to a trace file."""

import subprocess
import time
from pathlib import Path

from conftest import PROGRAM, espalier, read_rows, write_rows

SINGLE_RUN = ["--max-runs", 1]


def write_numbered_rows(row_count):
    return write_rows("in.csv", [{"n": n} for n in range(row_count)])


def make_measure_arguments(script, *flags):
    return ["measure", "in.csv", "-o", "out.csv", *flags, "--", "sh", "-c", script]


def measure_script(script, *flags, **options):
    espalier(*make_measure_arguments(script, *flags), **options)
    return read_rows("out.csv")


def start_campaign(script, *flags, **options):
    return subprocess.Popen(
        [str(argument) for argument in [PROGRAM, *make_measure_arguments(script, *flags)]],
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def read_trace(name="trace"):
    return Path(name).read_text().split() if Path(name).exists() else []


def wait_until(condition, timeout_seconds=30):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_seconds} s"
        time.sleep(0.01)


def has_exited(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True

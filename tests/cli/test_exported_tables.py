"""Tests that tables exported by other tools give the same verdicts as a plain CSV table."""

import gzip
import itertools
from pathlib import Path

import pytest
from conftest import espalier, get_verdicts, write_rows

CONFIGURATIONS = [
    {"cc": cc, "lto": lto, "threads": threads}
    for cc, lto, threads in itertools.product(("gcc", "clang"), (0, 1), range(1, 13))
]


def compute_size(row):
    return 900 + 300 * row["lto"] + row["threads"]


def is_failed_run(row):
    return row["cc"] == "clang" and not row["lto"]


def train_model(make_cells, objective="size < 1000", *flags, **options):
    write_rows("t.csv", [row | make_cells(row) for row in CONFIGURATIONS])
    return espalier("train", "t.csv", "--accept", objective, "-o", "m", *flags, **options)


def get_accepted_pairs():
    verdicts = get_verdicts("m", write_rows("all.csv", CONFIGURATIONS))
    return {
        (row["cc"], row["lto"]) for row, verdict in zip(CONFIGURATIONS, verdicts, strict=True) if verdict == "accept"
    }


@pytest.mark.parametrize(
    "column, success_value, failure_value",
    [
        ("status", "FINISHED", "KILLED"),  # MLflow
        ("state", "COMPLETE", "FAIL"),  # Optuna
        ("State", "finished", "crashed"),  # Weights & Biases
        ("invalidity", "correct", "runtime"),  # Kernel Tuner
    ],
)
def test_a_failed_run_is_unacceptable_whatever_it_measured(column, success_value, failure_value):
    train_model(lambda row: {column: failure_value if is_failed_run(row) else success_value, "size": compute_size(row)})
    assert get_accepted_pairs() == {("gcc", 0)}


@pytest.mark.parametrize("cell", ["RuntimeFailedConfig", "failed", "1e20", "inf"])
def test_a_failure_marker_may_replace_the_metric(cell):
    train_model(lambda row: {"size": cell if is_failed_run(row) else compute_size(row)})
    assert get_accepted_pairs() == {("gcc", 0)}


@pytest.mark.parametrize("value", [0, -1])
def test_an_outlying_zero_or_minus_one_requires_failed_value(value):
    def make_cells(row):
        return {"size": value if is_failed_run(row) else compute_size(row)}

    assert f"--failed-value={value}" in train_model(make_cells, status=2).stderr.replace("value ", "value=")
    train_model(make_cells, "size < 1000", f"--failed-value={value}")
    assert get_accepted_pairs() == {("gcc", 0)}
    train_model(make_cells, "size < 1000", "--failed-value=none")
    assert get_accepted_pairs() == {("gcc", 0), ("clang", 0)}


def test_a_metric_that_really_reaches_zero_trains():
    train_model(lambda row: {"size": row["threads"] - 1 + 20 * row["lto"]}, "size < 15")
    assert get_accepted_pairs() == {("gcc", 0), ("clang", 0)}


@pytest.mark.parametrize(
    "small, large, limit", [("{} KiB", "1.{}MiB", "1MiB"), ("{}ms", "1.{} s", "1s"), ("{} B", "1.{} kB", "1k")]
)
def test_a_column_may_mix_units(small, large, limit):
    def make_cells(row):
        return {"size": (large if row["lto"] else small).format(compute_size(row))}

    train_model(make_cells, f"size < {limit}")
    assert get_accepted_pairs() == {("gcc", 0), ("clang", 0)}


def test_a_limit_is_converted_to_the_unit_in_the_header():
    train_model(lambda row: {"time (ms)": compute_size(row)}, "time (ms) < 1s")
    assert get_accepted_pairs() == {("gcc", 0), ("clang", 0)}
    assert "a time" in train_model(lambda row: {"time (ms)": compute_size(row)}, "time (ms) < 1KiB", status=2).stderr


def test_comments_error_cells_and_gzip_do_not_change_verdicts():
    train_model(lambda row: {"size": "#VALUE!" if row["threads"] == 5 and is_failed_run(row) else compute_size(row)})
    expected = get_accepted_pairs()
    Path("t.csv.gz").write_bytes(gzip.compress(b"# Exported on Monday; by hand\n" + Path("t.csv").read_bytes()))
    espalier("train", "t.csv.gz", "--accept", "size < 1000", "-o", "m")
    assert get_accepted_pairs() == expected == {("gcc", 0), ("clang", 0)}


def test_a_blank_determined_by_another_option_is_an_inactive_value():
    train_model(lambda row: {"jobs": 2 + row["threads"] % 2 if row["lto"] else "", "size": compute_size(row)})
    espalier("check", "m", "--set", "cc=gcc", "lto=0", "threads=3")
    espalier("check", "m", "--set", "cc=gcc", "lto=1", "threads=3", "jobs=3", status=1)

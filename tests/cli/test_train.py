"""Tests the strategies, flags, determinism and error handling of `train`."""

import operator
import os
import pty
import random
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, X264_TABLE, as_json, espalier, get_verdicts, read_rows, write_rows

STRATEGIES = ["classification", "regression", "specialized"]
OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}


def compute_expected_verdicts(table, predicate):
    return ["accept" if predicate(row) else "reject" for row in read_rows(table)]


@pytest.mark.parametrize("strategy", ["auto", "distilled", *STRATEGIES])
@pytest.mark.parametrize("symbol", OPERATORS)
def test_every_strategy_learns_every_comparison(synthetic_table, strategy, symbol):
    espalier(
        "train", synthetic_table, "--accept", f"cost {symbol} 26", "--strategy", strategy, "--cutoff", "0.5", "-o", "m"
    )
    assert get_verdicts("m", synthetic_table) == compute_expected_verdicts(
        synthetic_table, lambda r: OPERATORS[symbol](int(r["cost"]), 26)
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_feature_selection_drops_the_irrelevant_option(synthetic_table, strategy):
    result = as_json(
        "train", synthetic_table, "--accept", "cost <= 45", "--strategy", strategy, "--select-features", "-o", "m"
    )
    training = result["profiles"][0]["training"]
    assert training["method"]["strategy"] == strategy
    assert training["method"]["selected_options"] < 5
    assert training["importance"][0]["option"] == "debug"
    assert "spare" not in espalier("rules", "m").stdout


def test_explicit_hyperparameters_are_not_tuned(synthetic_table):
    result = as_json(
        "train",
        synthetic_table,
        "--accept",
        "cost <= 20",
        "--strategy",
        "regression",
        "--max-depth",
        2,
        "--min-split",
        7,
        "--folds",
        0,
        "-o",
        "m",
    )
    training = result["profiles"][0]["training"]
    assert (training["method"]["max_depth"], training["method"]["min_split"]) == (2, 7)
    assert "estimate" not in training
    assert max(len(rule["conditions"]) for rule in as_json("rules", "m")["profiles"][0]["rules"]) <= 2


def test_a_pure_leaf_of_two_rows_is_too_uncertain_to_accept():
    Path("t.csv").write_text("a,b,t\n0,1,1\n0,3,1\n1,2,9\n1,4,9\n")
    espalier("train", "t.csv", "--accept", "t < 5", "--strategy", "classification", "--folds", 0, "-o", "m")
    assert as_json("check", "m", "--set", "a=0", "--set", "b=1", status=3)["reason"] == "too_close"


def test_one_model_holds_several_profiles_and_conjunctions():
    result = as_json(
        "train",
        X264_TABLE,
        "--accept",
        "both: size <= p50 and time <= p50",
        "--accept",
        "size > p80",
        "--cutoff",
        "0.5",
        "-o",
        "m",
    )
    assert [profile["name"] for profile in result["profiles"]] == ["both", "size"]
    size, time = (c["limit"] for c in result["profiles"][0]["training"]["clauses"])
    expected = compute_expected_verdicts(X264_TABLE, lambda r: float(r["size"]) <= size and float(r["time"]) <= time)
    actual = get_verdicts("m", X264_TABLE, "--profile", "both")
    assert sum(a == b for a, b in zip(actual, expected, strict=True)) > 0.9 * len(expected)
    assert "--profile" in espalier("check", "m", "--set", "ref=1", status=2).stderr


def test_a_regression_model_supports_other_limits(synthetic_table):
    espalier(
        "train",
        synthetic_table,
        "--accept",
        "cost <= 20",
        "--strategy",
        "regression",
        "--min-split",
        2,
        "--max-depth",
        20,
        "-o",
        "m",
    )
    for limit in (0, 20, 45, 60, 1000):
        assert get_verdicts("m", synthetic_table, "--limit", limit) == compute_expected_verdicts(
            synthetic_table, lambda r, limit=limit: int(r["cost"]) <= limit
        )


def test_failed_runs_are_learned_as_unacceptable(synthetic_table):
    rows = [{**row, "status": "timeout" if row["cc"] == "tcc" else "ok"} for row in read_rows(synthetic_table)]
    espalier("train", write_rows("t.csv", rows), "--accept", "cost <= 20", "-o", "m")
    assert get_verdicts("m", "t.csv") == compute_expected_verdicts(
        "t.csv", lambda r: int(r["cost"]) <= 20 and r["cc"] != "tcc"
    )


def test_a_number_between_two_measured_ones_gets_the_stricter_verdict():
    write_rows("t.csv", [{"n": n, "t": n} for n in (1, 2, 4, 8, 64, 128) for _ in range(20)])
    espalier("train", "t.csv", "--accept", "t <= 10", "-o", "low")
    espalier("train", "t.csv", "--accept", "t >= 60", "-o", "high")
    for name, n, status in [("low", 8, 0), ("low", 9, 1), ("high", 63, 1), ("high", 64, 0)]:
        espalier("check", name, "--set", f"n={n}", status=status)


def test_the_bytes_depend_on_neither_threads_nor_locale():
    train_arguments = ["train", X264_TABLE, "--accept", "time <= p30", "--ignore", "size"]
    german_environment = {**os.environ, "LC_ALL": "de_DE.UTF-8", "LANG": "de_DE.UTF-8"}
    first = espalier(*train_arguments, "-o", "m", "--threads", 1).stdout, Path("m").read_bytes()
    assert (espalier(*train_arguments, "-o", "m", env=german_environment).stdout, Path("m").read_bytes()) == first


def test_the_summary_fits_a_screen_and_lists_the_next_commands():
    lines = espalier(
        "train", X264_TABLE, "--accept", "size <= p30", "--ignore", "time", "-o", "m.espl"
    ).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    for fragment in ("safety", "flexibility", "unknown", "bytes on a device", "espalier check m.espl"):
        assert any(fragment in line for line in lines)


def test_a_packed_table_trains_to_the_same_model(synthetic_table, model):
    espalier("pack", synthetic_table, "-o", "t.pb")
    espalier("train", "t.pb", "--accept", "cheap: cost <= 20", "-o", "m")
    assert Path("m").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    "flags, expected_error",
    [
        (["--cutoff", "1.5"], "--cutoff"),
        (["--folds", "1"], "--folds"),
        (["--folds", "0"], "--strategy"),
        (["--strategy", "best"], "classification"),
        (["--max-depth", "x"], "--max-depth"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_invalid_usage_exits_2_and_names_the_flag(synthetic_table, flags, expected_error):
    process = espalier("train", synthetic_table, "--accept", "cost < 20", "-o", "m", *flags, status=2)
    assert expected_error in process.stderr and not process.stdout and not Path("m").exists()


def test_the_input_is_never_overwritten(synthetic_table):
    Path("t.csv").write_bytes(synthetic_table.read_bytes())
    espalier("train", "t.csv", "--accept", "cost < 20", "-o", "./t.csv", status=2)
    assert Path("t.csv").read_bytes() == synthetic_table.read_bytes()


def test_slow_training_prints_progress_and_an_interrupt_preserves_the_old_model():
    os.mkfifo("slow.csv")
    Path("m").write_text("old")
    terminal_master, terminal_slave = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, "train", "slow.csv", "--accept", "t < 1", "-o", "m"],
        stderr=terminal_slave,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        output = os.read(terminal_master, 200)
        process.send_signal(signal.SIGINT)
    assert b"reading slow.csv" in output
    assert process.returncode == -signal.SIGINT
    assert sorted(os.listdir()) == ["m", "slow.csv"] and Path("m").read_text() == "old"


@pytest.mark.parametrize("seed", range(5))
def test_training_on_a_shuffled_metric_is_refused_without_a_cutoff(seed):
    rows = read_rows(X264_TABLE)
    sizes = [row["size"] for row in rows]
    random.Random(seed).shuffle(sizes)
    write_rows("t.csv", [{**row, "size": size} for row, size in zip(rows, sizes)])
    train_arguments = ["train", "t.csv", "--accept", f"size <= p{10 + 20 * seed}", "--ignore", "time", "-o", "m"]
    assert "learned nothing" in espalier(*train_arguments, status=2).stderr
    assert not Path("m").exists()
    espalier(*train_arguments, "--cutoff", "0.5")


def test_a_model_does_not_replace_a_measured_configuration():
    Path("a.config").write_text("CONFIG_A=y\n")
    Path("t.csv").write_text("config,size\na.config,1\n")
    process = espalier("train", "t.csv", "--config-column=config", "--accept=size < 2", "-o", "a.config", status=2)
    assert "is a configuration" in process.stderr and Path("a.config").read_text() == "CONFIG_A=y\n"

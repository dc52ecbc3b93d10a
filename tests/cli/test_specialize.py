"""Tests active learning in `specialize` and `sample --model`."""

import json
import statistics
from pathlib import Path

import pytest
from campaigns import read_trace
from conftest import espalier, get_verdicts, read_rows, write_rows
from spaces import enumerate_space, sample_space, to_set

OPTION_NAMES = [f"o{i}" for i in range(11)]
SCRIPT = "echo x >>trace; echo $((" + " + ".join(f"{{o{i}}} * {9 + i * i}" for i in range(11)) + "))"


def compute_cost(row):
    return sum(int(row[name]) * (9 + i * i) for i, name in enumerate(OPTION_NAMES))


def compute_mean_distance_to_limit(rows):
    return statistics.mean(abs(compute_cost(row) - 180) for row in rows)


@pytest.fixture(autouse=True)
def space(working_directory):
    Path("space").write_text(
        "".join(f"option {{ name: '{name}' }}\n" for name in OPTION_NAMES) + "constraint: 'o0 => o1'"
    )


def run_specialize(budget, *flags, objective="cost <= 180"):
    process = espalier(
        "specialize",
        "space",
        "--accept",
        objective,
        "--budget",
        budget,
        "-o",
        "m.espl",
        "--max-runs",
        1,
        "--metric",
        r"cost=output:\d+",
        "--format=json",
        *flags,
        "--",
        "sh",
        "-c",
        SCRIPT,
    )
    return json.loads(process.stdout)


def read_drawn_rows(method):
    return [row for row in read_rows("m.csv") if row["drawn"] == method]


def test_measurements_concentrate_near_the_limit_and_estimates_use_only_uniform_rows():
    training = run_specialize(80)["profiles"][0]["training"]
    assert len(read_trace()) == len(to_set(read_rows("m.csv"))) == 80
    assert (
        compute_mean_distance_to_limit(read_drawn_rows("in-doubt"))
        < compute_mean_distance_to_limit(read_drawn_rows("uniformly")) / 2
    )
    assert training["estimate"]["rows"] == len(read_drawn_rows("uniformly")) == 80 - training["doubtful_rows"]
    rows = enumerate_space("space")
    accepted = [
        row
        for row, verdict in zip(rows, get_verdicts("m.espl", write_rows("all.csv", rows)), strict=True)
        if verdict == "accept"
    ]
    assert statistics.mean(compute_cost(row) <= 180 for row in accepted) > 0.97 and len(accepted) > 300


def test_a_larger_budget_reuses_the_measurements_of_a_smaller_one():
    run_specialize(40)
    run_specialize(70)
    assert len(read_trace()) == 70 + 1  # One configuration is measured again to detect a changed program.


def test_a_quantile_is_computed_from_the_uniform_rows():
    limit = run_specialize(60, objective="cost <= p50")["profiles"][0]["training"]["clauses"][0]["limit"]
    assert limit == statistics.median(map(compute_cost, read_drawn_rows("uniformly")))


def test_configurations_under_a_rarely_met_limit_are_found():
    run_specialize(60, objective="cost <= 50")
    assert sum(compute_cost(row) <= 50 for row in read_rows("m.csv")) >= 8


def test_safety_is_certified_on_rows_held_out_from_every_round():
    certificate = run_specialize(300, "--safety", 0.8)["profiles"][0]["training"]["certificate"]
    assert certificate["held_out_rows"] == len(read_drawn_rows("for-certificate")) == 150
    write_rows("rest.csv", read_drawn_rows("uniformly") + read_drawn_rows("in-doubt"))
    process = espalier(
        "train", "rest.csv", "--space", "space", "--accept", "cost <= 180", "--safety", 0.8, "-o", "n", status=2
    )
    assert "chosen by a model" in process.stderr


@pytest.mark.parametrize("flags", [[], ["--measured", "t.csv"]])
def test_sample_with_a_model_selects_rows_near_the_limit(flags):
    initial_rows = sample_space("space", "-n", 60)
    espalier(
        "train",
        write_rows("t.csv", [{**row, "cost": compute_cost(row)} for row in initial_rows]),
        "--accept",
        "cost <= 180",
        "-o",
        "m.espl",
    )
    selected_rows = sample_space("space", "-n", 20, "--model", "m.espl", *flags)
    assert {row.pop("drawn") for row in selected_rows} == {"in-doubt"} and len(to_set(selected_rows)) == 20
    assert compute_mean_distance_to_limit(selected_rows) < compute_mean_distance_to_limit(initial_rows) / 2
    assert not flags or to_set(selected_rows).isdisjoint(to_set(initial_rows))

"""Tests distillation, tallies, model size limits, probability calibration and safety certificates."""

import math
import random
import re
from pathlib import Path

import pytest
from conftest import X264_TABLE, as_json, espalier, get_verdicts, read_rows, write_rows


def sample_rows(row_count, metric, option_count=10, seed=0):
    rng = random.Random(seed)
    rows = [[rng.randrange(2) for _ in range(option_count)] for _ in range(row_count)]
    return [{**{f"o{i}": on for i, on in enumerate(row)}, "m": metric(row)} for row in rows]


def compute_cost(row):
    return sum(on * (i + 1) ** 1.5 for i, on in enumerate(row))


def evaluate_rates(model, rows):
    scores = as_json("evaluate", model, write_rows("unseen.csv", rows))["profiles"][0]["scores"]
    return {name: rate["value"] for name, rate in scores.items() if isinstance(rate, dict) and "value" in rate}


@pytest.mark.parametrize(
    "objective, metric",
    [
        ("m <= p30", compute_cost),
        ("m >= p70", lambda row: math.exp(compute_cost(row) / 4)),
        ("m < p40", lambda row: compute_cost(row) - 100),
        ("m <= 0", lambda row: max(0, compute_cost(row) - 60)),
        ("m <= p50", lambda row: compute_cost(row) // 20),
        ("m > p20 and m < p80", compute_cost),
    ],
)
def test_distillation_is_more_accurate_than_a_tree_on_every_kind_of_metric(objective, metric):
    write_rows("t.csv", sample_rows(200, metric))
    errors = {}
    for strategy in ("distilled", "classification"):
        espalier("train", "t.csv", "--accept", objective, "--strategy", strategy, "--cutoff", 0.5, "-o", "m")
        errors[strategy] = 1 - evaluate_rates("m", sample_rows(2000, metric, seed=1))["accuracy"]
    assert errors["distilled"] < 0.8 * errors["classification"]


def test_a_tally_recovers_what_each_option_costs():
    def compute_size(row):
        return 1000 + sum(on * 10 * (i + 1) for i, on in enumerate(row[:40]))

    espalier("train", write_rows("t.csv", sample_rows(400, compute_size, 100)), "--accept", "m <= 5000", "-o", "m")
    (tally,) = as_json("rules", "m")["profiles"][0]["tallies"]
    costs = {term["condition"]["option"]: term["weight"] * tally["unit"] for term in tally["terms"]}
    assert {name: round(value) for name, value in costs.items() if abs(value) > 1} == {
        f"o{i}": 10 * (i + 1) for i in range(40)
    }
    assert re.search(
        r"Tally 1 estimates m, starting from (1000|999\.9+):\n +\+400 +if o39 is on", espalier("rules", "m").stdout
    )
    assert evaluate_rates("m", sample_rows(2000, compute_size, 100, seed=1))["safety"] > 0.995


def test_the_count_of_enabled_options_is_a_tally():
    espalier("train", write_rows("t.csv", sample_rows(150, sum, 400)), "--accept", "m <= 198", "-o", "m")
    (tally,) = as_json("rules", "m")["profiles"][0]["tallies"]
    assert [term["weight"] for term in tally["terms"]] == [1] * 400


@pytest.mark.parametrize("leaves", [2, 5, 16])
@pytest.mark.parametrize("strategy", ["auto", "regression"])
def test_max_leaves_counts_rules_and_tally_terms(strategy, leaves):
    (profile,) = as_json(
        "train",
        write_rows("t.csv", sample_rows(300, compute_cost)),
        "--accept",
        "m <= p50",
        "--strategy",
        strategy,
        "--max-leaves",
        leaves,
        "--cutoff",
        0.5,
        "-o",
        "m",
    )["profiles"]
    assert 2 <= sum(profile["rule_counts"].values()) + profile["tally_terms"] <= leaves


def test_max_leaves_finds_a_better_tree_than_greedy_splitting():
    def compute_xor_metric(row):
        return 10 * (row[0] ^ row[1]) + row[2] + row[3] / 2

    rows = sample_rows(1000, compute_xor_metric, 6)
    for row in rows:  # o5 equals the label with probability 0.8, so a greedy split selects it.
        row["o5"] = int((row["m"] > 5) != (random.Random(str(row)).random() < 0.2))
    espalier("train", write_rows("t.csv", rows), "--accept", "m < 5", "--max-leaves", 4, "--cutoff", 0.5, "-o", "m")
    assert evaluate_rates("m", rows)["accuracy"] == 1


@pytest.mark.parametrize("limit", [600, 1000])
def test_max_bytes_bounds_the_stripped_model(limit):
    espalier(
        "train",
        write_rows("t.csv", sample_rows(300, compute_cost)),
        "--accept",
        "m <= p50",
        "--accept",
        "m <= p20",
        "--max-bytes",
        limit,
        "--rules-only",
        "-o",
        "m",
    )
    espalier("compile", "m", "--emit", "model", "--rules-only", "-o", "small")
    assert limit / 2 < Path("small").stat().st_size <= limit
    assert (
        "--max-bytes"
        in espalier("train", "t.csv", "--accept", "m <= p50", "--max-bytes", 50, "-o", "m", status=2).stderr
    )


def test_probabilities_are_calibrated():
    rng = random.Random(5)

    def compute_noisy_cost(row):
        return compute_cost(row) + rng.gauss(0, 12)

    errors = {"accept": [], "reject": [], "unknown": []}
    for seed in range(6):
        training_rows = sample_rows(500, compute_noisy_cost, seed=seed)
        espalier("train", write_rows("t.csv", training_rows), "--accept", "m <= 70", "-o", "m")
        measured = {tuple(row.values())[:-1] for row in training_rows}
        unseen = [
            row for row in sample_rows(3000, compute_noisy_cost, seed=9) if tuple(row.values())[:-1] not in measured
        ]
        for result, row in zip(
            as_json("check", "m", "--table", write_rows("unseen.csv", unseen))["rows"], unseen, strict=True
        ):
            errors[result["verdict"]].append(result["rule"]["probability"] - (row["m"] <= 70))
    for verdict_errors in errors.values():
        assert abs(sum(verdict_errors)) < 0.06 * len(verdict_errors)


def test_a_rule_with_no_measured_row_is_marked():
    espalier(
        "train",
        write_rows("t.csv", sample_rows(80, lambda row: compute_cost(row) + 30 * row[0] * row[1] * row[2])),
        "--accept",
        "m <= p50",
        "--strategy",
        "distilled",
        "--max-depth",
        12,
        "-o",
        "m",
    )
    empty_rule_count = sum(rule["rows"] == 0 for rule in as_json("rules", "m")["profiles"][0]["rules"])
    assert espalier("rules", "m").stdout.count("no measured row") == empty_rule_count > 0


def test_a_certificate_is_recorded_printed_and_statistically_valid():
    rng = random.Random(0)
    table = write_rows(
        "t.csv", [{**row, "size": int(row["size"]) * rng.gauss(1, 0.04)} for row in read_rows(X264_TABLE)]
    )
    train_arguments = ["train", table, "--accept", "size <= p50", "--ignore", "time", "-o", "m", "--safety"]
    training = as_json(*train_arguments, 0.9)["profiles"][0]["training"]
    certificate = training["certificate"]
    assert certificate["held_out_rows"] + training["rows"] == len(read_rows(X264_TABLE))
    # The binomial p-value of at least `acceptable` successes, under the null hypothesis that safety is 0.9.
    accepted, acceptable = certificate["accepted"], certificate["acceptable"]
    assert sum(math.comb(accepted, k) * 0.9**k * 0.1 ** (accepted - k) for k in range(acceptable, accepted + 1)) <= 0.05
    assert get_verdicts("m", X264_TABLE).count("accept") >= accepted
    for command in (["rules", "m"], ["evaluate", "m", X264_TABLE]):
        assert "Certified: safety is at least 90%" in espalier(*command).stdout
    assert "at least 2995 accepted rows" in espalier(*train_arguments, 0.999, status=2).stderr

"""Tests `influence` and `study`, with SciPy as the reference for the statistics."""

import collections
import csv
import io
import itertools
import math
import random

import numpy as np
import pytest
from conftest import X264_TABLE, as_json, espalier, read_rows, write_rows
from scipy import stats

SAMPLERS = ["t-wise", "solver", "randomized-solver", "distance", "diversified-distance", "random"]


def get_coefficients(result):
    return {tuple(term.get("factors", ())): term["coefficient"] for term in result["terms"]}


def test_influence_recovers_exactly_the_terms_of_a_synthetic_formula():
    rng = random.Random(1)
    rows = [
        {
            "a": a,
            "b": b,
            "c": c,
            "cc": cc,
            "n": n,
            "idle": idle,
            "y": (50 + 20 * a + 30 * a * b - 8 * (cc == "icc") + 4 * math.log2(n)) * rng.gauss(1, 0.002),
        }
        for a, b, c, idle in itertools.product((0, 1), repeat=4)
        for cc in ("gcc", "icc", "tcc")
        for n in (1, 2, 4, 8, 64)
    ]
    result = as_json("influence", write_rows("t.csv", rows), "--metric", "y")
    assert get_coefficients(result) == pytest.approx(
        {(): 50, ("a",): 20, ("a", "b"): 30, ("[cc = icc]",): -8, ("log2(n)",): 4}, rel=0.01
    )
    assert result["mre"] == pytest.approx(0.0016, rel=0.2) and result["mre"] < result["cross_validated_mre"]
    text = espalier("influence", "t.csv", "--metric", "y").stdout
    assert text.startswith("y = ") and " * a * b\n" in text and "MRE" in text


def test_influence_fits_a_metric_that_is_not_positive(synthetic_table):
    rows = [{**row, "cost": int(row["cost"]) - 30} for row in read_rows(synthetic_table)]
    result = as_json("influence", write_rows("t.csv", rows), "--metric", "cost")
    assert "mre" not in result and get_coefficients(result)[("debug",)] == pytest.approx(40)


def test_strategies_are_tuned_on_training_rows_unless_labelled_otherwise(synthetic_table):
    command = ["study", "strategies", synthetic_table, "--metric", "cost", "--shares", "0.2,0.7", "--splits", 2]
    cells = list(csv.DictReader(io.StringIO(espalier(*command, "--format", "csv").stdout)))
    assert len(cells) == 7 * 5 * 2 and {cell["tuned_on"] for cell in cells} == {"training rows"}
    auto_cells = [cell for cell in cells if cell["strategy"] == "auto" and cell["training_share"] == "0.7"]
    assert len(auto_cells) == 5 and all(float(cell["balanced_accuracy"]) > 0.99 for cell in auto_cells)
    assert "SCORED ON THE TEST ROWS" in espalier(*command, "--tune-on-test").stdout


def test_the_best_strategy_is_named_and_tested_against_each_rival():
    result = as_json("study", "strategies", X264_TABLE, "--metric=size", "--ignore=time", "--shares=0.05", "--splits=4")
    scores = collections.defaultdict(float)
    for cell in result["strategies"]:
        scores[cell["strategy"]] += np.array(cell["accuracies"])
    (winner,) = result["winners"]
    assert winner["name"] == max(scores, key=lambda name: scores[name].mean())
    best = scores.pop(winner["name"])
    p = {name: stats.ttest_rel(best, rival_scores).pvalue for name, rival_scores in scores.items()}
    assert winner["p"] == pytest.approx(max(p.values())) and winner["is_significant"] == (winner["p"] < 0.05)
    assert winner.get("tied_with", []) == sorted(name for name in p if p[name] >= 0.05)


def test_nothing_is_learned_from_noise_except_by_tuning_on_the_test_rows(synthetic_table):
    rng = random.Random(0)
    tables = [
        write_rows(f"{i}.csv", [{**row, "cost": rng.random()} for row in read_rows(synthetic_table)]) for i in range(4)
    ]
    unbiased, biased = (
        np.mean(
            [
                cell["balanced_accuracy"]
                for cell in as_json(
                    "study", "strategies", *tables, "--metric", "cost", "--shares", 0.7, "--splits", 1, *flags
                )["strategies"]
            ]
        )
        for flags in ([], ["--tune-on-test"])
    )
    assert abs(unbiased - 0.5) < 0.025 and biased > unbiased + 0.015


@pytest.fixture(scope="module")
def sampling_study(tmp_path_factory):
    rows = read_rows(X264_TABLE)
    other = write_rows(
        tmp_path_factory.mktemp("study") / "other.csv",
        [{**row, "size": int(row["size"]) ** 2} for row in reversed(rows)],
    )
    return as_json("study", "sampling", X264_TABLE, other, "--metric", "time,size", "--seeds", 8)


def test_the_sampling_study_has_the_samplers_and_sizes_of_the_paper(sampling_study):
    assert [(cell["sampler"], cell["rows"]) for cell in sampling_study["samplers"]] == list(
        itertools.product(SAMPLERS, (12, 65, 212))
    ) * 4
    small, _, large = sampling_study["samplers"][-3:]
    assert large["mre"] < small["mre"] and large["balanced_accuracy"] > small["balanced_accuracy"] > 0.5


def test_each_statistic_matches_scipy_including_ties(sampling_study):
    assert len(sampling_study["tests"]) == 3 * 2 * 3
    for tests in sampling_study["tests"]:
        errors = collections.defaultdict(list)
        for cell in sampling_study["samplers"]:
            if (cell["metric"], cell["t"]) == (tests["metric"], tests["t"]) and tests.get("workload") in (
                None,
                cell["workload"],
            ):
                errors[cell["sampler"]] += cell["errors"]
        assert len(set(errors["t-wise"])) <= 2
        assert tests["kruskal_wallis_p"] == pytest.approx(stats.kruskal(*errors.values()).pvalue, rel=1e-8)
        assert tests["levene_p"] == pytest.approx(stats.levene(*list(errors.values())[1:]).pvalue, rel=1e-8)
        assert len(tests["comparisons"]) == len(SAMPLERS) * (len(SAMPLERS) - 1)
        for pair in tests["comparisons"]:
            a, b = np.array(errors[pair["first"]]), np.array(errors[pair["second"]])
            ranks = stats.mannwhitneyu(a, b, alternative="less", method="asymptotic")
            assert pair["mann_whitney_p"] == pytest.approx(ranks.pvalue, rel=1e-8)
            assert pair["a12"] == pytest.approx(1 - ranks.statistic / len(a) / len(b))
            if "t-wise" not in (pair["first"], pair["second"]):
                assert pair["f_test_p"] == pytest.approx(
                    stats.f.cdf(a.var() / b.var(), len(a) - 1, len(b) - 1), rel=1e-8
                )


def test_each_size_has_a_best_sampler_that_agrees_with_the_tests(sampling_study):
    winners = {
        (winner["metric"], winner["t"]): winner for winner in sampling_study["winners"] if winner["by"] == "error"
    }
    assert len(winners) == 2 * 3
    pooled_tests = [tests for tests in sampling_study["tests"] if "workload" not in tests]
    assert len(pooled_tests) == len(winners)
    for tests in pooled_tests:
        winner, effect_sizes = winners[tests["metric"], tests["t"]], collections.Counter()
        for pair in tests["comparisons"]:
            effect_sizes[pair["first"]] += pair["a12"]
        assert effect_sizes[winner["name"]] == pytest.approx(max(effect_sizes.values()))
        p = max(pair["mann_whitney_p"] for pair in tests["comparisons"] if pair["first"] == winner["name"])
        assert winner["is_significant"] == (max(p, tests["kruskal_wallis_p"]) < 0.05)


def test_sampling_uses_only_the_rows_of_an_incomplete_table(synthetic_table):
    rows = read_rows(synthetic_table)
    write_rows("t.csv", random.Random(0).sample(rows, len(rows) // 2))
    text = espalier("study", "sampling", "t.csv", "--metric", "cost", "--seeds", 3).stdout
    assert "cost by error" in text and "cost by specialization" in text


def test_uniform_sampling_on_x264_is_as_accurate_as_in_the_paper(public_data):
    cells = as_json(
        "study", "sampling", public_data / "conqueror/x264/measurements.xml", "--metric", "Performance", "--seeds", 20
    )["samplers"]
    assert [cell["mre"] <= published for cell, published in zip(cells[-3:], (0.135, 0.092, 0.091))] == [True] * 3

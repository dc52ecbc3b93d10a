"""Tests `train --prior`, which transfers an earlier model to new measurements."""

import math
import random
import statistics

from conftest import as_json, espalier, get_verdicts, write_rows


def generate_rows(seed, row_count, scale, name_format="o{}"):
    """Yields rows with multiplicative, interacting costs. Each `scale` simulates a different machine."""
    rng = random.Random(seed)
    for _ in range(row_count):
        on = [rng.randrange(2) for _ in range(14)]
        log_time = sum(0.03 * (i % 5 + 1) * bit * (1 + on[i - 3]) for i, bit in enumerate(on))
        time = scale * math.exp(log_time + 0.05 * scale * on[0])
        yield {name_format.format(i): bit for i, bit in enumerate(on)} | {"time": time}


UNSEEN_ROWS = list(generate_rows(2, 500, 3))


def compute_relative_error(*flags):
    espalier("train", write_rows("new.csv", list(generate_rows(1, 20, 3))), "--accept=time <= 7.5", "-o", "m", *flags)
    result = as_json("predict", "m", "--table", write_rows("unseen.csv", UNSEEN_ROWS), "--extrapolate")["rows"]
    return statistics.mean(
        abs(row["estimates"][0]["value"] / expected["time"] - 1)
        for row, expected in zip(result, UNSEEN_ROWS, strict=True)
    )


def test_a_prior_improves_both_the_estimates_and_the_verdicts():
    espalier("train", write_rows("old.csv", list(generate_rows(0, 400, 1, "CONFIG_o{}"))), "--metric=time", "-o", "old")
    assert compute_relative_error("--cutoff=0.5") > 3 * compute_relative_error("--cutoff=0.5", "--prior=old")
    verdicts = get_verdicts("m", "unseen.csv", "--extrapolate")
    assert (
        statistics.mean(
            (verdict == "accept") == (row["time"] <= 7.5) for verdict, row in zip(verdicts, UNSEEN_ROWS, strict=True)
        )
        > 0.88
    )


def test_an_uninformative_prior_does_not_increase_the_error():
    rng = random.Random(0)
    noise = [row | {"time": 1 + rng.random()} for row in generate_rows(0, 400, 1)]
    espalier("train", write_rows("old.csv", noise), "--metric=time", "-o", "old")
    assert compute_relative_error("--cutoff=0.5", "--prior=old") <= 1.1 * compute_relative_error("--cutoff=0.5")


def test_a_prior_needs_estimates(model, synthetic_table):
    espalier("compile", model, "--emit=model", "-o", "small")
    stderr = espalier("train", synthetic_table, "--metric=cost", "--prior=small", "-o", "m", status=2).stderr
    assert "no estimate of cost" in stderr

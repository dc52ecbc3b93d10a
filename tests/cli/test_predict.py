"""Tests the estimates, intervals, headroom and number formatting of `predict`."""

import csv
import io
import math
import random
import re
import statistics
from pathlib import Path

import pytest
from conftest import BUILD, as_json, espalier, get_verdicts, run, write_rows

SETTINGS = ["lto=0", "debug=0", "cc=gcc", "threads=4", "spare=1", "root=1"]


def predict_table(table, *flags):
    return list(csv.DictReader(io.StringIO(espalier("predict", "m", "--table", table, "--format=csv", *flags).stdout)))


def predict_value(*arguments):
    return as_json("predict", "m", *arguments)["estimates"][0]["value"]


@pytest.fixture
def cost_model(synthetic_table):
    espalier("train", synthetic_table, "--metric", "cost", "--accept", "cheap: cost <= 20", "-o", "m")


def test_an_estimate_has_an_interval_and_the_headroom(cost_model):
    (estimate,) = as_json("predict", "m", "--set", *SETTINGS, "lto=1")["estimates"]
    assert estimate["low"] <= estimate["value"] <= estimate["high"] and estimate["value"] == pytest.approx(14, abs=0.2)
    assert estimate["headroom"] == [{"profile": "cheap", "clause": "cost <= 20", "value": 6, "text": "6 free"}]
    assert espalier("predict", "m", "--set", *SETTINGS, "debug=1").stdout == "cost 44 ±0, 24 over\n"


def test_a_number_between_two_measured_ones_is_interpolated(cost_model):
    (estimate,) = as_json("predict", "m", "--set", *SETTINGS, "threads=12")["estimates"]
    assert (estimate["low"], estimate["value"], estimate["high"]) == (8, 12, 16)


def test_a_change_is_itemized_largest_first(cost_model):
    Path("old").write_text("\n".join(SETTINGS))
    (change,) = as_json("predict", "m", "old", "--set", "lto=1", "debug=1", "--from", "old")["estimates"]
    assert change["low"] == change["value"] == change["high"] == 50
    assert [(cost["option"], round(cost["value"])) for cost in change["costs"]] == [("debug", 40), ("lto", 10)]
    assert change["headroom"][0]["value"] == pytest.approx(-34, abs=0.5)
    assert predict_value("old", "--from", "old") == 0


@pytest.mark.parametrize(
    "setting, reason", [("threads=99", "unmeasured_value"), ("new=y", "unmeasured_option"), ("cc=", "no_value")]
)
def test_there_is_no_estimate_where_check_returns_unknown(cost_model, setting, reason):
    result = as_json("predict", "m", "--set", *SETTINGS, setting, status=3)
    assert result["reason"] == reason and "estimates" not in result
    espalier("predict", "m", "--set", *SETTINGS, setting, "--extrapolate", status=3 * (reason == "no_value"))


def test_a_table_has_a_line_for_each_row_with_empty_cells_where_unknown(cost_model):
    row = dict(setting.split("=") for setting in SETTINGS)
    first, second = predict_table(write_rows("rows.csv", [row, row | {"threads": 99}]))
    assert float(first["cost"]) == predict_value("--set", *SETTINGS)
    assert second == {"cost": "", "cost_low": "", "cost_high": ""}


@pytest.mark.parametrize(
    "option_count, transform",
    [(10, lambda s: 50 + s), (10, lambda s: math.exp(s / 15)), (10, lambda s: s - 30), (150, lambda s: 1000 + s)],
)
def test_estimates_are_accurate_and_intervals_have_90_percent_coverage(option_count, transform):
    rng = random.Random(option_count)

    def sample_row():
        on = [rng.randrange(2) for _ in range(option_count)]
        total = sum(bit * (1 + i) for i, bit in enumerate(on[:10])) + rng.gauss(0, 0.5)
        return {f"o{i}": bit for i, bit in enumerate(on)} | {"m": transform(total)}

    espalier("train", write_rows("t.csv", [sample_row() for _ in range(300)]), "--metric", "m", "-o", "m")
    unseen = [sample_row() for _ in range(1000)]
    pairs = list(zip(unseen, predict_table(write_rows("unseen.csv", unseen), "--extrapolate"), strict=True))
    assert 0.84 < statistics.mean(float(e["m_low"]) <= row["m"] <= float(e["m_high"]) for row, e in pairs) < 0.96
    error = statistics.mean(abs(float(e["m"]) - row["m"]) for row, e in pairs)
    assert error < 0.1 * statistics.stdev(row["m"] for row in unseen)


def test_a_model_without_a_budget_gives_no_verdict(synthetic_table):
    espalier("train", synthetic_table, "--metric", "cost", "-o", "m")
    assert "--accept" in espalier("check", "m", "--set", *SETTINGS, status=2).stderr
    run(BUILD / "runtime/espalier-check", "m", "-", input="\n".join(SETTINGS), status=3)


def test_safety_requires_a_budget(synthetic_table):
    assert "--accept" in espalier("train", synthetic_table, "--metric=cost", "--safety=0.9", "-o", "m", status=2).stderr


def test_estimates_change_no_verdict_and_are_stripped(cost_model, model, synthetic_table):
    assert get_verdicts("m", synthetic_table) == get_verdicts(model, synthetic_table)
    espalier("compile", "m", "--emit", "model", "-o", "small")
    assert "--metric" in espalier("predict", "small", "--set", *SETTINGS, status=2).stderr


@pytest.mark.parametrize(
    "metric, scale, limit, pattern",
    [
        ("size", 1000, "200kB", r"size 19\d\.\d kB ±0\.\d, \d\.\d kB free"),
        ("size", 1024, "200KiB", r"size 19\d\.\d KiB ±0\.\d, \d\.\d KiB free"),
        ("size", 1000, "190k", r"size 19\d\.\dk ±0\.\dk, \d{4} over"),
        ("time_us", 1000, "0.2s", r"time_us 19\d\.\d ms ±0\.\d, \d\.\d ms free"),
    ],
)
def test_numbers_are_formatted_in_readable_units(metric, scale, limit, pattern):
    rng = random.Random(0)
    rows = [{f"o{i}": rng.randrange(2) for i in range(10)} for _ in range(300)]
    table = [row | {metric: scale * (rng.gauss(180, 0.3) + 3 * sum(row.values()))} for row in rows]
    espalier("train", write_rows("t.csv", table), f"--accept={metric} <= {limit}", "-o", "m")
    assert re.fullmatch(
        pattern, espalier("predict", "m", "--set", *(f"o{i}={i % 2}" for i in range(10))).stdout.strip()
    )


def test_too_few_rows_for_an_interval_are_refused():
    table = write_rows("t.csv", [{"n": n, "t": 3 * n} for n in (1, 2, 4, 8)])
    assert "needs 9" in espalier("train", table, "--metric", "t", "-o", "m", status=2).stderr

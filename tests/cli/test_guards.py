"""Tests the guards, which turn an accept into unknown where the measurements do not support it."""

import itertools
import json
import random
from pathlib import Path

import pytest
from conftest import BUILD, EXIT_STATUSES, as_json, espalier, get_verdicts, run, write_rows

DRIVERS = [f"driver_{name}" for name in "abcdefghijklmnopqrst"]


def make_configuration(on):
    return {name: int(name in on) for name in DRIVERS}


def get_verdict_or_reason(configuration, *flags):
    assignments = [f"{name}={value}" for name, value in configuration.items()]
    process = espalier("check", "m", *flags, "--format=json", "--set", *assignments, status=None)
    result = json.loads(process.stdout)
    assert process.returncode == EXIT_STATUSES[result["verdict"]]
    return result["verdict"] if result["reason"] == "rule" else result["reason"]


@pytest.fixture
def local_model():
    """Trains `m` on rows one to three changes from the first ten drivers. Only drivers s and t are expensive."""
    rng = random.Random(0)
    rows = [make_configuration(set(DRIVERS[:10]) ^ set(rng.sample(DRIVERS, rng.randint(1, 3)))) for _ in range(200)]
    rows = [row | {"size": 100 + sum(row.values()) + 90 * (row["driver_s"] + row["driver_t"])} for row in rows]
    espalier("train", write_rows("t.csv", rows), "--accept", "size <= 150", "-o", "m")


def test_many_changes_are_unknown_even_with_as_many_switches_on(local_model):
    assert get_verdict_or_reason(make_configuration(DRIVERS[1:11])) == "accept"
    for distant in (DRIVERS[:18], DRIVERS[8:18], []):
        assert get_verdict_or_reason(make_configuration(distant)) == "far_from_measured"
    assert get_verdict_or_reason(make_configuration(DRIVERS[8:18]), "--extrapolate") == "accept"
    assert get_verdict_or_reason(make_configuration(DRIVERS)) == "reject"


def test_a_stripped_model_has_the_guards_unless_rules_only_is_set(local_model):
    Path("c").write_text("".join(f"{name}={on}\n" for name, on in make_configuration(DRIVERS[8:18]).items()))
    for flags, status in [([], 3), (["--rules-only"], 0)]:
        espalier("compile", "m", "--emit", "model", *flags, "-o", "small")
        run(BUILD / "runtime/espalier-check", "small", "c", status=status)


@pytest.mark.parametrize("name", ["driver_tt", "Driver_t", "drivre_t"])
def test_a_mistyped_name_is_unknown_even_when_off(local_model, name):
    assert get_verdict_or_reason(make_configuration(DRIVERS[:10]) | {name: "n"}) == "unmeasured_option"
    assert get_verdict_or_reason(make_configuration(DRIVERS[:10]) | {"wholly_new": "n"}) == "accept"


def test_a_new_switch_in_a_table_is_unknown_where_it_is_on(local_model):
    rows = [make_configuration(DRIVERS[:10]) | {"tracing": on, "remark": "from Monday"} for on in ("y", "n")]
    assert get_verdicts("m", write_rows("new.csv", rows)) == ["unknown", "accept"]
    assert "remark" in espalier("check", "m", "--table", "new.csv").stderr


def test_two_values_never_measured_together_are_unknown():
    rows = [dict(zip("abcdefg", row)) for row in itertools.product((0, 1), repeat=7) if row[:2] != (1, 1)]
    espalier("train", write_rows("t.csv", [r | {"t": 5 + 9 * r["c"]} for r in rows]), "--accept=t < 9", "-o", "m")
    assert get_verdict_or_reason(rows[0] | {"a": 1}) == "accept"
    assert get_verdict_or_reason(rows[0] | {"a": 1, "b": 1}) == "far_from_measured"


def test_a_constraint_violation_is_invalid_even_when_extrapolating():
    Path("s.uvl").write_text(
        "features\n root\n  optional\n" + "".join(f"   {name}\n" for name in "abcdefg") + "constraints\n a => b\n"
    )
    rows = [dict(zip("abcdefg", row)) for row in itertools.product((0, 1), repeat=7) if row[:2] != (1, 0)]
    table = write_rows("t.csv", [row | {"t": 5 + 9 * row["c"]} for row in rows])
    espalier("train", table, "--space", "s.uvl", "--accept=t < 9", "-o", "m")
    assert get_verdict_or_reason(rows[0] | {"a": 1}, "--extrapolate") == "invalid"
    assert "a => b" in espalier("check", "m", "--set", *[f"{k}={int(k == 'a')}" for k in rows[0]], status=3).stdout


def test_repeated_rows_add_no_evidence():
    rng = random.Random(1)
    rows = [make_configuration(rng.sample(DRIVERS, 8)) for _ in range(40)]
    rows = [row | {"size": 100 + 50 * row["driver_a"] + 5 * row["driver_b"]} for row in rows]
    single, repeated = (
        as_json("train", write_rows("t.csv", rows * repeat_count), "--accept=size < 130", "-o", "m")["profiles"][0]
        for repeat_count in (1, 30)
    )
    assert single["training"]["estimate"] == repeated["training"]["estimate"] and repeated["training"]["rows"] == 40
    assert "there are 40" in espalier("train", "t.csv", "--accept=size<130", "--safety=0.95", "-om", status=2).stderr

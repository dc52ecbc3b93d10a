"""Tests spaces whose options have defaults, `when` conditions or wide numeric ranges."""

import itertools
import random
from pathlib import Path

import pytest
from c_header import get_c_verdicts, get_compiler_verdict
from conftest import BUILD, EXIT_STATUSES, as_json, espalier, get_verdicts, read_rows, run, write_rows

SPACE = """
option { name: "mode" values: ["fast", "lazy", "best"] default: "lazy" }
option { name: "long" default: false }
option { name: "window" range { min: 1 max: 12 } default: 4 when: "long" }
option { name: "deep" when: "mode != 'fast' & window > 2" }
option { name: "ratio" numbers: [0.5, 1.5, 4] }
option { name: "length" range { min: 0 max: 131072 scale: log } default: 100 arguments: "--length={}" }
constraint: "mode == 'fast' => length <= 5000"
"""


def compute_cost(row):
    window = int(row["window"]) * int(row["long"])
    deep = int(row["deep"]) and row["mode"] != "fast" and (not int(row["long"]) or window > 2)
    return 9 * window + 20 * deep + 30 * (row["mode"] == "best") + int(row["length"]) / 2000 + float(row["ratio"])


@pytest.fixture(autouse=True)
def space(working_directory):
    Path("s.txtpb").write_text(SPACE)


def train_model():
    """Trains the model `m` on rows in which an inactive `window` is blank or random."""
    espalier("sample", "s.txtpb", "-n", 600, "-o", "t.csv")
    rng = random.Random(0)
    rows = [row | {"cost": compute_cost(row)} for row in read_rows("t.csv")]
    for row in rows:
        row["window"] = row["window"] if row["long"] == "1" else rng.choice(["", 1, 12])
    espalier("train", write_rows("t.csv", rows), "--space=s.txtpb", "--accept=cost <= 60", "-o", "m")


def test_the_count_includes_every_number_and_excludes_inactive_values():
    expected = sum(
        (2 if mode != "fast" and (window or 4) > 2 else 1) * 3 * (5001 if mode == "fast" else 131073)
        for mode, window in itertools.product(("fast", "lazy", "best"), range(13))
    )
    assert as_json("count", "s.txtpb")["configurations"] == str(expected)


def test_a_sample_is_not_dominated_by_the_values_of_a_conditional_option():
    espalier("sample", "s.txtpb", "-n", 400, "-o", "t.csv")
    rows = read_rows("t.csv")
    assert 130 < sum(row["long"] == "0" for row in rows) < 230
    assert all(row["window"] == "4" for row in rows if row["long"] == "0")
    assert sum(int(row["length"]) < 1000 for row in rows) > 150
    assert max(int(row["length"]) for row in rows if row["mode"] == "fast") <= 5000


def test_an_inactive_option_changes_no_verdict_in_any_checker():
    train_model()
    rng = random.Random(1)
    rows = [
        {"mode": rng.choice(["fast", "lazy", "best"]), "long": rng.randrange(2), "window": rng.randint(1, 13)}
        | {"deep": rng.randrange(2), "ratio": rng.choice([0.5, 1.5, 4])}
        | {"length": int(2 ** rng.uniform(0, 17))}
        for _ in range(60)
    ]
    expected = get_verdicts("m", write_rows("rows.csv", rows))
    assert set(expected) == set(EXIT_STATUSES) and expected.count("accept") > 15
    assert all(compute_cost(row) < 63 for row, verdict in zip(rows, expected, strict=True) if verdict == "accept")
    assert get_c_verdicts("m", rows) == expected
    inactive_changed = [row | {"window": row["window"] if row["long"] else 999} for row in rows]
    assert (
        get_verdicts("m", write_rows("rows.csv", inactive_changed)) == get_c_verdicts("m", inactive_changed) == expected
    )
    espalier("compile", "m", "--emit=model", "-o", "stripped")
    espalier("compile", "m", "--autoconf", "-o", "gate.h")
    espalier("compile", "m", "--autoconf", "--emit=c", "-o", "c_gate.h")
    for row, verdict in list(zip(inactive_changed, expected, strict=True))[:24]:
        Path("file").write_text("".join(f"{name}={value}\n" for name, value in row.items()))
        espalier("check", "m", "file", status=EXIT_STATUSES[verdict])
        run(BUILD / "runtime/espalier-check", "stripped", "file", status=EXIT_STATUSES[verdict])
        Path("macros.h").write_text("".join(f"#define CONFIG_{name} {value}\n" for name, value in row.items()))
        assert get_compiler_verdict("g++", "macros.h", "gate.h") == verdict
        assert get_compiler_verdict(rng.choice(["gcc", "clang-22"]), "macros.h", "c_gate.h") == verdict


def test_a_configuration_may_omit_options_that_have_defaults():
    train_model()
    with_defaults_omitted = as_json("predict", "m", "--set", "ratio=4", "deep=0", "long=1")
    defaults = ["mode=lazy", "window=4", "length=100"]
    assert with_defaults_omitted == as_json("predict", "m", "--set", "ratio=4", "deep=0", "long=1", *defaults)
    assert with_defaults_omitted["estimates"][0]["value"] == pytest.approx(40, abs=3)


@pytest.mark.parametrize("flags", [[], ["--space=s.txtpb"]])
def test_fix_keeps_a_wide_number_and_does_not_change_options_that_become_inactive(flags):
    train_model()
    Path("file").write_text("mode=lazy\nlong=1\nwindow=12\ndeep=0\nratio=4\nlength=777\n")
    result = as_json("fix", "m", "file", "--alternatives=3", "-o", "file", *flags)
    assert result["alternatives"]
    assert {tuple(change["option"] for change in alternative["changes"]) for alternative in result["alternatives"]} <= {
        ("window",),
        ("long",),
    }
    espalier("check", "m", "file")


def test_presets_are_measured_first_with_their_own_numbers():
    write_rows("presets.csv", [{"name": "a", "ratio": 4, "deep": 1, "length": 777}])
    command = ["--metric=cost=output:\\d+", "--accept=cost < 1000", "--budget=20", "--max-runs=1", "-o", "m"]
    espalier("specialize", "s.txtpb", "--include=presets.csv", *command, "--", "echo", "{options}")
    first = read_rows("m.csv")[0]
    assert [first[name] for name in ("mode", "length", "cost")] == ["lazy", "777", "777"]
    write_rows("presets.csv", [{"mode": "fast", "ratio": 4, "deep": 0, "length": 5001}])
    process = espalier("specialize", "s.txtpb", "--include=presets.csv", *command, "--", "echo", status=2)
    assert "presets.csv:2 is not valid" in process.stderr


@pytest.mark.parametrize(
    "line, expected_error",
    [
        ('option { name: "x" when: "x" }', "come before"),
        ('option { name: "x" values: "a" default: "b" }', "not one of its values"),
        ('constraint: "length <= window"', "wide range"),
        ('option { name: "x" range { min: -1 max: 9 scale: log } }', "negative"),
    ],
)
def test_an_invalid_space_is_refused(line, expected_error):
    Path("s.txtpb").write_text(SPACE + line)
    assert expected_error in espalier("count", "s.txtpb", status=2).stderr

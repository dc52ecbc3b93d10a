"""Tests budgets with several clauses, failed runs and `--limit`, and how `check` and `train` report them."""

import itertools
import random
import re
from pathlib import Path

import pytest
from conftest import as_json, espalier, get_verdicts, read_rows, write_rows

VERDICT_RANK = {"reject": 0, "unknown": 1, "accept": 2}
SWITCHES = [f"o{i}" for i in range(12)]


def sample_row(rng):
    """Returns a random row. The two memory metrics grow with o0 to o7, and speed grows with o6 to o11."""
    row = {name: rng.randrange(2) for name in SWITCHES}
    memory = 100 + sum((3 + 2 * i) * row[name] for i, name in enumerate(SWITCHES[:8]))
    speed = 10 * 1.1 ** sum(row[name] for name in SWITCHES[6:])
    noise = [rng.gauss(1, 0.005) for _ in range(3)]
    return row | {"memory_a": memory * noise[0], "memory_b": 0.98 * memory * noise[1], "speed": speed * noise[2]}


def write_config(name, row):
    Path(name).write_text("".join(f"{option}={row[option]}\n" for option in SWITCHES))
    return name


def enable_only(*names):
    return {name: int(name in names) for name in SWITCHES}


def assert_safe_and_flexible(verdicts, labels):
    accepted = [is_acceptable for verdict, is_acceptable in zip(verdicts, labels, strict=True) if verdict == "accept"]
    assert sum(accepted) > 0.95 * len(accepted) and sum(accepted) > 0.7 * sum(labels)


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    rng = random.Random(0)
    directory = tmp_path_factory.mktemp("budgets")
    write_rows(directory / "unseen.csv", [sample_row(rng) for _ in range(1500)])
    table = write_rows(directory / "t.csv", [sample_row(rng) for _ in range(200)])
    espalier("train", table, "--accept", "memory_* <= 140 and speed >= 12.7", "-o", directory / "m")
    return directory


def compute_labels(directory, max_memory, min_speed):
    rows = [{name: float(cell) for name, cell in row.items()} for row in read_rows(directory / "unseen.csv")]
    return [max(row["memory_a"], row["memory_b"]) <= max_memory and row["speed"] >= min_speed for row in rows]


def test_a_glob_makes_a_clause_for_each_workload(model_directory):
    objective = as_json("rules", model_directory / "m")["profiles"][0]["objective"]
    assert objective == "memory_a <= 140 and memory_b <= 140 and speed >= 12.7"
    assert_safe_and_flexible(
        get_verdicts(model_directory / "m", model_directory / "unseen.csv"), compute_labels(model_directory, 140, 12.7)
    )


def test_check_names_the_clause_that_fails_and_the_costliest_options(model_directory):
    result = as_json("check", model_directory / "m", write_config("c", enable_only(*SWITCHES[4:10])), status=1)
    assert sorted(result["failed_clauses"]) == ["memory_a <= 140", "memory_b <= 140"]
    assert [(finding["option"], finding["line"]) for finding in result["findings"]][:2] == [("o7", 8), ("o6", 7)]
    assert as_json("check", model_directory / "m", write_config("c", enable_only("o0", "o1", "o2")), status=1)[
        "failed_clauses"
    ] == ["speed >= 12.7"]
    line = espalier("predict", model_directory / "m", "c").stdout.splitlines()[-1]
    assert line.endswith(" short") and line in espalier("check", model_directory / "m", "c", status=1).stdout


def test_check_with_from_reports_the_change_that_exceeded_the_budget(model_directory):
    old = write_config("old", enable_only("o2", "o6", "o7", "o8"))
    new = write_config("new", enable_only("o2", "o3", "o6", "o7", "o8", "o9"))
    output = espalier("check", model_directory / "m", new, "--from", old, status=1).stdout
    assert re.findall(r"new:(\d+): error", output) == ["4"]


@pytest.mark.parametrize("flags", [[], ["--cutoff=balanced"], ["--strategy=classification", "--folds=0"]])
def test_verdicts_are_monotonic_in_the_limit(model_directory, flags):
    espalier("train", model_directory / "t.csv", "--accept", "memory_* <= 140 and speed >= 12.7", "-o", "m", *flags)
    limits = list(itertools.product((120, 139.9, 140, 140.1, 160), (11.5, 12.7, 14)))
    verdicts = {
        (memory, speed): get_verdicts(
            "m", model_directory / "unseen.csv", f"--limit=memory_*={memory}", f"--limit=speed>={speed}"
        )
        for memory, speed in limits
    }
    assert verdicts[140, 12.7] == get_verdicts("m", model_directory / "unseen.csv")
    for strict, loose in itertools.product(limits, limits):
        if strict[0] <= loose[0] and strict[1] >= loose[1]:
            assert all(
                VERDICT_RANK[a] <= VERDICT_RANK[b] for a, b in zip(verdicts[strict], verdicts[loose], strict=True)
            ), (
                strict,
                loose,
            )


def test_an_overridden_limit_is_safe_and_is_kept_in_a_stripped_model(model_directory):
    limit = "--limit=memory_* <= 155 and speed >= 11.5"
    overridden = get_verdicts(model_directory / "m", model_directory / "unseen.csv", limit)
    assert_safe_and_flexible(overridden, compute_labels(model_directory, 155, 11.5))
    espalier("compile", model_directory / "m", limit, "--emit=model", "-o", "small")
    assert get_verdicts("small", model_directory / "unseen.csv", "--ignore=memory_*,speed") == overridden
    assert "train it again" in espalier("rules", "small", limit, status=2).stderr


@pytest.mark.parametrize("limit", ["150", "size=150", "speed <= 12", "speed=fast"])
def test_a_limit_must_match_a_clause(model_directory, limit):
    assert "--limit" in espalier("rules", model_directory / "m", "--limit", limit, status=2).stderr


@pytest.mark.parametrize("flag", ["--accept=memory_a <= 50", "--accept=memory_a <= 500", "--metric=memory_a"])
def test_the_limit_can_be_overridden_after_a_trivial_or_missing_budget(model_directory, flag):
    text = espalier("train", model_directory / "t.csv", flag, "--ignore=memory_b,speed", "-o", "m").stdout
    assert_safe_and_flexible(
        get_verdicts("m", model_directory / "unseen.csv", "--limit=memory_a <= 140"),
        compute_labels(model_directory, 140, 0),
    )
    if flag.endswith(" 50"):
        assert "100" not in text and set(get_verdicts("m", model_directory / "unseen.csv")) == {"reject"}
        assert "100.0%" not in espalier("evaluate", "m", model_directory / "unseen.csv").stdout


def test_a_budget_that_no_row_meets_needs_a_metric_that_can_be_estimated():
    rng = random.Random(0)
    table = write_rows("t.csv", [sample_row(rng) | {"noise": 1 + rng.random()} for _ in range(200)])
    process = espalier("train", table, "--accept=noise <= 0.5", "--ignore=memory_*,speed", "-o", "m", status=2)
    assert "nothing to learn" in process.stderr


def test_run_failures_are_learned_separately_and_explained():
    rng = random.Random(1)
    rows = [sample_row(rng) for _ in range(300)]
    table = write_rows("t.csv", [row | {"status": "failed" if row["o9"] > row["o10"] else "ok"} for row in rows])
    summary = as_json("train", table, "--accept=memory_a <= 140", "--ignore=memory_b,speed", "-o", "m")
    (failure,) = summary["failures"]
    assert sorted(failure["condition"].split(" and ")) == ["o10 is off", "o9 is on"]
    assert (
        failure["failed"]
        == failure["rows"]
        == len({tuple(row.values())[:12] for row in rows if row["o9"] > row["o10"]})
    )
    result = as_json("check", "m", write_config("c", enable_only("o0", "o1", "o2", "o9")), status=1)
    assert "failed_clauses" not in result and failure["condition"] in result["failure"]
    assert sorted(finding["option"] for finding in result["findings"]) == ["o10", "o9"]
    assert result["estimates"][0]["value"] == pytest.approx(115, rel=0.02)
    espalier("check", "m", "c", "--limit=1000", status=1)


def test_random_failures_have_no_cause():
    rng = random.Random(2)
    table = write_rows("t.csv", [sample_row(rng) | {"status": rng.choice(["ok"] * 5 + ["failed"])} for _ in range(300)])
    verdicts = espalier("train", table, "--accept=memory_* <= 140", "--ignore=speed", "-o", "m").stdout
    assert "nothing in common" in verdicts


def test_the_summary_reports_when_too_few_rows_were_scored():
    rng = random.Random(3)
    rows = [sample_row(rng) | {"drawn": "uniformly" if i < 25 else "in-doubt"} for i in range(300)]
    text = espalier("train", write_rows("t.csv", rows), "--accept=memory_* <= 125", "--ignore=speed", "-o", "m").stdout
    uniform_section, active_section = text.split("chosen near the limit")
    assert re.search(r"flexibility +too few rows to tell", uniform_section) and "Measure more" in uniform_section
    assert re.search(r"flexibility +\d", active_section)


def test_a_rule_has_the_same_bounds_in_json_as_in_its_text(tally_model):
    rows = [{"rate": rate / 8, "n": n, "cost": rate * n} for rate in range(1, 20) for n in range(1, 12)]
    espalier("train", write_rows("t.csv", rows), "--accept=cost <= 50", "--option=rate,n", "-o", "m")
    for model in ("m", tally_model):
        conditions = [c for rule in as_json("rules", model)["profiles"][0]["rules"] for c in rule["conditions"]]
        inequalities = [condition for condition in conditions if " = " not in condition["text"]]
        assert any("min" in condition for condition in inequalities)
        for condition in inequalities:
            text = re.sub(r"tally \d+", "tally", condition["text"])
            bounds = [condition[bound] for bound in ("min", "max") if bound in condition]
            assert re.findall(r"(?<!\w)-?[\d.]+", text) == bounds
            assert len(re.findall(r"[<>] ", text)) == sum(f"{bound}_excluded" in condition for bound in ("min", "max"))

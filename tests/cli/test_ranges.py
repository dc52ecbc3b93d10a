"""Tests the safe ranges that `rules` prints as a table and as a JSON schema."""

import itertools
import json
import random
from pathlib import Path

import jsonschema
import pytest
from conftest import as_json, espalier, read_rows, write_rows

VALUES = {"cc": ["gcc", "clang", "icc"], "io.lto": [False, True], "io.threads": [1, 2, 3, 5, 8, 13], "depth": range(8)}


def nest_options(row):
    return {"cc": row["cc"], "depth": row["depth"], "io": {"lto": row["io.lto"], "threads": row["io.threads"]}}


def load_validator(*flags):
    loaded = json.loads(espalier("rules", "m", "--format=json-schema", *flags).stdout)
    jsonschema.Draft202012Validator.check_schema(loaded)
    return jsonschema.Draft202012Validator(loaded)


@pytest.mark.parametrize("seed", range(6))
def test_check_accepts_every_valid_configuration_that_matches_the_schema(seed):
    rng = random.Random(seed)
    costs = {(name, value): rng.random() * index for name in VALUES for index, value in enumerate(VALUES[name])}
    rows = [dict(zip(VALUES, values)) for values in itertools.product(*VALUES.values())]
    rows = [row | {"cost": sum(costs[item] for item in row.items())} for row in rng.sample(rows, 200)]
    rows = [row for row in rows if row["depth"] < 6 or row["io.lto"]]
    Path("s.txtpb").write_text(
        'option { name: "cc" values: ["gcc", "clang", "icc"] } option { name: "io.lto" }\n'
        'option { name: "io.threads" range { min: 1 max: 13 } } option { name: "depth" range { min: 0 max: 7 } }\n'
        "constraint: 'depth < 6 | \"io.lto\"'"
    )
    flags = ["--space=s.txtpb"] if seed % 2 else ["--option=*.*"]
    espalier("train", write_rows("t.csv", rows), "--accept=cost <= p60", *flags, "-o", "m")
    wider = VALUES | {"cc": [*VALUES["cc"], "tcc"], "io.threads": range(15), "depth": range(-1, 9)}
    validator = load_validator()
    configurations = [dict(zip(wider, values)) for values in itertools.product(*wider.values())]
    passed = [row for row in configurations if validator.is_valid(nest_options(row))]
    results = as_json("check", "m", "--table", write_rows("passed.csv", passed))["rows"]
    assert len(passed) >= 20 and all(
        result["verdict"] == "accept" or result["reason"] == "invalid" for result in results
    )
    assert len(results) == len(passed) and any(result["verdict"] == "accept" for result in results)
    assert not validator.is_valid(nest_options(passed[0]) | {"other": True})
    assert not validator.is_valid({"io": nest_options(passed[0])["io"]})


def test_the_ranges_contain_the_configuration_passed_to_around(model):
    Path("file").write_text("lto=y\ndebug=n\ncc=gcc\nthreads=4\nspare=1\nroot=1\n")
    table = espalier("rules", model, "--format=ranges", "--around=file").stdout
    assert "| lto | off, on | off, on |\n| debug | off | off, on |\n| cc | clang, gcc, tcc |" in table
    assert "| threads | 1 to 8 | 1 to 16 |" in table
    Path("file").write_text("lto=y\ndebug=y\ncc=gcc\nthreads=4\n")
    assert "does not accept" in espalier("rules", model, "--format=ranges", "--around=file", status=2).stderr


@pytest.mark.parametrize("metric, limit", [("memory_src", 8e6), ("memory_logs", 20e6), ("memory_bin", 60e6)])
def test_zstds_measured_rows_within_the_ranges_meet_the_budget(public_data, metric, limit):
    space = f"--space={public_data}/zstd/space.txtpb"
    espalier("train", public_data / "zstd/train.csv", space, f"--accept={metric} <= {limit}", "-o", "m")
    validator = load_validator()
    options = validator.schema["properties"]
    is_acceptable = [
        float(row[metric]) <= limit
        for row in read_rows(public_data / "zstd/uniform.csv")
        if validator.is_valid({name: row[name] if name == "strategy" else int(row[name]) for name in options})
    ]
    assert len(is_acceptable) >= 20 and sum(is_acceptable) >= 0.95 * len(is_acceptable)

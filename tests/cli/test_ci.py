"""Tests the features for CI services: GitHub annotations, SARIF, warnings, drift detection and progress logs."""

import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
from conftest import as_json, espalier, read_rows, write_rows

ACCEPTED_CONFIG = "lto=n\ndebug=n\ncc=gcc\nthreads=4\n"
MARKUP_INJECTION = "x%0A::error::[a](b){0}<img>|"


def test_github_gets_annotations_on_the_lines_and_a_summary(model, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    Path("summary.md").write_text("Before.\n")
    Path("a,b.config").write_text(ACCEPTED_CONFIG + "debug=y\n")
    output = espalier("check", model, "a,b.config", "--format=github", status=1).stdout
    assert re.match(r"::error file=a%2Cb.config,line=5,title=reject%3A cost <= 20[^:,]*::.*debug", output)
    assert Path("summary.md").read_text().startswith("Before.\n### Espalier on a,b.config\n")
    assert "| 5 | " in Path("summary.md").read_text()


def test_names_and_values_are_escaped(model, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    Path("a.json").write_text(json.dumps({"lto": False, "cc": MARKUP_INJECTION + "\n::stop", MARKUP_INJECTION: True}))
    lines = espalier("check", model, "a.json", "--format=github", status=3).stdout.splitlines()
    assert len(lines) == 2 and all(line.startswith("::error file=a.json") and "x%250A" in line for line in lines)
    assert not re.search(r"(?<!\\)(<img|\[a)", Path("summary.md").read_text())
    results = json.loads(espalier("check", model, "a.json", "--format=sarif", status=3).stdout)["runs"][0]["results"]
    assert len(results) == 2 and all(r"\[a\](b){{0}}" in result["message"]["text"] for result in results)


def generate_sarif_logs(model, table):
    Path("a b.config").write_text(ACCEPTED_CONFIG + "debug=y\n")
    for inputs, status in [
        (["a b.config"], 1),
        (["--set", "cc=new"], 3),
        (["--table", table], 0),
        (["--set", *ACCEPTED_CONFIG.split()], 0),
    ]:
        yield json.loads(espalier("check", model, *inputs, "--format=sarif", status=status).stdout)


def test_sarif_has_a_result_for_each_finding_and_each_row(model, synthetic_table):
    file, settings, table, accepted = (log["runs"][0]["results"] for log in generate_sarif_logs(model, synthetic_table))
    location = {"artifactLocation": {"uri": "a%20b.config"}, "region": {"startLine": 5}}
    assert (file[0]["ruleId"], file[0]["level"]) == ("reject", "error")
    assert file[0]["locations"] == [{"physicalLocation": location}]
    assert settings[0]["ruleId"] == "unmeasured_value" and accepted == []
    assert len(table) == sum(int(row["cost"]) > 20 for row in read_rows(synthetic_table))


@pytest.mark.skipif("ESPALIER_SARIF_SCHEMA" not in os.environ, reason="set ESPALIER_SARIF_SCHEMA to OASIS's schema")
def test_sarif_conforms_to_the_schema(model, synthetic_table):
    schema = json.loads(Path(os.environ["ESPALIER_SARIF_SCHEMA"]).read_text())
    for log in generate_sarif_logs(model, synthetic_table):
        jsonschema.validate(log, schema)


def test_unknown_warn_downgrades_an_unknown_but_not_a_reject(model):
    Path("file").write_text(ACCEPTED_CONFIG + "new=y\n")
    assert "file:5: warning:" in espalier("check", model, "file", "--unknown=warn").stdout
    assert espalier("check", model, "file", "--unknown=warn", "--format=github").stdout.startswith("::warning ")
    Path("file").write_text(ACCEPTED_CONFIG + "debug=y\n")
    assert "file:5: error:" in espalier("check", model, "file", "--unknown=warn", status=1).stdout


def test_evaluate_fails_when_the_model_has_drifted(model, synthetic_table):
    rows = read_rows(synthetic_table)
    as_json("evaluate", model, synthetic_table, "--min-safety=1")
    write_rows("grown.csv", [row | {"cost": int(row["cost"]) + 8} for row in rows])
    assert "under --min-safety" in espalier("evaluate", model, "grown.csv", "--min-safety=0.9", status=1).stderr
    write_rows("bad.csv", [row for row in rows if row["debug"] == "1"])
    assert "accepts none" in espalier("evaluate", model, "bad.csv", "--min-safety=0.9", status=3).stderr


def test_a_long_campaign_logs_progress_without_a_terminal():
    write_rows("one.csv", [{"n": 1}])
    process = espalier("measure", "one.csv", "--max-runs=1", "-o", "out.csv", "--", "sleep", "10.5")
    assert re.search(r"^progress: 1\d s, .* 0 of 1", process.stderr, re.M) and "\r" not in process.stderr

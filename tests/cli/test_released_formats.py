"""Files in format version 2, as the released program wrote them, open with the same results."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, espalier, read_rows, run


@pytest.fixture(autouse=True)
def released_files(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/version2", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "arguments, expected_path",
    [
        ("check table.espl --table in.csv", "table.verdicts.csv"),
        ("check table.espl --table in.csv --limit 150", "table.limit150.csv"),
        ("predict table.espl --table in.csv", "table.estimates.csv"),
        ("check stripped.espl --table in.csv", "stripped.verdicts.csv"),
        ("check cost.espl --table configs.pb", "cost.verdicts.csv"),
        ("predict cost.espl --table configs.pb", "cost.estimates.csv"),
    ],
)
def test_a_released_model_gives_the_recorded_output(arguments, expected_path):
    assert espalier(*arguments.split(), "--format", "csv").stdout == Path(expected_path).read_text()


def test_a_released_model_keeps_its_rules_and_training_record():
    output = espalier("rules", "table.espl", "--format", "json").stdout
    assert json.loads(output) == json.loads(Path("table.rules.json").read_text())


def test_stripping_a_released_model_gives_the_released_bytes():
    espalier("compile", "table.espl", "--emit", "model", "-o", "again.espl")
    assert Path("again.espl").read_bytes() == Path("stripped.espl").read_bytes()


def test_the_schema_conforms_to_the_released_schema():
    run("flatc", "--conform", "model.fbs", ROOT / "schema/model.fbs")


def test_a_released_packed_table_trains_the_same_model_as_its_csv():
    for table in ("packed.pb", "measured.csv"):
        espalier("train", table, "--accept", "latency <= 130", "-o", f"{table}.espl")
    assert Path("packed.pb.espl").read_bytes() == Path("measured.csv.espl").read_bytes()


def test_a_released_journal_of_measure_resumes_after_one_drift_check():
    expected_rows = read_rows("measured.csv")
    flags = ["--metric", r"latency=output:\d+", "--max-runs", 1, "--keep-going"]
    command = ["sh", "measure.sh", "{lto}", "{cc}", "{threads}", "{debug}"]
    espalier("measure", "in.csv", "-o", "measured.csv", *flags, "--", *command)
    assert read_rows("measured.csv") == expected_rows
    assert Path("trace").read_text() == "run\n"


def test_a_released_journal_of_a_campaign_around_a_product_resumes_without_a_build():
    expected_rows = read_rows("cost.csv")
    product = ["--around", "product.config", "--config-at", ".config", "--resolve", "sh resolve.sh"]
    objective = ["--metric", "flash:image", "--accept", "flash <= 10000"]
    # The drift check would compare this machine's compiler with the one that made the journal.
    flags = ["--budget", 16, "--whole-budget", "--trust-journal", "-o", "cost.espl"]
    espalier("specialize", *product, *objective, *flags, "--", "sh", "build.sh")
    assert read_rows("cost.csv") == expected_rows
    assert not Path("trace").exists()

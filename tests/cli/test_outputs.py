"""Tests what `-o` writes and which files it refuses to overwrite."""

from pathlib import Path

import pytest
from conftest import espalier

TABLE = "a,time\n0,1.5\n1,2.5\n"


@pytest.mark.parametrize("command", ["train", "pack", "compile", "report", "rules", "sample"])
def test_a_table_of_measurements_is_not_replaced(command, model, synthetic_table):
    Path("space").write_text("option { name: 'a' }")
    Path("times.csv").write_text(TABLE)
    arguments_by_command = {
        "train": [synthetic_table, "--accept=cost<20"],
        "pack": [synthetic_table],
        "sample": ["space", "-n2"],
    }
    assert (
        "times.csv"
        in espalier(command, *arguments_by_command.get(command, [model]), "-o", "times.csv", status=2).stderr
    )
    assert Path("times.csv").read_text() == TABLE


def test_a_sample_replaces_an_earlier_sample():
    Path("space").write_text("option { name: 'a' numbers: [2, 3, 4] }")
    for count in (2, 3):
        espalier("sample", "space", "-n", count, "-o", "sample.csv")
        assert len(Path("sample.csv").read_text().split()) == count + 1


@pytest.mark.parametrize("file_format", ["text", "json", "dot"])
def test_rules_writes_to_a_file_what_it_would_print(model, file_format):
    espalier("rules", model, "--format", file_format, "-o", "rules")
    assert Path("rules").read_text() == espalier("rules", model, "--format", file_format).stdout

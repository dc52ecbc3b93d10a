"""Tests that input that exceeds a documented limit is refused within a memory limit."""

import resource
from pathlib import Path

import pytest
from conftest import espalier

MAX_DATA_BYTES = 768 << 20


def run_with_memory_limit(*arguments):
    return espalier(
        *arguments,
        status=2,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES)),
    ).stderr


@pytest.mark.parametrize(
    "make_table, limit",
    [
        (lambda: "a,t\n" + "0,0\n1,1\n" * 5_000_001, "10000000 rows"),
        (lambda: "".join(f"c{i}," for i in range(70_000)) + "t\n" + "0," * 70_000 + "1\n", "65000 columns"),
        (lambda: "a,t\n" + "".join(f"name{i},{i % 2}\n" for i in range(5000)), "4096 different values"),
        (lambda: "a,t\n0,0\n" + "x" * (9 << 20) + ",1\n", "8 MiB"),
        (lambda: 'a,t\n0,0\n"' + "0,1\n" * (3 << 20), "never closed"),
        (lambda: "," * (20 << 20), "8 MiB"),
    ],
)
def test_a_table_that_exceeds_a_limit_is_refused(make_table, limit):
    Path("t.csv").write_text(make_table())
    assert limit in run_with_memory_limit("train", "t.csv", "--accept", "t < 1", "--option", "*", "-o", "m")


def test_infinite_files_are_refused(model):
    assert "16 MiB" in run_with_memory_limit("check", model, "/dev/zero")
    assert "not UTF-8" in run_with_memory_limit("check", model, "--table", "/dev/zero")

"""Tests that `train` reads the output of hyperfine and Google Benchmark."""

import itertools
import json
from pathlib import Path

import pytest
from conftest import as_json, espalier, write_rows

SETTINGS = list(itertools.product((1, 2, 4, 8, 16, 32), (1, 2, 3, 4)))


def write_hyperfine_results(file_format, commands=("zstd",)):
    results = [
        {"command": f"{command} -{level} -T{threads}", "mean": level / threads * len(command) / 4, "stddev": 0.01}
        | {name: 0.1 * level for name in ("median", "user", "system", "min", "max")}
        | {"parameter_level": level, "parameter_threads": threads}
        for (level, threads), command in itertools.product(SETTINGS, commands)
    ]
    if file_format == "csv":
        return write_rows("results.csv", results)
    for result in results:
        result["parameters"] = {name: str(result.pop(f"parameter_{name}")) for name in ("level", "threads")}
        result |= {"times": [result["mean"]] * 2, "exit_codes": [0, int(result["command"].endswith("-1 -T4"))]}
    Path("results.json").write_text(json.dumps({"results": results}, indent=2))
    return "results.json"


def write_google_benchmark_results(file_format):
    runs = [
        {"name": f"BM_Pack/level:{level}/real_time/threads:{threads}{suffix}", "iterations": 1000 // level}
        | {"real_time": time, "cpu_time": time, "time_unit": "ms", "bytes_per_second": 1e6 / time}
        | dict.fromkeys(["items_per_second", "label", "error_occurred", "error_message"], "")
        for level, threads in SETTINGS
        for suffix, time in [("", 1e3 * level / threads), ("_mean", 1e3 * level / threads), ("_stddev", 0.5)]
    ]
    if file_format == "csv":
        return write_rows("results.csv", runs)
    for run in runs:
        run["run_type"] = "aggregate" if run["name"].endswith(("_mean", "_stddev")) else "iteration"
    runs[2]["bytes_per_second"] = float("nan")
    Path("results.json").write_text(json.dumps({"context": {"num_cpus": 2}, "benchmarks": runs}, indent=2))
    return "results.json"


@pytest.mark.parametrize("file_format", ["csv", "json"])
@pytest.mark.parametrize(
    "write_results, metric", [(write_hyperfine_results, "mean"), (write_google_benchmark_results, "real_time")]
)
def test_the_parameters_are_the_options(write_results, metric, file_format):
    table = write_results(file_format)
    summary = as_json("train", table, f"--accept={metric} <= 3s", "-o", "m")
    assert summary["options"] == 2 and summary["profiles"][0]["training"]["rows"] == len(SETTINGS)
    espalier("check", "m", "--set", "level=2", "threads=2")
    espalier("check", "m", "--set", "level=32", "threads=2", status=1)
    espalier("pack", table, "-o", "packed")
    espalier("train", "packed", f"--accept={metric} <= 3s", "-o", "again")
    assert Path("again").read_bytes() == Path("m").read_bytes()


def test_hyperfine_commands_become_an_option_and_nonzero_exits_become_failed_rows():
    summary = as_json("train", write_hyperfine_results("json", ("zstd", "xz")), "--accept=mean <= 3s", "-o", "m")
    assert summary["options"] == 3 and summary["profiles"][0]["training"]["failed_rows"] == 2


def test_a_limit_on_milliseconds_needs_a_unit():
    assert (
        "needs a unit"
        in espalier(
            "train", write_google_benchmark_results("json"), "--accept=real_time <= 3000", "-o", "m", status=2
        ).stderr
    )


@pytest.mark.parametrize(
    "text, expected_error",
    [('{"rows": []}', "not the results of hyperfine"), ('[{"a": 1}]', "is JSON"), ("<feature_model/>", "SXFM")],
)
def test_another_format_is_refused_by_name(text, expected_error):
    Path("file").write_text(text)
    assert expected_error in espalier("train", "file", "--accept=a < 1", "-o", "m", status=2).stderr


def test_an_sxfm_space_is_refused_by_name():
    Path("file.xml").write_text('<feature_model name="a"><feature_tree>:r a</feature_tree></feature_model>')
    assert "SXFM" in espalier("count", "file.xml", status=2).stderr

"""Tests how `measure` passes values to commands, collects metrics, repeats runs and records failures."""

import json
import shutil
import sys
from pathlib import Path

import kconfiglib
import pytest
from campaigns import (
    SINGLE_RUN,
    has_exited,
    make_measure_arguments,
    measure_script,
    read_trace,
    wait_until,
    write_numbered_rows,
)
from conftest import as_json, espalier, get_verdicts, read_rows, write_rows
from spaces import SPACE

SHELL_SENSITIVE_VALUES = [
    "a b",
    'it\'s "so"',
    "$(touch ran)",
    "x; touch ran",
    "`touch ran`",
    "{v}",
    "=1+1",
    "[a,b]",
    "a\\b",
]
RECORDER_SCRIPT = """
import json, os, sys
with open('seen', 'a') as seen:
    print(json.dumps([sys.argv[1], os.environ['ESPALIER_v'], json.load(open(sys.argv[2]))['v'],
                      open(sys.argv[3]).read(), sys.argv[4:]]), file=seen)
"""


def test_values_are_passed_unchanged_by_every_mechanism_and_never_executed():
    write_rows("in.csv", [{"v": value} for value in SHELL_SENSITIVE_VALUES])
    espalier(
        "measure",
        "in.csv",
        "-o",
        "out.csv",
        *SINGLE_RUN,
        "--",
        sys.executable,
        "-c",
        RECORDER_SCRIPT,
        "{v}",
        "{json}",
        "{config}",
        "[x,y]",
        "--",
        "--set",
        "a=b",
        "c=d",
    )
    records = [json.loads(line) for line in Path("seen").read_text().splitlines()]
    assert sorted(row[0] for row in records) == sorted(SHELL_SENSITIVE_VALUES) and not Path("ran").exists()
    for argument, variable, member, config, remaining_arguments in records:
        assert argument == variable == member == kconfiglib.unescape(config.removeprefix('CONFIG_v="')[:-2])
        assert remaining_arguments == ["[x,y]", "--", "--set", "a=b", "c=d"]
    # The values survive a round trip through the output table.
    rows = [{**row, "time": number} for number, row in enumerate(read_rows("out.csv"))]
    espalier("train", write_rows("t.csv", rows * 9), "--accept", "time < 6", "--option=v", "-o", "m.espl")
    espalier("check", "m.espl", "--set", "v==1+1", status=1)


@pytest.mark.parametrize("flags, script", [([], "echo {v}"), (["--setup", "echo {v}"], "true")])
def test_a_value_that_a_shell_could_execute_is_never_substituted(flags, script):
    write_rows("in.csv", [{"v": "$(touch ran)"}])
    assert '"$ESPALIER_v"' in espalier(*make_measure_arguments(script, *flags), status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "interpreter", ["bash -c -e", "sh -c --", "bash -c -o pipefail", "flock lock -c", "python3 -c"]
)
def test_other_interpreter_invocations_are_guarded(interpreter):
    write_rows("in.csv", [{"v": "a;touch ran"}])
    process = espalier("measure", "in.csv", "-o", "out.csv", "--", *interpreter.split(), "echo {v}", status=2)
    assert "$ESPALIER_v" in process.stderr and not Path("ran").exists()


def test_a_file_that_a_run_did_not_write_is_not_measured():
    write_numbered_rows(3)
    script = "test -e built || head -c {n} /dev/zero >built"
    assert "untouched" in espalier(*make_measure_arguments(script, "--metric=file:built"), status=2).stderr
    shutil.rmtree("out.csv.journal")
    assert [row["size"] for row in measure_script(script, "--metric=file:built", "--setup=rm -f built")] == [
        "0",
        "1",
        "2",
    ]


def test_versions_stay_distinct_in_json():
    write_rows("in.csv", [{"v": "3.1"}, {"v": "3.10"}])
    measure_script("grep -o '.3.*' {json} >>trace", *SINGLE_RUN)
    assert sorted(read_trace()) == ['"3.1"', '"3.10"']


def test_a_path_common_to_several_configurations_must_be_written_by_each():
    write_rows("in.csv", [{"a": a, "b": b} for a in (1, 2) for b in (1, 2)])
    script = "test -e {0} || head -c {{a}}{{b}} /dev/zero >{0}"
    assert (
        "untouched" in espalier(*make_measure_arguments(script.format("f{a}"), "--metric=file:f{a}"), status=2).stderr
    )
    shutil.rmtree("out.csv.journal")
    Path("f11").write_text("built ahead")
    assert [row["size"] for row in measure_script(script.format("f{a}{b}"), "--metric=file:f{a}{b}")] == [
        "11",
        "12",
        "21",
        "22",
    ]


def test_an_option_keeps_the_variable_of_its_own_name():
    write_rows("in.csv", [{"a-b": 1, "a_b": 2}])
    assert measure_script("echo $ESPALIER_a_b$ESPALIER_a_b_", "--metric", r"output:\d+")[0]["value"] == "21"


def test_values_that_look_like_localized_numbers_stay_as_written():
    Path("space").write_text(
        "option { name: 'cpus' values: ['0,1', '0,1,2', '100 200'] } option { name: 'n' numbers: [1, 2] }"
    )
    espalier("sample", "space", "--strategy", "all", "-o", "in.csv")
    rows = measure_script('echo "$ESPALIER_cpus" | wc -c', "--metric", r"output:\d+")
    assert {(row["cpus"], row["value"]) for row in rows} == {("0,1", "4"), ("0,1,2", "6"), ("100 200", "8")}
    espalier("train", write_rows("t.csv", rows * 9), "--space", "space", "--accept", "value < 5", "-o", "m.espl")
    espalier("check", "m.espl", "--set", "cpus=0,1")
    assert get_verdicts("m.espl", "in.csv") == ["accept" if row["cpus"] == "0,1" else "reject" for row in rows]


def test_the_space_defines_the_arguments_of_the_options():
    write_rows("in.csv", [{"spare": 0, "lto": "yes", "debug": "no", "cc": "gcc", "threads": "4.0"}])
    espalier(
        "measure",
        "in.csv",
        "-o",
        "out.csv",
        "--space",
        SPACE,
        *SINGLE_RUN,
        "--",
        "sh",
        "-c",
        'echo "$@" >trace; cp {config} seen',
        "sh",
        "{options}",
    )
    assert read_trace() == ["-flto", "-DNDEBUG", "--cc=gcc", "-j", "4"]
    assert 'CONFIG_lto=y\n# CONFIG_debug is not set\nCONFIG_cc="gcc"' in Path("seen").read_text()


def test_a_mistyped_placeholder_is_refused():
    write_rows("in.csv", [{"threads": 1}])
    assert "did you mean 'threads'" in espalier(*make_measure_arguments("echo {thraeds}"), status=2).stderr


def test_each_metric_is_measured_on_each_workload():
    write_numbered_rows(3)
    rows = measure_script(
        "head -c $(({n} + {workload})) /dev/zero >{scratch}/f; echo got 1; echo got {n}.5 >&2",
        "--metric",
        "file:{scratch}/f",
        "--metric",
        r"got=output:got ([\d.]+)",
        "--workload",
        "10",
        "--workload",
        "big=200",
    )
    assert rows[2] == {
        "n": "2",
        "size_10": "12",
        "got_10": "2.5",
        "size_big": "202",
        "got_big": "2.5",
        "status": "ok",
        "output_tail": "",
    }


def test_time_cpu_and_memory_are_those_of_the_command():
    write_rows("in.csv", [{"mib": 1, "pause": 0.3}, {"mib": 200, "pause": 0}])
    espalier(
        "measure",
        "in.csv",
        "-o",
        "out.csv",
        *SINGLE_RUN,
        "--metric=time",
        "--metric=cpu",
        "--metric=memory",
        "--",
        sys.executable,
        "-c",
        "import time; kept = b'x' * ({mib} << 20); time.sleep({pause})",
    )
    idle, large = ({name: float(row[name]) for name in ("time", "cpu", "memory")} for row in read_rows("out.csv"))
    assert idle["time"] - idle["cpu"] >= 0.29 and 195 < (large["memory"] - idle["memory"]) / 2**20 < 205


def test_runs_are_shuffled_and_each_has_a_new_scratch_directory_that_is_removed():
    write_numbered_rows(12)
    measure_script(
        'test -z "$(ls -A {scratch})" && touch {scratch}/f && echo {n} >>trace && echo {scratch} >>directories',
        "--max-runs",
        2,
        "--warmup",
        1,
    )
    order = list(map(int, read_trace()))
    assert sorted(order) == sorted(list(range(12)) * 3) and order != sorted(order)
    assert len(set(read_trace("directories"))) == 36 and not Path(read_trace("directories")[0]).parent.exists()


def test_runs_can_use_the_scratch_directory_and_servers_of_setup():
    write_numbered_rows(2)
    rows = measure_script(
        "kill -0 $(cat {scratch}/pid) && echo run >>trace",
        "--max-runs",
        2,
        "--setup",
        "sleep 99 & echo $! | tee {scratch}/pid >>pids; echo up >>trace",
        "--cleanup",
        "echo down >>trace",
    )
    assert [row["status"] for row in rows] == ["ok", "ok"] and read_trace() == ["up", "run", "run", "down"] * 2
    assert len(read_trace("pids")) == 2
    wait_until(lambda: all(map(has_exited, read_trace("pids"))))


def test_a_servers_log_is_not_parsed_as_the_runs_output():
    write_numbered_rows(1)
    assert measure_script("echo 1; sleep 0.1", "--metric", r"output:\d+", "--setup", "yes 7 &")[0]["value"] == "1"


def test_repetition_stops_when_stable_and_unstable_rows_are_reported():
    write_numbered_rows(2)
    process = espalier(
        *make_measure_arguments("echo {n} >>trace; echo $((1 + {n} * $(grep -c 1 trace)))", "--metric", r"output:\d+")
    )
    assert (read_trace().count("0"), read_trace().count("1")) == (2, 10)
    assert [row["value"] for row in read_rows("out.csv")] == ["1", "6.5"]
    assert "1 unstable row" in process.stderr and "line 3 " in process.stderr


def test_crashes_and_timeouts_are_recorded_and_train_reads_them_as_failed_rows():
    write_numbered_rows(30)
    rows = measure_script(
        "case {n} in 0) sleep 99 & echo $! >trace; wait;; 1) kill -SEGV $$;; 2) seq 99999; exit 7;; esac",
        "--timeout",
        0.5,
        "--jobs",
        2,
        *SINGLE_RUN,
    )
    assert [row["status"] for row in rows[:4]] == ["timeout", "failed", "failed", "ok"]
    assert "Segmentation" in rows[1]["output_tail"] and rows[0]["time"] == ""
    assert rows[2]["output_tail"].startswith("exit status 7") and rows[2]["output_tail"].endswith("99998 | 99999")
    wait_until(lambda: has_exited(read_trace()[0]))
    result = as_json("train", "out.csv", "--accept", "time < 9", "--option=n", "--cutoff", 0.5, "-o", "m.espl")
    assert result["options"] == 1 and result["profiles"][0]["training"]["failed_rows"] == 3


def test_a_command_that_always_fails_stops_the_campaign_and_can_be_retried():
    write_numbered_rows(50)
    script = "echo x >>trace; cat missing"
    assert "missing: No such file" in espalier(*make_measure_arguments(script), status=2).stderr
    assert len(read_trace()) == 8 and not Path("out.csv").exists()
    Path("missing").touch()
    assert {row["status"] for row in measure_script(script, *SINGLE_RUN)} == {"ok"}


def test_jobs_that_would_write_the_same_file_are_refused():
    write_numbered_rows(2)
    assert "{scratch}" in espalier(*make_measure_arguments("true", "--metric=file:a.out", "--jobs=2"), status=2).stderr

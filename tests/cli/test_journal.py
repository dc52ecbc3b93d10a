"""Tests that the journal of `measure` survives interruptions and detects corruption and mismatched campaigns."""

import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from campaigns import (
    SINGLE_RUN,
    has_exited,
    make_measure_arguments,
    measure_script,
    read_trace,
    start_campaign,
    wait_until,
    write_numbered_rows,
)
from conftest import PROGRAM, espalier, read_rows, run, write_rows
from spaces import FIXTURES

TRACED_SCRIPT = "echo {n} >>trace; echo {n}"
OUTPUT_METRIC_FLAGS = ["--metric", r"output:\d+", *SINGLE_RUN]
RECHECK_RUN_COUNT = 1  # A resumed campaign measures one finished configuration again.
RECORDS_PATH = Path("out.csv.journal/all.records")


def assert_complete(rows, row_count):
    assert [(row["n"], row["value"], row["status"]) for row in rows] == [
        (str(n), str(n), "ok") for n in range(row_count)
    ]


def test_twenty_kills_lose_nothing_and_repeat_only_interrupted_runs():
    write_numbered_rows(400)
    rng = random.Random(0)
    for _ in range(20):
        run_count = len(read_trace())
        campaign = start_campaign(TRACED_SCRIPT + "; sleep 0.005", *OUTPUT_METRIC_FLAGS, "--trust-journal")
        if rng.random() < 0.7:
            wait_until(lambda: len(read_trace()) > run_count)
        time.sleep(rng.uniform(0, 0.04))
        campaign.kill()
        assert campaign.wait() == -signal.SIGKILL
    assert_complete(measure_script(TRACED_SCRIPT + "; sleep 0.005", *OUTPUT_METRIC_FLAGS, "--trust-journal"), 400)
    assert len(read_trace()) <= 400 + 20


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_terminates_the_current_run_and_records_no_failure(signal_number):
    write_numbered_rows(1)
    script = "test -e trace || { sleep 99 & echo $! {scratch} >trace; wait; }; echo {n}"
    campaign = start_campaign(
        script,
        *OUTPUT_METRIC_FLAGS,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(read_trace)
    assert "running campaign" in espalier(*make_measure_arguments(script, *OUTPUT_METRIC_FLAGS), status=2).stderr
    os.killpg(campaign.pid, signal_number)
    campaign.wait()
    wait_until(lambda: has_exited(read_trace()[0]) and not Path(read_trace()[1]).exists())
    assert_complete(measure_script(script, *OUTPUT_METRIC_FLAGS, "--keep-going"), 1)


def test_a_full_disk_stops_the_campaign_which_then_resumes():
    write_numbered_rows(100)
    process = espalier(
        *make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS),
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert "same command resumes" in process.stderr
    assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 100)
    assert len(read_trace()) == 101 + RECHECK_RUN_COUNT


def test_a_run_that_fails_on_a_full_disk_is_not_recorded_as_a_failure():
    write_numbered_rows(3)
    script = "test -e space_freed || /bin/echo x >/dev/full && echo {n}"
    assert (
        "full disk" in espalier(*make_measure_arguments(script, *OUTPUT_METRIC_FLAGS, "--keep-going"), status=2).stderr
    )
    Path("space_freed").touch()
    assert_complete(measure_script(script, *OUTPUT_METRIC_FLAGS, "--keep-going"), 3)


def test_another_campaigns_journal_or_table_is_not_modified():
    write_numbered_rows(5)
    measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS)
    original = RECORDS_PATH.read_bytes(), Path("out.csv").read_bytes()
    assert "another command" in espalier(*make_measure_arguments("echo 1", *OUTPUT_METRIC_FLAGS), status=2).stderr
    assert "other metrics" in espalier(*make_measure_arguments(TRACED_SCRIPT), status=2).stderr
    write_rows("in.csv", [{"n": 0, "m": 0}])
    assert "another space" in espalier(*make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), status=2).stderr
    write_numbered_rows(3)
    assert (
        "2 configurations that in.csv lacks"
        in espalier(*make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), status=2).stderr
    )
    assert original == (RECORDS_PATH.read_bytes(), Path("out.csv").read_bytes())
    write_numbered_rows(7)
    assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 7)
    assert len(read_trace()) == 7 + RECHECK_RUN_COUNT
    shutil.rmtree(RECORDS_PATH.parent)
    assert "already exists" in espalier(*make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), status=2).stderr


def test_an_edited_table_is_not_replaced():
    write_numbered_rows(2)
    write_rows("out.csv", [{**row, "remark": "mine"} for row in measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS)])
    assert "move it away" in espalier(*make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), status=2).stderr
    assert read_rows("out.csv")[0]["remark"] == "mine"


def test_retry_failed_measures_failures_again_and_model_selected_rows_can_be_added():
    write_numbered_rows(2)
    script = TRACED_SCRIPT + "; test {n} != 1 || test -e fixed"
    assert [row["status"] for row in measure_script(script, *OUTPUT_METRIC_FLAGS)] == ["ok", "failed"]
    Path("fixed").touch()
    write_rows("in.csv", [{"n": n, "drawn": "in-doubt" * (n == 2)} for n in range(3)])
    measure_script(script, *OUTPUT_METRIC_FLAGS, "--retry-failed", "--timeout", 60, "--trust-journal")
    assert_complete(rows := measure_script(script, *OUTPUT_METRIC_FLAGS, "--trust-journal"), 3)
    assert sorted(read_trace()) == ["0", "1", "1", "2"] and rows[2]["drawn"] == "in-doubt"


def test_a_configuration_that_repeatedly_reports_a_full_disk_is_recorded_as_failed():
    write_numbered_rows(2)
    script = "test {n} = 0 || /bin/echo x >/dev/full && echo {n}"
    espalier(*make_measure_arguments(script, *OUTPUT_METRIC_FLAGS, "--keep-going"), status=2)
    assert [row["status"] for row in measure_script(script, *OUTPUT_METRIC_FLAGS, "--keep-going")] == ["ok", "failed"]


def test_a_truncated_record_is_measured_again_and_corruption_is_refused():
    write_numbered_rows(3)
    measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS)
    original = RECORDS_PATH.read_bytes()
    for size in range(0, len(original), 7):
        RECORDS_PATH.write_bytes(original[:size])
        Path("out.csv").unlink()
        assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 3)
        corrupt = original[:size] + bytes([original[size] ^ 4]) + original[size + 1 :]
        RECORDS_PATH.write_bytes(corrupt)
        assert "damaged" in espalier(*make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), status=2).stderr
        assert RECORDS_PATH.read_bytes() == corrupt


def test_shards_from_other_machines_merge():
    write_numbered_rows(10)
    for shard in (1, 2, 3):
        espalier(
            "measure",
            "in.csv",
            "-o",
            f"{shard}.csv",
            "--shard",
            f"{shard}/3",
            *OUTPUT_METRIC_FLAGS,
            "--",
            "sh",
            "-c",
            TRACED_SCRIPT,
        )
        shutil.copytree(f"{shard}.csv.journal", RECORDS_PATH.parent, dirs_exist_ok=True)
    assert sorted(int(row["n"]) for shard in (1, 2, 3) for row in read_rows(f"{shard}.csv")) == list(range(10))
    assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 10)
    assert len(read_trace()) == 10 + RECHECK_RUN_COUNT


def test_a_version_1_journal_resumes():
    write_numbered_rows(3)
    RECORDS_PATH.parent.mkdir()
    shutil.copy(FIXTURES / "version1.records", RECORDS_PATH)
    assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 3)
    assert len(read_trace()) == RECHECK_RUN_COUNT


def test_a_campaign_resumes_in_another_directory_only_if_the_project_has_moved():
    for name in ("project/first", "project/second"):
        Path(name).mkdir(parents=True)
    write_rows("project/in.csv", [{"n": 0}])
    command = ["measure", "../in.csv", "-o", "../out.csv", "--", "true"]
    espalier(*command, cwd="project/first")
    assert "project/first" in espalier(*command, cwd="project/second", status=2).stderr
    shutil.copytree("project", "copy")
    assert "resuming" in espalier(*command, cwd="copy/first").stderr


@pytest.mark.parametrize("change", ["echo 7 >base", "rm base"])
def test_a_changed_program_does_not_reuse_the_old_measurements(change):
    write_numbered_rows(4)
    Path("base").write_text("6")
    script = "base=$(cat base) && echo $((base + 1000 * {n}))"
    rows = measure_script(script, *OUTPUT_METRIC_FLAGS)
    original = RECORDS_PATH.read_bytes()
    assert measure_script(script, *OUTPUT_METRIC_FLAGS) == rows
    run("sh", "-c", change)
    assert "program has changed" in espalier(*make_measure_arguments(script, *OUTPUT_METRIC_FLAGS), status=2).stderr
    assert RECORDS_PATH.read_bytes() == original and read_rows("out.csv") == rows
    assert measure_script(script, *OUTPUT_METRIC_FLAGS, "--trust-journal") == rows


def test_noise_is_not_detected_as_a_changed_program():
    write_numbered_rows(3)
    script = "echo x >>trace; echo $((1000 + $(wc -l <trace)))"
    assert measure_script(script, *OUTPUT_METRIC_FLAGS) == measure_script(script, *OUTPUT_METRIC_FLAGS)


def test_retrying_one_shard_keeps_the_failures_of_the_others():
    write_numbered_rows(8)
    script = "test {n} -lt 4 && echo {n}"
    rows = measure_script(script, *OUTPUT_METRIC_FLAGS, "--keep-going")
    measure_script(script, *OUTPUT_METRIC_FLAGS, "--keep-going", "--retry-failed", "--shard", "1/4")
    assert read_rows("out.csv") == rows


@pytest.mark.parametrize("redirections", ["<&- 2>&-", ">&- 2>&-"])
def test_closed_standard_streams_do_not_corrupt_the_journal(redirections):
    write_numbered_rows(3)
    for _ in range(2):
        run(
            "sh",
            "-c",
            f'"$@" {redirections}',
            "sh",
            PROGRAM,
            *make_measure_arguments(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS),
        )
    assert_complete(measure_script(TRACED_SCRIPT, *OUTPUT_METRIC_FLAGS), 3)

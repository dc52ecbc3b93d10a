"""Tests `--executor slurm` on a one-node cluster that runs on the loopback address as the current user."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from campaigns import SINGLE_RUN, make_measure_arguments, read_trace, start_campaign, wait_until, write_numbered_rows
from conftest import espalier, read_rows, run
from kconfig_tree import PROJECT, make_specialize_arguments, measure_flash, read_built_configurations, write_project

SLURM_CONF_TEMPLATE = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge
StateSaveLocation={directory}
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/controller.pid
SlurmdPidFile={directory}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=3
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""
SLURM_FLAGS = ["--executor", "slurm", "--metric", r"output:\d+$", *SINGLE_RUN]


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    daemons = {
        name: shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") for name in ("munged", "slurmctld", "slurmd")
    }
    if not all(daemons.values()):
        pytest.skip("needs slurmctld, slurmd and munge")
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        Path(directory, "slurm.conf").write_text(
            SLURM_CONF_TEMPLATE.format(
                host=socket.gethostname().split(".")[0],
                user=getpass.getuser(),
                directory=directory,
                ports=[find_free_port(), find_free_port()],
            )
        )
        Path(directory, "key").write_bytes(os.urandom(64))
        Path(directory, "key").chmod(0o400)
        patch.setenv("SLURM_CONF", f"{directory}/slurm.conf")
        processes = [
            subprocess.Popen(
                [
                    daemons["munged"],
                    "--foreground",
                    "--force",
                    f"--socket={directory}/munge",
                    f"--key-file={directory}/key",
                    f"--pid-file={directory}/pid",
                    f"--seed-file={directory}/seed",
                ]
            )
        ]
        try:
            wait_until(Path(directory, "munge").exists)
            processes += [subprocess.Popen([daemons[name], "-D"]) for name in ("slurmctld", "slurmd")]
            wait_until(lambda: "idle" in run("sinfo", "-h", "-o", "%T", status=None).stdout.split(), 60)
            yield
        finally:
            for daemon in reversed(processes):
                daemon.terminate()
                daemon.wait()


def test_an_array_within_the_limit_survives_a_cancelled_task_and_a_killed_campaign():
    write_numbered_rows(12)
    script = (
        "echo {n} >>trace; echo $SLURM_ARRAY_TASK_COUNT:$MARK >>marks; if [ $SLURM_ARRAY_TASK_ID = 1 ] && "
        "! mkdir first && mkdir second; then echo $SLURM_ARRAY_JOB_ID >job; sleep 99; fi; echo {n}"
    )
    flags = [*SLURM_FLAGS, "--sbatch=--export=ALL,MARK=passed", "--trust-journal"]
    campaign = start_campaign(script, *flags)
    wait_until(lambda: read_trace("job"), 60)
    campaign.kill()
    campaign.wait()
    campaign = start_campaign(script, *flags)
    run("scancel", read_trace("job")[0] + "_1")
    assert campaign.wait(120) == 0, campaign.stderr.read()
    assert [(row["value"], row["status"]) for row in read_rows("out.csv")] == [(str(n), "ok") for n in range(12)]
    assert len(read_trace()) == 13
    # The second array has a task for each run that the cancelled task did not finish; that count depends on timing.
    assert {"3:passed"} <= set(read_trace("marks")) <= {"1:passed", "2:passed", "3:passed"}


def test_a_command_that_always_fails_stops_the_array():
    write_numbered_rows(9)
    assert "missing: No such file" in espalier(*make_measure_arguments("cat missing", *SLURM_FLAGS), status=2).stderr


def test_an_sbatch_error_is_reported():
    write_numbered_rows(2)
    assert (
        "partition"
        in espalier(*make_measure_arguments("true", *SLURM_FLAGS, "--sbatch=--partition=none"), status=2).stderr
    )


def test_each_task_around_a_product_builds_in_its_own_directory():
    write_project()
    espalier(*make_specialize_arguments(7, "--executor=slurm"))
    assert not Path("image").exists() and Path(".config").read_text() == "CONFIG_MINE=y\n"
    assert [int(row["flash"]) for row in read_rows("m.csv")] == [
        measure_flash(PROJECT.format_config(on)) for on in read_built_configurations()
    ]


def test_an_incremental_build_resumes_without_rewriting_its_files():
    script = "echo {n} >>trace; test -e f{n} || head -c {n} /dev/zero >f{n}"
    arguments = make_measure_arguments(script, "--executor=slurm", "--jobs=1", "--metric=file:f{n}")
    write_numbered_rows(2)
    espalier(*arguments)
    write_numbered_rows(3)
    Path("f2").write_text("xx")
    espalier(*arguments)
    assert [row["size"] for row in read_rows("out.csv")] == ["0", "1", "2"]
    assert read_trace()[2:] == ["1", "2"]  # The drift check, then the new row.


def test_a_shared_file_that_a_task_did_not_write_is_not_measured():
    write_numbered_rows(2)
    Path("built").write_text("stale")
    espalier(*make_measure_arguments("true", "--executor=slurm", "--jobs=1", "--metric=file:built"), status=2)
    assert "left built untouched" in Path("out.csv.journal/task-0.log").read_text()

"""Builds examples/firmware for a Cortex-M0, and runs it under QEMU."""

import shutil
from pathlib import Path

import pytest
import transcripts
from conftest import EXIT_STATUSES, ROOT, espalier, get_verdicts, read_rows, run, write_rows

pytestmark = pytest.mark.skipif(
    not (shutil.which("qemu-system-arm") and shutil.which("arm-none-eabi-g++")),
    reason="needs qemu-system-arm and gcc-arm-none-eabi",
)


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    return tmp_path_factory.mktemp("firmware") / "built"


@pytest.fixture(autouse=True)
def firmware(installation, working_directory, first_build):
    if not first_build.exists():
        shutil.copytree(ROOT / "examples/firmware", first_build, ignore=shutil.ignore_patterns("out", ".config"))
        run("make", cwd=first_build)
    shutil.copytree(first_build, ".", dirs_exist_ok=True)


def list_measured_configs():
    return [Path("out", row["config"]) for row in read_rows("out/flash.csv")]


def run_on_device(files):
    """Checks `files` under QEMU. Returns the line that names the device's model, and the verdicts."""
    verdicts = []
    for start in range(0, len(files), 8):
        Path("requests.txt").write_text("".join(file.read_text() + "---\n" for file in files[start : start + 8]))
        _, model, *batch_verdicts = run("make", "-s", "run", timeout=60, input="").stderr.splitlines()
        verdicts += batch_verdicts
    return model, verdicts


def test_device_and_host_verdicts_agree_from_flash_and_from_an_unaligned_address():
    Path("large").write_text(list_measured_configs()[0].read_text().replace("POINTS=256", "POINTS=2048"))
    files = [Path("large"), *list_measured_configs()]
    table = [write_rows("files.csv", [{"config": file} for file in files]), "--config-column=config"]
    expected = get_verdicts("out/flash.espl", *table)
    assert set(expected) == {"accept", "reject", "unknown"}
    assert run_on_device(files) == ("model: built in", expected)

    espalier("compile", "out/flash.espl", "--limit=40KiB", "--emit=model", "-o", "update.espl")
    assert run_on_device(files) == ("model: update", get_verdicts("out/flash.espl", *table, "--limit=40KiB"))


def test_the_tutorial_runs_as_written(first_build):
    shutil.copytree(first_build, "examples/firmware")
    transcripts.run_tutorial("device")


def test_no_edit_that_is_over_budget_is_accepted():
    product, wrong_accept_count, correct_count = list_measured_configs()[0].read_text(), 0, 0
    for edit in ["THERMISTOR=y", "TILT=y", "CLOCK=y", "SHELL=y", "LOG=n", "CRC=n", "LOG_FLOAT=y", "OPTIMIZE_SPEED=y"]:
        Path(".config").write_text(f"{product}CONFIG_{edit}\n")
        run("make", "-B", "-o", "out/c_api.o", "out/bare.elf")
        is_within_budget = (
            sum(map(int, run("arm-none-eabi-size", "out/bare.elf").stdout.splitlines()[1].split()[:2])) <= 24 * 1024
        )
        status = espalier("check", "out/flash.espl", "out/resolved.config", status=None).returncode
        assert status in EXIT_STATUSES.values(), edit
        wrong_accept_count += status == 0 and not is_within_budget
        correct_count += status == (0 if is_within_budget else 1)
    assert wrong_accept_count == 0 and correct_count >= 7


def test_the_device_rejects_a_corrupt_model_and_one_with_other_options(model):
    espalier("compile", "out/flash.espl", "--emit", "model", "--all-options", "-o", "whole")
    espalier("compile", model, "--emit", "model", "-o", "other")
    for update in (Path("whole").read_bytes()[:-4], Path("other").read_bytes()):
        Path("update.espl").write_bytes(update)
        assert run_on_device(list_measured_configs()[:1])[0] == "model: built in"


def test_a_configuration_over_budget_fails_the_check_and_the_compilation():
    Path(".config").write_text("CONFIG_LOG=y\nCONFIG_LOG_FLOAT=y\nCONFIG_SHELL=y\nCONFIG_SHELL_FLOAT=y\n")
    process = run("make", "-k", status=2)
    assert "out/resolved.config:" in process.stdout and ": error: option 'CONFIG_" in process.stdout
    assert "static assertion failed: rejected by rule" in process.stderr

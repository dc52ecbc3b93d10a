"""Tests that a .config file gets the same verdict alone, in a table and from `espalier-check`."""

import itertools
import random
from pathlib import Path

import pytest
from conftest import BUILD, EXIT_STATUSES, espalier, get_verdicts, run, write_rows

BANNER = "# Automatically generated file; DO NOT EDIT.\n"


@pytest.fixture(scope="module")
def kernel_model(tmp_path_factory):
    """A model that accepts if DEBUG is off, USB is not y, FLAGS is not -O0, and BUFS is absent or 4."""
    directory = tmp_path_factory.mktemp("kernel")
    rows = []
    for debug, usb, buffers, flags, spare in itertools.product("ny", "nmy", (0, 4, 64), ("", "-O0"), range(5)):
        text = f'CONFIG_DEBUG={debug}\nCONFIG_USB={usb}\nCONFIG_FLAGS="{flags}"\nCONFIG_SPARE={spare}\n'
        (directory / f"{len(rows)}.config").write_text(text + f"CONFIG_BUFS={buffers}\n" * (buffers > 0))
        size = 50 * ((debug == "y") + (usb == "y") + bool(flags)) + buffers + spare
        rows.append({"config": f"{len(rows)}.config", "size": size})
    table = write_rows(directory / "sizes.csv", rows)
    espalier("train", table, "--config-column=config", "--accept=size < 30", "-o", directory / "m.espl")
    return directory / "m.espl"


@pytest.mark.parametrize("flags", [[], ["--absent-is-off"]])
def test_a_table_of_files_gets_the_verdicts_of_the_individual_files(kernel_model, flags):
    lines = [
        ["", BANNER],
        ["", "CONFIG_DEBUG=y\n", "# CONFIG_DEBUG is not set\n", "CONFIG_DEBUG=\n"],
        ["", "CONFIG_USB=m\n", "CONFIG_USB=y\n"],
        ["", "CONFIG_BUFS=4\n", "CONFIG_BUFS=64\n"],
        ['CONFIG_FLAGS=""\n'],
    ]
    rng = random.Random(0)
    names = [f"{number}.config" for number in range(60)]
    for name in names:
        Path(name).write_text("".join(map(rng.choice, lines)))
    table = write_rows("files.csv", [{"config": name} for name in names])
    verdicts = get_verdicts(kernel_model, table, "--config-column=config", *flags)
    assert set(verdicts) == set(EXIT_STATUSES)
    for name, verdict in zip(names, verdicts, strict=True):
        espalier("check", kernel_model, name, *flags, status=EXIT_STATUSES[verdict])
        run(BUILD / "runtime/espalier-check", kernel_model, name, *flags, status=EXIT_STATUSES[verdict])
    espalier("pack", table, "--config-column=config", "-o", "files.pb")
    assert get_verdicts(kernel_model, "files.pb", *flags) == verdicts


def test_a_file_with_a_measurement_is_treated_as_resolved(kernel_model):
    Path("prj.conf").write_text('CONFIG_FLAGS=""\n')
    table = write_rows("t.csv", [{"config": "prj.conf", "size": size} for size in (3, "")])
    assert get_verdicts(kernel_model, table, "--config-column=config") == ["accept", "unknown"]


def test_an_empty_number_means_absent_only_in_a_generated_file(kernel_model):
    settings = ["DEBUG=n", "USB=n", 'FLAGS=""', "BUFS="]
    assert "BUFS" in espalier("check", kernel_model, "--set", *settings, status=3).stdout
    Path("c").write_text(BANNER + "\n".join(settings))
    espalier("check", kernel_model, "c")


@pytest.mark.parametrize(
    "text, status, expected_error",
    [
        ('{"DEBUG": false, "CONFIG_DEBUG": true}', 3, "remove one of the two"),
        ("#define CONFIG_DEBUG 1\n#define DEBUG 0\n", 3, "remove one of the two"),
        ("#define CONFIG_BUFS 010\n", 3, "octal"),
        ("CONFIG_USB=n\n/* why\nCONFIG_DEBUG=y\n", 2, "c:2: this comment is never closed"),
    ],
)
def test_an_ambiguous_file_is_neither_accepted_nor_rejected_and_the_cause_is_reported(
    kernel_model, text, status, expected_error
):
    Path("c").write_text(text)
    assert expected_error in espalier("check", kernel_model, "c", "--absent-is-off", status=status).stderr


def test_fix_writes_an_empty_string_in_quotes(kernel_model):
    Path("c").write_text("CONFIG_DEBUG=n\nCONFIG_USB=n\nCONFIG_BUFS=4\nCONFIG_FLAGS=-O0\n")
    assert '-O0 -> ""' in espalier("fix", kernel_model, "c", "-o", "c").stdout
    assert Path("c").read_text().endswith('CONFIG_FLAGS=""\n')

"""Tests `espalier-check`, the standalone checker that is built on the runtime."""

import random
from pathlib import Path

from conftest import BUILD, ROOT, espalier, get_verdicts, run

ESPALIER_CHECK = BUILD / "runtime/espalier-check"


def test_espalier_check_agrees_with_the_check_command(model):
    lines = [
        "lto=y",
        "# CONFIG_lto is not set",
        "debug=n",
        "debug=1",
        'cc="gcc"',
        "cc=icc",
        "cc=new",
        "threads=8",
        "threads=99",
        "root=y",
        "other=y",
        "other=n",
        "oops",
    ]
    rng = random.Random(1)
    statuses = set()
    for _ in range(150):
        Path("c").write_text("\n".join(["lto=n", "cc=tcc", "threads=2", "root=1", *rng.sample(lines, 2)]))
        flags = rng.choice([[], ["--absent-is-off"], ["--extrapolate"], ["--ignore", "oth*,cc"]])
        status = espalier("check", model, "c", *flags, status=None).returncode
        run(ESPALIER_CHECK, model, "c", *flags, status=status)
        statuses.add(status)
    assert statuses == {0, 1, 2, 3}


def test_unknown_options_whose_last_value_is_off_are_ignored_in_any_order(model):
    names = [f"other_{number}" for number in range(25_000)]
    shuffled_names = random.Random(0).sample(names, len(names))
    lines = ["lto=n", "debug=n", "cc=tcc", "threads=2", "spare=1", "root=1", *(f"{name}=y" for name in names)]
    Path("c").write_text("\n".join([*lines, *(f"{name}=n" for name in shuffled_names)]))
    run(ESPALIER_CHECK, model, "c")
    Path("c").write_text("\n".join([*lines, *(f"{name}=n" for name in shuffled_names[1:])]))
    assert f" {shuffled_names[0]} is set" in run(ESPALIER_CHECK, model, "c", status=3).stdout


def test_espalier_check_reads_a_pipe_and_reports_the_line_number(model):
    assert "-:2: error: debgu is set" in run(ESPALIER_CHECK, model, "-", input="lto=n\ndebgu=y\n", status=3).stdout
    assert "profile" in run(ESPALIER_CHECK, model, "-", "--profile=dear", input="", status=2).stderr
    assert "not an Espalier model" in run(ESPALIER_CHECK, __file__, "-", input="", status=2).stderr


def test_files_of_format_version_1_still_open():
    fixtures = ROOT / "tests/fixtures"
    expected = (fixtures / "version1.verdicts").read_text().split()
    for table in ("version1.csv", "version1.pb"):
        assert get_verdicts(fixtures / "version1.espl", fixtures / table) == expected
    assert "Tally 1 estimates" in espalier("rules", fixtures / "version1.espl").stdout
    run(ESPALIER_CHECK, fixtures / "version1.espl", fixtures / "version1.config")
    run("flatc", "--conform", fixtures / "version1.fbs", ROOT / "schema/model.fbs")

"""Shared fixtures, and functions that run the program built in $ESPALIER_BUILD (default: build)."""

import csv
import importlib
import io
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
X264_TABLE = ROOT / "examples/x264/measurements.csv"
BUILD = Path(os.environ.get("ESPALIER_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "trainer/espalier"
STRICT_WARNING_FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
EXIT_STATUSES = {"accept": 0, "reject": 1, "unknown": 3}
sys.path.append(str(ROOT / "bench"))  # For generated_project.py.


def run(*command, status=0, **options):
    """Runs `command` and asserts that it exits with `status`. With `status=None`, the caller checks the status."""
    process = subprocess.run(
        [str(argument) for argument in command],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
        **options,
    )
    assert status is None or process.returncode == status, process.stdout + process.stderr
    return process


def espalier(*arguments, **options):
    return run(PROGRAM, *arguments, **options)


def as_json(*arguments, **options):
    return json.loads(espalier(*arguments, "--format", "json", **options).stdout)


def get_verdicts(model, table, *flags):
    output = espalier("check", model, "--table", table, "--format", "csv", *flags).stdout
    verdicts = [row["verdict"] for row in csv.DictReader(io.StringIO(output))]
    assert verdicts, f"`check` printed no verdict for {table}"
    return verdicts


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def find_paths(directory, pattern):
    """Returns the sorted paths in `directory` that match the glob `pattern`, and asserts that there is at least one."""
    paths = sorted(directory.glob(pattern))
    assert paths, f"no path in {directory} matches {pattern}"
    return paths


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def public_data():
    """The directory of third-party data sets, which are not in the repository."""
    directory = Path(os.environ.get("ESPALIER_DATA", ROOT.parent / "shared/data"))
    if not directory.is_dir():
        pytest.skip("set ESPALIER_DATA to the public data")
    return directory


@pytest.fixture(scope="session")
def synthetic_table(tmp_path_factory):
    """A table in which cost = 10 * lto + 40 * debug + 25 * (cc == icc) + threads."""
    rows = [
        {
            "lto": lto,
            "debug": debug,
            "cc": cc,
            "threads": threads,
            "spare": spare,
            "root": 1,
            "cost": 10 * lto + 40 * debug + 25 * (cc == "icc") + threads,
        }
        for lto in (0, 1)
        for debug in (0, 1)
        for cc in ("gcc", "clang", "icc", "tcc")
        for threads in (1, 2, 4, 8, 16)
        for spare in range(6)
    ]
    return write_rows(tmp_path_factory.mktemp("synthetic") / "synthetic.csv", rows)


@pytest.fixture(scope="session")
def model(synthetic_table):
    """A model of `synthetic_table` that accepts cost <= 20."""
    path = synthetic_table.with_name("synthetic.espl")
    espalier("train", synthetic_table, "--accept", "cheap: cost <= 20", "-o", path)
    return path


@pytest.fixture(scope="session")
def tally_model(synthetic_table):
    """A model with a tally, trained on twelve switches with additive costs."""
    rng = random.Random(0)
    configurations = [[rng.randrange(2) for _ in range(12)] for _ in range(400)]
    rows = [
        {**{f"o{i}": on for i, on in enumerate(row)}, "cost": sum(on * (7 + i * i) for i, on in enumerate(row))}
        for row in configurations
    ]
    path = synthetic_table.with_name("tally.espl")
    result = as_json(
        "train", write_rows(path.with_suffix(".csv"), rows), "--accept", "cost <= p40", "-o", path, "--max-leaves", 24
    )
    assert result["profiles"][0]["tally_terms"] > 0
    return path


@pytest.fixture(scope="session")
def install_prefix(tmp_path_factory):
    """An installation outside the configured prefix, so that tests also verify that it is relocatable."""
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    return next(root.rglob("bin/espalier")).parents[1]


@pytest.fixture(scope="session")
def python_package(install_prefix):
    """The installed Python package."""
    modules = list(install_prefix.parents[1].rglob("espalier/_native.*.so"))
    if not modules:
        pytest.skip("configure the build with -Dpython=enabled")
    sys.path.insert(0, str(modules[0].parents[1]))
    return importlib.import_module("espalier")


@pytest.fixture
def installation(install_prefix, monkeypatch):
    """`install_prefix`, added to PATH and PKG_CONFIG_PATH."""
    monkeypatch.setenv("PATH", f"{install_prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PKG_CONFIG_PATH", f"{install_prefix}/share/pkgconfig")
    return install_prefix

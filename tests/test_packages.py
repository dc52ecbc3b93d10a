"""Tests that the outputs of `./dev package`, and pip from a git URL, run the manual's examples outside the checkout."""

import os
import shutil
from pathlib import Path

import pytest
import transcripts
from conftest import BUILD, ROOT, run

pytestmark = pytest.mark.skipif("ESPALIER_PACKAGES" not in os.environ, reason="set ESPALIER_PACKAGES=1")


def run_example(bin_directory):
    shutil.copytree(ROOT / "examples", "examples")
    environment = {"PATH": f"{Path(bin_directory).resolve()}:/usr/bin:/bin"}
    transcripts.verify_console_blocks((ROOT / "docs/report.md").read_text(), env=environment)
    assert Path("examples/x264/x264.html").exists()


def test_the_deb_installs_a_working_program_and_the_library():
    deb = next(BUILD.glob("dist/*.deb"))
    run("apt-get", "install", "--simulate", deb)
    run("dpkg-deb", "--extract", deb, "root")
    run_example("root/usr/bin")
    assert Path("root/usr/include/espalier/library.h").exists() and list(Path("root").rglob("libespalier.so.0"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_working_program_and_package(source):
    run("/usr/bin/python3", "-m", "venv", "--system-site-packages", "venv")
    requirement = next(BUILD.glob("dist/*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    run(
        "venv/bin/pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--config-settings=compile-args=-j2",
        requirement,
    )
    run_example("venv/bin")
    assert "Trying:" in run("venv/bin/python", "-m", "doctest", "-v", ROOT / "docs/library.md").stdout

"""Tests that the manual's examples run as written, its links resolve, and it covers every command and flag."""

import doctest
import re
import shutil
from pathlib import Path

import pytest
import transcripts
from conftest import ROOT, espalier, find_paths


def copy_examples(directory):
    for program in ("cmake", "x264", "arm-none-eabi-gcc", "qemu-system-arm"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    generated = shutil.ignore_patterns("out", ".config", "*.journal", "flash.csv")
    shutil.copytree(ROOT / "examples", directory / "examples", ignore=generated)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """One directory for all pages, because the firmware pages use files that the README's commands write."""
    return tmp_path_factory.mktemp("checkout")


@pytest.mark.parametrize("page", transcripts.PAGES, ids=lambda page: page.stem)
def test_console_blocks_match_the_output_and_exit_statuses(page, checkout, installation):
    if not (checkout / "examples").exists():
        copy_examples(checkout)
        if page.name != "README.md":
            transcripts.verify_console_blocks((ROOT / "README.md").read_text(), cwd=checkout)
    transcripts.verify_console_blocks(page.read_text(), cwd=checkout)


@pytest.mark.parametrize("topic", ["build", "header"])  # test_firmware.py runs the device tutorial.
def test_a_tutorial_runs_as_written(topic, installation, tmp_path):
    copy_examples(tmp_path)
    transcripts.run_tutorial(topic)


def test_every_command_has_an_example_and_is_in_the_manual():
    commands = re.findall(r"^  ([a-z]+) ", espalier("--help").stdout.split("Subcommands")[1], re.M)
    manual = "".join(page.read_text() for page in find_paths(ROOT, "docs/*.md"))
    assert len(commands) == 15
    for subcommand in [*([command] for command in commands), ["study", "strategies"], ["study", "sampling"]]:
        text = espalier(*subcommand, "--help").stdout
        assert f"Example:\n  espalier {' '.join(subcommand)} " in text and f"espalier {' '.join(subcommand)}" in manual
        flags = set(re.findall(r"^  (?:-.,)?(--[a-z-]+)", text, re.M))
        assert "--help" in flags, text
        for flag in flags - {"--help", "--output"}:
            assert flag in manual, subcommand


def test_relative_links_resolve():
    pages = [ROOT / "README.md", *find_paths(ROOT, "docs/*.md")]
    links = [(page, target) for page in pages for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    for page, target in links:
        assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_python_page_runs_as_written(python_package):
    shutil.copytree(ROOT / "examples/x264", "examples/x264", ignore=shutil.ignore_patterns("*.journal"))
    page = str(ROOT / "docs/library.md")
    results = doctest.testfile(page, module_relative=False)
    assert results.attempted > 0 and results.failed == 0
    assert "X264_ASSERT" in Path("x264.h").read_text()
    assert python_package.load("x264.espl").rules()

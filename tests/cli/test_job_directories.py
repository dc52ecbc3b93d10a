"""With --jobs, no symbolic link lets a job write to the user's files, or to another job's."""

import os
from pathlib import Path

import pytest
from conftest import espalier, read_rows
from kconfig_tree import PROJECT, make_specialize_arguments, measure_flash, read_built_configurations, write_project


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ("project", "project/boards", "outside"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "project")
    write_project()


def read_tree(directory):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(directory).rglob("*") if path.is_file()}


def run_campaign(build="sh build.sh", image="image"):
    """Builds in two jobs, and checks that each measurement is that of its own configuration."""
    arguments = make_specialize_arguments(8, "--jobs=2", build=build)
    espalier(*[argument.replace("flash:image", f"flash:{image}") for argument in arguments])
    Path(".config").unlink()
    expected_sizes = [measure_flash(PROJECT.format_config(enabled)) for enabled in read_built_configurations()]
    assert len(expected_sizes) == 8
    assert [int(row["flash"]) for row in read_rows("m.csv")] == expected_sizes


@pytest.mark.parametrize("directory", ["boards", "../outside"])
@pytest.mark.parametrize("make_target", [os.path.abspath, str], ids=["absolute", "relative"])
def test_the_target_of_a_linked_configuration_is_not_written(directory, make_target):
    Path(".config").rename(f"{directory}/user.config")
    Path(".config").symlink_to(make_target(f"{directory}/user.config"))
    expected_files = read_tree(directory)
    run_campaign()
    assert read_tree(directory) == expected_files


def test_the_target_of_a_chain_of_links_is_not_written():
    Path(".config").rename("../outside/user.config")
    Path("boards/current").symlink_to(os.path.abspath("../outside"))
    Path(".config").symlink_to("boards/current/user.config")
    expected_files = read_tree("../outside")
    run_campaign()
    assert read_tree("../outside") == expected_files


@pytest.mark.parametrize("directory", ["boards", "../outside", "../outside/missing"])
def test_the_target_of_a_linked_output_directory_is_not_written(directory):
    for existing_directory in ("boards", "../outside"):
        Path(existing_directory, "image").write_text("the user's last build")
    Path("out").symlink_to(os.path.abspath(directory))
    expected_files = read_tree("boards") | read_tree("../outside")
    run_campaign("sh build.sh && cp image out/image && touch out/log", "out/image")
    assert read_tree("boards") | read_tree("../outside") == expected_files


def test_an_absolute_link_into_the_project_leads_into_the_copy():
    Path("objects").symlink_to(os.path.abspath("boards"))
    run_campaign("sh build.sh && touch objects/main.o && test -f boards/main.o")
    assert not read_tree("boards")


def test_a_relative_link_to_sources_outside_the_project_can_be_read():
    Path("main.c").rename("../outside/main.c")
    Path("main.c").symlink_to("../outside/main.c")
    run_campaign()

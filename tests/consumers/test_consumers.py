"""Builds downstream projects, outside the checkout, against an installed Espalier and against its sources."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from conftest import ROOT, run

CONSUMERS_DIRECTORY = Path(__file__).parent
CHECK_STEP_PATTERN = r"budget\.checked|Checking app|check budget"
ACCEPTED_CONFIG = "lto=n\ndebug=n\ncc=gcc\nthreads=4\n"


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository with a copy of the working tree, including uncommitted changes."""
    directory = tmp_path_factory.mktemp("source") / "espalier"
    shutil.copytree(ROOT, directory, ignore=shutil.ignore_patterns(".git", "build", "build-*", "out"))
    run("git", "init", "-q", "-b", "main", cwd=directory)
    run("git", "add", "-A", cwd=directory)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "test", cwd=directory)
    return directory


@pytest.fixture(scope="session")
def archive(repository):
    run("meson", "setup", "build", "-Dtrainer=false", cwd=repository)
    run("meson", "dist", "-C", "build", "--no-tests", cwd=repository)
    return next((repository / "build/meson-dist").glob("*.tar.xz"))


def copy_project(build_system, model):
    shutil.copytree(CONSUMERS_DIRECTORY / build_system, ".", dirs_exist_ok=True)
    for source in CONSUMERS_DIRECTORY.glob("*_consumer.*"):
        shutil.copy(source, ".")
    shutil.copy(model, "budget.espl")
    Path("app.config").write_text(ACCEPTED_CONFIG)


def get_modification_times():
    return {
        path: path.stat().st_mtime_ns
        for pattern in ("*.checked", "*.h", "*_consumer*")
        for path in Path("build").rglob(pattern)
        if path.is_file()
    }


def rewrite_file(name, contents):
    time.sleep(0.02)  # Exceeds the resolution of file modification times.
    Path(name).write_bytes(contents)


def verify_incremental_builds(*build):
    run(*build)
    run("build/runtime_consumer")
    run("build/predicate_consumer")
    modification_times = get_modification_times()
    assert modification_times
    assert not re.search(CHECK_STEP_PATTERN, run(*build).stdout)
    assert get_modification_times() == modification_times

    rewrite_file("budget.espl", Path("budget.espl").read_bytes())
    assert re.search(CHECK_STEP_PATTERN, run(*build).stdout)

    for text, expected_error in [("debug=y", "debug is on"), ("debgu=y", "did you mean")]:
        rewrite_file("app.config", (ACCEPTED_CONFIG + text).encode())
        for _ in range(2):
            process = run(*build, status=None)
            assert process.returncode != 0
            assert (
                "app.config:5: error:" in process.stdout + process.stderr
                and expected_error in process.stdout + process.stderr
            )
    rewrite_file("app.config", ACCEPTED_CONFIG.encode())
    run(*build)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_finds_the_installed_package(installation, model, generator):
    copy_project("cmake", model)
    run("cmake", "-B", "build", "-G", generator, f"-DCMAKE_PREFIX_PATH={installation}")
    verify_incremental_builds("cmake", "--build", "build")


def test_cmake_fetches_the_sources_and_uses_the_specified_executable(installation, repository, model):
    copy_project("cmake", model)
    shutil.copy(installation / "bin/espalier", "other-espalier")
    run(
        "cmake",
        "-B",
        "build",
        "-G",
        "Ninja",
        f"-DESPALIER_GIT=file://{repository}",
        f"-DESPALIER_EXECUTABLE={Path('other-espalier').resolve()}",
    )
    assert "other-espalier check" in Path("build/build.ninja").read_text()
    verify_incremental_builds("cmake", "--build", "build")


@pytest.mark.parametrize("source", ["package", "git"])
def test_meson_builds_the_runtime_as_a_subproject_with_no_other_package(
    installation, repository, archive, model, source
):
    copy_project("meson", model)
    Path("subprojects/packagefiles").mkdir(parents=True)
    shutil.copy(archive, "subprojects/packagefiles")
    Path("subprojects/espalier.wrap").write_text(
        f"[wrap-git]\nurl = file://{repository}\nrevision = main\n"
        if source == "git"
        else f"[wrap-file]\ndirectory = {archive.name.removesuffix('.tar.xz')}\nsource_filename = {archive.name}\n"
    )
    run("meson", "setup", "build", "-Despalier:trainer=false", env={**os.environ, "PKG_CONFIG_LIBDIR": "/nonexistent"})
    verify_incremental_builds("ninja", "-C", "build")


def test_meson_uses_the_executable_of_the_subproject(repository, model):
    copy_project("meson", model)
    shutil.copytree(repository, "subprojects/espalier", ignore=shutil.ignore_patterns("build"))
    run("meson", "setup", "build")
    assert "subprojects/espalier/trainer/espalier check" in Path("build/build.ninja").read_text()


def test_make_includes_the_fragment(installation, model):
    copy_project("make", model)
    verify_incremental_builds("make")


def test_the_man_page_and_completion_list_the_commands(installation):
    assert r"\-\-max\-leaves" in (installation / "share/man/man1/espalier.1").read_text()
    for command_line, expected in [("tr", "train"), ("check --abs", "--absent-is-off"), ("compile --emit by", "bytes")]:
        assert (
            run(
                "bash",
                "-c",
                f"""source {installation}/share/bash-completion/completions/espalier
            COMP_WORDS=(espalier {command_line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _espalier espalier "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"
            """,
            ).stdout.strip()
            == expected
        )


def build_library_example(installation, system, name):
    shutil.copy(CONSUMERS_DIRECTORY / f"{name}.cc", ".")
    if system == "cmake":
        Path("CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 4.4)\nproject(p CXX)\nfind_package(espalier REQUIRED COMPONENTS trainer)\n"
            f"add_executable({name} {name}.cc)\n"
            f"target_link_libraries({name} PRIVATE espalier::trainer)\n"
        )
        run("sh", "-c", f"cmake -G Ninja -DCMAKE_PREFIX_PATH={installation} . && ninja")
    else:
        flags = run("pkg-config", "--cflags", "--libs", "espalier-trainer").stdout.split()
        run("g++", "-std=c++23", "-Wall", "-Werror", f"{name}.cc", *flags, "-o", name)


def run_library_example(installation, name):
    environment = {**os.environ, "LD_LIBRARY_PATH": str(next(installation.rglob("libespalier.so")).parent)}
    return run(f"./{name}", env=environment).stdout


@pytest.mark.parametrize("system", ["pkg-config", "cmake"])
def test_a_program_trains_with_the_installed_library(installation, system):
    build_library_example(installation, system, "trainer_example")
    assert run_library_example(installation, "trainer_example") == "safety 1.00; reject at 72; set cc to gcc\n"


def test_a_program_specializes_with_the_installed_library(installation):
    Path("space.dimacs").write_text("c 1 a\nc 2 b\nc 3 c\nc 4 d\np cnf 4 0\n")
    Path("size.sh").write_text("echo $((100 + 100 * $1 + 8 * $2 + 4 * $3 + 2 * $4))\n")
    build_library_example(installation, "pkg-config", "specialize_example")
    # Of the 2^4 configurations, exactly those with a=0 are under the limit of 150.
    assert run_library_example(installation, "specialize_example").splitlines() == [
        "`jobs` must be from 1 to 500",
        "planned 16 of 16; 8 acceptable",
        "a=0: accept",
        "a=1: reject",
        "intercept 100",
    ]

    command = ["--metric", "size=output:([0-9]+)", "--", "sh", "size.sh", "{a}", "{b}", "{c}", "{d}"]
    flags = ["--accept", "size < 150", "--budget", "16", "-o", "cli.espl"]
    run("espalier", "specialize", "space.dimacs", *flags, *command)
    assert Path("size.espl").read_bytes() == Path("cli.espl").read_bytes()


@pytest.mark.parametrize(
    "source, header, is_allowed",
    [
        ("cli/command.cc", "espalier/library.h", True),
        ("cli/command.cc", "schema/results.pb.h", True),
        ("cli/command.cc", "base/status.h", True),
        ("cli/command.cc", "trainer/cli/flags.h", True),
        ("cli/command.cc", "trainer/api/datasets.h", False),
        ("cli/command.cc", "trainer/learn/train.h", False),
        ("cli/command.cc", "schema/journal.pb.h", False),
        ("cli/command.cc", "espalier/checker.h", False),
        ("api/job.cc", "base/status.h", True),
        ("api/job.cc", "trainer/learn/train.h", False),
        ("api/include/espalier/job.h", "espalier/library.h", True),
        ("api/include/espalier/job.h", "base/status.h", False),
    ],
)
def test_the_cli_and_the_installed_headers_cannot_include_internal_headers(source, header, is_allowed):
    for path, text in [("api/include/espalier/library.h", ""), (source, f'#include "{header}"\n')]:
        Path("trainer", path).parent.mkdir(parents=True, exist_ok=True)
        Path("trainer", path).write_text(text)
    Path("tests").mkdir()
    shutil.copy(ROOT / "tests/check_uses.py", "tests")
    directories = ["trainer/cli", "base", "trainer/api"] if source.startswith("cli") else ["trainer/api", "base"]
    process = run("tests/check_uses.py", "stamp", "depfile", *directories, status=0 if is_allowed else 1)
    assert (f"it includes {header}," not in process.stderr) == is_allowed

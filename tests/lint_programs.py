"""Runs clang-tidy, for `./dev lint`, on the programs that need generated headers and are built outside Meson."""

import shutil
from pathlib import Path

from conftest import BUILD, ROOT, X264_TABLE, espalier, run


def run_clang_tidy(directory, *flags):
    sources = sorted(path for path in (ROOT / directory).iterdir() if path.suffix in (".c", ".cc"))
    assert sources
    for source in sources:
        standard = "-std=c23" if source.suffix == ".c" else "-std=c++23"
        run("clang-tidy-22", "--quiet", source, "--", standard, "-isystem", ".", "-I", ROOT / "runtime/include", *flags)


def test_the_x264_example_passes_clang_tidy():
    espalier("train", X264_TABLE, "--accept", "size <= p30", "--ignore", "time", "-o", "x264.espl")
    espalier("compile", "x264.espl", "-o", "x264.h")
    run_clang_tidy("examples/x264")


def test_the_firmware_example_passes_clang_tidy(installation):
    shutil.copytree(
        ROOT / "examples/firmware", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("out", ".config")
    )
    run("make", "BUILDS=12", "out/flash_budget.h", "out/flash_bytes.h", "out/autoconf.h")
    target = ["--target=arm-none-eabi", "-mcpu=cortex-m0", "-isystem", "/usr/include/newlib"]
    for library in Path("/usr/include/newlib/c++").iterdir():
        target += ["-idirafter", library, "-idirafter", library / "arm-none-eabi"]
    run_clang_tidy("examples/firmware", *target, "-isystem", "out", "-include", "out/autoconf.h")


def test_the_consumers_pass_clang_tidy(model):
    espalier("compile", model, "-o", "budget.h")
    espalier("compile", model, "--emit", "bytes", "--all-options", "-o", "bytes.h")
    run_clang_tidy("tests/consumers", "-I", ROOT / "trainer/api/include", "-isystem", BUILD)


def test_the_check_benchmark_passes_clang_tidy(model):
    espalier("compile", model, "-o", "predicate.h")
    espalier("compile", model, "--emit", "bytes", "-o", "bytes.h")
    Path("shape.h").write_text(
        "#define WIDTH 4\n#define FIELDS false, false, predicate::CcValue::kGcc, 4\n#define COLUMNS 0, 1, 2, 3\n"
    )
    run_clang_tidy("bench/generated")

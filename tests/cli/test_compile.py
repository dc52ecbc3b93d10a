"""Tests the headers and stripped models that `compile` generates."""

from pathlib import Path

import pytest
from conftest import STRICT_WARNING_FLAGS, as_json, espalier, get_verdicts, run

COMPILERS = ["g++", "clang++-22"]


def compile_source(compiler, body, status):
    Path("main.cc").write_text(f'#include "budget.h"\n{body}\n')
    return run(compiler, "-std=c++23", *STRICT_WARNING_FLAGS, "-fsyntax-only", "main.cc", status=status).stderr


def format_config(debug="false", threads="4"):
    return f"{{.lto = false, .debug = {debug}, .cc = budget::CcValue::kGcc, .threads = {threads}}}"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_assertion_passes_or_fails_the_build_with_the_rule(model, compiler):
    espalier("compile", model, "-o", "budget.h")
    compile_source(compiler, f"BUDGET_ASSERT({format_config()});", 0)
    number = as_json("check", model, "--set", "debug=1", status=1)["rule"]["number"]
    assert f"rejected by rule {number}: debug is on" in compile_source(
        compiler, f"BUDGET_ASSERT({format_config(debug='true')});", 1
    )
    assert "threads holds a value that was never measured" in compile_source(
        compiler, f"BUDGET_ASSERT({format_config(threads='17')});", 1
    )


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "initializer",
    [
        "{}",
        "{.lto = false, .cc = budget::CcValue::kGcc, .threads = 4}",
        format_config(threads="4.5"),
        format_config(debug="2"),
    ],
)
def test_a_field_cannot_be_left_unset_or_be_converted(model, compiler, initializer):
    espalier("compile", model, "-o", "budget.h")
    for fields, status in [(format_config(), 0), (initializer, 1)]:
        source = f'#include "budget.h"\nconstexpr budget::Config c{fields};\n'
        run(compiler, "-std=c++23", "-w", "-fsyntax-only", "-x", "c++", "-", status=status, input=source)


def test_a_stripped_model_is_smaller_and_gives_the_same_verdicts(model, synthetic_table):
    espalier("compile", model, "--emit", "model", "-o", "small.espl")
    assert Path("small.espl").stat().st_size == as_json("rules", model)["device_bytes"]
    assert Path("small.espl").stat().st_size < model.stat().st_size
    assert get_verdicts("small.espl", synthetic_table) == get_verdicts(model, synthetic_table)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "macros, expected_error, check_status",
    [
        ({"cc": '"gcc"', "threads": 4}, None, 0),
        ({"cc": '"gcc"', "threads": 4, "debug": 1}, "debug is on", 1),
        ({"cc": '"g++"', "threads": 4}, "never measured", 3),
        ({"cc": '"gcc"'}, "CONFIG_threads has no value", 3),
        ({"cc": '"gcc"', "threads": 4, "lto_MODULE": 1}, "never measured", 3),
        ({"cc": '"gcc"', "threads": 4, "lto_MODULE": 0}, None, 0),
        ({"cc": '"gcc"', "threads": 4, "debug": "y"}, "CONFIG_debug", 1),
        ({"cc": '"gcc"', "threads": 4, "DEBUG": 1}, "CONFIG_DEBUG was never measured, though CONFIG_debug was", 3),
        ({}, "include autoconf.h first", 3),
    ],
)
def test_one_include_checks_the_macros_of_autoconf_h(model, compiler, macros, expected_error, check_status):
    espalier("compile", model, "--autoconf", "-o", "budget.h")
    Path("autoconf.h").write_text(
        "/*\n * Automatically generated file; DO NOT EDIT.\n */\n"
        + "".join(f"#define CONFIG_{name} {value}\n" for name, value in macros.items())
        + "#define CONFIG_root 1\n" * bool(macros)
    )
    process = run(
        compiler,
        "-std=c++14",
        *STRICT_WARNING_FLAGS,
        "-Wundef",
        "-fsyntax-only",
        "-include",
        "autoconf.h",
        "-x",
        "c++",
        "-",
        input='#include "budget.h"\n',
        status=int(bool(expected_error)),
    )
    assert (expected_error in process.stderr) if expected_error else (process.stderr == "")
    espalier("check", model, "autoconf.h", status=check_status)


@pytest.mark.parametrize("emit, compiler", [("predicate", "g++"), ("c", "gcc"), ("bytes", "gcc")])
def test_a_second_models_header_of_the_same_name_is_not_skipped(model, emit, compiler):
    for directory, limit in [("loose", 50), ("strict", 20)]:
        Path(directory).mkdir()
        espalier("compile", model, f"--emit={emit}", f"--limit={limit}", "-o", f"{directory}/budget.h")
    for second, status in [("loose", 0), ("strict", 1)]:
        Path("main.c").write_text(f'#include "loose/budget.h"\n#include "{second}/budget.h"\n')
        run(compiler, "-fsyntax-only", "main.c", status=status)

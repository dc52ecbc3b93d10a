"""Tests that a configuration gets the same verdict in every file format and from every checker."""

import gzip
import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest
from c_header import get_c_verdicts, get_compiler_verdict
from conftest import BUILD, EXIT_STATUSES, STRICT_WARNING_FLAGS, as_json, espalier, get_verdicts, run, write_rows

SWITCHES = [f"S{number}" for number in range(12)]
BANNER = "Automatically generated file; DO NOT EDIT."


def sample_configuration(rng, allow_unmeasured):
    """Returns a random configuration. Without `allow_unmeasured`, at most three switches are on, never S0 with S1."""
    probability = rng.choice([0.15, 0.15, 0.6]) if allow_unmeasured else 0.2
    configuration = {name: rng.random() < probability for name in SWITCHES} | {
        "USB": rng.choice("nmy"),
        "CC": rng.choice(["gcc", "clang"] * 8 + ["tcc"] * allow_unmeasured),
        "BUFS": rng.choice([2, 4, 16, 64] * 4 + [3, 9, 40, 65] * allow_unmeasured),
    }
    on = [name for name in SWITCHES if configuration[name]]
    return (
        configuration
        if allow_unmeasured or (len(on) <= 3 and on[:2] != SWITCHES[:2])
        else sample_configuration(rng, allow_unmeasured)
    )


def to_tristate(value):
    return "ny"[value] if isinstance(value, bool) else value


def format_kconfig_lines(configuration):
    values = {name: f'"{value}"' if name == "CC" else to_tristate(value) for name, value in configuration.items()}
    return [f"# CONFIG_{name} is not set" if v == "n" else f"CONFIG_{name}={v}" for name, v in values.items()]


def format_header(configuration):
    lines = [line.split("=") for line in format_kconfig_lines(configuration) if "=" in line]
    return f"/*\n * {BANNER}\n */\n" + "".join(
        f"#define {name}{'_MODULE' * (value == 'm')} {1 if value in ('y', 'm') else value}\n" for name, value in lines
    )


FORMATS = {
    "config": lambda c: "\n".join([f"# {BANNER}", *format_kconfig_lines(c), ""]),
    "windows": lambda c: "\ufeff" + "\r\n".join(reversed(format_kconfig_lines(c))),
    "plain": lambda c: "".join(f"CONFIG_{name}={to_tristate(value)}\n" for name, value in c.items()),
    "h": format_header,
    "json": lambda c: json.dumps({f"CONFIG_{name}": value for name, value in c.items()}),
    "yaml": lambda c: "".join(f"CONFIG_{name}: {value}\n" for name, value in c.items()),
    "toml": lambda c: "".join(f"CONFIG_{name} = {json.dumps(value)}\n" for name, value in c.items()),
    "ini": lambda c: "; Comment.\n" + "".join(f"CONFIG_{name}: {value}\n" for name, value in c.items()),
}


def write_configurations(configurations, file_format, prefix=""):
    names = [f"{prefix}{number}.{file_format}" for number in range(len(configurations))]
    for name, configuration in zip(names, configurations):
        Path(name).write_bytes(FORMATS[file_format](configuration).encode())
    return names


def train_model(rng, file_format):
    costs = {name: rng.randrange(40) * (name not in SWITCHES[:2]) for name in SWITCHES}
    measured = [sample_configuration(rng, allow_unmeasured=False) for _ in range(700)]
    sizes = [
        100 + sum(costs[name] * c[name] for name in SWITCHES) + 20 * (c["USB"] == "y") + c["BUFS"] for c in measured
    ]
    rows = [
        {"config": name, "size": size}
        for name, size in zip(write_configurations(measured, file_format, "measured"), sizes)
    ]
    espalier("train", write_rows("t.csv", rows), "--config-column=config", "--accept=size <= p75", "-o", "m")


def get_predicate_verdicts(configurations):
    """Returns the constexpr header's verdicts. Its enums cannot represent a category that was never measured."""
    espalier("compile", "m", "--all-options", "-o", "budget.h")
    config = re.search(r"struct Config \{(.*?)\n\};", Path("budget.h").read_text(), re.S)[1]
    fields = re.findall(r"(\w+)>? (\w+);", config)
    assert len(fields) == len(configurations[0])

    def format_literal(type_name, value):
        return f"budget::{type_name}::k{value.title()}" if isinstance(value, str) else json.dumps(value)

    lines = [
        ", ".join(format_literal(type_name, c[name.upper().removeprefix("CONFIG_")]) for type_name, name in fields)
        for c in configurations
    ]
    Path("main.cc").write_text(
        '#include <cstdio>\n#include "budget.h"\nconstexpr budget::Config kAll[] = {{'
        + "}, {".join(lines)
        + "}};\nint main() { for (const auto& c : kAll) std::puts(budget::Check(c) == budget::Verdict::kAccept ? "
        '"accept" : budget::Check(c) == budget::Verdict::kReject ? "reject" : "unknown"); }\n'
    )
    run("g++", "-std=c++14", *STRICT_WARNING_FLAGS, "main.cc", "-o", "main")
    return run("./main").stdout.split()


@pytest.mark.parametrize("seed, training_format", enumerate(["config", "h", "json", "yaml"]))
def test_every_format_and_output_agrees(seed, training_format, python_package):
    rng = random.Random(seed)
    train_model(rng, training_format)
    espalier("compile", "m", "--emit", "model", "-o", "stripped")
    configurations = [sample_configuration(rng, allow_unmeasured=True) for _ in range(40)]
    configurations[0] |= {name: name in SWITCHES[:2] for name in SWITCHES} | {"USB": "n", "CC": "gcc", "BUFS": 2}
    options_table = write_rows(
        "cells.csv", [{f"CONFIG_{k}": to_tristate(v) for k, v in c.items()} for c in configurations]
    )
    results = as_json("check", "m", "--table", options_table)["rows"]
    expected = [result["verdict"] for result in results]
    assert set(expected) == set(EXIT_STATUSES)
    assert {"far_from_measured", "unmeasured_value"} <= {result["reason"] for result in results}

    for file_format in FORMATS:
        names = write_configurations(configurations, file_format)
        table = write_rows("files.csv", [{"config": name} for name in names])
        for model in ("m", "stripped"):
            assert get_verdicts(model, table, "--config-column=config") == expected, (file_format, model)
        for name, verdict in zip(names, expected, strict=True):
            model = rng.choice(["m", "stripped"])
            espalier("check", model, name, status=EXIT_STATUSES[verdict])
            if file_format in ("config", "windows", "plain", "h"):
                run(BUILD / "runtime/espalier-check", model, name, status=EXIT_STATUSES[verdict])

    espalier("compile", "m", "--autoconf", "-o", "gate.h")
    espalier("compile", "m", "--autoconf", "--emit=c", "-o", "c_gate.h")
    for number, verdict in enumerate(expected):
        Path("config.gz").write_bytes(gzip.compress(Path(f"{number}.config").read_bytes()))
        espalier("check", "m", "config.gz", status=EXIT_STATUSES[verdict])
        assert get_compiler_verdict("g++", f"{number}.h", "gate.h") == verdict
        assert get_compiler_verdict(rng.choice(["gcc", "clang-22"]), f"{number}.h", "c_gate.h") == verdict

    assert get_c_verdicts("m", configurations) == expected
    assert list(python_package.load("m").check(pd.DataFrame(configurations)).verdict) == expected
    assert [python_package.load("m").check(configuration).verdict for configuration in configurations] == expected

    representable = [(c, verdict) for c, verdict in zip(configurations, expected, strict=True) if c["CC"] != "tcc"]
    assert get_predicate_verdicts([c for c, _ in representable]) == [verdict for _, verdict in representable]

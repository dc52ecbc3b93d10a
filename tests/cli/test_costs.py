"""Tests cost models, learned from the parts of builds or from total sizes near a base configuration."""

import random
import re
import shutil
import statistics
from pathlib import Path

import pytest
from conftest import BUILD, as_json, espalier, get_verdicts, run, write_rows
from generated_project import Project

PROJECT = Project(125)
PRODUCT = PROJECT.sample_configuration(random.Random(1), 0.5)
LIMIT = int(1.02 * PROJECT.compute_size(PRODUCT))
EDITS = [PROJECT.sample_edit(random.Random(seed), PRODUCT) for seed in range(300)]
IS_ACCEPTABLE = [PROJECT.compute_size(edit) <= LIMIT for edit in EDITS]
CONFIG_COLUMN_FLAG = "--config-column=config"


def train_model(configurations, *flags):
    table = PROJECT.write_builds("t", [PRODUCT, *configurations], with_parts=bool(flags))
    return as_json("train", table, CONFIG_COLUMN_FLAG, f"--accept=flash <= {LIMIT}", "-o", "m", *flags)


def get_accept_flags(*flags):
    return [
        verdict == "accept"
        for verdict in get_verdicts("m", PROJECT.write_builds("edit", EDITS), CONFIG_COLUMN_FLAG, *flags)
    ]


@pytest.fixture
def parts_summary():
    rng = random.Random(2)
    return train_model(
        [PROJECT.sample_configuration(rng, rng.uniform(0.2, 0.8)) for _ in range(59)], "--parts=flash=parts"
    )


def test_parts_give_the_costs_of_far_more_options_than_builds(parts_summary):
    assert (
        parts_summary["options"] > 240 and parts_summary["profiles"][0]["training"]["method"]["variant"] == "from parts"
    )
    rows = as_json("predict", "m", "--table", PROJECT.write_builds("edit", EDITS), CONFIG_COLUMN_FLAG, "--extrapolate")[
        "rows"
    ]
    pairs = [(row["estimates"][0], PROJECT.compute_size(edit)) for row, edit in zip(rows, EDITS, strict=True)]
    assert statistics.mean(abs(estimate["value"] - size) for estimate, size in pairs) < 60
    assert statistics.mean(estimate["low"] <= size <= estimate["high"] for estimate, size in pairs) > 0.85
    outcomes = list(zip(get_accept_flags(), IS_ACCEPTABLE, strict=True))
    assert (True, False) not in outcomes and outcomes.count((True, True)) > 0.9 * sum(IS_ACCEPTABLE)
    assert " or " in espalier("rules", "m").stdout


def test_a_model_from_parts_compiles_and_accepts_another_limit(parts_summary):
    expected = get_verdicts("m", PROJECT.write_builds("edit", EDITS), CONFIG_COLUMN_FLAG)
    espalier("compile", "m", "--emit=model", "-o", "small")
    espalier("compile", "m", "--autoconf", "--estimates", "-o", "gate.h")
    assert get_verdicts("small", "edit.csv", CONFIG_COLUMN_FLAG) == expected
    for verdict, status in [("accept", 0), ("reject", 1)]:
        file = f"edit{expected.index(verdict)}.config"
        run(BUILD / "runtime/espalier-check", "small", file, status=status)
        size = as_json("predict", "m", file)["estimates"][0]["value"]
        macros = re.sub(r"(\w+)=y", r"#define \1 1", re.sub(r"#.*", "", Path(file).read_text()))
        estimate = f"static_assert(gate::EstimateFlash(gate::kAutoconf).value == {size:.0f});"
        Path("main.cc").write_text(f'{macros}\n#include "gate.h"\n{estimate}')
        assert run("g++", "-fsyntax-only", "main.cc", status=status).stderr.count("error:") == status
    looser = list(zip(get_accept_flags(f"--limit={LIMIT + 1500}"), get_accept_flags(), EDITS, strict=True))
    assert all(
        accepted_before <= accepted_after <= (PROJECT.compute_size(edit) <= LIMIT + 1500)
        for accepted_after, accepted_before, edit in looser
    )
    assert any(accepted_after > accepted_before for accepted_after, accepted_before, _ in looser)


def test_fix_repairs_a_configuration_using_the_costs_of_parts(parts_summary):
    oversized = [edit for edit, is_acceptable in zip(EDITS, IS_ACCEPTABLE) if not is_acceptable]
    assert len(oversized) >= 8
    for edit in oversized[:8]:
        Path("file").write_text(PROJECT.format_config(edit))
        espalier("fix", "m", "file", "-o", "file")
        fixed = set(re.findall(r"CONFIG_(\w+)=y", Path("file").read_text()))
        assert 0.97 * LIMIT < PROJECT.compute_size(PROJECT.resolve_dependencies(fixed)) <= LIMIT


@pytest.mark.parametrize("seed", range(4))
def test_an_array_costs_its_length_times_its_element(seed):
    rng = random.Random(seed)
    costs = {f"F{number}": rng.randrange(300, 3000) for number in range(16)}

    def write_build(name, slots, on):
        parts = {f".text:{feature}": costs[feature] for feature in costs if feature in on} | {".text:main": 900}
        parts[".data:table"] = slots * (16 + 32 * ("F0" in on) + 8 * ("F1" in on))
        lines = [f"CONFIG_{feature}={'ny'[feature in on]}\n" for feature in costs]
        Path(f"{name}.config").write_text(f"CONFIG_SLOTS={slots}\n" + "".join(lines))
        write_rows(f"{name}.csv", [{"part": part, "size": size} for part, size in parts.items()])
        return {"config": f"{name}.config", "parts": f"{name}.csv", "flash": sum(parts.values())}

    # The longest array is built twice, both times without F0 and F1, which enlarge its elements.
    lengths = [32] * 28 + [8, 8, 16, 16, 16, 64, 64, 64]
    rows = [write_build(row, slots, rng.sample(list(costs), rng.randint(3, 12))) for row, slots in enumerate(lengths)]
    rows += [write_build(f"long{row}", 128, rng.sample(list(costs)[2:], 4 + row)) for row in range(2)]
    espalier("train", write_rows("t.csv", rows), CONFIG_COLUMN_FLAG, "--parts=flash=parts", "-o", "m")
    size = write_build("edit", 128, list(costs)[:11])["flash"]
    [estimate] = as_json("predict", "m", "edit.config", "--extrapolate")["estimates"]
    assert estimate["value"] == pytest.approx(size, abs=50)


@pytest.mark.parametrize("seed", range(4))
def test_the_interval_covers_an_option_that_enlarges_every_feature(seed):
    rng = random.Random(seed)
    functions = {f"F{number}": rng.randrange(3, 12) for number in range(16)}

    def write_build(name, on):
        parts = {f".text:{f}_{i}": 200 + 40 * ("TRACE" in on) for f in on - {"TRACE"} for i in range(functions[f])}
        parts |= {f".rodata:{function[6:]}": 30 for function in parts if "TRACE" in on}
        lines = [f"CONFIG_{option}={'ny'[option in on]}\n" for option in [*functions, "TRACE"]]
        Path(f"{name}.config").write_text("".join(lines))
        write_rows(f"{name}.csv", [{"part": part, "size": size} for part, size in sorted(parts.items())])
        return {"config": f"{name}.config", "parts": f"{name}.csv", "flash": sum(parts.values())}

    def sample_features(count):
        return set(rng.sample(list(functions), count))

    product = sample_features(3)
    builds = [
        product,
        *(sample_features(rng.randint(3, 10)) for _ in range(35)),
        *(sample_features(4) | {"TRACE"} for _ in range(4)),
    ]
    table = write_rows("t.csv", [write_build(*build) for build in enumerate(builds)])
    espalier("train", table, CONFIG_COLUMN_FLAG, "--parts=flash=parts", "-o", "m")
    edits = [write_build(f"edit{i}", product | sample_features(3) | ({"TRACE"} if i % 2 else set())) for i in range(20)]
    rows = as_json("predict", "m", "--table", write_rows("edits.csv", edits), CONFIG_COLUMN_FLAG)["rows"]
    assert all(row["estimates"][0]["high"] - row["estimates"][0]["value"] < 1000 for row in rows[::2])
    assert all(row["estimates"][0]["high"] >= edit["flash"] for row, edit in zip(rows, edits, strict=True))


def test_the_reported_safety_counts_failed_runs():
    rng = random.Random(0)
    changes = [set(), *(set(rng.sample(range(40), 3)) for _ in range(109))]
    rows = [
        {f"o{i}": int(i in on) for i in range(40)} | {"t": "failed" if row % 4 == 3 else 1000 + 10 * sum(on)}
        for row, on in enumerate(changes)
    ]
    [profile] = as_json("train", write_rows("t.csv", rows), "--accept=t <= 1700", "-o", "m")["profiles"]
    assert profile["training"]["method"]["strategy"] == "costs"
    [evaluation] = as_json("evaluate", "m", "t.csv")["profiles"]
    reported_safety = profile["training"]["estimate"]["safety"]["value"]
    assert reported_safety == pytest.approx(evaluation["scores"]["safety"]["value"], abs=0.1)


def test_a_table_that_changes_one_option_at_a_time_gives_an_additive_model():
    flips = {name: PROJECT.resolve_dependencies(PRODUCT ^ {name}) for name in PROJECT.parents}
    train_model([flip for flip in flips.values() if flip != PRODUCT])
    additive_sizes = [
        PROJECT.compute_size(PRODUCT)
        + sum(PROJECT.compute_size(flips[name]) - PROJECT.compute_size(PRODUCT) for name in edit ^ PRODUCT)
        for edit in EDITS
    ]
    outcomes = list(zip(get_accept_flags(), IS_ACCEPTABLE, strict=True))
    assert outcomes.count((True, False)) <= 0.02 * IS_ACCEPTABLE.count(False)
    additive_correct_count = sum(
        (size <= LIMIT) == is_acceptable for size, is_acceptable in zip(additive_sizes, IS_ACCEPTABLE)
    )
    assert sum(accepted == is_acceptable for accepted, is_acceptable in outcomes) > 0.93 * additive_correct_count


def test_an_option_that_only_changed_with_others_is_not_assumed_to_be_cheap():
    rng = random.Random(3)
    assert (
        train_model([PROJECT.sample_edit(rng, PRODUCT) for _ in range(119)])["profiles"][0]["rule_counts"]["accept"] > 0
    )
    assert list(zip(get_accept_flags(), IS_ACCEPTABLE, strict=True)).count((True, False)) <= 0.02 * IS_ACCEPTABLE.count(
        False
    )
    espalier("check", "m", "t0.config")


@pytest.mark.parametrize(
    "parts, expected_error",
    [("part,size\na,5\n", "add up to 5"), ("part,size\na,big\n", "not a size"), ("a,b,c\n1,2,3\n", "part and size")],
)
def test_invalid_parts_are_refused(parts, expected_error):
    table = PROJECT.write_builds("t", EDITS[:6], with_parts=True)
    Path("t3.csv").write_text(parts)
    message = espalier("train", table, CONFIG_COLUMN_FLAG, "--parts=flash=parts", "-o", "m", status=2).stderr
    assert expected_error in message and "t3.csv" in message


def test_extra_columns_in_a_parts_file_are_ignored():
    command = [
        "train",
        PROJECT.write_builds("t", EDITS[:6], with_parts=True),
        CONFIG_COLUMN_FLAG,
        "--parts=flash=parts",
        "-o",
    ]
    espalier(*command, "plain")
    lines = [line.split(",") for line in Path("t3.csv").read_text().splitlines()]
    Path("t3.csv").write_text("".join(f"remark,{size},{part}\n" for part, size in lines))
    espalier(*command, "wide")
    assert Path("plain").read_bytes() == Path("wide").read_bytes()


SOURCE = """
#if A
const char a_text[300] = "a"; char a_data[70] = {1};
#endif
#if B
char b_zeros[500]; const char* b(void) { return "a string of B's"; }
#endif
int _start(void) { return C ? _start() * 3 : 0; }
"""


@pytest.mark.parametrize(
    "compiler",
    [
        ["gcc", "-static"],
        ["gcc", "-static", "-s"],
        ["arm-none-eabi-gcc", "-mthumb"],
        ["arm-none-eabi-gcc", "-mbig-endian"],
    ],
)
def test_the_parts_of_an_elf_file_agree_with_size(compiler):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    Path("main.c").write_text(SOURCE)
    rows = []
    for number in range(8):
        options = {name: number >> bit & 1 for bit, name in enumerate("ABC")}
        run(*compiler, "-nostdlib", *(f"-D{name}={on}" for name, on in options.items()), "main.c", "-o", number)
        text, data, bss = map(int, run(compiler[0].replace("gcc", "size"), number).stdout.split()[6:9])
        rows.append(options | {"elf": number, "flash": text + data, "ram": data + bss})
    process = espalier("train", write_rows("t.csv", rows), "--parts=flash=elf,ram=elf", "-o", "m")
    assert ("stripped" in process.stderr) == ("-s" in compiler) and "add up to" not in process.stderr
    for row in rows:
        flash, ram = as_json("predict", "m", "--set", *(f"{name}={row[name]}" for name in "ABC"))["estimates"]
        assert flash["value"] == pytest.approx(row["flash"], abs=30)
        assert ram["value"] == pytest.approx(row["ram"], abs=30)

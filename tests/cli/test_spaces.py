"""Tests the parsing, validation and counting of spaces in each format."""

from pathlib import Path

import pytest
from conftest import as_json, espalier, find_paths, read_rows, write_rows
from spaces import FIXTURES, SPACE, VALID_CONFIGURATIONS, count_configurations, enumerate_space, to_set


def write_space(text, name="space"):
    Path(name).write_text(text)
    return name


def test_a_native_space_contains_exactly_the_configurations_that_satisfy_its_constraints():
    assert count_configurations(SPACE) == len(VALID_CONFIGURATIONS)
    assert to_set(enumerate_space(SPACE)) == to_set(VALID_CONFIGURATIONS)


@pytest.mark.parametrize(
    "name, expected", [("space.uvl", 8), ("space.xml", 8), ("space.vm.xml", 8), ("space.dimacs", 3)]
)
def test_each_format_has_the_same_count_with_a_bom_and_crlf(name, expected):
    Path("saved").write_bytes(b"\xef\xbb\xbf" + (FIXTURES / name).read_bytes().replace(b"\n", b"\r\n"))
    assert count_configurations(FIXTURES / name) == count_configurations("saved") == expected


@pytest.mark.parametrize(
    "constraint, predicate",
    [
        ("a + b + c == 2", lambda a, b, c, n: a + b + c == 2),
        ("a => b => c", lambda a, b, c, n: not a or not b or c),
        ("a | b & !c <=> n > 0.2", lambda a, b, c, n: bool(a or b and not c) == (n > 0.2)),
        ("n + 0.1 == 0.3 || -n * 10 < -3", lambda a, b, c, n: n in (0.2, 0.4)),
    ],
)
def test_constraint_expressions_match_python_evaluation(constraint, predicate):
    options = "".join(f"option {{ name: '{name}' }}\n" for name in "abc")
    space = write_space(
        options + f"option {{ name: 'n' range {{ min: 0.1 max: 0.4 step: 0.1 }} }} constraint: '{constraint}'"
    )
    assert sorted(tuple(map(float, row.values())) for row in enumerate_space(space)) == [
        (a, b, c, n)
        for a in (0, 1)
        for b in (0, 1)
        for c in (0, 1)
        for n in (0.1, 0.2, 0.3, 0.4)
        if predicate(a, b, c, n)
    ]


def test_decimal_arithmetic_is_exact_and_versions_are_categories():
    tenths = "".join(f"option {{ name: '{name}' range {{ min: 0 max: 1 step: 0.1 }} }}" for name in "xyz")
    assert count_configurations(write_space(tenths + "constraint: 'x + y - z == 0'")) == 66
    assert enumerate_space(write_space("option { name: 'py' values: ['3.1', '3.10'] } constraint: 'py != 3.10'")) == [
        {"py": "3.1"}
    ]


def test_options_with_thousands_of_values_are_counted():
    space = write_space(
        "option { name: 'a' range { min: 1 max: 4000 } } option { name: 'b' numbers: [1, 2] }"
        "constraint: 'a * b <= 1000'"
    )
    assert count_configurations(space) == 1500


@pytest.mark.parametrize(
    "text, message",
    [
        ("option { name: 'lto' }\nconstraint: 'lot'", "space:2: in 'lot': there is no option 'lot'"),
        ("option { name: 'cc' values: ['gcc'] }\nconstraint: 'cc == gc'", "'gc' is not a value of 'cc'"),
        ("option { nmae: 'a' }", "nmae"),
        ("option { name: 'a' range { min: 1 max: 1e9 step: 1 } }", "limit of 4096"),
        ("option { name: 'a' range { min: 0 max: 9 factor: 2 } }", "must increase"),
        ("p cnf 2 2\n1 2 0\n", "truncated"),
        ("p cnf 2 1\n1 3 0\n", "space:2: '3' is not a literal"),
        ("features\n A cardinality [1..2]\n", "feature cardinality"),
        ("imports\n space as s\nfeatures\n A\n", "would be lost"),
        ("<featureModel><constraints><rule><choose/></rule></constraints></featureModel>", "<choose>"),
        ("<vm><binaryOptions/><other><x/></other></vm>", "<other>"),
        ("a,b\n1,2\n", "is not a space"),
        ("option { name: 'a' } # Why.\rconstraint: 'a'", "CR alone"),
        ("option { name: 'a' } constraint: '" + "(" * 100_000 + "a'", "nests deeper"),
        ("features\n A\nconstraints\n " + "!" * 100_000 + "A", "nests deeper"),
        (
            "<featureModel><struct>"
            + "".join(f"<and name='{i}'>" for i in range(50_000))
            + "</and>" * 50_000
            + "</struct></featureModel>",
            "nests deeper",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_space_is_refused_with_the_cause(text, message):
    assert message in espalier("count", write_space(text), status=2).stderr


def test_a_file_that_imports_itself_is_refused():
    space = write_space("imports\n loop\nfeatures\n A\n  optional\n   loop.A\n", "loop.uvl")
    assert "import itself" in espalier("count", space, status=2).stderr


def test_a_contradiction_lists_only_the_conflicting_constraints():
    options = "".join(f"option {{ name: '{name}' }}\n" for name in "abc")
    space = write_space(options + "constraint: 'a'\nconstraint: 'b | c'\nconstraint: 'a => b'\nconstraint: '!b'\n")
    assert espalier("count", space, status=2).stderr.splitlines()[1:] == [
        "  space:4: a",
        "  space:6: a => b",
        "  space:7: !b",
    ]


def test_training_takes_its_options_from_the_space_and_reports_invalid_rows(synthetic_table):
    rows = [{**row, "energy": number * 1.37} for number, row in enumerate(read_rows(synthetic_table))]
    result = as_json("train", write_rows("table.csv", rows), "--space", SPACE, "--accept", "cost <= 20", "-o", "m.espl")
    assert result["options"] == 5
    assert f"forbids {len(rows) - len(VALID_CONFIGURATIONS)} measured rows" in result["notes"][0]
    assert "root, energy" in result["notes"][1]


def test_published_counts_are_matched(public_data):
    rows = read_rows(public_data / "spaces/counts.csv")
    assert rows
    for row in rows:
        assert count_configurations(public_data / "spaces" / row["file"]) == int(row["count"]), row["file"]


def test_uvl_and_featureide_agree(public_data):
    for path in find_paths(public_data, "spaces/featureide/*.xml"):
        assert count_configurations(path) == count_configurations(public_data / "spaces/uvl" / f"{path.stem}.uvl"), (
            path.name
        )


def test_conqueror_space_counts_equal_their_measurement_counts(public_data):
    for directory in find_paths(public_data, "conqueror/*"):
        text = next(directory.glob("measurements.*")).read_text()
        assert count_configurations(directory / "FeatureModel.xml") == (
            text.count("<row") or len(text.splitlines()) - 1
        ), directory.name


def test_a_table_in_other_units_than_its_space_is_reported(public_data):
    directory = public_data / "conqueror/MongoDB"
    error = espalier(
        "train",
        directory / "measurements.csv",
        "--space",
        directory / "FeatureModel.xml",
        "--accept",
        "performance <= p20",
        "-o",
        "m.espl",
        status=2,
    ).stderr
    assert "'cacheSize' is 256" in error and "0.256" in error


def test_uvl_conformance_models_are_read_or_refused_by_name(public_data):
    for path in find_paths(public_data, "spaces/uvl-conformance/**/*.uvl"):
        process = espalier("count", path, status=None)
        if path.parent.name == "faulty" or path.stem == "dotinfeaturename":
            assert process.returncode == 2 and "not supported" not in process.stderr, path
        elif "boolean_level" in path.parts:
            assert process.returncode == 0, process.stderr
        else:
            assert process.returncode == (2 if "is not supported" in process.stderr else 0), process.stderr

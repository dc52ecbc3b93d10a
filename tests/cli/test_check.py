"""Tests the verdicts, diagnostics and input formats of `check`."""

import re
import shlex
from pathlib import Path

import pytest
from conftest import as_json, espalier, get_verdicts, read_rows, write_rows

ACCEPTED_CONFIG = "lto=0\ndebug=0\ncc=gcc\nthreads=4\n"


def check_text(model, text, *flags, status):
    Path("c.config").write_text(text)
    return espalier("check", model, "c.config", *flags, status=status).stdout


HEADER = '/* Mine */ #define lto 0 /* off */\n#define cc "gcc" // Why.\n#define threads 1\n'


@pytest.mark.parametrize(
    "text, status",
    [
        (f"#ifndef GUARD\n#define GUARD\n{HEADER}#define debug 1\n#undef debug\n#endif\n", 0),
        (HEADER + "#define debug 1\n#ifndef debug\n#define debug 0\n#endif\n", 2),
        ("#if 1\n#define debug 1\n#else\n#define debug 0\n#endif\n" + HEADER, 2),
        (HEADER + "#define debug 0\n#  define debug 1\n", 2),
        (HEADER + '#define debug 0\n#include "debug.h"\n', 2),
        ("#if you like\n# include this\nexport lto=0\ndebug=0\ncc=gcc\nthreads=1\n", 0),
    ],
)
def test_a_header_is_refused_where_the_preprocessor_could_change_it(model, text, status):
    Path("file").write_text(text)
    espalier("check", model, "file", status=status)


def test_a_verdict_includes_its_rule_probability_and_row_count(model, synthetic_table):
    result = as_json("check", model, "--set", "debug=1", "cc=gcc", "lto=0", "threads=1", status=1)
    rule = result["rule"]
    assert rule["text"] == "debug is on"
    assert rule["rows"] == sum(row["debug"] == "1" for row in read_rows(synthetic_table))
    assert 0 < rule["probability"] < 0.05
    assert rule in as_json("rules", model)["profiles"][0]["rules"]


@pytest.mark.parametrize(
    "text",
    [
        ACCEPTED_CONFIG,
        '# CONFIG_lto is not set\r\nCONFIG_debug=n\r\nCONFIG_cc="gcc"\r\nCONFIG_threads=0x4\r\n',
        '\ufeff{"lto": false, "debug": 0, "cc": "gcc", "threads": 4.0, "spare": null}',
        "# Automatically generated file; DO NOT EDIT.\nroot=y\ncc=gcc\nthreads=4\n",
    ],
)
def test_each_file_format_is_read(model, text):
    assert check_text(model, text, status=0).startswith("accept: cost <= 20")


def test_a_rejection_reports_the_line_number(model):
    assert "c.config:2: error: option 'debug'" in check_text(model, "lto=0\ndebug=y\n", status=1)


@pytest.mark.parametrize(
    "extra_line, reason",
    [
        ("cc=gccc", "did you mean 'gcc'"),
        ("threads=32", "1 to 16"),
        ("threads=many", "not a whole number"),
        ("root=0", "was on in every measurement"),
        ("debgu=y", "did you mean 'debug'"),
        ("debug=", "needs option 'debug'"),
    ],
)
def test_an_unmeasured_option_or_value_is_unknown(model, extra_line, reason):
    assert reason in check_text(model, ACCEPTED_CONFIG + extra_line, status=3)


def test_the_suggested_ignore_flag_waives_the_options(model):
    text = ACCEPTED_CONFIG + "root=0\nmy,new one=y\n"
    flag = shlex.split(re.search(r"--ignore=.*", check_text(model, text, status=3))[0])
    check_text(model, text, *flag, status=0)
    check_text(model, text, "--extrapolate", status=0)
    check_text(model, text, "--ignore", "ro*", status=3)


def test_options_ignored_in_training_are_waived_by_check(synthetic_table):
    espalier("train", synthetic_table, "--accept", "cost <= 20", "--ignore", "spare,BUILD_*", "-o", "m")
    check_text("m", ACCEPTED_CONFIG + "spare=99\nCONFIG_BUILD_ID=7\n", status=0)


def test_a_fragment_needs_absent_is_off(model):
    text = "root=y\ncc=gcc\nthreads=4\n"
    assert "--absent-is-off" in check_text(model, text, status=3)
    check_text(model, text, "--absent-is-off", status=0)
    check_text(model, "root=y\ncc=gcc\n", "--absent-is-off", status=3)


@pytest.mark.parametrize(
    "text, expected_error",
    [
        ("lto=0\nnonsense\n", "c.config:2"),
        ('{"a.b": 1, "a": {"b": 2}}', "another value"),
        ('{"a": ', "JSON"),
        ('{"threads": 9007199254740993}', "in quotes"),
        ("l\0t\0", "UTF-8"),
    ],
)
def test_a_malformed_configuration_is_invalid_input(model, text, expected_error):
    Path("c.config").write_text(text)
    assert expected_error in espalier("check", model, "c.config", status=2).stderr


def test_a_table_gets_one_verdict_per_row_in_order(model):
    Path("t.csv").write_text("note;threads;cc;debug;lto\nx;4;gcc;no;no\ny;4;gcc;yes;\nz;4;gcc;;no\n=1+1;99;gcc;no;no\n")
    assert get_verdicts(model, "t.csv") == ["accept", "reject", "unknown", "unknown"]
    assert as_json("check", model, "--table", "t.csv")["counts"] == {"accept": 1, "reject": 1, "unknown": 2}
    Path("t.csv").write_text("a,b\n1,2\n")
    assert "no column" in espalier("check", model, "--table", "t.csv", status=2).stderr


def test_evaluate_counts_the_verdicts_of_check(model, synthetic_table):
    rows = read_rows(synthetic_table)
    for row in rows[:30]:
        row["cost"] = 99
    rows[30]["cost"] = ""
    scores = as_json("evaluate", model, write_rows("t.csv", rows))["profiles"][0]["scores"]
    accepted = get_verdicts(model, "t.csv").count("accept") - 1
    assert scores["rows"] == len(rows) - 1
    assert scores["unacceptable"]["accept"] == 30
    assert scores["safety"]["value"] == pytest.approx(1 - 30 / accepted)


def test_a_corrupt_model_is_invalid_input(model, synthetic_table):
    Path("m").write_bytes(model.read_bytes()[:-4])
    assert "damaged" in espalier("check", "m", "--set", "lto=0", status=2).stderr
    assert "not an Espalier model" in espalier("rules", synthetic_table, status=2).stderr


def test_names_are_escaped_in_dot():
    name = 'a "b" \\ &lt;'
    write_rows("t.csv", [{name: i % 2, "t": i % 2} for i in range(40)])
    espalier("train", "t.csv", "--accept", "t < 1", "-o", "m")
    assert r'label="a \"b\" \\ &amp;lt; is on"' in espalier("rules", "m", "--format", "dot").stdout


def test_a_mistyped_waiver_is_reported(model):
    assert "--ignore names 'thraeds'" in check_text(
        model, ACCEPTED_CONFIG + "threads=99\n", "--ignore", "thraeds", status=3
    )


@pytest.mark.parametrize("versions, flags", [(["3.9", "3.10", "3.11"], []), (["3.7", "3.8", "3.9"], ["--space=space"])])
def test_a_version_is_a_category_and_not_a_number(versions, flags):
    Path("space").write_text(
        f"option {{ name: 'py' values: {versions} }} option {{ name: 'n' range {{ min: 0 max: 19 }} }}"
    )
    rows = [{"py": py, "n": n, "time": 1 if py == versions[0] else 9} for py in versions for n in range(20)]
    espalier("train", write_rows("t.csv", rows), "--accept=time > 5", "--option=*", *flags, "-o", "m")
    espalier("check", "m", "--set", f"py={versions[1]}")
    assert "never measured" in espalier("check", "m", "--set", "py=3.85", status=3).stdout

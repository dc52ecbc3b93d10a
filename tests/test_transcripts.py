"""Tests that transcripts.py detects a manual that differs from the actual output or exit status."""

import pytest
from transcripts import Example, match_output, parse_examples, run_shell_blocks, verify_console_blocks


def make_block(language, text):
    return f"```{language}\n{text}\n```\n"


@pytest.mark.parametrize(
    "expected, actual",
    [
        ("4 right, 0 wrongly accepted", "0 right, 4 wrongly accepted"),
        ("1152 rows of 9 options", "1153 rows of 9 options"),
        ("1000 samples", "1001 samples"),
        ("1152 rows take 1080 bytes", "1153 rows take 1080 bytes"),
        ("rule 100: a is on", "rule 101: a is on"),
        ("a.config:100: error", "a.config:101: error"),
        ("accept: flash <= 30720", "accept: flash <= 30721"),
        ("accept: size <= 1677721.6", "accept: size <= 1677721.7"),
        ("espalier 0.1.0", "espalier 0.1.1"),
        ("python 3.10", "python 3.10.1"),
        ("95% intervals", "96% intervals"),
        ("1,60,5,43786,ok,", "1,61,5,43786,ok,"),
    ],
)
def test_counts_limits_and_versions_must_be_equal(expected, actual):
    assert match_output(expected, expected)
    assert not match_output(expected, actual)


@pytest.mark.parametrize(
    "template",
    [
        "takes {} bytes on a device",
        "off by {} B on average",
        "flash {} KiB",
        "time {} ms",
        "flash 9 kB ±{}",
        "Tally 1 estimates flash, starting from {}:",
        "    +{}  if usb is on",
        "1,60,5,{},ok,",
    ],
)
@pytest.mark.parametrize("value, matches", [(949, False), (950, True), (1050, True), (1051, False)])
def test_a_size_or_time_may_differ_by_five_percent(template, value, matches):
    assert match_output(template.format(1000), template.format(value)) == matches


@pytest.mark.parametrize(
    "expected, actual, matches",
    [
        ("safety 99.6%", "safety 99.7%", True),
        ("safety 99.6%", "safety 99.4%", False),
        ("+ 0.00880637 * ref", "+ 0.00880638 * ref", True),
        ("+ 0.00880637 * ref", "+ 0.00880737 * ref", False),
        ("32 kB ±0.3", "32 kB ±0.4", True),
        ("32 kB ±0.3", "32 kB ±0.5", False),
        ("32 kB ±0", "32 kB ±1", False),
    ],
)
def test_a_fractional_number_may_differ_by_one_in_its_last_digit(expected, actual, matches):
    assert match_output(expected, actual) == matches


@pytest.mark.parametrize("actual", ["-9.1 KiB over", "+9.1 MiB over", "+9.1 KiB free", "+9.1 KiB over 2", ""])
def test_signs_units_and_text_must_be_equal(actual):
    assert not match_output("+9.1 KiB over", actual)


def test_column_alignment_may_differ():
    assert match_output("  safety   99.6%", " safety     99.6%")


@pytest.mark.parametrize(
    "expected, actual, matches",
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n...\nd\n", "a\nd\n", True),
        ("...\na\nb\n", "a\nc\na\nb\n", True),
        ("...\n", "", True),
        ("a\n...\na\n", "a\n", False),
        ("...\nb\n...\na\n...\n", "a\nb\n", False),
        ("...\n4 right\n...\n", "a\n0 right\nb\n", False),
        ("a\n", "a\nb\n", False),
        ("", "a\n", False),
    ],
)
def test_only_an_ellipsis_matches_omitted_lines(expected, actual, matches):
    assert match_output(expected, actual) == matches


def test_a_command_has_its_continuation_lines_output_and_status():
    markdown = make_block("console", "$ a \\\n  b  # exit status 3: unknown\nc\n$ d") + make_block("sh", "$ e")
    assert parse_examples(markdown) == [Example("a \\\n  b  # exit status 3: unknown", "c\n", 3), Example("d", "", 0)]


def test_commands_run_in_one_shell_with_both_output_streams():
    text = "$ count=4\n$ echo $count; echo right >&2; (exit 3)  # exit status 3\n4\nright\n$ echo progress: 10 s"
    verify_console_blocks(make_block("console", text))


@pytest.mark.parametrize(
    "text, expected_error",
    [
        ("$ false", "exit status 1, not 0"),
        ("$ false | cat", "exit status 1, not 0"),
        ("$ true  # exit status 1", "exit status 0, not 1"),
        ("$ (exit 3)  # exit status 1", "exit status 3, not 1"),
        ("$ echo 0 right\n4 right", "does not match"),
        ("$ echo espalier: error\n...", "espalier: error"),
        ("$ true\n$ exit", "after 1 of 2 commands"),
        ("true", "no command"),
    ],
)
def test_a_wrong_console_block_fails(text, expected_error):
    with pytest.raises(AssertionError, match=expected_error):
        verify_console_blocks(make_block("console", text))


def test_a_shell_block_continues_after_a_documented_failure(tmp_path):
    run_shell_blocks(make_block("sh", "(exit 2)  # exit status 2: over budget\ntouch finished"))
    assert (tmp_path / "finished").exists()


@pytest.mark.parametrize("line", ["false", "false | cat", "true  # exit status 1", "(exit 2)  # exit status 1"])
def test_a_shell_block_fails_on_an_undocumented_status(line):
    with pytest.raises(AssertionError):
        run_shell_blocks(make_block("sh", f"{line}\ntrue"))

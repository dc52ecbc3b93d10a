"""Runs the manual's examples and compares their output and exit statuses with the documented ones.

In a `console` block, each command follows `$ ` and precedes its output. The comparison rules are:

- A command must exit with 0, unless it ends in a comment that starts with `# exit status N`. The same comment applies
  to a line in a tutorial's `sh` block.
- A line of `...` matches any number of lines. Consecutive spaces match a single space.
- A size or a time may differ by `MEASUREMENT_TOLERANCE`, because it depends on the compiler and the machine. Its sign
  and unit must be equal.
- A number with a fractional part, such as a rate or a coefficient, may differ by one in its last digit.
- Everything else must be equal, including counts, line numbers, limits and versions.
"""

import re
import subprocess
from dataclasses import dataclass
from decimal import Decimal

from conftest import ROOT, run

MEASUREMENT_TOLERANCE = Decimal("0.05")  # Relative to the documented value.

CONSOLE_BLOCK = re.compile(r"^```console\n(.*?)^```", re.S | re.M)
SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.S | re.M)
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
STATUS_COMMENT = re.compile(r" +# exit status (\d+).*$", re.M)
STATUS_MARKER = "=== exit status"
NUMBER = re.compile(r"\d+(?:\.\d+)*")
LIMIT = re.compile(r"[<>]=? ([\d.]+)")
# Group 1 of each pattern is a size or a time.
MEASUREMENT_PATTERNS = [
    re.compile(r"([\d.]+) (?:bytes|B|[kMG]B|[KMG]iB|[nuµm]?s)\b"),
    re.compile(r"±([\d.]+)"),
    re.compile(r"^Tally \d+ estimates .*, starting from -?([\d.]+):"),
    re.compile(r"^ [+-]([\d.]+) if "),  # The weight of a tally's term.
    re.compile(r",([\d.]+),ok,$"),  # The last metric in a table that `measure` wrote.
]
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if CONSOLE_BLOCK.search(page.read_text())
]


@dataclass(frozen=True)
class Example:
    """A command with its documented or actual result."""

    command: str
    output: str
    status: int


def parse_examples(markdown):
    """Returns the examples in the `console` blocks of `markdown`."""
    examples = []
    for command, output in COMMAND_AND_OUTPUT.findall("".join(CONSOLE_BLOCK.findall(markdown))):
        comment = STATUS_COMMENT.search(command)
        examples.append(Example(command, output, int(comment[1]) if comment else 0))
    return examples


def run_examples(examples, **options):
    """Runs the commands of `examples` in one shell and returns their actual results.

    Standard output and standard error are interleaved as in a terminal. Progress lines depend on timing and are
    removed. `options` are passed to `subprocess.run`.
    """
    script = "".join(f'{example.command}\necho "{STATUS_MARKER} $?"\n' for example in examples)
    output = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    ).stdout
    results = re.findall(rf"(.*?){STATUS_MARKER} (\d+)\n", re.sub(r"^progress: .*\n", "", output, flags=re.M), re.S)
    assert len(results) == len(examples), f"the shell exited after {len(results)} of {len(examples)} commands\n{output}"
    return [Example(example.command, text, int(status)) for example, (text, status) in zip(examples, results)]


def compute_tolerance(number):
    """Returns the allowed absolute difference from `number`, a match of NUMBER in a documented line."""

    def is_captured_by(pattern):
        return any(match.start(1) == number.start() for match in pattern.finditer(number.string))

    if is_captured_by(LIMIT):
        return 0
    value = Decimal(number[0])
    last_digit = Decimal(1).scaleb(value.as_tuple().exponent) if "." in number[0] else 0
    if any(map(is_captured_by, MEASUREMENT_PATTERNS)):
        return max(last_digit, MEASUREMENT_TOLERANCE * value)
    return last_digit


def match_number(expected, actual):
    """Returns whether `actual` is within the tolerance of `expected`. Both are matches of NUMBER."""
    if expected[0] == actual[0]:
        return True
    if max(expected[0].count("."), actual[0].count(".")) > 1:  # A version.
        return False
    tolerance = compute_tolerance(expected)
    return tolerance > 0 and abs(Decimal(actual[0]) - Decimal(expected[0])) <= tolerance


def match_line(expected, actual):
    """Returns whether the lines `expected` and `actual` have equal text and matching numbers."""
    expected, actual = (re.sub(" +", " ", line) for line in (expected, actual))
    return NUMBER.split(expected) == NUMBER.split(actual) and all(
        map(match_number, NUMBER.finditer(expected), NUMBER.finditer(actual))
    )


def match_output(expected, actual):
    """Returns whether the text `actual` matches the documented text `expected`."""
    actual_lines = actual.splitlines()
    # The lengths of the prefixes of `actual_lines` that match the expected lines read so far.
    lengths = {0}
    for line in expected.splitlines():
        if line == "...":
            lengths = set(range(min(lengths), len(actual_lines) + 1))
        else:
            lengths = {n + 1 for n in lengths if n < len(actual_lines) and match_line(line, actual_lines[n])}
        if not lengths:
            return False
    return len(actual_lines) in lengths


def verify_console_blocks(markdown, **options):
    """Asserts that each example in `markdown` has its documented result. `options` are passed to `subprocess.run`."""
    examples = parse_examples(markdown)
    assert examples, "the page has no command in a console block"
    for expected, actual in zip(examples, run_examples(examples, **options)):
        transcript = f"$ {actual.command}\n{actual.output}"
        assert actual.status == expected.status, f"exit status {actual.status}, not {expected.status}:\n{transcript}"
        assert match_output(expected.output, actual.output), f"{transcript}does not match:\n{expected.output}"
        assert "espalier: error" not in actual.output, transcript


def run_shell_blocks(markdown):
    """Runs the `sh` blocks of `markdown` in the working directory and asserts each line's exit status."""
    script = "".join(SHELL_BLOCK.findall(markdown))
    assert script, "the page has no sh block"
    check_status = r' && status=0 || status=$?; ((status == \1)) || { echo "exit status $status, not \1"; exit 1; }'
    run("bash", "-o", "pipefail", "-ec", STATUS_COMMENT.sub(check_status, script))


def run_tutorial(topic):
    """Runs docs/tutorial-`topic`.md in the working directory, which must contain a copy of examples/."""
    markdown = (ROOT / f"docs/tutorial-{topic}.md").read_text()
    assert any("espalier" in block for block in SHELL_BLOCK.findall(markdown))
    run_shell_blocks(markdown)

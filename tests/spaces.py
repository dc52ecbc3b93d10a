"""The fixture space with its brute-force enumeration, and functions that count, sample and parse spaces."""

import csv
import io
import itertools

from conftest import ROOT, espalier

FIXTURES = ROOT / "tests/fixtures"
SPACE = FIXTURES / "space.txtpb"
OPTION_NAMES = ["lto", "debug", "cc", "threads", "spare"]
VALID_CONFIGURATIONS = [
    dict(zip(OPTION_NAMES, map(str, row)))
    for row in itertools.product((0, 1), (0, 1), ("gcc", "clang", "icc", "tcc"), (1, 2, 4, 8, 16), range(6))
    if not (row[2] == "tcc" and row[0]) and not (row[1] and row[3] * (row[4] + 1) > 16)
]


def sample_space(space, *flags):
    return list(csv.DictReader(io.StringIO(espalier("sample", space, *flags).stdout)))


def enumerate_space(space):
    return sample_space(space, "--strategy", "all")


def count_configurations(space):
    return int(espalier("count", space).stdout)


def to_set(rows):
    return {frozenset(row.items()) for row in rows}


def read_clauses(path):
    literals = [int(token) for line in path.read_text().splitlines() if line[:1] not in "cp" for token in line.split()]
    assert literals, f"{path} has no clause"
    return [list(group) for is_end, group in itertools.groupby(literals, lambda token: token == 0) if not is_end]


def to_literals(row):
    return {variable if value == "1" else -variable for variable, value in enumerate(row.values(), 1)}

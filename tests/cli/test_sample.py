"""Tests the validity, uniformity and coverage of each strategy of `sample`."""

import collections
import itertools
from pathlib import Path

import numpy as np
import pycosat
import pytest
from conftest import espalier, find_paths
from scipy import stats
from spaces import SPACE, VALID_CONFIGURATIONS, enumerate_space, read_clauses, sample_space, to_literals, to_set

SIZED_STRATEGIES = ["random", "solver", "randomized-solver", "distance", "diversified-distance"]


def get_value_pairs(rows):
    return {pair for row in rows for pair in itertools.combinations(row.items(), 2)}


@pytest.mark.parametrize("strategy", [*SIZED_STRATEGIES, "t-wise", "covering"])
def test_a_sample_has_distinct_valid_rows_and_is_reproducible(strategy):
    rows = sample_space(SPACE, "-n", 60, "--strategy", strategy, "--seed", 3)
    assert len(rows) == len(to_set(rows)) == 60 and to_set(rows) <= to_set(VALID_CONFIGURATIONS)
    assert rows == sample_space(SPACE, "-n", 60, "--strategy", strategy, "--seed", 3, "--threads", 1)


@pytest.mark.parametrize("strategy", SIZED_STRATEGIES)
def test_a_strategy_can_exhaust_the_space_and_refuses_a_larger_sample(strategy):
    assert to_set(sample_space(SPACE, "-n", len(VALID_CONFIGURATIONS), "--strategy", strategy)) == to_set(
        VALID_CONFIGURATIONS
    )
    error = espalier("sample", SPACE, "-n", len(VALID_CONFIGURATIONS) + 1, "--strategy", strategy, status=2).stderr
    assert f"only {len(VALID_CONFIGURATIONS)} valid" in error


def test_covering_has_every_valid_pair_in_few_rows():
    rows = sample_space(SPACE, "--strategy", "covering")
    assert (
        get_value_pairs(rows) == get_value_pairs(VALID_CONFIGURATIONS) and len(rows) <= 38
    )  # Two of the options alone have 30 pairs.


@pytest.mark.parametrize("padding", [0, 200])
def test_random_is_uniform_over_a_whole_space(padding):
    """The `padding` options make the counts exceed 64 bits. They have equally many solutions for each `lto`."""
    extra = "".join(
        f"option {{ name: 'p{i}' }} constraint: 'p{i} | p{(i + 1) % padding} | lto'\n" for i in range(padding)
    )
    Path("space").write_text(
        SPACE.read_text()
        + "option { name: 'n' range { min: 1 max: 4000 } }\n"
        + extra
        + extra.replace("'p", "'q").replace("| p", "| q").replace("lto", "!lto")
    )
    frequencies = collections.Counter(tuple(row.values())[:5] for row in sample_space("space", "-n", 12_000))
    assert set(frequencies) == {tuple(row.values()) for row in VALID_CONFIGURATIONS}
    assert stats.chisquare(list(frequencies.values())).pvalue > 0.001


def test_diversified_distance_selects_options_more_evenly():
    Path("space").write_text("".join(f"option {{ name: 'o{i}' }}\n" for i in range(20)))
    spreads = {}
    for strategy in ("distance", "diversified-distance"):
        rows = np.array(
            [list(map(int, row.values())) for row in sample_space("space", "-n", 300, "--strategy", strategy)]
        )
        assert len(set(rows.sum(axis=1))) == 21
        spreads[strategy] = rows.mean(axis=0).std()
    assert spreads["diversified-distance"] < spreads["distance"]


def test_a_value_that_looks_like_a_spreadsheet_formula_is_escaped():
    Path("space").write_text("option { name: '@a' values: ['=1+1', '-O2'] }")
    assert sorted(row["'@a"] for row in enumerate_space("space")) == ["'=1+1", "-O2"]


@pytest.mark.parametrize("name", ["spaces/dimacs/X264.dimacs", "conqueror/x264/FeatureModel.xml"])
def test_t_wise_gives_the_papers_sizes(public_data, name):
    assert [len(sample_space(public_data / name, "-n", t, "--strategy", "t-wise")) for t in ("t1", "t2", "t3")] == [
        12,
        65,
        212,
    ]
    assert len(sample_space(public_data / name, "-n", "t2")) == 65


def test_random_matches_published_frequencies(public_data):
    for path in find_paths(public_data, "spaces/ratios/*.ratio"):
        expected = np.loadtxt(path)
        lines = espalier(
            "sample", public_data / "spaces/dimacs" / f"{path.stem}.dimacs", "-n", 5000
        ).stdout.splitlines()[1:]
        actual = np.array([np.frombuffer(line[::2].encode(), np.uint8) for line in lines]).mean(axis=0) - ord("0")
        assert np.all(abs(actual - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / 5000) + 2e-4), path.name


def test_covering_busybox_misses_only_pairs_that_another_solver_refutes(public_data):
    path = public_data / "spaces/dimacs/busybox_1_28_0.dimacs"
    rows, clauses = sample_space(path, "--strategy", "covering"), read_clauses(path)
    assert len(rows) <= 58 and all(to_literals(row) & set(clause) for row in rows for clause in clauses)
    literals = [sign * number for number in range(1, len(rows[0]) + 1) for sign in (1, -1)]
    incidence = np.array(
        [[literal in row_literals for literal in literals] for row_literals in map(to_literals, rows)], float
    )
    for literal, pair_counts in zip(literals, incidence.T @ incidence):
        missing = [other for other, pair_count in zip(literals, pair_counts) if not pair_count]
        assert pycosat.solve([*clauses, [literal], missing]) == "UNSAT"


def test_a_space_too_hard_to_compile_is_sampled_only_by_a_nonuniform_strategy(public_data):
    path = public_data / "spaces/dimacs/linux-2.6.33.3.dimacs"
    assert "diversified-distance" in espalier("sample", path, "-n", 5, status=2).stderr
    rows = [to_literals(row) for row in sample_space(path, "-n", 20, "--strategy", "diversified-distance")]
    assert len(rows) == 20 and all(not row.isdisjoint(clause) for clause in read_clauses(path) for row in rows)

"""Tests constraints on sums of many options."""

import itertools
import math
import operator
import random
from pathlib import Path

import pytest
from spaces import count_configurations, enumerate_space, sample_space, to_set

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def write_sum_space(option_count, comparison):
    names = [f"o{i}" for i in range(option_count)]
    lines = [f'option {{ name: "{name}" }}' for name in names] + [f'constraint: "{" + ".join(names)} {comparison}"']
    Path("s.txtpb").write_text("\n".join(lines))
    return "s.txtpb"


@pytest.mark.parametrize(
    "option_count, comparison, allowed", [(1000, "== 1", [1]), (247, "<= 5", range(6)), (247, "> 243", range(244, 248))]
)
def test_a_long_sum_is_counted_and_sampled(option_count, comparison, allowed):
    space = write_sum_space(option_count, comparison)
    assert count_configurations(space) == sum(math.comb(option_count, on) for on in allowed)
    rows = sample_space(space, "-n", 50)
    assert len(to_set(rows)) == 50 and all(sum(map(int, row.values())) in allowed for row in rows)


def test_a_large_group_with_a_cardinality_is_counted():
    members = "".join(f"\t\t\tf{i}\n" for i in range(60))
    Path("s.uvl").write_text(f"features\n\troot\n\t\t[3..20]\n{members}")
    assert count_configurations("s.uvl") == sum(math.comb(60, on) for on in range(3, 21))


@pytest.mark.parametrize("seed", range(40))
def test_a_weighted_sum_constraint_matches_brute_force(seed):
    rng = random.Random(seed)
    values = {f"o{i}": sorted(rng.sample(range(-3, 6), 3)) if i % 3 == 0 else [0, 1] for i in range(7)}
    weights = [rng.choice([1, 1, -1, 2, 7, 90, -150] + [0.5] * (seed % 4 == 0)) for _ in values]
    rows = list(itertools.product(*values.values()))
    totals = [sum(map(operator.mul, weights, row)) for row in rows]
    symbol, limit = rng.choice(list(OPERATORS)), rng.choice(sorted(set(totals))[1:-1])
    terms = [f"{'+-'[weight < 0]} {abs(weight)} * {name}" for name, weight in zip(values, weights)]
    split_index = rng.randint(2, 7)
    constraint = f"0 {' '.join(terms[:split_index])} {symbol} {limit} - (0 {' '.join(terms[split_index:])})"
    options = (
        f'option {{ name: "{name}" {f"numbers: {domain}" * (len(domain) > 2)} }}' for name, domain in values.items()
    )
    Path("s.txtpb").write_text("\n".join([*options, f'constraint: "{constraint}"']))
    valid = [dict(zip(values, map(str, row))) for row, total in zip(rows, totals) if OPERATORS[symbol](total, limit)]
    assert to_set(enumerate_space("s.txtpb")) == to_set(valid)


@pytest.mark.parametrize("constraint", ["", 'constraint: "a <= b"', 'constraint: "c => d"'])
def test_covering_two_large_ranges_takes_one_row_for_each_of_their_pairs(constraint):
    ranges = "".join(f'option {{ name: "{name}" range {{ min: 1 max: 45 }} }}' for name in "ab")
    Path("s.txtpb").write_text(f'option {{ name: "c" }} option {{ name: "d" }} {ranges} {constraint}')
    rows, valid = sample_space("s.txtpb", "--strategy", "covering"), enumerate_space("s.txtpb")

    def get_value_pairs(configurations):
        return {pair for row in configurations for pair in itertools.combinations(row.items(), 2)}

    assert to_set(rows) <= to_set(valid) and get_value_pairs(rows) == get_value_pairs(valid)
    assert len(to_set(rows)) == len(rows) <= 1.01 * len({(row["a"], row["b"]) for row in valid})

"""Tests that the runtime and the generated predicate return the estimate of `predict`, in fixed point."""

import random
from pathlib import Path

import pytest
from conftest import ROOT, STRICT_WARNING_FLAGS, as_json, espalier, run, write_rows

SOURCE_TEMPLATE = """#include <cstdio>
#include "budget.h"
#include "bytes.h"
#include "espalier/c_api.h"
void Show(const budget::Config& c) {
  const budget::Estimate estimate = budget::EstimateSize(c);
  espalier_checker checker;
  espalier_config config;
  int64_t storage[bytes_option_count];
  espalier_open(&checker, bytes_model, sizeof bytes_model, BYTES_FINGERPRINT);
  espalier_config_init(&config, &checker, storage, bytes_option_count);
  const int64_t values[] = {%s};
  for (size_t i = 0; i < bytes_option_count; ++i) espalier_set(&config, i, values[i]);
  int64_t value = 0;
  int decimals = 0;
  const int wrong_name = espalier_estimate(&config, "siz", &value, &decimals);
  const int known = espalier_estimate(&config, "size", &value, &decimals);
  if (wrong_name || known != estimate.known || value != estimate.value || decimals != estimate.decimals) return;
  std::printf(known ? "%%lde-%%d\\n" : "nan\\n", value, decimals);
}
int main() { %s }
"""


def sample_configuration(rng, buffers):
    return {f"o{i}": rng.random() < 0.5 for i in range(10)} | {"buffers": rng.choice(buffers)}


@pytest.mark.parametrize("scale, flag", [(1, "--accept=size <= p50"), (0.001, "--metric=size"), (900, "--metric=size")])
def test_the_runtime_and_the_predicate_return_the_estimate_of_predict(scale, flag):
    rng = random.Random(0)
    rows = [sample_configuration(rng, [2, 4, 16]) for _ in range(200)]
    sizes = [5000 + sum(row[f"o{i}"] * (i**3 - 20) for i in range(10)) + 64 * row["buffers"] for row in rows]
    table = write_rows("t.csv", [row | {"size": size * scale} for row, size in zip(rows, sizes)])
    assert as_json("train", table, flag, "-o", "m")["estimators"][0]["is_tally"]
    espalier("compile", "m", "--estimates", "--all-options", "-o", "budget.h")
    espalier("compile", "m", "--estimates", "--emit=bytes", "-o", "bytes.h")
    unseen = [sample_configuration(rng, [2, 4, 16, 9, 17]) for _ in range(30)]
    calls = "".join(f"Show({{{', '.join(str(value).lower() for value in row.values())}}});" for row in unseen)
    Path("main.cc").write_text(SOURCE_TEMPLATE % (", ".join(f"c.{name}.value" for name in unseen[0]), calls))
    runtime = ROOT / "runtime"
    run(
        "g++",
        "-std=c++14",
        *STRICT_WARNING_FLAGS,
        "-I",
        runtime / "include",
        "main.cc",
        runtime / "c_api.cc",
        "-o",
        "main",
    )
    predicted = as_json("predict", "m", "--table", write_rows("unseen.csv", unseen))["rows"]
    expected = [
        result["estimates"][0]["value"] if row["buffers"] in (2, 4, 16) else float("nan")
        for row, result in zip(unseen, predicted, strict=True)
    ]
    assert [float(line) for line in run("./main").stdout.split()] == pytest.approx(expected, rel=1e-12, nan_ok=True)


def test_an_estimate_that_is_not_a_tally_is_refused():
    rows = [{"a": a, "b": b, "c": c, "size": 1 + a * b * c} for a in range(6) for b in range(6) for c in range(6)]
    espalier("train", write_rows("t.csv", rows), "--accept=size <= 20", "-o", "m")
    assert "plain sum" in espalier("compile", "m", "--estimates", "-o", "m.h", status=2).stderr

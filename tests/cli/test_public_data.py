"""Tests training and checking on the public data sets in $ESPALIER_DATA."""

import re
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT, STRICT_WARNING_FLAGS, as_json, espalier, find_paths, get_verdicts, read_rows, run, write_rows

PAPER_TABLES = ["Apache", "BerkeleyC", "BerkeleyJ", "Dune", "HIPAcc", "HSMGP", "LLVM", "SQLite"]

AGREEMENT_SOURCE = """
#include <cstdio>
#include "espalier/checker.h"
#include "bytes.h"
#include "predicate.h"
int main() {
  espalier::Checker checker;
  if (checker.Open(bytes_model, sizeof bytes_model, BYTES_FINGERPRINT) != espalier::OpenResult::kOk) return 1;
  const char* names[] = {"accept", "reject", "unknown"};
  for (long long v[bytes_option_count];;) {
    espalier::Value values[bytes_option_count];
    for (int i = 0; i < bytes_option_count; ++i) {
      if (std::scanf("%lld", &v[i]) != 1) return 0;
      values[i] = espalier::Value::Integer(v[i]);
    }
    std::printf("%s %s\\n", names[static_cast<int>(predicate::Check({FIELDS}))],
                names[static_cast<int>(checker.Check(values, bytes_option_count).verdict)]);
  }
}
"""


@pytest.mark.parametrize("name", PAPER_TABLES)
def test_trainer_runtime_and_header_agree_on_every_row(public_data, name):
    table = public_data / f"splc2021/{name}.csv"
    espalier("train", table, "--accept", "perf <= p20", "-o", "m")
    espalier("compile", "m", "--all-options", "-o", "predicate.h")
    espalier("compile", "m", "--emit", "bytes", "-o", "bytes.h")
    fields = re.findall(r'^  (Boolean|Integer) \w+;  // "(\w+)"', Path("predicate.h").read_text(), re.M)
    Path("main.cc").write_text(
        AGREEMENT_SOURCE.replace(
            "FIELDS",
            ", ".join(
                f"v[{i}] != 0" if type_name == "Boolean" else f"v[{i}]" for i, (type_name, _) in enumerate(fields)
            ),
        )
    )
    rows = "\n".join(" ".join(row[option] for _, option in fields) for row in read_rows(table))
    expected = [f"{verdict} {verdict}" for verdict in get_verdicts("m", table)]
    assert {"accept accept", "reject reject"} <= set(expected)
    for compiler in ("g++", "clang++-22"):
        run(compiler, "-std=c++14", *STRICT_WARNING_FLAGS, "-I", ROOT / "runtime/include", "main.cc", "-o", "agree")
        assert run("./agree", input=rows).stdout.splitlines() == expected


@pytest.mark.parametrize(
    "table, objective, measurements",
    [
        ("x264/ice_cif.csv", "etime <= p20", "cpu,fps,kbs,size"),
        ("x264/riverbed_1080p25.csv", "size <= p50", "cpu,fps,kbs,etime"),
        ("conqueror/MongoDB/measurements.csv", "performance <= p20", "energy"),
        ("conqueror/nginx/measurements.csv", "energy <= p50", "performance"),
        ("tables/SS-J.csv", "Throughput+ >= p80", "Latency-"),
        ("tables/gcc-2mm.csv", "exec <= p50", "size,ctime"),
        ("tables/xz-Ecoli.csv", "time <= p50", "size"),
        ("tables/x264-Animation_1080P-01b3.csv", "size <= p50", "usertime,systemtime,elapsedtime,cpu,fps,kbs,etime"),
        ("tables/nodejs-0.csv", "ops >= p50", ""),
    ],
)
def test_tables_train_once_their_other_metrics_are_ignored(public_data, table, objective, measurements):
    train_arguments = ["train", public_data / table, "--accept", objective, "-o", "m"]
    if measurements:
        (flag,) = shlex.split(re.search(r"--ignore=\S+", espalier(*train_arguments, status=2).stderr)[0])
        assert flag == f"--ignore={measurements}"
        train_arguments.append(flag)
    training = as_json(*train_arguments)["profiles"][0]["training"]
    assert training["estimate"]["balanced_accuracy"]["value"] > 0.7
    assert training["skipped_rows"] == (10 if table.startswith("x264/") else 0)


def test_the_table_of_a_failed_campaign_is_refused(public_data):
    process = espalier("train", public_data / "tables/x264-failed-run.csv", "--accept", "size < 1", "-o", "m", status=2)
    assert "x264-failed-run.csv:2: the row has 17 fields" in process.stderr


def test_busybox_trains_from_its_config_files(public_data):
    shutil.copy(public_data / "busybox/sizes.csv", ".")
    with tarfile.open(public_data / "busybox/configs.tar.gz") as archive:
        archive.extractall()
    rows = read_rows("sizes.csv")
    espalier(
        "train", write_rows("some.csv", rows[:700]), "--config-column", "config", "--accept", "size <= 2MiB", "-o", "m"
    )
    scores = as_json("evaluate", "m", write_rows("rest.csv", rows[700:]))["profiles"][0]["scores"]
    assert scores["balanced_accuracy"]["value"] > 0.97
    for row in rows[:10]:
        espalier("check", "m", row["config"], "--absent-is-off", status=int(int(row["size"]) > 2 << 20))


def test_every_enabled_option_of_a_kconfig_file_is_read(public_data, model):
    for path in find_paths(public_data, "kconfig/*"):
        values = dict(re.findall(r"^(\w+)=(.*)$", path.read_text(), re.M))
        switched_on = {name for name, value in values.items() if value not in ("n", "0", "0x0", '""')}
        findings = as_json("check", model, path, status=3)["findings"]
        assert {f["option"] for f in findings if "is set, but" in f["message"]} == switched_on, path

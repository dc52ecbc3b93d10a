"""Tests `specialize --around` on the generated project of kconfig_tree.py."""

import json
import random
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from campaigns import wait_until
from conftest import PROGRAM, as_json, espalier, get_verdicts, read_rows, run, write_rows
from kconfig_tree import (
    DISABLED_OPTIONS,
    PRODUCT,
    PROJECT,
    make_specialize_arguments,
    measure_flash,
    read_built_configurations,
    write_project,
)


@pytest.fixture(autouse=True)
def tree():
    write_project()


def test_one_command_trains_a_gate_for_edits_of_the_product():
    size = measure_flash(PROJECT.format_config(PRODUCT))
    edits = [PROJECT.sample_edit(random.Random(seed), PRODUCT) for seed in range(200)]
    costs = [PROJECT.compute_size(edit) - PROJECT.compute_size(PRODUCT) for edit in edits]
    accept_rates = []
    # Averages over seeds: with so few options, one pair that was never built together makes many edits unknown.
    for seed in range(3):
        run("rm", "-rf", "m.csv", "m.csv.journal")
        espalier(*make_specialize_arguments(40, f"--seed={seed}", limit=size + 500))
        assert Path(".config").read_text() == PROJECT.format_config(PRODUCT)
        assert int(read_rows("m.csv")[0]["flash"]) == size
        assert all(on == PROJECT.resolve_dependencies(on) for on in read_built_configurations()) and set().union(
            *read_built_configurations()
        ) == set(PROJECT.parents)
        verdicts = get_verdicts("m", PROJECT.write_builds("edit", edits), "--config-column=config")
        assert not any(verdict == "accept" and cost > 500 for verdict, cost in zip(verdicts, costs, strict=True))
        accept_rates.append(verdicts.count("accept") / sum(cost <= 500 for cost in costs))
    assert statistics.mean(accept_rates) > 0.8
    assert as_json("predict", "m", "product.config")["estimates"][0]["value"] == size
    espalier("train", "m.csv", "--config-column=config", "--parts=flash=flash_parts", "-o", "retrained")


def test_a_larger_budget_reuses_the_journal_unless_the_program_changed():
    espalier(*make_specialize_arguments(12))
    espalier(*make_specialize_arguments(14))
    assert Path("builds").read_text().count("\n") == 14 + 1
    Path("main.c").write_text(Path("main.c").read_text() + "const char more[99] = {1};\n")
    assert "has changed" in espalier(*make_specialize_arguments(16), status=2).stderr
    assert Path(".config").read_text() == "CONFIG_MINE=y\n"


@pytest.mark.parametrize("expected_error", ["oops", DISABLED_OPTIONS[0].lower()])
def test_an_option_that_fails_the_build_is_identified_and_rejected(expected_error):
    build = f"if grep -q {DISABLED_OPTIONS[0]}=y .config; then echo {expected_error}.c: error; exit 1; fi; sh build.sh"
    assert f"fail with CONFIG_{DISABLED_OPTIONS[0]}=y" in espalier(*make_specialize_arguments(30, build=build)).stderr
    assert sum(DISABLED_OPTIONS[0] in on for on in read_built_configurations()) <= 6
    table = PROJECT.write_builds("edit", [PRODUCT, PRODUCT | {DISABLED_OPTIONS[0]}])
    assert get_verdicts("m", table, "--config-column=config") == ["accept", "reject"]
    assert DISABLED_OPTIONS[0] in espalier("check", "m", "edit1.config", status=1).stdout


def test_fix_respects_the_dependencies_learned_from_resolving():
    limit = measure_flash(PROJECT.format_config(PRODUCT)) - 3000
    espalier(*make_specialize_arguments(40, limit=limit))
    for seed in range(10):
        Path("file").write_text(PROJECT.format_config(PROJECT.sample_edit(random.Random(seed), PRODUCT)))
        espalier("fix", "m", "file", "-o", "file")
        fixed = set(re.findall(r"CONFIG_(\w+)=y", Path("file").read_text()))
        assert PROJECT.resolve_dependencies(fixed) == fixed and measure_flash(PROJECT.format_config(fixed)) <= limit


def test_only_the_selected_options_vary():
    espalier(*make_specialize_arguments(12, "--vary=CONFIG_APP1*", "--keep=CONFIG_APP11*"))
    changed = set().union(*(on ^ PRODUCT for on in read_built_configurations()))
    assert changed and all(name.startswith("APP1") and not name.startswith("APP11") for name in changed)


def test_a_file_that_the_build_does_not_write_is_neither_measured_nor_deleted():
    Path("image").write_text("original")
    assert (
        "product.config itself does not build"
        in espalier(*make_specialize_arguments(12, build="true"), status=2).stderr
    )
    assert Path("image").read_text() == "original" and Path(".config").read_text() == "CONFIG_MINE=y\n"


def test_the_users_configuration_survives_a_killed_campaign():
    argv = make_specialize_arguments(12, build="sh build.sh; while [ -e wait ]; do sleep 0.02; done")
    Path("wait").touch()
    with subprocess.Popen([PROGRAM, *argv], stderr=subprocess.DEVNULL) as campaign:
        while not Path("builds").exists() and campaign.poll() is None:
            time.sleep(0.02)
        campaign.send_signal(signal.SIGKILL)
    assert campaign.returncode == -signal.SIGKILL
    Path("wait").unlink()
    espalier(*argv)
    assert Path(".config").read_text() == "CONFIG_MINE=y\n"


@pytest.mark.parametrize(
    "flag, expected_error",
    [("--safety=0.9", "uniform draws"), ("--vary=NONE", "no option"), ("Kconfig", "or a SPACE")],
)
def test_unsupported_flags_are_refused(flag, expected_error):
    assert expected_error in espalier(*make_specialize_arguments(12, flag), status=2).stderr


def test_a_total_alone_is_learned_for_each_value_of_a_tristate():
    Path("product.config").write_text("CONFIG_A=m\nCONFIG_B=m\nCONFIG_C=y\nCONFIG_D=n\nCONFIG_E=y\nCONFIG_N=12\n")
    build = "! grep -q B=y .config && echo $((100 + 50 * $(grep -c A=y .config) + 5 * $(grep -c A=m .config)))"
    flags = ["--around=product.config", "--config-at=.config", r"--metric=cost=output:\d+", "--accept=cost < 120"]
    assert "CONFIG_B=y" in espalier("specialize", *flags, "--budget=60", "-o", "m", "--", "sh", "-c", build).stderr
    for change, status in [("A=n", 0), ("A=y", 1), ("B=y", 1), ("N=13", 0), ("N=99", 3)]:
        espalier("check", "m", "product.config", "--set", f"CONFIG_{change}", status=status)


def test_the_failing_member_of_a_choice_is_identified_from_the_first_error():
    choice = "if grep -q LIB=y .config; then o='# CONFIG_NONE is not set\\nCONFIG_LIB=y'; else o='CONFIG_NONE=y"
    choice += "\\n# CONFIG_LIB is not set'; fi\n"
    Path("resolve.sh").write_text(choice + Path("resolve.sh").read_text() + 'printf "$o\\n" >> .config\n')
    build = "if grep -q LIB=y .config; then echo ld: cannot find -llib; seq 999; exit 1; fi; sh build.sh"
    assert "fail with CONFIG_LIB=y" in espalier(*make_specialize_arguments(25, build=build)).stderr
    failed = [row["output_tail"] for row in read_rows("m.csv") if row["status"] != "ok"]
    assert 0 < len(failed) <= 4 and all("cannot find -llib" in tail for tail in failed)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_the_users_configuration_is_restored_without_a_rerun(signal_number):
    with subprocess.Popen([PROGRAM, *make_specialize_arguments(12, build="touch started; sleep 99")]) as campaign:
        wait_until(Path("started").exists)
        campaign.send_signal(signal_number)
    wait_until(lambda: not Path(".config.espalier-saved").exists())
    assert Path(".config").read_text() == "CONFIG_MINE=y\n"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_does_not_replace_the_measured_file(signal_number):
    Path("image").write_text("complete")
    modification_time = Path("image").stat().st_mtime_ns
    build = "echo partial > image; touch started; sleep 99"
    with subprocess.Popen([PROGRAM, *make_specialize_arguments(12, build=build)]) as campaign:
        wait_until(Path("started").exists)
        campaign.send_signal(signal_number)
    wait_until(lambda: not list(Path().glob("*.espalier-saved")))
    assert Path("image").read_text() == "complete"
    assert Path("image").stat().st_mtime_ns == modification_time


def test_the_users_configuration_is_restored_after_a_power_failure():
    Path(".config").rename(".config.espalier-saved")
    Path(".config").write_text("CONFIG_LEFT=y\n")
    espalier(*make_specialize_arguments(8))
    assert Path(".config").read_text() == "CONFIG_MINE=y\n"
    assert Path(".config.espalier-interrupted").read_text() == "CONFIG_LEFT=y\n"


def test_jobs_build_in_directory_copies_and_a_campaign_resumes_with_any_job_count():
    espalier(*make_specialize_arguments(12, "--jobs=3", build="sh build.sh; sleep 0.05"))
    assert not Path("image").exists() and Path(".config").read_text() == "CONFIG_MINE=y\n"
    first_builds = read_built_configurations()
    espalier(*make_specialize_arguments(14, build="sh build.sh; sleep 0.05"))
    assert read_built_configurations()[:12] == first_builds and Path("builds").read_text().count("\n") == 2 + 1
    sizes = [int(row["flash"]) for row in read_rows("m.csv")]
    assert sizes == [measure_flash(PROJECT.format_config(on)) for on in read_built_configurations()]


def test_jobs_refuse_a_config_path_outside_the_working_directory():
    for flag in (f"--config-at={Path('.config').resolve()}", "--config-at=../.config"):
        argv = [
            flag if argument.startswith("--config-at") else argument
            for argument in make_specialize_arguments(12, "--jobs=2")
        ]
        assert "copy of the working directory" in espalier(*argv, status=2).stderr


def test_a_campaign_stops_early_on_narrow_intervals_unless_whole_budget_is_set():
    assert "stopped after" in espalier(*make_specialize_arguments(60)).stderr
    assert len(read_built_configurations()) <= 40
    espalier(*make_specialize_arguments(44, "--whole-budget"))
    assert len(read_built_configurations()) == 44
    assert (
        "stopped after"
        not in espalier(*make_specialize_arguments(46, limit=measure_flash(PROJECT.format_config(PRODUCT)) + 1)).stderr
    )


def test_the_summary_scores_only_the_builds_that_are_edits():
    summary = json.loads(espalier(*make_specialize_arguments(33, "--whole-budget", "--format=json")).stdout)
    edits = [on for on, row in zip(read_built_configurations(), read_rows("m.csv")) if row["drawn"] == "uniformly"]
    assert summary["profiles"][0]["training"]["estimate"]["rows"] == len(edits) == 4
    assert all(len(on ^ PRODUCT) <= 16 for on in edits)


def test_a_build_that_does_not_read_the_configuration_is_refused():
    build = "gcc -static -nostdlib main.c -o image"
    assert "does the command read .config?" in espalier(*make_specialize_arguments(30, build=build), status=2).stderr


def test_a_switch_that_changes_all_the_code_is_reported_and_its_verdict_is_unknown():
    functions = (
        f"int f{i}(volatile int *p) {{ {' '.join(f'p[{j}] += {i + j};' for j in range(24))} return 0; }}\n"
        for i in range(30)
    )
    Path("main.c").write_text(Path("main.c").read_text() + "".join(functions))
    build = f"FLAGS=$(grep -q {DISABLED_OPTIONS[0]}=y .config || echo -Os) sh build.sh"
    assert (
        f"CONFIG_{DISABLED_OPTIONS[0]}=y seems to change how all the code"
        in espalier(*make_specialize_arguments(40, build=build)).stderr
    )
    table = PROJECT.write_builds("edit", [PRODUCT | {DISABLED_OPTIONS[1]}, PRODUCT | {DISABLED_OPTIONS[0]}])
    assert get_verdicts("m", table, "--config-column=config") == ["accept", "unknown"]


def test_a_space_can_replace_kconfig():
    lines = [f'option {{ name: "CONFIG_{name}" }}' for name in PROJECT.parents]
    lines += [f'constraint: "CONFIG_{name} => CONFIG_{parent}"' for name, parent in PROJECT.parents.items() if parent]
    Path("space.txtpb").write_text("\n".join(lines))
    size = measure_flash(PROJECT.format_config(PRODUCT))
    flags = ["space.txtpb", "--around=product.config", "--metric=flash:image", f"--accept=flash <= {size + 500}"]
    flags += ["--budget=40", "-o", "m", "--", "sh", "-c", "cp {config} .config; rm image; sh build.sh"]
    espalier("specialize", *flags)
    edits = [PROJECT.sample_edit(random.Random(seed), PRODUCT) for seed in range(50)]
    rows = [{f"CONFIG_{name}": int(name in on) for name in PROJECT.parents} for on in edits]
    labels = [PROJECT.compute_size(on) - PROJECT.compute_size(PRODUCT) <= 500 for on in edits]
    verdicts = get_verdicts("m", write_rows("edits.csv", rows))
    assert all(
        is_within_budget for is_within_budget, verdict in zip(labels, verdicts, strict=True) if verdict == "accept"
    ) and verdicts.count("accept") > 0.8 * sum(labels)
    Path("product.config").write_text(
        "CONFIG_"
        + next(name for name in PROJECT.parents if "_F" in name)
        + "=y\n"
        + "".join(f"CONFIG_APP{i}=n\n" for i in range(20))
    )
    assert "not valid in the space" in espalier("specialize", *flags, status=2).stderr


def test_a_prior_and_ten_builds_update_a_model():
    edits = [PROJECT.sample_edit(random.Random(seed), PRODUCT) for seed in range(12)]
    espalier(*make_specialize_arguments(40, "--stamp=old", "--whole-budget"))
    build = "FLAGS=-DSCALE=5 sh build.sh"
    assert (
        "another stamp, 'old'" in espalier(*make_specialize_arguments(10, "--stamp=new", build=build), status=2).stderr
    )
    espalier(*make_specialize_arguments(10, "--stamp=new", "--prior=m", build=build, output="new"))
    Path("build.sh").write_text("FLAGS=-DSCALE=5\n" + Path("build.sh").read_text())
    errors = []
    for edit in edits:
        size = measure_flash(PROJECT.format_config(edit))
        errors.append(abs(as_json("predict", "new", ".config", "--stamp=new")["estimates"][0]["value"] - size))
    assert statistics.mean(errors) < 60


def test_fix_with_resolve_writes_a_fixed_point_of_kconfig():
    limit = measure_flash(PROJECT.format_config(PRODUCT)) - 1500
    espalier(*make_specialize_arguments(40, limit=limit))
    Path(".config").write_text("CONFIG_MINE=y\n")
    first_option = as_json("fix", "m", "product.config")["changes"][0]["option"]
    # Simulates a Kconfig change after training that selects the option that `fix` would disable.
    script = f"echo {first_option}=y >> .config; sh resolve.sh"
    result = as_json("fix", "m", "product.config", "--resolve", script, "--alternatives=2", "-o", "fixed")
    assert result["is_resolved"] and len(result["alternatives"]) == 2
    assert Path(".config").read_text() == "CONFIG_MINE=y\n"
    fixed = set(re.findall(r"CONFIG_(\w+)=y", Path("fixed").read_text()))
    assert {change["option"] for change in result["changes"]} == {f"CONFIG_{name}" for name in fixed ^ PRODUCT}
    assert (
        first_option[7:] in fixed
        and PROJECT.resolve_dependencies(fixed) == fixed
        and measure_flash(PROJECT.format_config(fixed)) <= limit
    )
    assert "--resolve failed" in espalier("fix", "m", "product.config", "--resolve=false", status=2).stderr


def test_fix_respects_select_and_disjunctive_dependencies():
    kconfig = "".join(
        f'config {name}\n  bool "{name}"\n  {rule}\n'
        for name, rule in [
            ("BIG", ""),
            ("USER", "select BIG"),
            ("A", ""),
            ("B", ""),
            ("EITHER", "depends on A || B"),
            ("SPARE", ""),
        ]
    )
    Path("Kconfig").write_text(kconfig)
    Path("product.config").write_text("CONFIG_BIG=y\nCONFIG_USER=y\nCONFIG_A=y\nCONFIG_EITHER=y\n")
    build = "echo $((100 * $(grep -c BIG=y .config) + 100 * $(grep -c '_[AB]=y' .config) + $(grep -c =y .config)))"
    flags = ["--around=product.config", "--config-at=.config", "--resolve=/usr/bin/python3 -m olddefconfig"]
    flags += [r"--metric=cost=output:\d+", "--accept=cost < 150", "--budget=30", "-o", "m"]
    espalier("specialize", *flags, "--", "sh", "-c", build)
    for kept_options, expected in [("A,B", {"BIG", "USER"}), ("BIG", {"A", "EITHER"})]:
        changes = as_json("fix", "m", "product.config", "--absent-is-off", "--keep", kept_options)["changes"]
        assert {change["option"][7:] for change in changes} == expected

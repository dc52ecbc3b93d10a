"""Tests that an edited, unresolved .config is not accepted if resolving it would exceed the budget."""

import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import BUILD, EXIT_STATUSES, PROGRAM, ROOT, as_json, espalier, get_verdicts, run, write_rows

pytest.importorskip("kconfiglib")

COSTS = dict(LOG=900, CRC=2000, NET=500, IPV4=3000, TCP=2500, FS=400, LITTLE=1500, FAT=3500, RAW=1200, TLS=4000)
KCONFIG = """
config LOG\n bool "l"\n default y
config CRC\n bool "c"
config TLS\n bool "t"
menuconfig NET\n bool "n"
config IPV4\n bool "i"\n depends on NET\n default y
config TCP\n bool "t"\n depends on NET\n default y
menuconfig FS\n bool "f"\n default y
if FS
choice\n prompt "k"
config LITTLE\n bool "l"\n select CRC
config FAT\n bool "f"
config RAW\n bool "r"
endchoice
endif
"""
SOURCE = "".join(f"#ifdef CONFIG_{name}\nconst char {name}[{size}] = {{1}};\n#endif\n" for name, size in COSTS.items())
BUILD_COMMAND = "gcc -c $(sed -n 's/=y$//; s/^CONFIG/-DCONFIG/p' .config) main.c"
PRODUCT_SIZE = sum(COSTS[name] for name in ("LOG", "CRC", "FS", "LITTLE"))


def resolve_config(text):
    Path(".config").write_text(text)
    run(sys.executable, "-m", "olddefconfig")
    return Path(".config").read_text()


def compute_resolved_size(text):
    return sum(COSTS[name] for name in re.findall(r"CONFIG_(\w+)=y", resolve_config(text)))


def run_campaign(command, **options):
    input_flags = ["--around=product", "--config-at=.config", f"--resolve={sys.executable} -m olddefconfig"]
    objective_flags = [
        "--metric=flash:main.o",
        f"--accept=flash <= {PRODUCT_SIZE + 2500}",
        "--budget=32",
        "--whole-budget",
    ]
    return run(PROGRAM, "specialize", *input_flags, *objective_flags, "-o", "m", "--", "sh", "-c", command, **options)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("tree"))
    Path("Kconfig").write_text(KCONFIG)
    Path("main.c").write_text(SOURCE)
    Path("product").write_text(resolve_config(""))
    run_campaign(BUILD_COMMAND)
    return Path.cwd()


@pytest.fixture
def product(tree, working_directory, monkeypatch):
    monkeypatch.chdir(tree)
    return Path("product").read_text()


def toggle_option(text, name):
    on, off = f"CONFIG_{name}=y\n", f"# CONFIG_{name} is not set\n"
    return text.replace(on, off) if on in text else text.replace(off, on)


@pytest.mark.parametrize("banner", ["", "# Automatically generated file; DO NOT EDIT.\n"])
def test_a_menu_enabled_without_its_options_is_unknown_in_every_checker(product, banner):
    Path("edit").write_text(banner + toggle_option(product, "NET"))
    assert "'CONFIG_NET' is on, but the file lacks" in espalier("check", "m", "edit", status=3).stdout
    espalier("compile", "m", "--emit=model", "-o", "stripped")
    run(BUILD / "runtime/espalier-check", "stripped", "edit", status=3)
    assert get_verdicts("m", write_rows("t.csv", [{"config": "edit"}]), "--config-column=config") == ["unknown"]
    espalier("check", "m", "edit", "--absent-is-off")


def test_no_unresolved_edit_is_accepted_that_exceeds_the_budget_once_resolved(product):
    rng, accept_count = random.Random(0), 0
    for _ in range(60):
        text = product
        for name in rng.sample(list(COSTS), rng.randint(1, 3)):
            text = toggle_option(text, name)
        Path("edit").write_text(text)
        process = espalier("check", "m", "edit", status=None)
        assert process.returncode in EXIT_STATUSES.values(), process.stderr
        if process.returncode == 0:
            accept_count += 1
            assert compute_resolved_size(text) <= PRODUCT_SIZE + 2500, text
    assert accept_count >= 10


def test_fix_leaves_no_choice_under_a_menu_empty(product):
    Path("edit").write_text(resolve_config(toggle_option(product, "TLS")))
    alternatives = as_json("fix", "m", "edit", "--keep=TLS", "--alternatives=5")["alternatives"]
    assert alternatives
    for alternative in alternatives:
        text = Path("edit").read_text()
        for change in alternative["changes"]:
            text = toggle_option(text, change["option"].removeprefix("CONFIG_"))
        assert compute_resolved_size(text) <= PRODUCT_SIZE + 2500, alternative["changes"]


def test_fix_lists_the_options_of_a_menu_that_it_switches_on(product):
    min_size = PRODUCT_SIZE + 2000
    columns = ["--config-column=config", "--parts=flash=flash_parts"]
    espalier("train", "m.csv", *columns, f"--accept=flash > {min_size}", "-o", "f")
    espalier("fix", "f", "product", "--keep=TLS,LITTLE,FAT,RAW", "-o", "edit")
    assert "CONFIG_NET=y" in Path("edit").read_text() and compute_resolved_size(Path("edit").read_text()) > min_size


def test_a_campaign_stops_if_its_command_runs_the_gate(tree):
    for name in ("Kconfig", "main.c", "product"):
        Path(name).write_text((tree / name).read_text())
    assert (
        "Espalier's own check" in run_campaign(f"{PROGRAM} check {tree}/m .config && {BUILD_COMMAND}", status=2).stderr
    )


def test_the_manuals_gate_checks_and_fixes_the_file_that_is_built(tree, installation):
    for name in ("Kconfig", "main.c"):
        shutil.copy(tree / name, name)
    shutil.copy(tree / "m", "flash.espl")
    gate = re.search(r"```make\n(.*?)```", (ROOT / "docs/around.md").read_text(), re.S)[1]
    Path("Makefile").write_text(f"{gate}firmware.elf:\nolddefconfig:\n\t{sys.executable} -m olddefconfig\n")
    Path(".config").write_text(toggle_option((tree / "product").read_text(), "NET"))
    suggested_command = re.search(r"would pass: (.*)", run("make", status=2).stdout)[1].split()
    run(*suggested_command, "-o", suggested_command[-1])
    run("make")
    assert compute_resolved_size(Path(".config").read_text()) <= PRODUCT_SIZE + 2500

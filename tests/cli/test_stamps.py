"""Tests that a model returns verdicts only for the stamp that it was trained with."""

from pathlib import Path

import pytest
from conftest import BUILD, as_json, espalier, get_verdicts, run

STAMP = "v1 gcc -Os 'a b'; $x"


@pytest.fixture(autouse=True)
def stamped_model(synthetic_table, working_directory):
    espalier("train", synthetic_table, "--accept", "cheap: cost <= 20", "--stamp", STAMP, "-o", "m")
    Path("app.config").write_text("lto=n\ndebug=n\ncc=gcc\nthreads=4\nspare=1\nroot=1\n")


def test_a_different_stamp_makes_every_verdict_unknown(synthetic_table):
    espalier("compile", "m", "--emit=model", "-o", "stripped")
    for check in ([BUILD / "trainer/espalier", "check"], [BUILD / "runtime/espalier-check"]):
        for model in ("m", "stripped"):
            run(*check, model, "app.config")
            run(*check, model, "app.config", "--stamp", STAMP)
            for other_stamp in ("v2", ""):
                assert (
                    "stamp"
                    in run(*check, model, "app.config", "--stamp", other_stamp, "--extrapolate", status=3).stdout
                )
    assert as_json("check", "m", "app.config", "--stamp=v2", status=3)["reason"] == "stale"
    assert as_json("predict", "m", "app.config", "--stamp=v2", status=3)["reason"] == "stale"
    assert set(get_verdicts("m", synthetic_table, "--stamp=v2")) == {"unknown"}
    for argv in (["fix", "m", "app.config"], ["compile", "m", "-o", "m.h"]):
        assert "another stamp" in espalier(*argv, "--stamp=v2", status=2).stderr


def test_a_model_without_a_stamp_returns_unknown_for_any_stamp(model):
    assert "no stamp" in espalier("check", model, "app.config", "--stamp=v1", status=3).stdout


def test_make_checks_again_when_the_stamp_changes(installation):
    Path("Makefile").write_text(
        "include $(shell pkg-config --variable=makefile espalier)\n$(call espalier_check,out/checked,m,app.config)\n"
    )
    stamp_assignment = "ESPALIER_STAMP=" + STAMP.replace("$", "$$")
    assert "accept" in run("make", stamp_assignment).stdout
    assert "accept" not in run("make", stamp_assignment).stdout
    assert "another stamp" in run("make", "ESPALIER_STAMP=v2", status=2).stdout


def test_cmake_passes_the_stamp(installation):
    for stamp, status in [(STAMP, 0), ("v2", 1)]:
        Path("CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 4.4)\nproject(p NONE)\nfind_package(espalier REQUIRED)\n"
            f"espalier_check(gate MODEL m CONFIG app.config STAMP [[{stamp}]])\n"
        )
        run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installation}")
        run("cmake", "--build", "build", status=status)

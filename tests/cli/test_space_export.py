"""Tests that `rules --space` exports exactly the accepted configurations as DIMACS, UVL and Kconfig."""

from pathlib import Path

import kconfiglib
import pytest
from conftest import as_json, espalier, get_verdicts, write_rows
from spaces import FIXTURES, SPACE, VALID_CONFIGURATIONS, count_configurations, enumerate_space, to_set


def filter_accepted(model, rows):
    """Returns the `rows` that `model` accepts. Ignores a feature tree's root if the model has no such option."""
    verdicts = get_verdicts(model, write_rows("rows.csv", rows), *["--ignore=root"] * ("o0" in rows[0]))
    return [row for row, verdict in zip(rows, verdicts, strict=True) if verdict == "accept"]


def export_space(model, space, file_format):
    Path(f"out.{file_format}").write_text(espalier("rules", model, "--space", space, "--format", file_format).stdout)
    return f"out.{file_format}"


def decode_exported_row(row):
    """Returns `row` without auxiliary variables, and with one-hot `name=value` options decoded."""
    settings = [
        name.split("=") if "=" in name else (name, value)
        for name, value in row.items()
        if not name.startswith("espalier_") and ("=" not in name or value == "1")
    ]
    return dict(settings)


def is_accepted_by_kconfig(kconfig, row):
    for name, value in row.items():
        symbol = kconfig.syms[name.replace(" ", "_")]
        symbol.set_value("ny"[int(value)] if symbol.orig_type == kconfiglib.BOOL else value)
    return kconfig.syms["ESPALIER_ACCEPTED"].str_value == "y"


def assert_exports_are_exact(model, space):
    rows = enumerate_space(space)
    expected = filter_accepted(model, rows)
    assert 0 < len(expected) < len(rows)
    for file_format in ("dimacs", "uvl"):
        exported = enumerate_space(export_space(model, space, file_format))
        assert len(exported) == len(expected) and to_set(map(decode_exported_row, exported)) == to_set(expected), (
            file_format
        )
    kconfig = kconfiglib.Kconfig(export_space(model, space, "kconfig"), warn_to_stderr=False)
    assert [row for row in rows if is_accepted_by_kconfig(kconfig, row)] == expected
    valid = to_set(rows)
    for row in expected[::7]:
        for name in (
            name
            for name, value in row.items()
            if value in "01" and kconfig.syms[name.replace(" ", "_")].orig_type == kconfiglib.BOOL
        ):
            flipped = {**row, name: "10"[int(row[name])]}
            assert frozenset(flipped.items()) in valid or not is_accepted_by_kconfig(kconfig, flipped)
    assert not kconfig.warnings
    remainder = as_json("rules", model, "--space", space)["remainder"]
    assert int(remainder["configurations"]) == len(expected)
    assert set(remainder.get("free_options", [])) == {
        name for name in rows[0] if len({row[name] for row in expected}) > 1
    }


def test_exports_contain_exactly_the_valid_and_accepted_configurations(model):
    assert_exports_are_exact(model, SPACE)


def test_presets_are_listed_and_clauses_implied_by_the_space_are_omitted(model):
    assert [preset["text"] for preset in as_json("rules", model, "--space", SPACE)["remainder"]["presets"]] == [
        "debug is off"
    ]
    Path("narrow").write_text(SPACE.read_text() + "constraint: '!debug & cc != icc & threads < 16'")
    assert "The last 0 clauses are new" in Path(export_space(model, "narrow", "dimacs")).read_text()


def test_values_that_were_never_measured_are_forbidden(model):
    Path("wider").write_text(SPACE.read_text().replace("max: 16", "max: 64").replace('"tcc"]', '"tcc", "new"]'))
    assert count_configurations(export_space(model, "wider", "dimacs")) == len(
        filter_accepted(model, VALID_CONFIGURATIONS)
    )


@pytest.mark.parametrize("file_format", ["native", "uvl"])
def test_a_tally_is_encoded_exactly(tally_model, file_format):
    names = [f"o{i}" for i in range(12)]
    Path("space").write_text(
        "".join(f"option {{ name: '{name}' }}\n" for name in names) + "constraint: 'o0 => o1 & o2'"
        if file_format == "native"
        else "features\n  root\n    optional\n"
        + "".join(f"      {name}\n" for name in names)
        + "constraints\n  o0 => o1 & o2"
    )
    assert_exports_are_exact(tally_model, "space")


def test_uvl_keeps_its_original_text():
    space = FIXTURES / "space.uvl"
    rows = [{**row, "price": 5 * int(row["Roof"]) + 9 * int(row["Plug in"])} for row in enumerate_space(space)] * 10
    espalier("train", write_rows("t.csv", rows), "--space", space, "--accept", "price < 9", "-o", "m.espl")
    assert Path(export_space("m.espl", space, "uvl")).read_text().startswith(space.read_text())
    assert_exports_are_exact("m.espl", space)


def test_a_name_is_not_expanded_as_a_kconfig_macro(model):
    Path("space").write_text(SPACE.read_text() + "option { name: '$(shell,touch ran)\\\"' }")
    kconfiglib.Kconfig(export_space(model, "space", "kconfig"))
    assert not Path("ran").exists()


def test_an_option_that_the_space_lacks_is_named(model):
    Path("space").write_text("option { name: 'lto' }")
    assert "'debug'" in espalier("rules", model, "--space", "space", "--format", "uvl", status=2).stderr


@pytest.mark.parametrize("system", ["x264", "BerkeleyDBC"])
def test_exports_of_real_systems_are_exact(public_data, system):
    space = public_data / "conqueror" / system / "FeatureModel.xml"
    espalier(
        "train", space.with_name("measurements.xml"), "--space", space, "--accept", "Performance <= p30", "-o", "m.espl"
    )
    assert_exports_are_exact("m.espl", space)

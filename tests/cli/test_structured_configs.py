"""Tests `check`, `predict` and `fix` on configurations in YAML, TOML, INI and nested JSON."""

import itertools
import time
from pathlib import Path

import pytest
from conftest import as_json, espalier, write_rows

TEMPLATES = {
    "app.yaml": "# The service.\nname: demo\nzstd:\n  codec: {codec}  # Why not.\n  search:\n    long: {long}\n"
    "    depth: {depth}\nports: [80, 443]\n",
    "app.toml": '# The service.\nname = "démo"\n[zstd]\ncodec = "{codec}"  # Why not.\n'
    "search = {{ long = {long}, depth = {depth} }}\n",
    "app.ini": "; The service.\n[zstd]\n  codec = {codec} ; Why not.\n"
    "[zstd.search]\n  long = {long}\n  depth: {depth}\n",
    "app.json": '{{\n  "ports": [80, {{"a": 1}}],\n  "zstd": {{"codec": "{codec}",\n'
    '    "search": {{"long": {long}, "depth": {depth}}}}}\n}}\n',
}
ACCEPTED_VALUES = {"codec": "fast", "long": "false", "depth": 10}
REJECTED_VALUES = {"codec": "best", "long": "true", "depth": 1000}


@pytest.fixture(scope="module")
def nested_model(tmp_path_factory):
    rows = [
        {"codec": codec, "search.long": long, "search.depth": depth}
        | {"cost": 50 * (codec == "best") + 50 * long + depth / 10}
        for codec, long, depth in itertools.product(("fast", "no", "best"), (0, 1), (1, 8, 10, 30, 100, 700, 1000))
    ]
    path = tmp_path_factory.mktemp("nested") / "m"
    espalier("train", write_rows(path.with_suffix(".csv"), rows), "--accept=cost < 20", "--option=*.*", "-o", path)
    return path


def write_file(name, text):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize(
    "convert_text", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "windows"]
)
def test_a_section_is_checked_and_fixed_without_changing_other_text(nested_model, name, convert_text):
    accepted_text, rejected_text = (
        convert_text(TEMPLATES[name].format(**values)) for values in (ACCEPTED_VALUES, REJECTED_VALUES)
    )
    espalier("check", nested_model, write_file(name, accepted_text), "--at=zstd")
    espalier("check", nested_model, "-", "--at=zstd", input=accepted_text)
    assert as_json("predict", nested_model, name, "--at=zstd")["estimates"][0]["value"] == pytest.approx(1, abs=1)
    line = 1 + rejected_text[: rejected_text.index("1000")].count("\n")
    assert (
        f"{name}:{line}: error:"
        in espalier("check", nested_model, write_file(name, rejected_text), "--at=zstd", status=1).stdout
    )
    changes = as_json("fix", nested_model, name, "--at=zstd", "-o", name)["changes"]
    values = {change["option"].split(".")[-1]: change["to"].replace("off", "false") for change in changes}
    assert Path(name).read_bytes().decode() == convert_text(TEMPLATES[name].format(**REJECTED_VALUES | values))
    espalier("check", nested_model, name, "--at=zstd")


@pytest.mark.parametrize(
    "codec, long, depth, cost", [("no", "no", "010", 1), ("'no'", "No", "1e3", 100), ("fast", "on", "0x1e", 53)]
)
def test_a_plain_yaml_scalar_is_parsed_by_the_options_type(nested_model, codec, long, depth, cost):
    write_file("a.yml", f"codec: {codec}\nsearch: {{long: {long}, depth: {depth}}}\n")
    assert as_json("predict", nested_model, "a.yml")["estimates"][0]["value"] == pytest.approx(cost, rel=0.05, abs=0.3)


def test_yaml_merge_keys_are_read_and_fix_refuses_to_change_aliased_values(nested_model):
    text = "base: &base\n  codec: best\n  search: {long: no, depth: 8}\nmine:\n  <<: *base\n"
    espalier("check", nested_model, write_file("a.yaml", text + "  codec: fast\n"), "--at=mine")
    espalier("check", nested_model, write_file("a.yaml", text), "--at=mine", status=1)
    assert (
        "touching something else"
        in espalier("fix", nested_model, "a.yaml", "--at=mine", "-o", "a.yaml", status=2).stderr
    )
    assert Path("a.yaml").read_text() == text


@pytest.mark.parametrize(
    "name, text",
    [("a.yaml", "codec: fast\nsearch:\n  long: no  # Off.\n"), ("a.toml", 'codec = "fast"\n[search]\nlong = false\n')]
    + [("a.ini", "codec=fast\n[search]\nlong=0"), ("a.json", '{"codec": "fast", "search": {"long": false}}')],
)
def test_fix_adds_missing_options_to_a_section(nested_model, name, text):
    espalier("fix", nested_model, write_file(name, text), "-o", name)
    espalier("check", nested_model, name)
    assert Path(name).read_text().startswith(text.rstrip("}"))


def make_alias_bomb(value):
    return f"a0: &a0 {value}\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}*a{i}]\n" for i in range(12))


@pytest.mark.parametrize(
    "name, text, expected_error",
    [
        ("a.yaml", make_alias_bomb("x"), "limit"),
        ("a.yaml", make_alias_bomb("[]"), "limit"),
        ("a.yaml", "a: &a {<<: *a}\n", "deeper than the limit"),
        ("a.yaml", "a: " + "[" * 100_000, "limit|not YAML"),
        ("a.yaml", "#" * (5 << 20), "limit of 4 MiB"),
        ("a.yaml", "codec: fast\n---\ncodec: best\n", "more than one"),
        ("a.yaml", "codec: fast\ncodec: best\n", "a.yaml:2: 'codec' has another value on line 1"),
        ("a.yaml", "codec: fast\n\tsearch: 1\n", "a.yaml:2"),
        ("a.toml", "a" + ".a" * 500_000 + " = 1\n", "deeper than the limit"),
        ("a.toml", "a = " + "[" * 100_000, "not valid TOML"),
        ("a.toml", "codec = fast\n", "a.toml:1: this is not valid TOML"),
        ("a.ini", "[a]\nb = " + "x" * 300, "longer than the limit"),
        ("a.ini", "[" + "s" * 60 + "]\nb = 1", "longer than the limit"),
        ("a.ini", "[a]\nb\n", "a.ini:2"),
        ("a.json", '{"a":' * 100_000, "not a valid JSON"),
    ],
    ids=lambda value: value[:12],
)
def test_an_oversized_or_ambiguous_file_is_refused(nested_model, name, text, expected_error):
    start_time = time.monotonic()
    message = espalier("check", nested_model, write_file(name, text), status=2).stderr
    assert any(fragment in message for fragment in expected_error.split("|")) and time.monotonic() - start_time < 20


def test_an_unknown_section_lists_the_existing_sections(nested_model):
    write_file("app.yaml", TEMPLATES["app.yaml"].format(**ACCEPTED_VALUES))
    assert "zstd.search" in espalier("check", nested_model, "app.yaml", "--at=zstdd", status=2).stderr


@pytest.mark.parametrize("category", ["1.20", "007", "0x1F", "1e3", "2024-01-31", "off", "true", "fast", "12"])
def test_fix_quotes_a_category_that_a_parser_would_convert(category):
    rows = [{"tag": tag, "n": n, "cost": n + 50 * (tag != category)} for tag in (category, "old") for n in range(12)]
    espalier("train", write_rows("t.csv", rows), "--accept=cost < 20", "--option=n", "-o", "m")
    espalier("fix", "m", write_file("a.yaml", "tag: old\nn: 3\n"), "-o", "a.yaml")
    expected = category if category in ("fast", "12") else f'"{category}"'
    assert Path("a.yaml").read_text() == f"tag: {expected}\nn: 3\n"


@pytest.mark.parametrize("element", ["1", "[]"])
def test_json_with_too_many_values_is_refused_before_its_end_is_parsed(nested_model, element):
    text = '{"a": [' + f"{element}," * 200_000 + "not JSON"
    assert "limit of 200000 values" in espalier("check", nested_model, write_file("a.json", text), status=2).stderr

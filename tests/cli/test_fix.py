"""Tests that `fix` finds minimal changes, respects constraints and preserves the formatting of its input."""

import json
import random
import tarfile
from pathlib import Path

import pytest
from conftest import as_json, espalier, get_verdicts, read_rows, write_rows
from spaces import SPACE, VALID_CONFIGURATIONS, enumerate_space


def assert_equals_brute_force(model, space, starts, valid):
    accepted = [
        row
        for row, verdict in zip(valid, get_verdicts(model, write_rows("rows.csv", valid)), strict=True)
        if verdict == "accept"
    ]
    rng, changed_count = random.Random(0), 0
    for start in rng.sample(starts, 40):
        Path("in.config").write_text("".join(f"{name}={value}\n" for name, value in start.items()))
        kept_options = rng.sample(list(start), rng.randrange(2))
        distances = [
            sum(row[name] != start[name] for name in row)
            for row in accepted
            if all(row[name] == start[name] for name in kept_options)
        ]
        result = as_json(
            "fix",
            model,
            "in.config",
            "--space",
            space,
            "-o",
            "out.config",
            *(f"--keep={name}" for name in kept_options),
            status=0 if distances else 1,
        )
        assert result["proven"]
        if distances:
            assert len(result.get("changes", [])) == min(distances)
            assert dict(line.split("=") for line in Path("out.config").read_text().split()) in accepted
            changed_count += min(distances) > 0
    assert changed_count > 0


def test_fix_equals_brute_force_from_valid_and_invalid_starts(model, synthetic_table):
    starts = [{name: row[name] for name in VALID_CONFIGURATIONS[0]} for row in read_rows(synthetic_table)]
    assert_equals_brute_force(model, SPACE, starts, VALID_CONFIGURATIONS)


def test_fix_equals_brute_force_on_a_tally(tally_model):
    options = "".join(f"option {{ name: 'o{i}' }}\n" for i in range(12))
    Path("free").write_text(options)
    Path("space").write_text(options + "constraint: ['o0 => o11', 'o1 => o11 & o10', 'o9 | o8', 'o2 + o3 + o7 >= 2']")
    assert_equals_brute_force(tally_model, "space", enumerate_space("free"), enumerate_space("space"))


@pytest.mark.parametrize(
    "before, after",
    [
        (
            "# Mine\r\nlto = no\r\ndebug = Yes  # why\r\ncc='gcc'\r\nthreads=2\r\n",
            "# Mine\r\nlto = no\r\ndebug = No  # why\r\ncc='gcc'\r\nthreads=2\r\n",
        ),
        (
            '# CONFIG_lto is not set\nCONFIG_debug=y\nCONFIG_cc="gcc"\nCONFIG_threads=2',
            '# CONFIG_lto is not set\n# CONFIG_debug is not set\nCONFIG_cc="gcc"\nCONFIG_threads=2',
        ),
        (
            '{"lto": false,\n "debug": true, "cc": "icc", "threads": 2}',
            '{"lto": false,\n "debug": false, "cc": "gcc", "threads": 2}',
        ),
        (
            "# default:\nlto=n\n# default:\ndebug=y\n# default:\ncc=gcc\nthreads=2\n",
            "# default:\nlto=n\ndebug=n\n# default:\ncc=gcc\nthreads=2\n",
        ),
        ("lto=0\nthreads=2\ncc=gcc", "lto=0\nthreads=2\ncc=gcc\ndebug=0\n"),
    ],
)
def test_the_fixed_file_differs_only_in_the_changed_values(model, before, after):
    Path("file").write_bytes(before.encode())
    espalier("fix", model, "file", "-o", "file")
    assert Path("file").read_bytes().decode() == after
    espalier("check", model, "file")


def test_without_a_space_groups_and_implications_hold():
    rows = [
        {
            "net": net,
            "wifi": wifi,
            "a": int(group_member == 0),
            "b": int(group_member == 1),
            "c": int(group_member == 2),
            "n": n,
            "size": 50 * net + 50 * (group_member == 0) + n,
        }
        for net, wifi in ((0, 0), (1, 0), (1, 1))
        for group_member in range(3)
        for n in range(12)
    ]
    espalier("train", write_rows("t.csv", rows), "--accept", "size < 40", "--option=n", "-o", "m.espl")
    Path("file").write_text(json.dumps({"net": 1, "wifi": 1, "a": 1, "b": 0, "c": 0, "n": 3}))
    assert "espalier fix m.espl file" in espalier("check", "m.espl", "file", status=1).stdout
    espalier("fix", "m.espl", "file", "-o", "out")
    fixed = json.loads(Path("out").read_text())
    assert fixed.pop("b") + fixed.pop("c") == 1 and fixed == {"net": 0, "wifi": 0, "a": 0, "n": 3}
    assert "No change" in espalier("fix", "m.espl", "file", "--keep", "wifi", status=1).stdout


def test_a_boolean_kconfig_space_does_not_constrain_modules_numbers_or_abstract_features():
    settings = [(usb, buffers) for usb in "nmy" for buffers in (8, 16, 32, 64, 128)] * 6
    for number, (usb, buffers) in enumerate(settings):
        Path(f"{number}").write_text(f"# Automatically generated file\nCONFIG_USB={usb}\nCONFIG_BUFFERS={buffers}\n")
    write_rows("t.csv", [{"config": number, "size": buffers} for number, (_, buffers) in enumerate(settings)])
    Path("space").write_text("features\n Root\n  optional\n   Bus {abstract}\n    mandatory\n     USB\n   BUFFERS\n")
    espalier("train", "t.csv", "--config-column", "config", "--accept", "size <= 32", "-o", "m.espl")
    espalier("fix", "m.espl", "9", "--space", "space", "--keep", "CONFIG_U*", "-o", "out")
    assert Path("out").read_text() == Path("7").read_text()


def test_a_waived_category_is_kept_and_a_header_keeps_its_comments(model):
    Path("file").write_text('#define lto 0\n#define debug 0\n#define cc "new"\n#define threads 2 /* Mine */\n')
    assert "Nothing to change" in espalier("fix", model, "file", "--ignore", "cc").stdout
    Path("file").write_text('#define lto 0\n#define debug 1\n#define cc "gcc"\n#define threads 99 /* Mine */\n')
    espalier("fix", model, "file", "-o", "out")
    assert Path("out").read_text() == '#define lto 0\n#undef debug\n#define cc "gcc"\n#define threads 16 /* Mine */\n'


@pytest.fixture
def size_model():
    """Writes the model `m`, whose limit is 140,000 B, and `file`, which enables all but a and b (140,198 B)."""
    costs = {"big": 19000, "net": 9000, "usb": 1100, "log": 150, "led": 130, "fan": 20, "a": 500, "b": 700}
    costs |= {f"spare{i}": 0 for i in range(4)}
    rng = random.Random(0)
    rows = [{name: rng.randrange(2) for name in costs} for _ in range(400)]
    table = [row | {"size (B)": 110798 + sum(costs[name] * on for name, on in row.items())} for row in rows]
    espalier("train", write_rows("t.csv", table), "--accept=size (B) <= 140kB", "-o", "m")
    Path("file").write_text("".join(f"{name}={int(name not in 'ab')}\n" for name in costs))


def get_alternatives(*flags):
    alternatives = as_json("fix", "m", "file", *flags)["alternatives"]
    return [
        (sorted(change["option"] for change in alternative["changes"]), alternative["savings"][0]["value"])
        for alternative in alternatives
    ]


def test_alternatives_are_distinct_and_ordered_by_smallest_saving(size_model):
    assert get_alternatives("--alternatives=3", "--keep=log") == [(["usb"], 1100), (["net"], 9000), (["big"], 19000)]
    assert get_alternatives("--alternatives=9", "--keep=usb") == [
        (["led", "log"], 280),
        (["net"], 9000),
        (["big"], 19000),
    ]
    assert "-1.1 kB to size (B) 139.098 kB ±0, 902 B free" in espalier("fix", "m", "file", "--keep=log").stdout


def test_fix_proves_infeasibility_only_if_the_estimates_agree(size_model):
    assert as_json("fix", "m", "file", "--keep=big,net,usb,log", status=1)["proven"]
    espalier("train", "t.csv", "--accept=size (B) <= 140kB", "--max-leaves=2", "--strategy=classification", "-o", "m")
    # The only accepting rule of this tree is "net is off". By the estimates, disabling usb also meets the budget.
    result = as_json("fix", "m", "file", "--keep=big,net,log,led", "-o", "out", status=3)
    assert not result["found"] and not result["proven"] and not Path("out").exists()
    assert result["alternatives"][0]["estimates"][0]["value"] == 140_198 - 1100
    result = as_json("fix", "m", "file", "--keep=big,log,led", "-o", "out")
    assert result["found"] and Path("out").exists()
    assert result["alternatives"][0]["estimates"][0]["value"] == 140_198 - 9000


def test_busybox_configurations_are_fixed(public_data):
    with tarfile.open(public_data / "busybox/configs.tar.gz") as archive:
        archive.extractall()
    rows = read_rows(public_data / "busybox/sizes.csv")
    column, metric = rows[0]
    espalier(
        "train", write_rows("t.csv", rows), "--config-column", column, "--accept", f"{metric} <= p20", "-o", "m.espl"
    )
    largest = max(rows, key=lambda row: float(row[metric]))[column]
    for flags in ([], ["--space", public_data / "spaces/dimacs/busybox_1_28_0.dimacs"]):
        changes = as_json("fix", "m.espl", largest, "--absent-is-off", "-o", "out.config", *flags)["changes"]
        assert changes and all(change["is_switch"] for change in changes)
        espalier("check", "m.espl", "out.config", "--absent-is-off")

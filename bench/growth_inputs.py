"""Writes seeded inputs of any size for the `growth` benchmark into the current directory."""

import json
import random
from pathlib import Path

import numpy as np
import synthetic
from generated_project import write_table


def write_measurements(row_count: int, option_count: int) -> None:
    """Writes table.csv, and worst.config with the configuration of the row that has the maximum size."""
    x, y = synthetic.generate_kernel_table(row_count, option_count, seed=7)
    synthetic.write_boolean_table(Path("table.csv"), x, y)
    settings = zip(synthetic.make_option_names(option_count), x[np.argmax(y)])
    Path("worst.config").write_text("".join(f"{name}={'ny'[is_on]}\n" for name, is_on in settings))


def write_space(names: list[str], constraints: list[str], path: str = "space.txtpb") -> None:
    lines = [
        *(f'option {{ name: "{name}" }}' for name in names),
        *(f'constraint: "{constraint}"' for constraint in constraints),
    ]
    Path(path).write_text("\n".join(lines))


def write_switch_space(count: int, sum_comparison: str = "", path: str = "space.txtpb") -> None:
    names = synthetic.make_option_names(count)
    write_space(names, [f"{' + '.join(names)} {sum_comparison}"] if sum_comparison else [], path)


def write_feature_tree(count: int) -> None:
    """Writes a space in which most options depend on an earlier one, and one in ten excludes its predecessor."""
    rng, names = random.Random(0), synthetic.make_option_names(count)
    dependencies = [f"{names[i]} => {names[rng.randrange(i)]}" for i in range(10, count) if rng.random() < 0.7]
    write_space(names, dependencies + [f"!{names[i]} | !{names[i - 1]}" for i in range(15, count, 10)])


def write_long_configs(line_count: int) -> None:
    """Writes long.* files that extend worst.config with unknown options.

    long.config switches them on and then off. The other formats cannot set a name twice, so they only set them off.
    """
    known = dict(line.split("=") for line in Path("worst.config").read_text().split())
    names = [f"CONFIG_OTHER_{number}" for number in range(line_count // 2)]
    shuffled_names = random.Random(0).sample(names, len(names))
    switched = [*(f"{name}=y\n" for name in names), *(f"# {name} is not set\n" for name in shuffled_names)]
    Path("long.config").write_text(Path("worst.config").read_text() + "".join(switched))
    values = {name: value == "y" for name, value in known.items()} | {f"other_{i}": False for i in range(line_count)}
    Path("long.json").write_text(json.dumps(values, indent=1))
    for kind, separator in [("yaml", ": "), ("toml", " = "), ("ini", " = ")]:
        Path(f"long.{kind}").write_text(
            "".join(f"{name}{separator}{json.dumps(is_on)}\n" for name, is_on in values.items())
        )


def write_campaign(run_count: int) -> None:
    """Writes a space of 30 switches, sample configurations, and a script that prints an additive size."""
    write_switch_space(30)
    rng, names = random.Random(0), synthetic.make_option_names(30)
    write_table(Path("configurations.csv"), names, ([rng.randrange(2) for _ in names] for _ in range(run_count)))
    Path("base.config").write_text("".join(f"{name}={'ny'[i % 2]}\n" for i, name in enumerate(names)))
    Path("size.sh").write_text("""awk -F '[_=]' '/=y/ { sum += $5 * $5 % 13 } END { print 9 + sum }' "$1"\n""")

"""Generates seeded synthetic tables with the shapes of real ones."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Array = Any  # NumPy's type annotations differ too much between versions.


def generate_kernel_table(row_count: int, option_count: int, seed: int) -> tuple[Array, Array]:
    """Returns Boolean options and sizes that resemble random Linux configurations.

    Most options depend on an earlier one. 40% have a small additive effect on the size, up to 36 have a multiplicative
    effect, some pairs interact multiplicatively, and the noise is 1%.
    """
    rng = np.random.default_rng(seed)
    x = np.empty((option_count, row_count), np.uint8)
    for option in range(option_count):
        x[option] = rng.random(row_count, np.float32) < rng.uniform(0.25, 0.9)
        if option > 20 and rng.random() < 0.7:
            x[option] &= x[int(option * rng.random() ** 2)]
    size = np.full(row_count, 7e6)
    for option in rng.choice(option_count, option_count * 2 // 5, replace=False):
        size += x[option] * rng.lognormal(np.log(6e7 / option_count), 1.2)
    multiplicative_options = rng.choice(option_count, min(36, option_count // 4), replace=False)
    for rank, option in enumerate(multiplicative_options):
        size *= np.exp(x[option] * 0.9 / (1 + rank / 2) * rng.choice([1, 1, 1, -1]))
    for _ in range(len(multiplicative_options) // 2):
        first, second = rng.choice(multiplicative_options, 2, replace=False)
        size *= np.exp((x[first] & x[second]) * rng.normal(0, 0.12))
    size *= rng.lognormal(0, 0.01, row_count)
    return np.ascontiguousarray(x.T), size.round()


def make_option_names(count: int) -> list[str]:
    return [f"CONFIG_SUBSYSTEM_{i // 50}_OPTION_{i % 50}" for i in range(count)]


def write_boolean_table(path: Path, x: Array, y: Array) -> None:
    line = np.full(2 * x.shape[1], ord(","), np.uint8)
    with path.open("wb") as table:
        table.write(",".join([*make_option_names(x.shape[1]), "size\n"]).encode())
        for row, size in zip(x, y):
            line[::2] = row + ord("0")
            table.write(line.tobytes() + b"%d\n" % size)


def write_config_files(directory: Path, x: Array, y: Array) -> Path:
    """Writes one .config file per row. Half of the options are omitted when off, like hidden Kconfig options."""
    names = make_option_names(x.shape[1])
    on_lines = np.array([f"{name}=y\n".encode() for name in names], object)
    off_lines = np.array([f"# {name} is not set\n".encode() * (i % 2) for i, name in enumerate(names)], object)
    for number, row in enumerate(x):
        (directory / f"{number}.config").write_bytes(b"".join(np.where(row, on_lines, off_lines)))
    table = directory / "sizes.csv"
    table.write_text("config,size\n" + "".join(f"{i}.config,{size:.0f}\n" for i, size in enumerate(y)))
    return table


def generate_tall_table(row_count: int, seed: int) -> tuple[Any, Array]:
    """Returns 30 options and a metric: ten integers with few levels, five with many, five reals, ten categories."""
    rng = np.random.default_rng(seed)
    columns = {}
    effects = []
    for i in range(30):
        level_count = [int(rng.integers(3, 12)), 1000, 100_000, int(rng.integers(3, 25))][
            (i >= 10) + (i >= 15) + (i >= 20)
        ]
        level = rng.integers(0, level_count, row_count)
        if i >= 20:
            columns[f"kind{i}"] = pd.Categorical.from_codes(level, [f"mode_{k}" for k in range(level_count)])
            effects.append(rng.normal(0, 1, level_count)[level])
        else:
            columns[f"knob{i}"] = level / 1000 if i >= 15 else level + 1
            effects.append(np.sin(level / level_count * rng.uniform(2, 6) + rng.uniform(0, 6)))
    order = rng.permutation(30)
    log_metric = sum(effects[i] / (2 + rank) for rank, i in enumerate(order))
    log_metric += sum(effects[order[i]] * effects[order[i + 1]] / 8 for i in range(6))
    return pd.DataFrame(columns), np.exp(log_metric + rng.normal(0, 0.02, row_count)).round(5)

"""Generates a Kconfig project whose true sizes are known, for benchmarks and tests."""

import csv
import random
from collections.abc import Iterable
from pathlib import Path


def write_table(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


class Project:
    """Applets share library functions, and have features that add functions and #ifdef blocks.

    A configuration is the set of its enabled options.
    """

    def __init__(self, applet_count: int, seed: int = 0, extra_function_count: int = 0) -> None:
        rng = random.Random(seed)
        self.parents: dict[str, str | None] = {}
        # Each part is (name, size, options that must all be on, options of which one must be on).
        self.parts: list[tuple[str, int, list[str], list[str]]] = [(".text:main", 900, [], [])]
        for applet in (f"APP{number}" for number in range(applet_count)):
            self.parents[applet] = None
            self.parts.append((f".text:{applet}_main", int(rng.lognormvariate(6.5, 1)), [applet], []))
            for feature in (f"{applet}_F{number}" for number in range(rng.randrange(3))):
                self.parents[feature] = applet
                self.parts.append((f".text:{applet}.c:{feature}", int(rng.lognormvariate(5.5, 1)), [feature], []))
                self.parts.append((f".text:{applet}_main", rng.randrange(10, 90), [feature], []))
        names = list(self.parents)
        for number in range(applet_count // 2):
            users = rng.sample(names, rng.randrange(2, 6))
            self.parts.append((f".text:shared{number}", rng.randrange(20, 400), [], users))
        for number in range(extra_function_count):
            owner = rng.choice(names)
            self.parts.append((f".text:{owner}.c:f{number}", 1 + int(rng.lognormvariate(4.5, 1)), [owner], []))
            if rng.random() < 0.1:
                self.parts.append((self.parts[-1][0], rng.randrange(4, 60), [owner, rng.choice(names)], []))

    def resolve_dependencies(self, enabled: set[str]) -> set[str]:
        """Returns `enabled` without the options whose parent is disabled."""
        return {name for name in enabled if self.parents[name] is None or self.parents[name] in enabled}

    def sample_configuration(self, rng: random.Random, probability: float) -> set[str]:
        """Returns a random configuration, enabling each option with `probability` before resolving."""
        return self.resolve_dependencies({name for name in self.parents if rng.random() < probability})

    def sample_edit(self, rng: random.Random, enabled: set[str], max_changes: int = 8) -> set[str]:
        """Returns a different configuration, made by toggling up to `max_changes` random options."""
        edited = self.resolve_dependencies(enabled ^ set(rng.sample(list(self.parents), rng.randint(1, max_changes))))
        return edited if edited != enabled else self.sample_edit(rng, enabled, max_changes)

    def compute_part_sizes(self, enabled: set[str]) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for name, size, all_of, any_of in self.parts:
            if enabled.issuperset(all_of) and (not any_of or enabled.intersection(any_of)):
                sizes[name] = sizes.get(name, 0) + size
        return sizes

    def compute_size(self, enabled: set[str]) -> int:
        return sum(self.compute_part_sizes(enabled).values())

    def format_config(self, enabled: set[str]) -> str:
        """Returns the .config text for `enabled`. Like Kconfig, it omits hidden options."""
        visible = (name for name, parent in self.parents.items() if parent is None or parent in enabled)
        lines = (f"CONFIG_{name}=y" if name in enabled else f"# CONFIG_{name} is not set" for name in visible)
        return "\n".join(["# Automatically generated file; DO NOT EDIT.", *lines, ""])

    def write_builds(self, stem: str | Path, configurations: Iterable[set[str]], with_parts: bool = False) -> Path:
        """Writes a .config file for each configuration and a table of their sizes. Returns the path of the table."""
        rows = []
        for number, enabled in enumerate(configurations):
            sizes = self.compute_part_sizes(enabled)
            config, parts = Path(f"{stem}{number}.config"), Path(f"{stem}{number}.csv")
            config.write_text(self.format_config(enabled))
            if with_parts:
                write_table(parts, ["part", "size"], sizes.items())
            rows.append([config.name, sum(sizes.values()), *[parts.name] * with_parts])
        write_table(Path(f"{stem}.csv"), ["config", "flash", *["parts"] * with_parts], rows)
        return Path(f"{stem}.csv")

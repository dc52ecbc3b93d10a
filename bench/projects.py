"""Benchmarks on real Kconfig projects built from Debian's sources. These take an hour or two on two cores."""

import json
import os
import random
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from harness import VERDICT_STATUSES, BenchmarkContext, print_table, run_command, time_call

SEED = int(os.environ.get("ESPALIER_SEED", 0))
SWITCH_LINE = re.compile(r"^(?:# )?(CONFIG_\w+)(=y|=m| is not set)$", re.MULTILINE)


def parse_switches(text: str) -> dict[str, bool]:
    return {name: value != " is not set" for name, value in SWITCH_LINE.findall(text)}


def get_enabled_options(text: str) -> set[str]:
    return {name for name, is_on in parse_switches(text).items() if is_on}


def toggle_options(text: str, names: list[str]) -> str:
    enabled = get_enabled_options(text)
    other_lines = SWITCH_LINE.sub(lambda line: "" if line[1] in names else line[0], text)
    return other_lines + "".join(f"# {name} is not set\n" if name in enabled else f"{name}=y\n" for name in names)


@dataclass
class Project:
    """A source tree. Reference sizes come from binutils `size`, not from Espalier."""

    tree: Path
    resolver: str
    image: str
    make_flags: list[str] = field(default_factory=list)

    @property
    def command(self) -> list[str]:
        return ["make", f"-j{os.cpu_count()}", *self.make_flags, self.image]

    def run_script(self, script: str) -> str:
        """Runs `script` in the source tree and returns the resulting .config text."""
        subprocess.run(script, shell=True, cwd=self.tree, check=True, capture_output=True)
        return (self.tree / ".config").read_text()

    def resolve_config(self, text: str) -> str:
        (self.tree / ".config").write_text(text)
        return self.run_script(self.resolver)

    def measure_size(self, text: str) -> float:
        """Builds the configuration `text` and returns its text + data size, or infinity if the build fails."""
        self.resolve_config(text)
        (self.tree / self.image).unlink(missing_ok=True)
        if subprocess.run(self.command, cwd=self.tree, capture_output=True, check=False).returncode:
            return np.inf
        return sum(map(int, run_command("size", self.tree / self.image).splitlines()[1].split()[:2]))

    def sample_edits(self, product: str, names: list[str], count: int) -> list[str]:
        rng = random.Random(SEED + 1)
        edits: list[str] = []
        while len(edits) < count:
            edit = self.resolve_config(toggle_options(product, rng.sample(names, rng.randint(1, 8))))
            edits += [edit] * (get_enabled_options(edit) != get_enabled_options(product))
        return edits

    def run_campaign(
        self, context: BenchmarkContext, product: str, model: Path, *flags: object
    ) -> tuple[float, list[object]]:
        """Runs `specialize` with a limit 2% above `product`. Returns the limit and the CAMPAIGN_COLUMNS values."""
        limit = int(1.02 * self.measure_size(product))
        (context.scratch_directory / "product.config").write_text(product)
        arguments = [
            context.program,
            "specialize",
            "--around",
            context.scratch_directory / "product.config",
            "--config-at=.config",
        ]
        arguments += [f"--resolve={self.resolver}", f"--metric=flash:{self.image}", f"--accept=flash <= {limit}"]
        command = [
            str(argument) for argument in (*arguments, f"--seed={SEED}", *flags, "-o", model, "--", *self.command)
        ]
        seconds = time_call(lambda: subprocess.run(command, cwd=self.tree, check=True, stdout=subprocess.DEVNULL))[1]
        statuses = re.findall(r",(ok|failed),", model.with_suffix(".csv").read_text())
        return limit, [len(statuses), statuses.count("failed"), seconds / 60]


def query_model(context: BenchmarkContext, subcommand: str, model: Path, text: str, *flags: object) -> Any:
    (context.scratch_directory / "edit.config").write_text(text)
    return json.loads(
        run_command(
            context.program,
            subcommand,
            model,
            context.scratch_directory / "edit.config",
            "--format=json",
            *flags,
            statuses=VERDICT_STATUSES,
        )
    )


CAMPAIGN_COLUMNS = ["builds", "failed", "minutes"]
SCORE_COLUMNS = [
    "edits that build",
    "with an estimate",
    "mean error, B",
    "intervals that hold",
    "right, %",
    "wrong accepts",
]


def score_model(context: BenchmarkContext, model: Path, limit: float, sizes: dict[str, float]) -> list[object]:
    """Returns the SCORE_COLUMNS values. An unknown verdict counts as incorrect."""
    errors, covered_count, correct_count, false_accept_count = [], 0, 0, 0
    for text, size in sizes.items():
        verdict = query_model(context, "check", model, text)["verdict"].lower()
        correct_count += verdict == ("accept" if size <= limit else "reject")
        false_accept_count += verdict == "accept" and size > limit
        for estimate in query_model(context, "predict", model, text).get("estimates", []) if size < np.inf else []:
            errors.append(abs(estimate["value"] - size))
            covered_count += estimate["low"] <= size <= estimate["high"]
    built_count = sum(size < np.inf for size in sizes.values())
    return [
        built_count,
        len(errors),
        round(float(np.mean(errors))),
        covered_count,
        100 * correct_count / len(sizes),
        false_accept_count,
    ]


def score_fixes(
    context: BenchmarkContext, project: Project, limit: float, over_budget: list[str], *flags: object
) -> list[object]:
    fixed_path = context.scratch_directory / "fixed.config"
    fixed_count = within_limit_count = stable_count = 0
    for text in over_budget:
        if query_model(context, "fix", context.model, text, "-o", fixed_path, *flags).get("found"):
            fixed_count += 1
            within_limit_count += project.measure_size(fixed_path.read_text()) <= limit
            stable_count += get_enabled_options(project.resolve_config(fixed_path.read_text())) == get_enabled_options(
                fixed_path.read_text()
            )
    return [len(over_budget), fixed_count, within_limit_count, stable_count]


def unpack_source(context: BenchmarkContext, archive: Path) -> Path:
    if not archive.exists():
        raise SystemExit(f"{archive} is missing; docs/benchmarks.md says where it is from")
    shutil.unpack_archive(archive, context.scratch_directory / "source")
    return next((context.scratch_directory / "source").iterdir())


def prepare_busybox(context: BenchmarkContext) -> tuple[Project, str]:
    """Returns the project and its product: defconfig with random switches disabled until about 300 are on."""
    archive = Path(os.environ.get("ESPALIER_BUSYBOX", "busybox_1.35.0.orig.tar.bz2"))
    project = Project(unpack_source(context, archive), 'yes "" | make oldconfig', "busybox_unstripped")
    product = project.run_script("make defconfig")
    rng = random.Random(SEED)
    while len(get_enabled_options(product)) > 305:
        names = sorted(get_enabled_options(product))
        product = project.resolve_config(toggle_options(product, rng.sample(names, max(1, (len(names) - 300) // 4))))
    return project, product


def benchmark_busybox_source(context: BenchmarkContext) -> None:
    """Runs without --keep or --vary, then again with -O2 and the first model as the prior."""
    project, product = prepare_busybox(context)
    edits = project.sample_edits(product, list(parse_switches(product)), 40)
    sizes = {edit: project.measure_size(edit) for edit in edits}
    limit, campaign = project.run_campaign(context, product, context.model, "--budget=60")
    print_table(
        "BusyBox", CAMPAIGN_COLUMNS + SCORE_COLUMNS, [campaign + score_model(context, context.model, limit, sizes)]
    )
    over_budget = [edit for edit in edits if limit < sizes[edit] < np.inf]
    resolve_flags = [f"--resolve=cd {project.tree} && {project.resolver}", f"--config-at={project.tree}/.config"]
    fixes = [
        [len(flags) > 0, *score_fixes(context, project, limit, over_budget, *flags)]
        for flags in (list[str](), resolve_flags)
    ]
    print_table("fix", ["--resolve", "over budget", "fixed", "fit when built", "left alone by Kconfig"], fixes)

    project.make_flags = ["CONFIG_EXTRA_CFLAGS=-O2"]
    sizes = {edit: project.measure_size(edit) for edit in edits}
    rows = []
    for name, flags in [("updated", ["--budget=10", f"--prior={context.model}"]), ("new", ["--budget=60"])]:
        model = context.scratch_directory / f"{name}.espl"
        limit, campaign = project.run_campaign(context, product, model, *flags)
        rows.append([name, *campaign, *score_model(context, model, limit, sizes)])
    print_table("BusyBox with -O2", ["model", *CAMPAIGN_COLUMNS, *SCORE_COLUMNS], rows)


def benchmark_linux_source(context: BenchmarkContext) -> None:
    """Varies 40 of the drivers, file systems and libraries that `tinyconfig` lists as off."""
    archive = Path(os.environ.get("ESPALIER_LINUX", "/usr/src/linux-source-6.1.tar.xz"))
    project = Project(unpack_source(context, archive), "make olddefconfig", "vmlinux")
    product = project.run_script("make tinyconfig")
    menus = product[product.index("# Device Drivers") : product.index("# Kernel hacking")]
    names = random.Random(SEED).sample(sorted(set(parse_switches(menus)) - get_enabled_options(menus)), 40)
    limit, campaign = project.run_campaign(context, product, context.model, "--budget=20", "--vary", ",".join(names))
    sizes = {edit: project.measure_size(edit) for edit in project.sample_edits(product, names, 5)}
    print_table(
        "Linux", CAMPAIGN_COLUMNS + SCORE_COLUMNS, [campaign + score_model(context, context.model, limit, sizes)]
    )

"""Checks how each command scales, by running it on a typical input and on one ten times as large.

Time and memory may grow by at most a factor of 15, or proportionally more if the output grows more than tenfold.
"""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import astuple
from pathlib import Path

import growth_inputs as inputs
from generated_project import Project
from harness import VERDICT_STATUSES, BenchmarkContext, Usage, print_table, measure_usage

MAX_GROWTH_FACTOR = 15
TRAIN_COMMAND = "train table.csv --accept size<=p50 --option=* -o m.espl"
CONFIG_FLAG = "--config-column config"

# A generator writes its input files for a `scale` of 1 or 10, and yields commands to run in order.
# Its docstring describes the input at scale 1, and is printed as the title of its table.
CommandGenerator = Callable[[int], Iterator[str]]


def scale_training_rows(scale: int) -> Iterator[str]:
    """2,000 rows of 30 options"""
    inputs.write_measurements(2000 * scale, 30)
    yield TRAIN_COMMAND
    yield "pack table.csv -o out.pb"
    yield "influence table.csv --metric size --option=*"
    yield "report m.espl -o out.html"
    yield "compile m.espl -o out.h"


def scale_checked_rows(scale: int) -> Iterator[str]:
    """50,000 rows to check"""
    inputs.write_measurements(50_000 * scale, 30)
    Path("few.csv").write_text("".join(Path("table.csv").read_text().splitlines(keepends=True)[:500]))
    yield "#" + TRAIN_COMMAND.replace("table.csv", "few.csv")
    yield "check m.espl --table table.csv --format csv"
    yield "predict m.espl --table table.csv --format csv"
    yield "evaluate m.espl table.csv"


def scale_table_options(scale: int) -> Iterator[str]:
    """500 rows of 100 options"""
    inputs.write_measurements(500, 100 * scale)
    inputs.write_switch_space(100 * scale)
    yield TRAIN_COMMAND
    yield "influence table.csv --metric size --option=*"
    yield "fix m.espl worst.config"
    yield "rules m.espl --format ranges"
    yield "rules m.espl --space space.txtpb --format dimacs"
    yield "report m.espl -o out.html"


def scale_project_size(scale: int) -> Iterator[str]:
    """60 builds of 400 options"""
    project, rng = Project(200 * scale), random.Random(0)
    builds = [
        project.sample_configuration(rng, 0.5),
        *(project.sample_configuration(rng, rng.uniform(0.15, 0.8)) for _ in range(59)),
    ]
    project.write_builds("build", builds, with_parts=True)
    edit = builds[0] | set([name for name, parent in project.parents.items() if parent is None][:12])
    Path("edit.config").write_text(project.format_config(edit))
    limit = project.compute_size(builds[0]) + 1500
    yield f"train build.csv {CONFIG_FLAG} --parts flash=parts --accept flash<={limit} -o m.espl"
    yield "check m.espl edit.config --from build0.config"
    yield "predict m.espl edit.config --from build0.config"
    yield "fix m.espl edit.config"
    yield "rules m.espl"
    yield "rules m.espl --format ranges --around build0.config --limit p99"
    yield "report m.espl -o out.html"
    yield from (f"compile m.espl --emit {kind} -o out.{kind}" for kind in ("predicate", "c", "model"))


def scale_build_count(scale: int) -> Iterator[str]:
    """30 builds of 400 options"""
    project, rng = Project(200), random.Random(0)
    project.write_builds(
        "build", [project.sample_configuration(rng, rng.uniform(0.15, 0.8)) for _ in range(30 * scale)], True
    )
    yield f"train build.csv {CONFIG_FLAG} --parts flash=parts --accept flash<=p50 -o m.espl"


def scale_config_lines(scale: int) -> Iterator[str]:
    """5,000 lines that switch unknown options on and then off"""
    inputs.write_measurements(200, 10)
    inputs.write_long_configs(5000 * scale)
    yield "#" + TRAIN_COMMAND
    yield "espalier-check m.espl long.config"
    yield from (f"check m.espl long.{kind}" for kind in ("config", "yaml", "toml", "ini", "json"))


def scale_space_options(scale: int) -> Iterator[str]:
    """a tree of 300 options"""
    inputs.write_feature_tree(300 * scale)
    yield "count space.txtpb"
    for strategy in ("random", "t-wise", "solver", "randomized-solver", "distance", "diversified-distance"):
        yield f"sample space.txtpb -n 100 --strategy {strategy}"
    yield "sample space.txtpb --strategy covering"


def scale_sample_count(scale: int) -> Iterator[str]:
    """1,000 samples of 100 options"""
    inputs.write_feature_tree(100)
    for strategy in ("random", "t-wise", "solver", "randomized-solver", "distance", "diversified-distance"):
        yield f"sample space.txtpb -n {1000 * scale} --strategy {strategy}"


def scale_option_ranges(scale: int) -> Iterator[str]:
    """two ranges of 50 values"""
    Path("space.txtpb").write_text(
        "".join(f'option {{ name: "{name}" range {{ min: 1 max: {50 * scale} }} }}\n' for name in "ab")
    )
    yield from (f"sample space.txtpb --strategy {strategy}" for strategy in ("covering", "all"))


def scale_sum_constraints(scale: int) -> Iterator[str]:
    """a sum of 100 options, and one of 25"""
    for name, count, comparison in [("one", 100, "== 1"), ("few", 25, "<= 5")]:
        inputs.write_switch_space(count * scale, comparison, f"{name}.txtpb")
        yield f"count {name}.txtpb"
        yield f"sample {name}.txtpb -n 50"


def scale_campaign_budget(scale: int) -> Iterator[str]:
    """a budget of 30 runs"""
    inputs.write_campaign(30 * scale)
    metric = r"--metric size=output:(\d+) --max-runs 1 --min-runs 1"
    yield f"measure configurations.csv -o sizes.csv {metric} -- sh size.sh {{config}}"
    flags = f"{metric} --budget {30 * scale} --accept size<=90 --cutoff 0.8"
    yield f"specialize space.txtpb {flags} -o a.espl -- sh size.sh {{config}}"
    yield f"specialize space.txtpb --around base.config --whole-budget {flags} -o b.espl -- sh size.sh {{config}}"


def scale_study_rows(scale: int) -> Iterator[str]:
    """200 rows of 14 options"""
    inputs.write_measurements(200 * scale, 14)
    yield "study strategies table.csv --metric size --option=* --shares 0.5 --splits 2"
    yield "study sampling table.csv --metric size --option=* --seeds 3"


# The keys are the group names that ESPALIER_GROWTH takes.
GROUPS: dict[str, CommandGenerator] = {
    "rows": scale_training_rows,
    "checked_rows": scale_checked_rows,
    "options": scale_table_options,
    "project": scale_project_size,
    "builds": scale_build_count,
    "lines": scale_config_lines,
    "space_options": scale_space_options,
    "samples": scale_sample_count,
    "ranges": scale_option_ranges,
    "sums": scale_sum_constraints,
    "campaigns": scale_campaign_budget,
    "studies": scale_study_rows,
}


def measure_commands(context: BenchmarkContext, group: str, scale: int) -> dict[str, Usage]:
    """Returns the usage of each command of `group`. Commands prefixed with `#` are setup, and are omitted."""
    directory = context.scratch_directory / f"{group}{scale}"
    directory.mkdir()
    usages = {}
    with chdir(directory):
        for command in GROUPS[group](scale):
            program = (
                context.build_directory / "runtime/espalier-check"
                if command.startswith("espalier-check")
                else context.program
            )
            arguments = command.removeprefix("#").removeprefix("espalier-check").split()
            usage = measure_usage(program, *arguments, statuses=VERDICT_STATUSES)
            if not command.startswith("#"):
                usages[command] = usage
    return usages


def benchmark_growth(context: BenchmarkContext) -> None:
    """Runs the groups listed in ESPALIER_GROWTH, or all groups if it is unset."""
    selected_groups = os.environ.get("ESPALIER_GROWTH", "").split()
    failures = []
    for group in (name for name in GROUPS if not selected_groups or name in selected_groups):
        base_usages, scaled_usages = measure_commands(context, group, 1), measure_commands(context, group, 10)
        results = []
        for (command, base), scaled in zip(base_usages.items(), scaled_usages.values()):
            time_ratio, memory_ratio, output_ratio = (
                after / before for before, after in zip(astuple(base), astuple(scaled))
            )
            results.append([f"`{command}`", base.seconds, scaled.seconds, time_ratio, memory_ratio, output_ratio])
            if max(time_ratio, memory_ratio) > MAX_GROWTH_FACTOR * max(1, output_ratio / 10):
                failures.append(f"{group}: {command}")
        header = ["command", "seconds", "at ten times", "time grows", "memory grows", "output grows"]
        print_table(f"{group}: {GROUPS[group].__doc__}", header, results)
    if failures:
        raise SystemExit("\nThese grow too fast:\n" + "\n".join(failures))

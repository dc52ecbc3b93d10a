"""Writes a small generated project with a Kconfig-like resolver and a GCC build script."""

import random
import re
from pathlib import Path

from conftest import read_rows, run
from generated_project import Project

PROJECT = Project(20)
PRODUCT = PROJECT.sample_configuration(random.Random(1), 0.5)
DISABLED_OPTIONS = [name for name, parent in PROJECT.parents.items() if parent is None and name not in PRODUCT]
# Like Kconfig, this omits hidden options, lists newly visible ones, and writes a timestamp.
RESOLVE_SCRIPT = """
NR == FNR { order[++count] = $1; parent[$1] = $2; next }
/=y$/ { on[substr($0, 1, length($0) - 2)] = 1 }
END {
  print "# Automatically generated file; DO NOT EDIT.\\n# " now
  for (i = 1; i <= count; i++)
    if (parent[name = order[i]] == "" || on[parent[name]]) print on[name] ? name "=y" : "# " name " is not set"
}
"""
BUILD_SCRIPT = """
echo >> builds
gcc -static -nostdlib $(sed -n 's/^CONFIG_\\(.*\\)=y/-D\\1/p' .config) $FLAGS main.c -o image
"""


def write_project():
    source = ["void _start(void) {}", "#ifndef SCALE", "#define SCALE 4", "#endif"]
    for index, (_, size, all_of, any_of) in enumerate(PROJECT.parts):
        condition = " && ".join([*all_of, f"({' || '.join(any_of) or 1})"])
        part = f"const char part{index}[{size} * SCALE / 4] __attribute__((aligned(1))) = {{1}};"
        source.append(f"#if {condition}\n{part}\n#endif")
    Path("main.c").write_text("\n".join(source) + "\n")
    lines = (f"CONFIG_{name} {'CONFIG_' + parent if parent else ''}\n" for name, parent in PROJECT.parents.items())
    Path("Kconfig").write_text("".join(lines))
    Path("resolve.awk").write_text(RESOLVE_SCRIPT)
    Path("resolve.sh").write_text('awk -v now="$(date +%N)" -f resolve.awk Kconfig .config > new && mv new .config\n')
    Path("build.sh").write_text(BUILD_SCRIPT)
    Path("product.config").write_text(PROJECT.format_config(PRODUCT))
    Path(".config").write_text("CONFIG_MINE=y\n")


def measure_flash(config_text):
    Path(".config").write_text(config_text)
    run("sh", "build.sh")
    text_size, data_size = run("size", "image").stdout.splitlines()[1].split()[:2]
    return int(text_size) + int(data_size)


def make_specialize_arguments(budget, *flags, limit=10**6, build="sh build.sh", output="m"):
    input_flags = ["--around=product.config", "--config-at=.config", "--resolve=sh resolve.sh", "--metric=flash:image"]
    objective_flags = [f"--accept=flash <= {limit}", f"--budget={budget}", "-o", output]
    return ["specialize", *input_flags, *objective_flags, *flags, "--", "sh", "-c", build]


def read_built_configurations(table="m.csv"):
    return [set(re.findall(r"CONFIG_(\w+)=y", Path(row["config"]).read_text())) for row in read_rows(table)]
